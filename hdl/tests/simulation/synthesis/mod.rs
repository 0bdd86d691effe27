//! What Yosys makes of generated emitters. `tests/run synth` runs these.

mod constraints;
mod netlist;

use std::fs;
use std::path::Path;
use std::process::Command;

use hwtrace_hdl::{Description, Generated, generate};
use tempfile::TempDir;

use crate::bench::run;
use crate::design::{Design, Link, Source, Trigger};

fn written(generated: &Generated) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    generated.write_to(dir.path()).unwrap();
    dir
}

/// Runs `script` on all the Verilog in `dir`, and gives the log.
fn yosys(script: &str, dir: &Path) -> String {
    let script = format!("read_verilog -defer *.v; {script}");
    run(Command::new("yosys").args(["-p", &script]), dir)
}

/// The number that ends the last line with `label`.
fn figure(text: &str, label: &str) -> u64 {
    let line = text.lines().rfind(|line| line.contains(label));
    let number = line.and_then(|line| line.split_whitespace().next_back());
    number.expect(label).replace(',', "").parse().unwrap()
}

/// It has every kind of crossing and of memory.
fn with_everything() -> Design {
    let state = Source::State {
        width: 2,
        period: 9000,
    };
    Design {
        announce: Some(1_000_000),
        buffer: 256,
        streams: vec![
            vec![state, Source::Event(vec![3])],
            vec![Source::Span {
                tag: None,
                full: false,
            }],
        ],
        clocks: [(0, 125_000_000), (1, 25_000_000)].into(),
        control: true,
        trigger: Some(Trigger::default()),
        ..Design::basic(Link::Ft245Sync { mhz: 50 })
    }
}

/// The cells of a type, in the last statistics of a log.
fn cells(log: &str, name: &str) -> u64 {
    let (_, last) = log.rsplit_once("Number of cells").unwrap();
    let label = format!(" {name} ");
    if last.contains(&label) {
        figure(last, &label)
    } else {
        0
    }
}

#[test]
fn the_budget_is_within_a_fifth_of_what_yosys_makes() {
    let example = generate(&Description::parse(Description::EXAMPLE).unwrap());
    for (generated, top) in [
        (with_everything().generate(), "emitter"),
        (example, "my_trace"),
    ] {
        let (budget, dir) = (&generated.budget, written(&generated));
        let log = |family: &str| yosys(&format!("synth_{family} -top {top}"), dir.path());
        // The RAMs are chosen long before the slow mapping of logic.
        let rams = |family: &str, until| log(&format!("{family} -run :{until} -top {top}; stat #"));
        let (ice40, ecp5, xilinx) = (
            log("ice40"),
            rams("ecp5", "map_ffram"),
            rams("xilinx -flatten", "map_ffram"),
        );
        for (estimate, made) in [
            (budget.luts, cells(&ice40, "SB_LUT4")),
            (budget.ram_blocks.ice40, cells(&ice40, "SB_RAM40_4K")),
            (
                budget.ram_blocks.ecp5,
                cells(&ecp5, "DP16KD") + cells(&ecp5, "PDPW16KD"),
            ),
            (
                budget.ram_blocks.xilinx7,
                cells(&xilinx, "RAMB18E1") + 2 * cells(&xilinx, "RAMB36E1"),
            ),
        ] {
            assert!(
                5 * estimate.abs_diff(made) <= made,
                "{estimate} for {made} in\n{budget}"
            );
        }
    }
}

#[test]
fn the_basic_emitter_is_small() {
    let description = Description::parse(include_str!("../../../benches/basic.toml")).unwrap();
    let log = yosys(
        "synth_ice40 -top emitter",
        written(&generate(&description)).path(),
    );
    let (luts, rams) = (cells(&log, "SB_LUT4"), cells(&log, "SB_RAM40_4K"));
    assert!(luts <= 600 && rams <= 9, "{luts} LUTs and {rams} RAMs");
}

#[test]
fn synthesis_refuses_the_file_link() {
    let description = Description::parse(Description::EXAMPLE).unwrap();
    let dir = written(&generate(&description.for_simulation()));
    let script = "read_verilog -defer *.v; hierarchy -check -top my_trace";
    let mut yosys = Command::new("yosys");
    let output = yosys.args(["-qp", script]).current_dir(&dir).output();
    let errors = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(errors.contains("is_for_simulation_only"), "{errors}");
}

#[test]
fn the_manuals_vhdl_connects_every_input_and_no_other_port() {
    let manual = include_str!("../../../../docs/boards.md");
    let vhdl = manual.split("```").find_map(|b| b.strip_prefix("vhdl"));
    let text = include_str!("../../../examples/stall/stall_trace.toml");
    let dir = written(&generate(&Description::parse(text).unwrap()));
    fs::write(dir.path().join("watched.vhd"), vhdl.unwrap()).unwrap();
    let options = "--synth -Wno-binding --out=verilog watched.vhd -e watched";
    let verilog = run(Command::new("ghdl").args(options.split(' ')), dir.path());
    // An empty module for the component comes first.
    let (_, verilog) = verilog.split_once("endmodule").unwrap();
    fs::write(dir.path().join("watched.v"), verilog).unwrap();
    let script = "hierarchy -check -top watched; proc; flatten; check -assert";
    assert!(!yosys(script, dir.path()).contains("Resizing"));
}
