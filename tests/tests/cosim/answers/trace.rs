//! Captures what is left of a link's packets, and works out which cycles they cover.
//!
//! That comes from the packets' envelopes, read here, and from the emitter's own stream, read by
//! Babeltrace.

use std::ops::Range;
use std::path::PathBuf;
use std::{fs, thread};

use fastrand::Rng;
use hwtrace_tests::babeltrace::{Event, Reader};
use hwtrace_tests::program;
use serde_json::Value;
use tempfile::TempDir;

use super::spans::PAST;
use super::workload::Record;

const DATA_MAGIC: u64 = 0xC1FC_1FC1;
/// The emitter's own stream. It is never lost, for nothing else says when a source was off.
const STATUS: usize = 5;

/// What the link does to the packets.
#[derive(Clone, Copy, Debug)]
pub struct Damage {
    pub loses_packets: bool,
    pub joins_late: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    /// Before or after the trace, or left out on purpose.
    Unrecorded,
    Lost,
    Observed,
}

struct Packet {
    stream: usize,
    cycles: Range<usize>,
    discarded: u64,
    is_empty: bool,
    arrived: bool,
}

pub struct Trace {
    dir: TempDir,
    packets: Vec<Packet>,
    cycles: usize,
    /// What Babeltrace reads in it.
    pub events: Vec<Event>,
}

impl Trace {
    pub fn capture(record: &Record, damage: Damage, random: &mut Rng) -> Self {
        let link = &record.link;
        let joined = if damage.joins_late {
            random.usize(1..record.early_bytes)
        } else {
            0
        };
        let (mut packets, mut received, mut at) = (Vec::new(), Vec::new(), 0);
        while at + 32 <= link.len()
            && let Some(bytes) = link.get(at..at + number(link, at + 28..at + 32) as usize / 8)
        {
            let field = |place| number(bytes, place);
            let stream = (field(0..4) == DATA_MAGIC).then(|| field(20..24) as usize);
            let may_be_lost = damage.loses_packets && stream.is_some_and(|id| id != STATUS);
            let is_lost = may_be_lost && random.u8(..25) == 0;
            packets.extend(stream.map(|stream| Packet {
                stream,
                cycles: field(32..40) as usize..field(40..48) as usize,
                discarded: field(52..60),
                is_empty: field(24..28) == 8 * 60,
                arrived: !is_lost && at >= joined,
            }));
            if !is_lost {
                received.extend(bytes.iter().skip(joined.saturating_sub(at)));
            }
            at += bytes.len();
        }
        let dir = tempfile::tempdir().unwrap();
        let (file, stored) = (dir.path().join("link.bin"), dir.path().join("trace"));
        fs::write(&file, received).unwrap();
        program::capture_file(&file, &stored, &[]);
        Self {
            events: Reader::Two.read(&stored).events,
            dir,
            packets,
            cycles: record.cycles as usize,
        }
    }

    pub fn path(&self) -> PathBuf {
        self.dir.path().join("trace")
    }

    /// What `hwtrace COMMAND TRACE --json OPTIONS` prints, and its exit status.
    pub fn ask(&self, command: &str, options: &[&str]) -> (Value, i32) {
        let mut hwtrace = program::hwtrace();
        let hwtrace = hwtrace.arg(command).arg(self.path()).arg("--json");
        let output = hwtrace.args(options).output().unwrap();
        let answer = serde_json::from_slice(&output.stdout);
        let answer =
            answer.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
        (answer, output.status.code().unwrap())
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Event> {
        self.events.iter().filter(move |event| event.name == name)
    }

    /// What can be seen of one source of `stream`, in each cycle.
    pub fn sight(&self, stream: usize, source: &str) -> Vec<Sight> {
        let mut sight = vec![Sight::Unrecorded; self.cycles];
        let sent = Vec::from_iter(self.packets.iter().filter(|packet| packet.stream == stream));
        let arrived = Vec::from_iter((0..sent.len()).filter(|&index| sent[index].arrived));
        for (place, &index) in arrived.iter().enumerate() {
            let packet = sent[index];
            let before = place.checked_sub(1).map(|place| arrived[place]);
            let has_drops = before.is_some_and(|it| sent[it].discarded < packet.discarded);
            let seen_unless = |is_lost| {
                if is_lost {
                    Sight::Lost
                } else {
                    Sight::Observed
                }
            };
            // As CTF has it, a count may have risen up to its packet's end. The first packet has no
            // count to compare with, and may be a gap's if it is empty.
            if before.is_some() || index == 0 || !packet.is_empty {
                sight[packet.cycles.clone()].fill(seen_unless(has_drops));
            }
            if let Some(before) = before {
                let between = sent[before].cycles.end..packet.cycles.start;
                sight[between].fill(seen_unless(before + 1 < index));
            }
        }
        let histories = self.overwritten(&sent).filter(|_| stream == PAST);
        for cycles in histories.chain(self.switched_off(source)) {
            sight[cycles].fill(Sight::Unrecorded);
        }
        sight
    }

    /// How many cycles of `stream` lie between two losses that no event parts. A store may keep the two as one.
    pub fn cycles_within_losses(&self, stream: usize) -> usize {
        let sent = Vec::from_iter(self.packets.iter().filter(|packet| packet.stream == stream));
        let (mut cycles, mut last_loss_end) = (0, None);
        for &[before, packet] in sent.array_windows() {
            if !packet.arrived || before.discarded < packet.discarded {
                cycles += last_loss_end.map_or(0, |end| packet.cycles.start - end);
                last_loss_end = Some(packet.cycles.end);
            } else if !packet.is_empty {
                last_loss_end = None;
            }
        }
        cycles
    }

    /// From each time that the trigger began to drain, until the oldest packet that the history kept.
    fn overwritten(&self, sent: &[&Packet]) -> impl Iterator<Item = Range<usize>> {
        let changes = Vec::from_iter(self.named("hwtrace_trigger"));
        let first = |state, from| {
            let mut cycles = changes.iter().filter(|it| it.label("state") == Some(state));
            let found = cycles.find(|it| it.cycle as usize >= from);
            found.map(|event| event.cycle as usize)
        };
        let (mut stretches, mut from) = (Vec::new(), 0);
        while let Some(draining) = first("draining", from) {
            let armed = first("armed", draining).unwrap_or(self.cycles);
            let kept = sent
                .iter()
                .find(|it| !it.is_empty && it.cycles.end >= armed);
            from = kept.map_or(self.cycles, |packet| packet.cycles.start.max(armed));
            stretches.push(draining..from);
        }
        stretches.into_iter()
    }

    fn switched_off(&self, source: &str) -> Vec<Range<usize>> {
        let (mut stretches, mut since) = (Vec::new(), None);
        let commands = self.named("hwtrace_control");
        for command in commands.filter(|it| [Some("*"), Some(source)].contains(&it.label("source")))
        {
            let cycle = command.cycle as usize;
            match command.label("command") {
                Some("disable") => since = since.or(Some(cycle)),
                Some("enable") => stretches.extend(since.take().map(|since| since..cycle)),
                _ => {}
            }
        }
        stretches.extend(since.map(|since| since..self.cycles));
        stretches
    }
}

/// A test that fails leaves its trace to be looked at.
impl Drop for Trace {
    fn drop(&mut self) {
        if thread::panicking() {
            self.dir.disable_cleanup(true);
            println!("the trace is in {}", self.path().display());
        }
    }
}

fn number(bytes: &[u8], place: Range<usize>) -> u64 {
    let digits = bytes[place].iter();
    digits.rfold(0, |number, &byte| number << 8 | u64::from(byte))
}
