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
    initial if (!$value$plusargs("end=%d", end_cycle)) end_cycle = 1030;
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
    let dir = compiled_from(&DESCRIPTION.replace("announce = false", ""), BENCH);
    let dir = dir.path();
    run(Command::new("vvp").arg("bench"), dir);
    program::capture_file(&dir.join("probe.bin"), &dir.join("out"), &[]);
    assert_eq!(bytes_in(&dir.join("out")), offered());

    let options = "--cc --exe --build --top-module bench bench.v clock.cpp -y . \
                   -MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0";
    run(Command::new("verilator").args(options.split(' ')), dir);
    run(
        Command::new(dir.join("obj_dir/Vbench")).arg("+probe=other name"),
        dir,
    );
    let [icarus, verilator] = ["probe.bin", "other name"].map(|f| fs::read(dir.join(f)).unwrap());
    assert!(
        icarus == verilator,
        "{} and {} bytes",
        icarus.len(),
        verilator.len()
    );
}

#[test]
fn every_event_up_to_the_finish_reaches_the_file() {
    let dir = compiled();
    for end in [1, 4, 5, 501, 1021] {
        run(
            Command::new("vvp").args(["bench", &format!("+end={end}")]),
            dir.path(),
        );
        // Whether the edge of the `$finish` still counts is the simulator's choice.
        let events = events(dir.path(), "probe.bin");
        assert!(
            offered().starts_with(&events) && 4 * events.len() >= end,
            "{end}: {events:?}"
        );
    }
}

#[test]
fn so_does_every_event_of_another_clock_however_fast_that_is() {
    let text = DESCRIPTION.replace("name = 'main'", "name = 'main'\nclock = '50MHz'");
    let bench = "module bench(input wire clk);
        reg own = 0, rst = 1;
        integer n = -20;
        always @(posedge clk) rst <= 0;
        initial forever begin @(clk); own = 1; #0 #0 #0 own <= 0; end
        always @(posedge own) n <= n + 1;
        always @(negedge own) if (n == 256) #1 $finish;
        probe probe (.clk(clk), .rst(rst), .main_clk(own), .main_rst(n == -20), .uart_tx(),
                     .byte_valid(n >= 0 && n < 256), .byte_value(n[7:0]));
    endmodule";
    let dir = compiled_from(&text, bench);
    run(Command::new("vvp").arg("bench"), dir.path());
    let values = events(dir.path(), "probe.bin").into_iter().map(|it| it.1);
    assert_eq!(Vec::from_iter(values), Vec::from_iter(0..256));
}

#[test]
fn a_history_and_the_metadata_reach_the_file_too() {
    let trigger = "trigger = { when = 'byte.value == 200', after = '100 cycles' }";
    let text = format!("{trigger}\n{DESCRIPTION}buffer = '2KiB'").replace("announce = false", "");
    let dir = compiled_from(
        &text,
        &BENCH.replace(".uart_tx(", ".trigger_in(1'b0), .uart_tx("),
    );
    run(Command::new("vvp").arg("bench"), dir.path());
    let out = dir.path().join("out");
    program::capture_file(&dir.path().join("probe.bin"), &out, &[]);
    // It keeps half of 256 rows, and sends for 100 cycles more.
    assert_eq!(bytes_in(&out), offered()[73..226]);
}

#[test]
fn an_unknown_input_costs_only_its_own_value_and_is_named_if_it_matters() {
    let outcome = |from: &str, to: &str| {
        let dir = compiled_from(DESCRIPTION, &BENCH.replace(from, to));
        let output = Command::new("vvp").arg("bench").current_dir(&dir).output();
        let errors = String::from_utf8(output.unwrap().stderr).unwrap();
        (errors, events(dir.path(), "probe.bin"))
    };
    let value = |cycle| {
        outcome(
            "cycle[9:2]",
            &format!("cycle == {cycle} ? 8'bx : cycle[9:2]"),
        )
    };
    assert_eq!(value(7), (String::new(), offered()));

    let ((errors, events), mut expected) = (value(8), offered());
    expected[2].1 = 0;
    assert!(
        errors.contains("byte_value is X or Z at time 19,"),
        "{errors}"
    );
    assert_eq!(events, expected);

    let (errors, events) = outcome("cycle % 4 == 0 && cycle < 1024", "");
    assert!(
        errors.contains("byte_valid is X or Z") && errors.lines().count() == 1,
        "{errors}"
    );
    assert_eq!(events, []);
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
