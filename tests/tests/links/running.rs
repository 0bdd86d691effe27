//! A capture under way, and the packets that it is sent.

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::{babeltrace, program};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde_json::Value;
use tempfile::TempDir;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A capture is told to `--send` this, by which a device knows that it has been opened.
const GREETING: &str = "go";

pub struct Running {
    scratch: TempDir,
    child: Child,
}

impl Running {
    pub fn start(flags: &[&str]) -> Self {
        Self::without_greeting(&[&["--send", GREETING], flags].concat())
    }

    pub fn without_greeting(flags: &[&str]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let child = program::capture(&scratch.path().join("capture"))
            .args(flags)
            .stdout(Stdio::null())
            .stderr(File::create(scratch.path().join("stderr")).unwrap())
            .spawn()
            .unwrap();
        Self { scratch, child }
    }

    pub fn dir(&self) -> PathBuf {
        self.scratch.path().join("capture")
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(self.scratch.path().join("stderr")).unwrap()
    }

    /// A count of the summary, as it stands.
    pub fn count(&self, key: &str) -> Option<u64> {
        let text = fs::read(self.dir().join("capture.json")).ok()?;
        serde_json::from_slice::<Value>(&text).unwrap()[key].as_u64()
    }

    /// The kinds of the log's lines, but for the pairs of times.
    pub fn log(&self) -> Vec<String> {
        let text = fs::read_to_string(self.dir().join("log.jsonl")).unwrap();
        let kind = |line| {
            serde_json::from_str::<Value>(line).unwrap()["kind"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        text.lines()
            .map(kind)
            .filter(|kind| kind != "time")
            .collect()
    }

    /// How often the log has a line of this kind.
    pub fn logged(&self, kind: &str) -> usize {
        self.log().iter().filter(|logged| *logged == kind).count()
    }

    #[track_caller]
    pub fn wait_for_bytes(&self, count: usize) {
        wait_until("the bytes", || self.count("bytes") == Some(count as u64));
    }

    #[track_caller]
    pub fn wait_to_hear(&self, words: &str) {
        wait_until(words, || self.stderr().contains(words));
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        wait_until("the end", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    /// A stop takes effect only once each thread has run, so this waits for that.
    pub fn signal(&self, signal: Signal) {
        let pid = Pid::from_child(&self.child);
        kill_process(pid, signal).unwrap();
        if signal == Signal::STOP {
            waitpid(Some(pid), WaitOptions::UNTRACED).unwrap();
        }
    }

    pub fn interrupt(&mut self) -> ExitStatus {
        self.signal(Signal::INT);
        self.wait()
    }

    /// Checks that Babeltrace finds the samples of these packets in `run`, and no others.
    #[track_caller]
    pub fn assert_holds(&self, run: u64, packets: &[Packet]) -> babeltrace::Reading {
        let reading = babeltrace::read(self.dir().join(format!("run-{run:05}")));
        let found = reading
            .events
            .iter()
            .map(|event| (event.cycle, event.integer("value") as u32));
        let sent = packets.iter().flat_map(|packet| packet.samples.clone());
        assert_eq!(found.collect::<Vec<_>>(), sent.collect::<Vec<_>>());
        reading
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.stderr());
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_done() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Waits on a device that does not block.
#[track_caller]
pub fn await_greeting(mut device: impl Read) {
    let mut heard = Vec::new();
    wait_until("the greeting", || {
        let _ = device.read_to_end(&mut heard);
        heard.len() >= GREETING.len()
    });
    assert_eq!(heard, GREETING.as_bytes());
}

/// A stream's packets, each a minute after the last, so that its clock never lags the host's.
pub fn packets(seqs: impl IntoIterator<Item = u64>) -> Vec<Packet> {
    seqs.into_iter()
        .map(|seq| Packet::at(0, seq, seq * 60_000_000))
        .collect()
}

/// The metadata, then `packets`.
pub fn announced(producer: Producer, packets: &[Packet]) -> Vec<u8> {
    [producer.announcement(), producer.send(packets)].concat()
}
