//! One capture, from its start to a kill or a clean stop.

use std::fs;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use hwtrace_tests::program;
use hwtrace_tests::stall::Stall;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::device::Device;
use crate::{Tally, judge};

/// Ends the capture if the round fails.
struct Capture(Child);

impl Drop for Capture {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Sends up to `most_events`, and judges what is left of them.
pub fn run(seed: u64, most_events: u64, by_babeltrace: bool) -> Tally {
    let (mut random, scratch) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
    let (dir, listener) = (
        scratch.path().join("t"),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let mut command = program::capture(&dir);
    command.args(["--tcp", &listener.local_addr().unwrap().to_string()]);
    if random.bool() {
        command.args([
            "--rotate",
            &format!("{}B", random.u64(most_events..4 * most_events)),
        ]);
    }
    let mut capture = Capture(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    listener.set_nonblocking(true).unwrap();
    let mut link = accept(&listener);
    wait_for(|| summary(&dir));

    let mut device = Device::new(random.fork());
    let (events, mut stalls) = (random.u64(most_events / 4..most_events), Vec::new());
    // About one of each per round.
    let odds = most_events / 400;
    let mut bytes = device.boot();
    loop {
        device.record.bytes += bytes.len() as u64;
        link.write_all(&bytes).unwrap();
        if device.events >= events {
            break;
        }
        bytes = match random.u64(..odds) {
            0 => {
                device.note("resets");
                device.boot()
            }
            1 => {
                device.note("unplugs");
                let cut = device.cut();
                device.record.bytes += cut.len() as u64;
                link.write_all(&cut).unwrap();
                drop(link);
                link = accept(&listener);
                Vec::new()
            }
            2 if stalls.is_empty() => {
                device.note("disk stalls");
                let (mut stall, length) = (Stall::begin(&dir), random.u64(250..600));
                stalls.push(thread::spawn(move || {
                    thread::sleep(Duration::from_millis(length));
                    stall.end();
                    stall
                }));
                Vec::new()
            }
            _ => device.step(),
        };
    }

    let is_killed = random.u8(..8) > 0;
    if is_killed {
        device.note("kills");
        // At once it is still writing; later it is in the middle of anything else.
        let delay = random.u64(..300_000) >> random.u32(..10);
        thread::sleep(Duration::from_micros(delay));
        capture.0.kill().unwrap();
    } else {
        device.note("clean stops");
        let last = device.whole(0);
        device.record.bytes += last.len() as u64;
        link.write_all(&last).unwrap();
        wait_for(|| summary(&dir).filter(|summary| summary["bytes"] == device.record.bytes));
        kill_process(Pid::from_child(&capture.0), Signal::TERM).unwrap();
    }
    assert_eq!(capture.0.wait().unwrap().success(), !is_killed);
    stalls.into_iter().for_each(|stall| drop(stall.join()));

    let summary = summary(&dir).unwrap();
    let found = judge::compare(&dir, &summary, &device.record, is_killed, by_babeltrace);
    device.tally.into_iter().chain(found).collect()
}

fn accept(listener: &TcpListener) -> TcpStream {
    let (link, _) = wait_for(|| listener.accept().ok());
    link.set_nonblocking(false).unwrap();
    link
}

fn summary(dir: &Path) -> Option<Value> {
    let text = fs::read(dir.join("capture.json")).ok()?;
    Some(serde_json::from_slice(&text).expect("the summary is never half-written"))
}

#[track_caller]
fn wait_for<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = look() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting");
        thread::sleep(Duration::from_millis(5));
    }
}
