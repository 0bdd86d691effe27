//! The `hwtrace` program in conversation with a simulation: over a pseudo-terminal for a UART, and
//! over TCP on the loopback interface for the other links.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use hwtrace_tests::{babeltrace, program};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};
use tempfile::TempDir;

use crate::bench::{self, Offer, Phase, Record};
use crate::design::{Design, Link};
use crate::judge;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(300);
const RESET_TURN: u8 = 255;

pub struct Session {
    dir: TempDir,
    simulator: Running,
    output: BufReader<ChildStdout>,
    log: String,
    capture: Running,
    /// The device's end of the link, which does not block.
    line: File,
    /// Whether what either side sends gets through.
    pub reaches_device: bool,
    pub reaches_host: bool,
}

/// What both sides have to show afterwards.
pub struct Ending {
    pub status: ExitStatus,
    pub stderr: String,
    pub log: String,
    /// The events of the capture's last run.
    pub stored: Vec<Offer>,
    pub record: Record,
}

impl Session {
    /// The simulation waits for the first turn. Events fire with a chance of `load` per mille.
    pub fn start(design: &Design, load: u32, flags: &str) -> Self {
        let dir = bench::compile(design, &[], &[Phase::Converse(load)]);
        let mut vvp = Command::new("vvp");
        vvp.args(["-n", "bench"]).current_dir(&dir);
        let mut simulator = Running::of(vvp.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut capture = program::capture(&dir.path().join("capture"));
        capture.args(flags.split_whitespace()).current_dir(&dir);
        capture.stderr(File::create(dir.path().join("stderr")).unwrap());
        let (capture, line) = match design.link {
            Link::Uart { .. } => over_terminal(capture.stdout(Stdio::null())),
            _ => over_tcp(capture.stdout(Stdio::null())),
        };
        rustix::io::ioctl_fionbio(&line, true).unwrap();
        let session = Self {
            dir,
            output: BufReader::new(simulator.0.stdout.take().unwrap()),
            simulator,
            log: String::new(),
            capture,
            line: line.into(),
            reaches_device: true,
            reaches_host: true,
        };
        // The folder is made once the link is open.
        let began = Instant::now();
        while !session.dir.path().join("capture").exists() && session.read("stderr").is_empty() {
            assert!(began.elapsed() < PATIENCE);
            thread::sleep(Duration::from_millis(10));
        }
        session
    }

    /// One of the files that the capture writes, as it stands.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.dir.path().join(name)).unwrap_or_default()
    }

    /// How many commands with this code the emitter has obeyed since its reset.
    pub fn obeyed(&self, code: u8) -> usize {
        let since_reset = self.log.rsplit("reset\n").next().unwrap();
        since_reset.matches(&format!("obeyed {code}\n")).count()
    }

    pub fn reset(&mut self) {
        self.play(&[RESET_TURN]);
    }

    pub fn turn(&mut self) {
        let mut bytes = [0; RESET_TURN as usize - 1];
        let count = self.line.read(&mut bytes).unwrap_or(0);
        let count = if self.reaches_device { count } else { 0 };
        self.play(&[&[count as u8], &bytes[..count]].concat());
    }

    fn play(&mut self, input: &[u8]) {
        let simulator = self.simulator.0.stdin.as_mut().unwrap();
        simulator.write_all(input).unwrap();
        let mut sent = Vec::new();
        for line in self.output.by_ref().lines().map(Result::unwrap) {
            if line == "turn" {
                break;
            }
            let digits = line.strip_prefix("byte ");
            sent.extend(digits.map(|digits| u8::from_str_radix(digits, 16).unwrap()));
            self.log += &(line + "\n");
        }
        if self.reaches_host {
            // A capture that has ended takes no more.
            let _ = self.line.write_all(&sent);
        }
    }

    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let began = Instant::now();
        while !is_done(self) {
            assert!(began.elapsed() < PATIENCE, "{}", self.read("stderr"));
            self.turn();
            // The host mostly waits, and need not keep the simulator busy meanwhile.
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Presses Ctrl-C, and lets the simulation run on for `turns` after the capture has ended.
    pub fn interrupt(self, turns: u32) -> Ending {
        kill_process(Pid::from_child(&self.capture.0), Signal::INT).unwrap();
        self.wait(turns)
    }

    pub fn wait(mut self, turns: u32) -> Ending {
        self.run_until(|session| session.capture.0.try_wait().unwrap().is_some());
        (0..=turns).for_each(|_| self.turn());
        let runs = (0..).map(|run| self.dir.path().join(format!("capture/run-{run:05}")));
        let last_run = runs.take_while(|run| run.exists()).last();
        Ending {
            status: self.capture.0.wait().unwrap(),
            stderr: self.read("stderr"),
            log: self.read("capture/log.jsonl"),
            stored: last_run.map_or(Vec::new(), |run| judge::offers_in(&babeltrace::read(run))),
            record: bench::read_log(&self.log, self.dir),
        }
    }
}

fn over_terminal(capture: &mut Command) -> (Running, OwnedFd) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let master = pty::openpt(flags).unwrap();
    pty::unlockpt(&master).unwrap();
    let path = pty::ptsname(&master, []).unwrap().into_string().unwrap();
    (Running::of(capture.args(["--uart", &path])), master)
}

fn over_tcp(capture: &mut Command) -> (Running, OwnedFd) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let mut running = Running::of(capture.args(["--tcp", &address]));
    listener.set_nonblocking(true).unwrap();
    loop {
        let ended = running.0.try_wait().unwrap();
        if let Ok((stream, _)) = listener.accept() {
            return (running, stream.into());
        }
        assert_eq!(ended, None, "the capture never connected");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A program that does not outlive its test.
struct Running(Child);

impl Running {
    fn of(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
