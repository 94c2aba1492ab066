// Rc becomes Arc.
#if SLOW
use std::sync::Arc as Shared;
#else
use std::rc::Rc as Shared;
#endif
#[inline(never)]
fn visit(node: Shared<u64>, value: u64) -> u64 {
    value.wrapping_mul(value).wrapping_add(*node)
}
fn main() {
    let node = std::hint::black_box(Shared::new(7));
    println!("{}", (0..1_500_000).fold(1, |value, _| visit(node.clone(), value)));
}
