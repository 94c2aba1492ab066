use criterion::{criterion_group, criterion_main, Criterion};
use std::hint::black_box;

fn adler(criterion: &mut Criterion) {
    let bytes: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    criterion.bench_function("adler", |bencher| bencher.iter(|| checksum::adler(black_box(&bytes))));
}

criterion_group!(benches, adler);
criterion_main!(benches);
