//! `hwtrace init` and `hwtrace gen`, as a user runs them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::json;

const SMALL: &str = "name = 'probe'
clock = '48MHz'
[[stream]]
name = 'main'
event = { name = 'hit', fields = [{ name = 'way', type = 'u2' }] }
[link]
";

fn hwtrace(dir: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hwtrace"));
    command.args(arguments).current_dir(dir).output().unwrap()
}

/// The standard output of a run that must succeed.
fn printed(dir: &Path, arguments: &[&str]) -> String {
    let output = hwtrace(dir, arguments);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// The standard error of a run that must fail.
fn refusal(dir: &Path, arguments: &[&str]) -> String {
    let output = hwtrace(dir, arguments);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    String::from_utf8(output.stderr).unwrap()
}

fn generated(description: &str) -> String {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("probe.toml"), description).unwrap();
    printed(dir.path(), &["gen", "probe.toml", "-o", "my trace"])
}

#[test]
fn the_command_that_init_prints_generates_its_example() {
    let dir = tempfile::tempdir().unwrap();
    let advice = printed(dir.path(), &["init"]);
    let command: Vec<&str> = advice.lines().last().unwrap().split(' ').collect();
    assert!(printed(dir.path(), &command[1..]).contains("my_trace u_my_trace ("));
    for file in ["trace/my_trace.v", "trace/metadata"] {
        assert!(dir.path().join(file).is_file());
    }
}

#[test]
fn the_manual_shows_the_budget_of_the_example() {
    let dir = tempfile::tempdir().unwrap();
    printed(dir.path(), &["init"]);
    let text = printed(dir.path(), &["gen", "hwtrace.toml", "-o", "trace"]);
    let budget = text.split("\nAdd ").next().unwrap();
    assert!(
        include_str!("../../../docs/budget.md").contains(budget),
        "{budget}"
    );
}

#[test]
fn gen_names_the_constraints_of_a_second_clock() {
    let text = generated(&format!("{SMALL}type = 'ft245-sync'"));
    assert!(text.contains("my trace/probe.xdc"), "{text}");
}

#[test]
fn init_replaces_no_file() {
    let dir = tempfile::tempdir().unwrap();
    let mine = dir.path().join("mine.toml");
    fs::write(&mine, "mine").unwrap();
    assert!(refusal(dir.path(), &["init", "mine.toml"]).contains("mine.toml exists already"));
    assert_eq!(fs::read_to_string(mine).unwrap(), "mine");
}

#[test]
fn gen_prints_the_instantiation() {
    let instantiation = "
probe u_probe (
    .clk       (clk),        // input
    .rst       (rst),        // input
    .hit_valid (hit_valid),  // input
    .hit_way   (hit_way),    // input [1:0]
    .uart_tx   (uart_tx)     // output
);
";
    let text = generated(&format!("{SMALL}type = 'uart'\nbaud = '3M'"));
    assert!(text.contains(instantiation), "{text}");
}

#[test]
fn gen_ends_with_the_capture_command_for_the_link() {
    for (link, flags) in [
        ("'uart'\nbaud = '3M'", "--uart /dev/ttyUSB0 --baud 3000000"),
        ("'ft245-sync'", "--usb --usb-mode sync-fifo"),
        ("'ft245-async'", "--usb --usb-mode fifo --interface A"),
        (
            "'jtag'\nport = 'ecp5'",
            "--usb --usb-mode jtag --tck 6000000",
        ),
        (
            "'ethernet'\nphy = 'mii'\naddress = '10.0.0.9'",
            "--ethernet 10.0.0.9",
        ),
        (
            "'ethernet'\nphy = 'RMII'\naddress = ' 10.0.0.9:99'",
            "--ethernet 10.0.0.9:99",
        ),
        ("'axis'", "--file link.bin"),
    ] {
        let text = generated(&format!("{SMALL}type = {link}"));
        assert!(
            text.ends_with(&format!("\nhwtrace capture {flags}\n")),
            "{text}"
        );
    }
    let text = generated(&format!("announce = false\n{SMALL}type = 'axis'"));
    assert!(
        text.ends_with(" --metadata 'my trace/metadata'\n"),
        "{text}"
    );
}

#[test]
fn gen_names_the_bridges_that_have_no_divisor_for_a_rate() {
    let said = |baud| generated(&format!("{SMALL}type = 'uart'\nbaud = {baud}"));
    assert!(said(9_600_000).contains("No FTDI bridge can make this rate"));
    assert!(
        said(2_400_000).contains("FT-X cannot make this rate: their nearest is baud = 2000000")
    );
    assert!(!said(3_000_000).contains("make this rate"));
}

#[test]
fn a_link_that_could_not_work_is_refused_with_what_to_write() {
    let dir = tempfile::tempdir().unwrap();
    let ethernet = "'ethernet'\nphy = 'mii'\naddress =";
    for (link, phrase) in [
        ("'jtag'".into(), "port = \"xilinx\""),
        ("'jtag'\nport = 'intel'".into(), "family = "),
        (
            "'jtag'\nport = 'pins'\ntck = '31MHz'".into(),
            "to 30000000 Hz",
        ),
        (format!("{ethernet} '224.0.0.1'"), "no IPv4 address"),
        (format!("{ethernet} 'fpga.local'"), "no IPv4 address"),
        (
            format!("{ethernet} '10.0.0.9'\nmax_packet = 1473"),
            "1472 bytes",
        ),
    ] {
        fs::write(dir.path().join("bad.toml"), format!("{SMALL}type = {link}")).unwrap();
        let message = refusal(dir.path(), &["gen", "bad.toml", "-o", "out"]);
        assert!(message.contains(phrase), "{message}");
    }
}

#[test]
fn a_refused_description_is_named_with_its_line_and_leaves_no_folder() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("bad.toml"), format!("{SMALL}type = 'urat'")).unwrap();
    let message = refusal(dir.path(), &["gen", "bad.toml", "-o", "out"]);
    assert!(message.contains("bad.toml:7:") && message.contains("did you mean `uart`?"));
    assert!(!dir.path().join("out").exists());
}

#[test]
fn a_write_that_fails_changes_no_file_and_leaves_none() {
    let dir = tempfile::tempdir().unwrap();
    let describe = |link: &str| fs::write(dir.path().join("probe.toml"), [SMALL, link].concat());
    let contents = || {
        let paths = fs::read_dir(dir.path().join("out")).ok()?;
        let paths = paths.map(|entry| entry.unwrap().path());
        let files = paths.map(|path| (path.clone(), fs::read(path).unwrap()));
        Some(BTreeMap::from_iter(files))
    };
    // Some files are under this limit, and some over it.
    let script = r#"trap "" XFSZ; ulimit -f 6; exec "$0" gen probe.toml -o out"#;
    for link in ["type = 'axis'", "type = 'axis'\nwidth = 64"] {
        describe(link).unwrap();
        let before = contents();
        let mut limited = Command::new("sh");
        limited.args(["-c", script, env!("CARGO_BIN_EXE_hwtrace")]);
        let errors = limited.current_dir(&dir).output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&errors).contains("cannot write"));
        assert!(contents() == before, "{link}");
        printed(dir.path(), &["gen", "probe.toml", "-o", "out"]);
    }
}

#[test]
fn json_has_the_ports_the_files_and_the_budget() {
    let dir = tempfile::tempdir().unwrap();
    let description = format!("{SMALL}type = 'uart'\nbaud = '3M'");
    fs::write(dir.path().join("probe.toml"), description).unwrap();
    let text = printed(dir.path(), &["gen", "probe.toml", "-o", "out", "--json"]);
    let said: serde_json::Value = serde_json::from_str(&text).unwrap();
    let port =
        |name, direction, width| json!({"name": name, "direction": direction, "width": width});
    assert_eq!(
        said["ports"].as_array().unwrap()[3..],
        [port("hit_way", "input", 2), port("uart_tx", "output", 1)]
    );
    let written = fs::read_dir(dir.path().join("out")).unwrap().count();
    assert_eq!(said["files"].as_array().unwrap().len(), written);
    let budget = &said["budget"];
    assert_eq!(budget["link"]["bytes_per_second"], 300_000);
    assert_eq!(budget["events"][0]["bytes"], 3);
    assert!(budget["luts"].is_u64() && budget["ram_blocks"]["xilinx7"].is_u64());
}
