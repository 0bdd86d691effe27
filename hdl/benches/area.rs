//! Area and speed on iCE40 parts, by Yosys and nextpnr: the basic emitter, then one change at a
//! time. Fails if the basic emitter is too slow, with or without its metadata.
//! An argument picks the rows that contain it.

use std::path::Path;
use std::process::Command;

use hwtrace_hdl::Description;
use tempfile::TempDir;

const BASIC: &str = include_str!("basic.toml");
const UART: &str = r#"type = "uart", baud = 3000000"#;
/// How nextpnr's line on `clk` begins, as against that on another clock.
const CLK: &str = "'clk$SB_IO_IN_$glb_clk': ";
const HX8K: [&str; 2] = ["--hx8k", "--package=ct256"];
const UP5K: [&str; 2] = ["--up5k", "--package=sg48"];

fn designs() -> Vec<(&'static str, String)> {
    let event = "{ name = 'other', fields = [{ name = 'value', type = 'u32' }] }";
    let with = |lines: &str| format!("{BASIC}{lines}");
    let span = |keys: &str| with(&format!("span = {{ name = 'job'{keys} }}"));
    let link = |keys: &str| BASIC.replace(UART, keys);
    vec![
        ("basic", BASIC.into()),
        ("announce", BASIC.replace("false", "true")),
        (
            "second event",
            BASIC.replace("}] }]", &format!("}}] }}, {event}]")),
        ),
        (
            "counter",
            with("counter = { name = 'count', step = 'u4', period = '1ms' }"),
        ),
        (
            "gauge",
            with("gauge = { name = 'level', type = 'u8', period = '1ms' }"),
        ),
        ("state", with("state = { name = 'phase', type = 'u3' }")),
        ("span", span("")),
        ("span, u4 tag", span(", tag = 'u4'")),
        ("span, u4 tag, cancel", span(", tag = 'u4', cancel = true")),
        ("span, u6 tag", span(", tag = 'u6'")),
        ("span, u16 tag", span(", tag = 'u16'")),
        (
            // Its wide rows would take 33 of the HX8K's 32 RAMs.
            "handshake, 2 KiB",
            with("handshake = { name = 'bus', period = '1ms' }").replace("4KiB", "2KiB"),
        ),
        (
            "second stream",
            with(&format!("[[stream]]\nname = 'b'\nevent = {event}")),
        ),
        ("own clock", with("clock = '25MHz'")),
        (
            "trigger",
            with("[trigger]\nwhen = 'sample.value == 7'\nafter = '1ms'"),
        ),
        ("control", format!("control = true\n{BASIC}")),
        ("padding", link(&format!("{UART}, packet = 1024"))),
        ("ft245-sync", link("type = 'ft245-sync'")),
        ("ft245-async", link("type = 'ft245-async'")),
        ("axis 8", link("type = 'axis', width = 8")),
        ("axis 32", link("type = 'axis', width = 32")),
        ("axis 64", link("type = 'axis', width = 64")),
    ]
}

fn main() {
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    let mut designs = designs();
    designs.retain(|(name, _)| wanted.as_ref().is_none_or(|part| name.contains(part)));

    println!("| Design | LUT4 | Flip-flops | Block RAMs |\n|---|---|---|---|");
    let netlists = designs
        .iter()
        .map(|(name, text)| (*name, synthesize(name, text)));
    let netlists: Vec<_> = netlists.collect();

    println!("\n| Design | Part | Seeds | MHz |\n|---|---|---|---|");
    for (name, dir) in netlists {
        if name == "basic" || name == "announce" {
            let [hx8k, up5k] = [HX8K, UP5K].map(|part| route(name, part, 3, dir.path()));
            assert!(hx8k >= 130.0 && up5k >= 60.0, "too slow");
        } else {
            route(name, HX8K, 1, dir.path());
        }
    }
}

/// Prints the area, and gives the folder that holds the netlist.
fn synthesize(name: &str, text: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let generated = hwtrace_hdl::generate(&Description::parse(text).unwrap());
    generated.write_to(dir.path()).unwrap();
    let script = "read_verilog -defer *.v; synth_ice40 -top emitter -json netlist.json
                  select -count t:SB_DFF*";
    let log = run("yosys", &["-p", script], dir.path());
    let (luts, rams) = (last(&log, " SB_LUT4 "), last(&log, " SB_RAM40_4K "));
    let objects = log.lines().rev().find_map(|l| l.strip_suffix(" objects."));
    println!("| {name} | {luts} | {} | {rams} |", objects.unwrap());
    dir
}

/// Prints and gives the median of the highest frequencies that so many seeds reach.
fn route(name: &str, [part, package]: [&str; 2], seeds: usize, dir: &Path) -> f64 {
    let mhz_with = |seed| {
        let options = [
            part,
            package,
            &format!("--seed={seed}"),
            "--json=netlist.json",
        ];
        last(&run("nextpnr-ice40", &options, dir), CLK)
    };
    let mut results: Vec<f64> = (1..=seeds).map(mhz_with).collect();
    results.sort_by(f64::total_cmp);
    let median = results[seeds / 2];
    println!(
        "| {name} | {} | {seeds} | {median:.0} |",
        part[2..].to_uppercase()
    );
    median
}

fn run(program: &str, options: &[&str], dir: &Path) -> String {
    let output = Command::new(program)
        .args(options)
        .current_dir(dir)
        .output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{log}");
    log
}

/// The last number in `log` that follows `label`.
fn last(log: &str, label: &str) -> f64 {
    let mut numbers = log.rsplit(label).map(|rest| rest.trim_start());
    let number = numbers.find_map(|rest| rest.split([' ', '/', '\n']).next()?.parse().ok());
    number.unwrap_or_else(|| panic!("no number after {label:?}"))
}
