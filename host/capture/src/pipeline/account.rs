//! Counts the packets that pass, stored or not, and what is missing from them.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use hwtrace_analysis::{Completeness, Flaw};

use super::absence::{Absence, Reading};
use super::edges::{Edges, Start};
use super::journal::Journal;
use crate::amount::{Moment, SECOND};
use crate::clock::Dated;
use crate::ledger::Entry;
use crate::notice::{Gap, Notice};
use crate::summary::{Counts, StreamSummary, Totals};

/// How often the host's time is logged beside the device's.
const TIME_PAIR_INTERVAL_NS: i64 = 10 * SECOND;

#[derive(Default)]
pub struct Account {
    device: String,
    pub totals: Totals,
    /// The streams of the runs that have ended.
    pub former: VecDeque<StreamSummary>,
    /// Those of the open run, by slot.
    pub streams: Vec<StreamSummary>,
    /// All that the counts and the open run's edges do not show.
    pub flaws: Completeness,
    edges: Edges,
    /// What has been warned of, and in which slot.
    oddities: BTreeSet<(usize, Oddity)>,
    next_time_pair: Moment,
    /// The open run's latest packet, and the frequency of its clock.
    latest: Option<(Reading, Option<u64>)>,
    /// Set from a disconnection until the device's clock has been judged.
    absence: Option<Absence>,
    /// Whether the device has been away since that packet.
    was_away: bool,
}

impl Account {
    pub fn new(device: &str) -> Self {
        Self {
            device: device.into(),
            ..Self::default()
        }
    }

    /// Gives what the packet adds to the counts.
    #[inline]
    pub fn count(&mut self, packet: Dated, journal: &mut Journal) -> Counts {
        let (entry, facts) = (packet.entry, &packet.entry.packet.facts);
        if entry.previous.is_none() {
            self.begin_stream(packet, journal);
        }
        let counts = Counts {
            packets: 1,
            events: facts.scan.events,
            events_discarded: facts.envelope.events_discarded.map(|_| entry.discards()),
            packets_lost: facts.envelope.packet_seq_num.and(entry.packets_lost()),
        };
        self.streams[entry.slot].counts.add(counts);
        self.totals.counts.add(counts);
        self.edges.see(packet);
        if let Some(oddity) =
            Oddity::of(&entry).filter(|&it| self.oddities.insert((entry.slot, it)))
        {
            let label = self.streams[entry.slot].label();
            journal.add_at(
                facts.arrival,
                Notice::warning(format!("{label}: {}", oddity.describe())),
            );
        }
        if entry.follows_loss() {
            self.note_losses(packet, counts, journal);
        }
        let reading = Reading {
            stream: self.streams[entry.slot].id,
            cycle: entry.place.end,
            arrival: facts.arrival,
        };
        let frequency_hz = packet.dates.map(|dates| dates.frequency_hz());
        if let Some(frequency_hz) = frequency_hz.filter(|_| facts.arrival >= self.next_time_pair) {
            let Reading {
                stream,
                cycle,
                arrival,
            } = reading;
            self.next_time_pair = arrival.saturating_add(TIME_PAIR_INTERVAL_NS);
            journal.add_at(
                arrival,
                Notice::Time {
                    stream,
                    cycle,
                    frequency_hz,
                },
            );
        }
        (self.latest, self.was_away) = (Some((reading, frequency_hz)), false);
        if self.absence.as_mut().is_some_and(|it| it.read(reading)) {
            self.judge_absence(journal);
        }
        counts
    }

    /// Whether anything is missing, if the link has had so much noise. With the `host`'s time, the
    /// device must have gone on speaking until then.
    pub fn completeness(&self, noise_bytes: u64, host: Option<Moment>) -> Completeness {
        let Counts {
            events_discarded,
            packets_lost,
            ..
        } = self.totals.counts;
        let mut completeness = self.flaws.clone();
        match self.totals.counts.packets {
            0 => completeness.extend([Flaw::NoPackets]),
            _ => completeness.add_counts(events_discarded, packets_lost),
        }
        completeness.extend((self.totals.packets_corrupt > 0).then_some(Flaw::PacketsCorrupt));
        completeness.extend(self.edges.flaws(noise_bytes, host));
        completeness
    }

    /// The device went away. If it had sent nothing since the last time, the two count as one.
    pub fn begin_absence(&mut self, journal: &mut Journal) {
        self.was_away = true;
        if (self.absence.as_ref()).is_none_or(|absence| absence.suspicion().is_some()) {
            self.judge_absence(journal);
            self.absence = self
                .latest
                .and_then(|(before, hz)| Some(Absence::new(before, hz?)));
        }
    }

    pub fn end_absence(&mut self, length: Duration) {
        self.absence.iter_mut().for_each(|it| it.ended(length));
    }

    /// Logs any suspicion of a reset, without waiting for more packets.
    pub fn judge_absence(&mut self, journal: &mut Journal) {
        if let Some(notice) = self.absence.take().and_then(|absence| absence.suspicion()) {
            self.flaws.extend([Flaw::Absence]);
            journal.add(notice);
        }
    }

    /// Ends the open run, after so much noise. The next one begins with a reset, or else unseen.
    pub fn end_run(&mut self, noise_bytes: u64, is_reset: bool, journal: &mut Journal) {
        self.judge_absence(journal);
        self.flaws.extend(self.edges.flaws(noise_bytes, None));
        self.edges = Edges::new(match (is_reset, self.was_away) {
            (true, false) => Start::Reset,
            (true, true) => Start::ResetUnseen,
            (false, _) => Start::Joined,
        });
        self.former.extend(self.streams.drain(..));
        self.oddities.clear();
        (self.latest, self.next_time_pair) = (None, 0);
    }

    #[cold]
    fn begin_stream(&mut self, packet: Dated, journal: &mut Journal) {
        let (id, packet_seq_num) = (packet.stream_id(), packet.entry.place.sequence);
        self.totals.runs = id.run + 1;
        self.streams.push(StreamSummary {
            device: self.device.clone(),
            id,
            name: packet
                .run
                .layout
                .stream_name(id.stream_id)
                .map(str::to_owned),
            counts: Counts::default(),
        });
        if packet_seq_num > 0 {
            journal.add_at(
                packet.arrival(),
                Notice::Joined {
                    stream: id,
                    packet_seq_num,
                },
            );
        }
    }

    #[cold]
    fn note_losses(&mut self, packet: Dated, counts: Counts, journal: &mut Journal) {
        let (entry, place) = (packet.entry, packet.entry.place);
        let stream = &self.streams[entry.slot];
        let gap = |count, end_cycle| Gap {
            stream: stream.id,
            label: stream.label(),
            count,
            begin_cycle: entry.previous.map_or(place.begin, |previous| previous.end),
            end_cycle,
        };
        self.flaws
            .extend(entry.packet.facts.follows_gap.then_some(Flaw::Gaps));
        // A sum that is unknown would hide these.
        if let Some(count @ 1..) = counts.packets_lost {
            self.flaws.extend([Flaw::PacketsLost]);
            journal.add_at(
                packet.arrival(),
                Notice::PacketsLost(gap(count, place.begin)),
            );
        }
        if let Some(count @ 1..) = counts.events_discarded {
            let until = if packet.run.layout.is_proposal() {
                place.begin
            } else {
                place.end
            };
            self.flaws.extend([Flaw::EventsDiscarded]);
            journal.add_at(packet.arrival(), Notice::EventsDiscarded(gap(count, until)));
        }
    }
}

/// Something amiss in a packet that is stored all the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Oddity {
    StuckCount,
    Overlap,
}

impl Oddity {
    #[inline]
    fn of(entry: &Entry) -> Option<Self> {
        let previous = entry.previous?;
        if entry.place.begin < previous.end {
            Some(Self::Overlap)
        } else {
            (entry.place.sequence == previous.sequence).then_some(Self::StuckCount)
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::StuckCount => {
                "the sequence count does not move, so lost packets cannot be counted"
            }
            Self::Overlap => {
                "time steps back between two events; Babeltrace 2 stops there, and hwtrace reads on"
            }
        }
    }
}
