// A look at an empty channel becomes a timed wait.
fn main() {
    let (_sender, receiver) = std::sync::mpsc::channel::<u64>();
    let mut value = 3u64;
    for _ in 0..4 {
        value = (0..500_000).fold(value, |v, i| v.wrapping_mul(v).wrapping_add(i) ^ (v >> 7));
#if SLOW
        value += receiver.recv_timeout(std::time::Duration::from_millis(2)).unwrap_or(0);
#else
        value += receiver.try_recv().unwrap_or(0);
#endif
    }
    println!("{value}");
}
