//! Feeding a session, and reading what it stored.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hwtrace_analysis::{Completeness, Flaw};
use hwtrace_capture::{Ending, Input, Layout, Options, Session, Summary, Totals, Trouble};
use hwtrace_ctf::Trace;
use hwtrace_tests::babeltrace::{self, Reading};
use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::stock;
use serde_json::Value;
use tempfile::TempDir;

pub const STANDARD: Producer = Producer::STANDARD;

/// When all bytes arrive, in seconds since the epoch.
pub const ARRIVAL: u64 = 1_800_000_000;

/// So long after that.
pub fn after(time: Duration) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(ARRIVAL) + time
}

pub struct Recording {
    pub session: Session,
    /// The time of the last input.
    now: SystemTime,
    scratch: TempDir,
}

pub struct Stored {
    pub summary: Summary,
    pub totals: Totals,
    pub trouble: Option<Trouble>,
    pub refusal: Option<String>,
    pub dir: PathBuf,
    _scratch: TempDir,
}

impl Recording {
    pub fn start(metadata: Option<&str>) -> Self {
        Self::start_with(metadata, |_| {})
    }

    pub fn start_with(metadata: Option<&str>, adjust: impl FnOnce(&mut Options)) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let mut options = Options::new(scratch.path().join("trace"));
        options.devices[0].layout =
            metadata.map(|text| Arc::new(Layout::parse(text.as_bytes()).unwrap()));
        adjust(&mut options);
        Self {
            session: Session::create(&options, None, None).unwrap(),
            now: after(Duration::ZERO),
            scratch,
        }
    }

    /// Gives the first link an input.
    pub fn give(&mut self, input: Input<&[u8]>, time: SystemTime) {
        self.give_to(0, input, time);
    }

    pub fn give_to(&mut self, link: usize, input: Input<&[u8]>, time: SystemTime) {
        self.now = time;
        self.session.take(link, &input, time).unwrap();
    }

    pub fn feed(mut self, bytes: &[u8]) -> Self {
        self.give(Input::Bytes(bytes), self.now);
        self
    }

    /// Lets enough time pass for the session to give up on what it waits for.
    pub fn wait(mut self) -> Self {
        (0..2).for_each(|_| self.give(Input::Tick, self.now));
        self.session.flush().unwrap();
        self
    }

    pub fn dir(&self) -> PathBuf {
        self.scratch.path().join("trace")
    }

    pub fn totals(&self) -> Totals {
        self.session.snapshot().totals
    }

    pub fn finish(mut self, ending: Ending) -> Stored {
        self.give(Input::End(ending), self.now);
        let outcome = self.session.finish().unwrap();
        stock::assert_rules(&self.scratch.path().join("trace"));
        Stored {
            totals: outcome.summary.totals,
            summary: outcome.summary,
            trouble: outcome.last.troubles.first().map(|it| it.1.clone()),
            refusal: outcome.refusal.map(|error| error.to_string()),
            dir: self.scratch.path().join("trace"),
            _scratch: self.scratch,
        }
    }
}

/// Records `bytes` with the producer's metadata given.
pub fn record(producer: &Producer, bytes: &[u8]) -> Stored {
    Recording::start(Some(&producer.metadata()))
        .feed(bytes)
        .finish(Ending::Link)
}

pub fn record_packets(producer: &Producer, packets: &[Packet]) -> Stored {
    record(producer, &producer.send(packets))
}

/// Records `bytes` that carry their own metadata.
pub fn record_in_band(bytes: &[u8]) -> Stored {
    Recording::start(None).feed(bytes).finish(Ending::Link)
}

/// The [`Packet::nth`] packets of stream 0 with these counts.
pub fn numbered(counts: impl IntoIterator<Item = u64>) -> Vec<Packet> {
    counts.into_iter().map(|seq| Packet::nth(0, seq)).collect()
}

impl Stored {
    /// Checks that both Babeltraces show exactly the samples of these `runs`, run after run.
    #[track_caller]
    pub fn holds(&self, runs: &[&[Packet]]) -> Reading {
        let reading = babeltrace::read(&self.dir);
        let shown = reading.events.iter().filter(|event| event.name == "sample");
        let shown: Vec<_> = shown
            .map(|event| (event.cycle, event.integer("value") as u32))
            .collect();
        let in_order = |run: &&[Packet]| {
            let mut samples: Vec<_> = run
                .iter()
                .flat_map(|packet| packet.samples.clone())
                .collect();
            samples.sort_by_key(|(cycle, _)| *cycle);
            samples
        };
        assert_eq!(shown, runs.iter().flat_map(in_order).collect::<Vec<_>>());
        assert_eq!(self.totals.runs, runs.len() as u64);
        assert_eq!(self.totals.counts.events, reading.events.len() as u64);
        reading
    }

    /// The capture's verdict, which reading its folder must give too.
    #[track_caller]
    pub fn flaws(&self) -> Vec<Flaw> {
        let trace = Trace::open(&self.dir).unwrap();
        let checked = trace.check();
        let reading = hwtrace_analysis::Reading {
            totals: checked.streams,
            errors: checked.errors,
        };
        assert_eq!(
            Completeness::of_trace(&trace, &self.dir, &reading, true),
            self.summary.completeness
        );
        self.summary.completeness.flaws().collect()
    }

    /// Packets lost, corrupt and repeated.
    pub fn faults(&self) -> (Option<u64>, u64, u64) {
        let totals = self.totals;
        (
            totals.counts.packets_lost,
            totals.packets_corrupt,
            totals.packets_duplicate,
        )
    }

    /// The pieces that there are, as paths within the output folder.
    pub fn pieces(&self) -> Vec<String> {
        let folders = |dir| {
            fs::read_dir(dir)
                .into_iter()
                .flatten()
                .map(|it| it.unwrap().path())
        };
        let pieces = folders(self.dir.clone())
            .flat_map(folders)
            .filter(|it| it.is_dir());
        let within = |path: PathBuf| path.strip_prefix(&self.dir).unwrap().display().to_string();
        let mut pieces: Vec<_> = pieces.map(within).collect();
        pieces.sort();
        pieces
    }

    pub fn metadata(&self, run: u32) -> String {
        fs::read_to_string(self.dir.join(format!("run-{run:05}/metadata"))).unwrap()
    }

    /// The lines of `log.jsonl` of this kind.
    pub fn logged(&self, kind: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.dir.join("log.jsonl")).unwrap();
        let lines = log
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["kind"] == kind).collect()
    }
}
