//! The link that writes a file, in both simulators.

use std::fs;
use std::path::Path;
use std::process::Command;

use hwtrace_hdl::{Description, generate};
use hwtrace_tests::{babeltrace, program};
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

fn compiled() -> TempDir {
    compiled_from(DESCRIPTION, BENCH)
}

/// A folder with the emitter, the bench, and the bench compiled by Icarus.
fn compiled_from(description: &str, bench: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let description = Description::parse(description).unwrap().for_simulation();
    generate(&description).write_to(dir.path()).unwrap();
    lint(dir.path());
    for (name, text) in [
        ("bench.v", bench),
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
    bytes_in(trace.path())
}

/// The same after a capture, which parts the streams.
fn captured(dir: &Path) -> Vec<(u64, i128)> {
    let (metadata, out) = (dir.join("metadata"), dir.join("out"));
    let options = ["--metadata".as_ref(), metadata.as_os_str()];
    program::capture_file(&dir.join("probe.bin"), &out, &options);
    bytes_in(&out)
}

fn bytes_in(trace: &Path) -> Vec<(u64, i128)> {
    let events = babeltrace::read(trace).events.into_iter();
    let bytes = events.filter(|event| event.name == "byte");
    bytes.map(|it| (it.cycle, it.integer("value"))).collect()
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
fn an_event_reaches_the_file_within_the_time_that_the_budget_gives() {
    let trigger = "trigger = { when = 'byte.value == 255', after = '1000 cycles' }";
    let padded = DESCRIPTION.replace("2000000", "2000000, packet = '4KiB'");
    let with_history = format!("{trigger}\n{DESCRIPTION}buffer = '8KiB'");
    for (text, ports) in [(padded, ""), (with_history, ".trigger_in(1'b0), ")] {
        let generated = generate(&Description::parse(&text).unwrap().for_simulation());
        let (_, figure) = generated.budget.split_once("can take up to ").unwrap();
        let figure = figure.split(' ').next().unwrap().replace(',', "");
        let bench = BENCH.replace(".uart_tx(", &format!("{ports}.uart_tx("));
        let dir = compiled_from(&text, &bench);
        let end = format!("+end={}", 1020 + figure.parse::<u64>().unwrap());
        run(Command::new("vvp").args(["bench", &end]), dir.path());
        assert_eq!(captured(dir.path()), offered(), "{text}");
    }
}

#[test]
fn an_unknown_input_is_named_if_it_matters() {
    let errors = |from: &str, to: &str| {
        let dir = compiled_from(DESCRIPTION, &BENCH.replace(from, to));
        let output = Command::new("vvp").arg("bench").current_dir(&dir).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    let value = |cycle| {
        errors(
            "cycle[9:2]",
            &format!("cycle == {cycle} ? 8'bx : cycle[9:2]"),
        )
    };
    assert_eq!(value(7), "");
    assert!(value(8).contains("byte_value is X or Z in cycle 8 "));
    let unconnected = errors("cycle % 4 == 0 && cycle < 1024", "");
    assert!(unconnected.contains("byte_valid is X or Z in cycle 0 "));
    assert_eq!(unconnected.lines().count(), 1);
}

#[test]
fn verilator_takes_a_bench_that_has_a_timescale() {
    let dir = compiled_from(DESCRIPTION, &format!("`timescale 1ns / 1ps\n{BENCH}"));
    let options = ["--lint-only", "-y", ".", "probe.v", "bench.v"];
    run(Command::new("verilator").args(options), dir.path());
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
