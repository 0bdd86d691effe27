//! One capture, from its start to a kill or a clean stop.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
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

/// Has one to three devices send up to `most_events` together, and judges what is left of them.
pub fn run(seed: u64, most_events: u64, by_babeltrace: bool) -> Tally {
    let (mut random, scratch) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
    let dir = scratch.path().join("t");
    let listeners = Vec::from_iter(
        (0..random.choice([1, 1, 2, 3]).unwrap())
            .map(|_| TcpListener::bind("127.0.0.1:0").unwrap()),
    );
    let (mut command, mut tally) = (program::capture(&dir), Tally::new());
    let mut note = |what| *tally.entry(what).or_default() += 1;
    for listener in &listeners {
        listener.set_nonblocking(true).unwrap();
        command.args(["--tcp", &listener.local_addr().unwrap().to_string()]);
        if random.bool() {
            note("drifting clocks");
            command.args([
                "--clock-freq",
                &format!("{}Hz", random.u32(999_500..1_000_500)),
            ]);
        }
    }
    if random.bool() {
        command.args([
            "--rotate",
            &format!("{}B", random.u64(most_events..4 * most_events)),
        ]);
    }
    let folders = match listeners.len() {
        1 => vec![dir.clone()],
        count => {
            note("several devices");
            (1..=count)
                .map(|it| dir.join(format!("device{it}")))
                .collect()
        }
    };
    let mut capture = Capture(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    // The guard has it too, so its end tells that both have gone.
    let errors = BufReader::new(capture.0.stderr.take().unwrap());
    let gone = thread::spawn(move || {
        let lines = errors.lines().map_while(Result::ok);
        let fatal = lines.skip_while(|line| !line.contains("error:") && !line.contains("panicked"));
        fatal.for_each(|line| eprintln!("seed {seed}: {line}"));
    });
    let links = Vec::from_iter(listeners.iter().map(accept));
    wait_for(|| summary(&dir));

    let (is_killed, is_clean) = (random.u8(..4) > 0, random.u8(..3) == 0);
    let most_events = most_events / listeners.len() as u64;
    let devices: Vec<_> = thread::scope(|scope| {
        let start = |((link, listener), folder): ((_, _), &'_ PathBuf)| {
            let (device, random, folder) = (
                Device::new(random.fork(), is_clean),
                random.fork(),
                folder.clone(),
            );
            scope.spawn(move || send(device, (link, listener), &folder, most_events, random))
        };
        let threads = Vec::from_iter(links.into_iter().zip(&listeners).zip(&folders).map(start));
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    });
    if is_killed {
        note("kills");
        // At once it is still writing; later it is in the middle of anything else.
        let delay = random.u64(..1_000_000) >> random.u32(..10);
        thread::sleep(Duration::from_micros(delay));
        capture.0.kill().unwrap();
    } else {
        note("clean stops");
        let bytes: u64 = devices.iter().map(|(it, _)| it.record.bytes).sum();
        wait_for(|| summary(&dir).filter(|summary| summary["bytes"] == bytes));
        kill_process(Pid::from_child(&capture.0), Signal::TERM).unwrap();
    }
    assert_eq!(capture.0.wait().unwrap().success(), !is_killed);
    gone.join().unwrap();

    for ((device, _), folder) in devices.into_iter().zip(folders) {
        let found = judge::compare(
            &folder,
            &summary(&folder).unwrap(),
            &device.record,
            is_killed,
            by_babeltrace,
        );
        for (what, count) in device.tally.into_iter().chain(found) {
            *tally.entry(what).or_default() += count;
        }
    }
    tally
}

/// Plays one device, whose `folder` may stall meanwhile. Its link stays open, and so does the stall's FIFO.
fn send(
    mut device: Device,
    (mut link, listener): (TcpStream, &TcpListener),
    folder: &Path,
    most_events: u64,
    mut random: Rng,
) -> (Device, (TcpStream, Option<Stall>)) {
    let (events, mut stall) = (random.u64(most_events / 4..most_events), None);
    // About one of each per round.
    let odds = most_events / 400;
    let missed = if random.bool() {
        device.note("late joins");
        random.u64(1..100_000)
    } else {
        0
    };
    let mut bytes = device.boot(missed);
    while device.events < events {
        device.record.bytes += bytes.len() as u64;
        link.write_all(&bytes).unwrap();
        bytes = match random.u64(..odds) {
            0 => {
                device.note("resets");
                device.boot(0)
            }
            1 if !device.record.is_clean => {
                device.note("unplugs");
                let cut = device.cut();
                device.record.bytes += cut.len() as u64;
                link.write_all(&cut).unwrap();
                drop(link);
                link = accept(listener);
                Vec::new()
            }
            2 if stall.is_none() => {
                device.note("disk stalls");
                let (mut begun, length) = (Stall::begin(folder), random.u64(250..600));
                stall = Some(thread::spawn(move || {
                    thread::sleep(Duration::from_millis(length));
                    begun.end();
                    begun
                }));
                Vec::new()
            }
            _ => device.step(),
        };
    }
    bytes.extend(device.whole(0));
    device.record.bytes += bytes.len() as u64;
    link.write_all(&bytes).unwrap();
    (device, (link, stall.map(|stall| stall.join().unwrap())))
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
