//! Looks for signs of loss outside what the sequence counts cover: before a stream's first packet in a
//! run, and after its last.

use hwtrace_analysis::{Flaw, GRACE_NS};

use crate::amount::Moment;
use crate::clock::Dated;

/// A stream is overdue once it has been silent for so many times as long as any ever was.
const OVERDUE_TIMES: i64 = 4;

/// How a run came to begin.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Start {
    /// We do not know what came before.
    #[default]
    Joined,
    /// The device was reset while we listened.
    Reset,
    /// It was reset while it was away.
    ResetUnseen,
}

/// A time by the device, and one by the host.
type Times = [Moment; 2];

struct Stream {
    stream_index: usize,
    /// The link's noise before its last packet.
    noise_bytes: u64,
    /// Of that packet's end.
    last: Times,
}

/// Those of one run.
#[derive(Default)]
pub struct Edges {
    start: Start,
    /// By slot.
    streams: Vec<Stream>,
    /// By class of stream: whether it must speak even when it has no events.
    heartbeats: Vec<bool>,
    /// Of the run's first packet, and of its latest.
    span: Option<(Times, Times)>,
    /// The longest that any stream with a heartbeat has been silent.
    longest_silence: Times,
    /// Whether all streams so far were heard from their packet 0, and the most packets that one has sent.
    from_reset: Option<u64>,
    flaws: Vec<Flaw>,
}

impl Edges {
    pub fn new(start: Start) -> Self {
        Self {
            start,
            ..Self::default()
        }
    }

    #[inline]
    pub fn see(&mut self, packet: Dated) {
        let entry = packet.entry;
        let (noise_bytes, now) = (
            entry.packet.facts.noise_bytes,
            [packet.end(), packet.arrival()],
        );
        if entry.previous.is_none() {
            self.begin_stream(packet, now);
        }
        let stream = &mut self.streams[entry.slot];
        if self.heartbeats.get(stream.stream_index) == Some(&true) && !entry.follows_loss() {
            let longest = self.longest_silence;
            self.longest_silence =
                [0, 1].map(|it| longest[it].max(now[it].saturating_sub(stream.last[it])));
        }
        (stream.noise_bytes, stream.last) = (noise_bytes, now);
        self.span = self
            .span
            .map(|(first, last)| (first, [0, 1].map(|it| last[it].max(now[it]))));
        self.from_reset = self.from_reset.map(|most| most.max(entry.place.sequence));
    }

    /// What is amiss if the link has had so much noise by now. With the `host`'s time, the device must
    /// have gone on speaking until then.
    pub fn flaws(&self, noise_bytes: u64, host: Option<Moment>) -> impl Iterator<Item = Flaw> {
        let has_spoken = |index| self.streams.iter().any(|it| it.stream_index == index);
        let mut unheard = (0..self.heartbeats.len()).filter(|&index| !has_spoken(index));
        let is_damaged = self.streams.iter().any(|it| it.noise_bytes < noise_bytes)
            || noise_bytes > 0 && unheard.clone().next().is_some();
        let limits = self
            .longest_silence
            .map(|it| it.saturating_mul(OVERDUE_TIMES).max(GRACE_NS));
        let is_overdue = |since: Times| {
            self.span
                .is_some_and(|(_, last)| last[0].saturating_sub(since[0]) > limits[0])
                || host.is_some_and(|now| now - since[1] > limits[1])
        };
        let must_speak = |index: usize| self.heartbeats.get(index) == Some(&true);
        // Our emitter's streams all send a packet as it leaves its reset.
        let is_late =
            self.from_reset > Some(1) || self.span.is_some_and(|(first, _)| is_overdue(first));
        let is_silent = is_late && unheard.any(must_speak)
            || (self.streams.iter()).any(|it| must_speak(it.stream_index) && is_overdue(it.last));
        let found = [
            is_damaged.then_some(Flaw::DamagedEdge),
            is_silent.then_some(Flaw::Silence),
        ];
        found
            .into_iter()
            .flatten()
            .chain(self.flaws.iter().copied())
    }

    #[cold]
    fn begin_stream(&mut self, packet: Dated, now: Times) {
        let (entry, noise_bytes) = (packet.entry, packet.entry.packet.facts.noise_bytes);
        if self.span.is_none() {
            (self.span, self.from_reset) = (Some((now, now)), Some(0));
        }
        self.heartbeats = packet.run.layout.heartbeats();
        self.streams.push(Stream {
            stream_index: entry.stream_index(),
            noise_bytes,
            last: now,
        });
        if entry.place.sequence > 0 {
            self.from_reset = None;
            self.flaws.extend(match self.start {
                Start::Reset => Some(Flaw::LostAfterReset),
                Start::ResetUnseen => Some(Flaw::Absence),
                Start::Joined => (noise_bytes > 0).then_some(Flaw::DamagedEdge),
            });
        }
    }
}
