//! What the file link adds to the time that Icarus takes to simulate PicoRV32.

use std::fs;
use std::time::Instant;

use hwtrace_tests::{icarus, picorv32, program};

fn main() {
    let temporary = tempfile::tempdir().unwrap();
    let dir = temporary.path();
    fs::write(dir.join("cpu.toml"), include_str!("cpu.toml")).unwrap();
    let mut command = program::hwtrace();
    command.args(["gen", "cpu.toml", "-o", "rtl"]);
    assert!(command.current_dir(dir).output().unwrap().status.success());
    fs::copy(picorv32::verilog(), dir.join("rtl/picorv32.v")).unwrap();

    let [untraced_s, traced_s] = ["", "`define TRACED\n"].map(|defines| {
        let bench = [defines, include_str!("bench.v")].concat();
        fs::write(dir.join("bench.v"), bench).unwrap();
        let seconds = |_| {
            let start = Instant::now();
            icarus::run(dir, "bench.v");
            start.elapsed().as_secs_f64()
        };
        (0..3).map(seconds).fold(f64::INFINITY, f64::min)
    });
    let summary = program::capture_file(&dir.join("cpu.bin"), &dir.join("trace"), &[]);
    assert_eq!(summary["complete"], true);
    println!("| Events | Untraced | Traced | Ratio |\n|---|---|---|---|");
    println!(
        "| {} | {untraced_s:.2} s | {traced_s:.2} s | {:.2} |",
        summary["events"],
        traced_s / untraced_s
    );
}
