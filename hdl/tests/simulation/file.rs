//! The link that writes a file, in both simulators.

use std::fs;
use std::path::Path;
use std::process::Command;

use hwtrace_hdl::{Description, generate};
use hwtrace_tests::babeltrace;
use tempfile::TempDir;

use crate::bench::{lint, run};

const DESCRIPTION: &str = "name = 'probe'
clock = '100MHz'
announce = false
link = { type = 'uart', baud = 2000000 }
[[stream]]
name = 'main'
event = { name = 'byte', fields = { name = 'value', type = 'u8' } }
";

/// Offers each value of a byte, and ends in the cycle that `+end=` gives.
const BENCH: &str = r#"
module bench(input wire clk);
    integer cycle = -1, end_cycle;
    wire uart_tx;
    probe probe (.clk(clk), .rst(cycle < 0), .uart_tx(uart_tx),
                 .byte_valid(cycle % 4 == 0 && cycle < 1024), .byte_value(cycle[9:2]));
    initial if (!$value$plusargs("end=%d", end_cycle)) end_cycle = 1020 + 500;
    always @(posedge clk) begin
        cycle <= cycle + 1;
        if (uart_tx !== 1) $fdisplay(32'h8000_0002, "the link does not rest");
        if (cycle == end_cycle) $finish;
    end
endmodule
"#;
const CLOCK_V: &str = "module clock; reg clk = 0; always #1 clk = !clk; bench b(clk); endmodule";
const CLOCK_CPP: &str = r#"#include "Vbench.h"
int main(int argc, char** argv) {
    Verilated::commandArgs(argc, argv);
    for (Vbench bench; !Verilated::gotFinish(); bench.clk = !bench.clk) bench.eval();
}"#;

/// A folder with the emitter, the bench, and the bench compiled by Icarus.
fn compiled() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let description = Description::parse(DESCRIPTION).unwrap().for_simulation();
    generate(&description).write_to(dir.path()).unwrap();
    lint(dir.path());
    for (name, text) in [
        ("bench.v", BENCH),
        ("clock.v", CLOCK_V),
        ("clock.cpp", CLOCK_CPP),
    ] {
        fs::write(dir.path().join(name), text).unwrap();
    }
    let options = ["-g2005", "-y.", "-obench", "clock.v"];
    run(Command::new("iverilog").args(options), dir.path());
    dir
}

/// The cycle and value of each event in `file`, as Babeltrace reads them.
fn events(dir: &Path, file: &str) -> Vec<(u64, i128)> {
    let trace = tempfile::tempdir().unwrap();
    for name in ["metadata", file] {
        fs::copy(dir.join(name), trace.path().join(name)).unwrap();
    }
    let events = babeltrace::read(&trace).events;
    let cycle_and_value = |event: &babeltrace::Event| (event.cycle, event.integer("value"));
    events.iter().map(cycle_and_value).collect()
}

fn offered() -> Vec<(u64, i128)> {
    (0..256).map(|value| (4 * value as u64, value)).collect()
}

#[test]
fn icarus_and_verilator_write_the_same_whole_trace() {
    let dir = compiled();
    let dir = dir.path();
    run(Command::new("vvp").arg("bench"), dir);
    assert_eq!(events(dir, "probe.bin"), offered());

    let options = "--cc --exe --build --top-module bench bench.v clock.cpp -y . \
                   -MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0";
    run(Command::new("verilator").args(options.split(' ')), dir);
    run(
        Command::new(dir.join("obj_dir/Vbench")).arg("+probe=other name"),
        dir,
    );
    let [icarus, verilator] = ["probe.bin", "other name"].map(|f| fs::read(dir.join(f)).unwrap());
    assert_eq!(icarus, verilator);
}

#[test]
fn a_simulation_that_ends_at_any_moment_tears_no_packet() {
    let dir = compiled();
    for end in (500..800).step_by(60) {
        run(
            Command::new("vvp").args(["bench", &format!("+end={end}")]),
            dir.path(),
        );
        let events = events(dir.path(), "probe.bin");
        assert!(!events.is_empty() && offered().starts_with(&events));
    }
}

#[test]
fn a_file_that_cannot_be_written_is_named() {
    let dir = compiled();
    let mut vvp = Command::new("vvp");
    let output = vvp
        .args(["bench", "+probe=absent/x"])
        .current_dir(&dir)
        .output();
    let errors = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(
        errors.contains("cannot write the trace to absent/x"),
        "{errors}"
    );
}

#[test]
fn every_link_leaves_its_ports_to_a_simulation() {
    for link in ["'axis', width = 64", "'ft245-sync'", "'file'"] {
        let text = DESCRIPTION.replace("'uart', baud = 2000000", link);
        let description = Description::parse(&format!("control = true\n{text}")).unwrap();
        let [real, simulated] = [description.clone(), description.for_simulation()];
        let [real, simulated] = [generate(&real), generate(&simulated)];
        assert_eq!(real.instantiation, simulated.instantiation);
        let dir = tempfile::tempdir().unwrap();
        simulated.write_to(dir.path()).unwrap();
        lint(dir.path());
    }
}
