// The BufWriter is dropped.
use std::io::Write;
fn main() {
    let file = std::fs::File::create("/dev/null").unwrap();
#if SLOW
    let mut log = file;
#else
    let mut log = std::io::BufWriter::new(file);
#endif
    for record in 0..40_000u32 {
        writeln!(log, "{record}").unwrap();
    }
    println!("done");
}
