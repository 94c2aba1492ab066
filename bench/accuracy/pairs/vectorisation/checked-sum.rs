// A sum checks for overflow at each step, so it is no longer vectorised.
#[inline(never)]
fn sum(values: &[u16]) -> u16 {
#if SLOW
    values.iter().fold(0, |total: u16, value| total.checked_add(*value).expect("overflow"))
#else
    values.iter().fold(0, |total: u16, value| total.wrapping_add(*value))
#endif
}
fn main() {
    let values: Vec<u16> = (0..4096).map(|i| i % 7).collect();
    println!("{}", (0..2400).map(|_| sum(std::hint::black_box(&values)) as u64).sum::<u64>());
}
