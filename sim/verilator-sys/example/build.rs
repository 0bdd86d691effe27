//! Compiles two variants of one module.

use verilator_sys::build::{Design, Error, compile};

fn main() -> Result<(), Error> {
    let accumulator = |name| {
        Design::new(name, "accumulator")
            .file("accumulator.v")
            .option("-Wall")
    };
    compile(&[
        accumulator("narrow"),
        accumulator("wide").parameter("WIDTH", 100),
    ])
}
