// Finds shortest routes between named stations. Each HashMap takes its keys from the kernel.
use std::collections::{HashMap, VecDeque};

type Network = HashMap<String, Vec<String>>;
const STATIONS: usize = 1500;

fn station(number: usize) -> String {
    format!("station-{}", number % STATIONS)
}

fn connect() -> Network {
    let mut network = Network::new();
    for from in 0..STATIONS {
        let neighbours = [from + 1, from * 7 + 3, from * 31 + 11].map(station);
        network.insert(station(from), neighbours.to_vec());
    }
    network
}

fn total_distance(network: &Network, start: &str) -> usize {
    let mut distances = HashMap::with_capacity(STATIONS);
    distances.insert(start, 0);
    let mut queue = VecDeque::from([(start, 0)]);
    while let Some((here, distance)) = queue.pop_front() {
        for next in &network[here] {
            distances.entry(next).or_insert_with(|| {
                queue.push_back((next, distance + 1));
                distance + 1
            });
        }
    }
    distances.values().sum()
}

fn run() -> usize {
    let network = connect();
    (0..10).map(|start| total_distance(&network, &station(start * 97))).sum()
}

fn main() {
    println!("{}", run());
}
