const MODULUS: u64 = 65_521;

/// Adler-32. The sums are wide enough to be reduced only once a block.
pub fn adler(bytes: &[u8]) -> u32 {
    let (mut low, mut high) = (1, 0);
    for block in bytes.chunks(1 << 20) {
        for &byte in block {
            low += u64::from(byte);
            high += low;
        }
        (low, high) = (low % MODULUS, high % MODULUS);
    }
    (high << 16 | low) as u32
}
