//! Area and speed on iCE40 parts, by Yosys and nextpnr: the basic emitter, then one change at a
//! time. Fails if the basic emitter misses a limit. An argument picks the rows that contain it.

use std::path::Path;
use std::process::Command;

use hwtrace_hdl::Description;

const BASIC: &str = "name = 'emitter'
clock = '48MHz'
announce = false
link = { type = 'uart', baud = 3000000 }
[[stream]]
name = 'main'
event = [{ name = 'sample', fields = [{ name = 'value', type = 'u32' }] }]
";
const UART: &str = "type = 'uart', baud = 3000000";
/// How nextpnr's line on `clk` begins, as against that on `ft_clk`.
const CLK: &str = "'clk$SB_IO_IN_$glb_clk': ";
const HX8K: [&str; 2] = ["--hx8k", "--package=ct256"];
const UP5K: [&str; 2] = ["--up5k", "--package=sg48"];

fn designs() -> Vec<(&'static str, String)> {
    let event = "{ name = 'other', fields = [{ name = 'value', type = 'u32' }] }";
    let counter = "counter = [{ name = 'count', step = 'u4', period = '1ms' }]";
    let axis = |width| BASIC.replace(UART, &format!("type = 'axis', width = {width}"));
    vec![
        ("basic", BASIC.into()),
        ("announce", BASIC.replace("false", "true")),
        (
            "second event",
            BASIC.replace("}] }]", &format!("}}] }}, {event}]")),
        ),
        ("counter", format!("{BASIC}{counter}")),
        (
            "second stream",
            format!("{BASIC}[[stream]]\nname = 'b'\nevent = [{event}]"),
        ),
        (
            "gauge",
            format!("{BASIC}gauge = {{ name = 'level', type = 'u8', period = '1ms' }}"),
        ),
        (
            "state",
            format!("{BASIC}state = {{ name = 'phase', type = 'u3' }}"),
        ),
        (
            "span",
            format!("{BASIC}span = {{ name = 'job', tag = 'u4' }}"),
        ),
        (
            "handshake",
            format!("{BASIC}handshake = {{ name = 'bus', period = '1ms' }}"),
        ),
        (
            "padding",
            BASIC.replace(UART, &format!("{UART}, packet = 1024")),
        ),
        ("ft245-sync", BASIC.replace(UART, "type = 'ft245-sync'")),
        ("ft245-async", BASIC.replace(UART, "type = 'ft245-async'")),
        ("axis 8", axis(8)),
        ("axis 32", axis(32)),
        ("axis 64", axis(64)),
    ]
}

fn main() {
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    println!("| Design | LUT4 | Logic cells | Block RAMs | HX8K, MHz |\n|---|---|---|---|---|");
    for (name, text) in designs() {
        if wanted.as_ref().is_some_and(|part| !name.contains(part)) {
            continue;
        }
        let dir = tempfile::tempdir().unwrap();
        let (luts, rams) = synthesize(&text, dir.path());
        let (mhz, cells) = median_route(HX8K, dir.path());
        println!("| {name} | {luts} | {cells} | {rams} | {mhz:.0} |");
        if name == "basic" {
            let (up5k_mhz, _) = median_route(UP5K, dir.path());
            eprintln!("basic on a UP5K: {up5k_mhz:.0} MHz");
            assert!(luts < 650.0 && rams <= 9.0, "too large");
            assert!(mhz >= 130.0 && up5k_mhz >= 60.0, "too slow");
        }
    }
}

/// The numbers of LUTs and of block RAMs.
fn synthesize(text: &str, dir: &Path) -> (f64, f64) {
    let description = Description::parse(text).unwrap();
    hwtrace_hdl::generate(&description).write_to(dir).unwrap();
    let script = "read_verilog *.v; synth_ice40 -top emitter -json netlist.json";
    let log = run("yosys", &["-p", script], dir);
    (last(&log, " SB_LUT4 "), last(&log, " SB_RAM40_4K "))
}

/// The highest frequency and the number of logic cells, of the middle one of three seeds.
fn median_route([part, package]: [&str; 2], dir: &Path) -> (f64, f64) {
    let mut results = ["--seed=1", "--seed=2", "--seed=3"].map(|seed| {
        let options = [part, package, seed, "--json=netlist.json"];
        let log = run("nextpnr-ice40", &options, dir);
        (last(&log, CLK), last(&log, "ICESTORM_LC: "))
    });
    results.sort_by(|a, b| a.0.total_cmp(&b.0));
    results[1]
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
