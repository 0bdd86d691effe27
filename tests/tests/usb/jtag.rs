//! The simulated chain of `tests/jtag`, behind a model of the MPSSE.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use hwtrace_tests::program;
use hwtrace_tests::usb_rig::{Guest, Model, Wiring};
use serde_json::Value;
use tempfile::TempDir;

use crate::refusals::assert_refused;

const JTAG: &str = "--usb --usb-mode jtag --cable digilent";

static BUILT: LazyLock<&Path> = LazyLock::new(|| {
    let dir = Path::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/jtag"));
    fs::create_dir_all(dir).unwrap();
    let mut build = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/jtag/build"));
    let output = build
        .arg(program::path("hwtrace"))
        .current_dir(dir)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    dir
});

struct Chain {
    simulator: Child,
    dir: TempDir,
    /// Wired as on an Arty.
    bridge: Model,
}

impl Chain {
    fn start(fastest_hz: u32) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let mut command = Command::new(BUILT.join("obj_dir/Vboard"));
        let command = command
            .current_dir(&dir)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut simulator = command.spawn().unwrap();
        let mut lines = BufReader::new(simulator.stdout.take().unwrap()).lines();
        let bridge = Model::ft2232h(Wiring::Jtag {
            port: lines.next().unwrap().unwrap().parse().unwrap(),
            enables: 0x80,
            fastest_hz,
        });
        Self {
            simulator,
            dir,
            bridge,
        }
    }

    fn order(&self, letter: &[u8]) {
        self.simulator
            .stdin
            .as_ref()
            .unwrap()
            .write_all(letter)
            .unwrap();
    }

    fn truth(&self) -> Vec<String> {
        let text = fs::read_to_string(self.dir.path().join("truth.txt")).unwrap();
        text.lines().map(String::from).collect()
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        let is_unharmed = self.simulator.wait().unwrap().success();
        assert!(
            is_unharmed || std::thread::panicking(),
            "a device was given a strange instruction"
        );
    }
}

/// As the lines of the simulator's record.
fn words(guest: &Guest) -> Vec<String> {
    let mut export = Command::new(program::path("hwtrace"));
    let export = export
        .args(["export", "-f", "jsonl", "-o", "-"])
        .arg(guest.capture_dir());
    let text = String::from_utf8(export.output().unwrap().stdout).unwrap();
    let events = text
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let line = |it: Value| {
        let run: u32 = it["run"].as_str().unwrap()["run-".len()..].parse().unwrap();
        format!("{run} {} {}", it["cycle"], it["fields"]["value"])
    };
    events
        .filter(|it| it["event"] == "word")
        .map(line)
        .collect()
}

#[test]
fn every_event_comes_through_each_port_and_the_chip_is_given_back() {
    for tap in [1, 2, 3, 4, 7] {
        let (guest, chain) = (Guest::take(), Chain::start(30_000_000));
        let chip = guest.plug(chain.bridge.clone());
        let flags = "--tck 30MHz --ask-metadata --strict --stop-on '300 times word'";
        let output = guest.capture(&format!("{JTAG} --tap {tap} {flags}")).wait();
        assert!(output.status.success(), "{output:?}");
        let words = words(&guest);
        assert!(words.len() >= 300);
        assert_eq!(words, chain.truth()[..words.len()]);
        assert_eq!(
            (chip.channel(0).bit_mode, &*chip.driver(0)),
            (0, "ftdi_sio")
        );
    }
}

#[test]
fn a_capture_goes_on_after_unplugging_and_a_reset() {
    let (guest, chain) = (Guest::take(), Chain::start(30_000_000));
    let mut chip = guest.plug(chain.bridge.clone());
    let capture = guest.capture(&format!("{JTAG} --tap 2"));
    capture.wait_for("events", 200);
    chip.unplug();
    chain.order(b"r");
    chip.replug();
    let has_second_run = || guest.capture_dir().join("run-00001").exists();
    capture.wait_until("the second run", has_second_run);
    capture.wait_until("its events", || {
        words(&guest)
            .iter()
            .filter(|it| it.starts_with('1'))
            .count()
            > 200
    });
    capture.interrupt();
    for run in ['0', '1'] {
        let [words, truth] = [words(&guest), chain.truth()]
            .map(|all| Vec::from_iter(all.into_iter().filter(|it| it.starts_with(run))));
        assert!(words.len() >= 200);
        assert_eq!(words, truth[..words.len()]);
    }
}

#[test]
fn nine_cycles_in_ten_carry_a_busy_trace() {
    let (guest, chain) = (Guest::take(), Chain::start(30_000_000));
    chain.order(b"b");
    let chip = guest.plug(chain.bridge.clone());
    let capture = guest.capture(&format!("{JTAG} --tap 1 --tck 30MHz"));
    capture.wait_for("bytes", 100_000);
    let summary: Value = serde_json::from_slice(&capture.interrupt().stdout).unwrap();
    let share = 8.0 * summary["bytes"].as_f64().unwrap() / chip.traffic().tck_cycles as f64;
    let (percent, rate) = (100.0 * share, 30.0 * share / 8.0);
    println!("{percent:.1}% of the cycles of TCK carry the trace: {rate:.2} MB/s at 30 MHz");
    assert!(share >= 0.9, "{share}");
}

#[test]
fn each_obstacle_has_its_own_message() {
    let (guest, chain) = (Guest::take(), Chain::start(10_000_000));
    let _chip = guest.plug(chain.bridge.clone());
    assert_refused(
        &guest,
        "--usb --usb-mode jtag",
        &["chain is broken", "--cable digilent"],
    );
    for (flags, phrases) in [
        ("", ["devices 1, 2, 3, 4", "--tap"]),
        ("--tap 5", ["no emitter answers", "Load a bitstream"]),
        ("--tap 6", ["0x4ba00477, 0x0362d093", "0x12345679"]),
        ("--tap 1 --tck 20MHz", ["15000000 Hz", "lower --tck"]),
    ] {
        assert_refused(&guest, &format!("{JTAG} {flags}"), &phrases);
    }
    let owner = guest.spawn(&format!("exec hwtrace capture {JTAG} --tap 1 -o other"));
    owner.wait_until("the owner's start", || {
        guest.dir().join("other/run-00000").exists()
    });
    assert_refused(&guest, JTAG, &["in use", "hwtrace (process", "--openocd"]);
    owner.interrupt();
}

#[test]
fn openocds_own_driver_reads_the_chain_through_the_model() {
    let (guest, chain) = (Guest::take(), Chain::start(30_000_000));
    let _chip = guest.plug(chain.bridge.clone());
    let taps = [4, 6, 8, 8, 4, 6, 5, 10].iter().zip('a'..);
    let taps = String::from_iter(
        taps.map(|(bits, name)| format!("jtag newtap {name} tap -irlen {bits};")),
    );
    let said = guest.run(&format!(
        "openocd 2>&1 -c 'adapter driver ftdi; ftdi vid_pid 0x0403 0x6010; ftdi layout_init 0x88 0x8b; \
         adapter speed 1000; transport select jtag; tcl_port disabled; telnet_port disabled; {taps} init; \
         irscan b.tap 0x22; echo [drscan b.tap 32 0xD5A368E9 32 0]; shutdown'"
    ));
    for phrase in [
        "found: 0x0362d093",
        "found: 0x10c7f001",
        "found: 0x12345679",
    ] {
        assert!(said.contains(phrase), "{said}");
    }
    let answer = said.lines().find_map(|line| {
        u32::from_str_radix(line.trim().rsplit(' ').next()?, 16)
            .ok()
            .filter(|&it| it > 0)
    });
    assert_eq!(
        answer.map(|it| it >> it.trailing_zeros()),
        Some(0xC7),
        "{said}"
    );
}
