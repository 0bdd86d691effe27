//! The C platform's example, built for a Cortex-M3, run in QEMU and captured from its UART.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use hwtrace_tests::babeltrace::{self, Event};
use hwtrace_tests::program;
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};
use serde_json::Value;

use crate::{assert_link_was_clean, platform_dir, run};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(100);

/// As in the example's `main.c`.
const JOBS: i128 = 5000;
const CYCLES_PER_TICK: i128 = 25_000_000 / 20_000;

/// Runs `dir/example.elf` until it resets, with its UART on a terminal that is captured to `dir/out`.
fn capture(dir: &Path) -> Value {
    let line = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&line).unwrap();
    let port = pty::ptsname(&line, []).unwrap().into_string().unwrap();
    let mut line = File::from(line);
    let patience = PATIENCE.as_secs().to_string();
    let capture = program::capture(&dir.join("out"))
        .args(["--uart", &port, "--send", "go", "--duration", &patience])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The greeting shows that the port is set up.
    line.read_exact(&mut [0; 2]).unwrap();

    // With `-icount`, time is counted in instructions, so interrupts come however busy the host is.
    let qemu = "qemu-system-arm -machine mps2-an385 -icount shift=5 -display none -monitor none \
                -no-reboot -chardev stdio,id=uart,logfile=sent.bin -serial chardev:uart \
                -kernel example.elf";
    run(Command::new("timeout")
        .arg(&patience)
        .args(qemu.split(' '))
        .current_dir(dir)
        .stdout(line.try_clone().unwrap()));

    let sent = fs::metadata(dir.join("sent.bin")).unwrap().len();
    let received = || {
        let text = fs::read(dir.join("out/capture.json")).ok()?;
        serde_json::from_slice::<Value>(&text).unwrap()["bytes"].as_u64()
    };
    let deadline = Instant::now() + PATIENCE;
    while received() != Some(sent) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(20));
    }
    kill_process(Pid::from_child(&capture), Signal::INT).unwrap();
    program::summary(&capture.wait_with_output().unwrap())
}

#[test]
fn every_event_of_the_main_loop_and_the_timer_is_stored_or_counted_up_to_the_fault() {
    let dir = tempfile::tempdir().unwrap();
    run(Command::new("make")
        .current_dir(platform_dir().join("example"))
        .arg(format!("BUILD={}", dir.path().display())));
    let summary = capture(dir.path());
    assert_link_was_clean(&summary);

    let reading = babeltrace::read(dir.path().join("out"));
    let (fault, before) = reading.events.split_last().unwrap();
    assert_eq!((&*fault.name, fault.integer("jobs")), ("hard_fault", JOBS));
    let (jobs, ticks): (Vec<&Event>, _) = before.iter().partition(|event| event.name == "job");
    for (events, offered) in [(&jobs, JOBS), (&ticks, fault.integer("ticks"))] {
        let numbers = events.iter().map(|event| event.integer("number"));
        assert!(numbers.chain([offered]).is_sorted_by(|a, b| a < b));
        assert!(events.len() > 100);
    }
    for job in &jobs {
        assert_eq!(job.integer("square"), job.integer("number").pow(2));
    }

    // A tick is late by no more than a critical section, and so by less than its period.
    let phase = |tick: &&Event| i128::from(tick.cycle) - tick.integer("number") * CYCLES_PER_TICK;
    let phases: Vec<_> = ticks.iter().map(phase).collect();
    let jitter = phases.iter().max().unwrap() - phases.iter().min().unwrap();
    assert!(jitter < CYCLES_PER_TICK, "{jitter}");

    // The event that faulted half-way is among the discards.
    let offered = JOBS + fault.integer("ticks") + 1;
    let discarded = reading.events_discarded();
    assert!(discarded > 200, "the bursts should overflow the queue");
    assert_eq!(i128::from(before.len() as u64 + discarded), offered);
    assert_eq!(summary["events"], reading.events.len());
    assert_eq!(summary["events_discarded"], discarded);
}
