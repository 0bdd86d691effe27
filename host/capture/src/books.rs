//! Writes the ledger's decisions down: packets in the store, counts in the summary, news in the log.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hwtrace_ctf::Clock;

use crate::absence::{Absence, Reading};
use crate::flight::FlightRecorder;
use crate::layout::Layout;
use crate::ledger::{Book, Entry, Place};
use crate::names::Names;
use crate::notice::{Gap, Notice, Stamped};
use crate::options::Options;
use crate::packet::Damage;
use crate::store::{Dated, Store, StoreError, Timeline};
use crate::summary::{Counts, StreamId, StreamSummary, Summary};
use crate::tap::Copier;
use hwtrace_query::QueryError;

/// How often the host's time is logged beside the device's.
const TIME_PAIR_INTERVAL: Duration = Duration::from_secs(10);

/// How many notices are kept for whoever is watching.
const RECENT_NOTICES: usize = 256;

pub(crate) struct Books {
    pub store: Store,
    pub timeline: Timeline,
    pub flight: Option<FlightRecorder>,
    names: Names,
    /// Of all that arrived, whether or not a flight recorder let it through.
    pub summary: Summary,
    pub tap: Option<Copier>,
    /// When the bytes that are being worked on arrived.
    pub now: SystemTime,
    /// The latest notices that are not routine, and how many such there have been.
    pub recent: VecDeque<Stamped>,
    pub noticed: u64,
    /// Where the open run's streams begin in the summary.
    pub run_start: usize,
    /// Corrupt packets come in floods, so they are logged together: how many, and the last.
    unlogged_corrupt: Option<(u64, Damage)>,
    /// What has been warned of, and in which stream of the summary.
    oddities: BTreeSet<(usize, Oddity)>,
    next_time_pair: SystemTime,
    /// The open run's latest packet, and the index of its stream class.
    latest: Option<(Reading, usize)>,
    /// Set from a disconnection until the device's clock has been judged.
    absence: Option<Absence>,
}

/// The books, open for packets of one layout.
pub(crate) struct Page<'a> {
    pub books: &'a mut Books,
    pub layout: &'a Arc<Layout>,
}

impl Books {
    pub fn create(options: &Options) -> Result<Self, StoreError> {
        Ok(Self {
            store: Store::create(options)?,
            timeline: Timeline::new(options.assumed_hz),
            flight: FlightRecorder::new(options),
            names: options.names(),
            summary: Summary::new(),
            tap: options.tap.clone().map(Copier::new),
            now: SystemTime::UNIX_EPOCH,
            recent: VecDeque::new(),
            noticed: 0,
            run_start: 0,
            unlogged_corrupt: None,
            oddities: BTreeSet::new(),
            next_time_pair: SystemTime::UNIX_EPOCH,
            latest: None,
            absence: None,
        })
    }

    pub fn corrupt(&mut self, damage: Damage) {
        self.summary.totals.packets_corrupt += 1;
        let earlier = self.unlogged_corrupt.map_or(0, |(count, _)| count);
        self.unlogged_corrupt = Some((earlier + 1, damage));
    }

    /// Takes back packets that are about to be judged again, by later metadata.
    pub fn acquit(&mut self, count: u64) {
        self.summary.totals.packets_corrupt -= count;
        let unlogged = self
            .unlogged_corrupt
            .filter(|(unlogged, _)| *unlogged > count);
        self.unlogged_corrupt = unlogged.map(|(unlogged, damage)| (unlogged - count, damage));
    }

    pub fn log(&mut self, notice: Notice) -> Result<(), StoreError> {
        self.log_corrupt()?;
        let stamped = Stamped {
            time: self.now,
            notice,
        };
        self.store.log(&stamped)?;
        if !stamped.notice.is_routine() {
            if self.recent.len() == RECENT_NOTICES {
                self.recent.pop_front();
            }
            self.recent.push_back(stamped);
            self.noticed += 1;
        }
        Ok(())
    }

    fn log_corrupt(&mut self) -> Result<(), StoreError> {
        match self.unlogged_corrupt.take() {
            Some((count, damage)) => self.log(Notice::PacketsCorrupt {
                count,
                cause: damage.to_string(),
            }),
            None => Ok(()),
        }
    }

    /// The device went away. If it had sent nothing since the last time, the two count as one.
    pub fn begin_absence(&mut self) -> Result<(), StoreError> {
        if self
            .absence
            .as_ref()
            .is_some_and(|absence| absence.suspicion().is_none())
        {
            return Ok(());
        }
        self.judge_absence()?;
        self.absence = self.latest.and_then(|(before, stream_index)| {
            Some(Absence::new(
                before,
                self.timeline.clock(stream_index)?.frequency_hz,
            ))
        });
        Ok(())
    }

    pub fn end_absence(&mut self, length: Duration) {
        if let Some(absence) = &mut self.absence {
            absence.ended(length);
        }
    }

    /// Logs any suspicion of a reset, without waiting for more packets.
    pub fn judge_absence(&mut self) -> Result<(), StoreError> {
        let suspicion = self.absence.take().and_then(|absence| absence.suspicion());
        suspicion.map_or(Ok(()), |notice| self.log(notice))
    }

    /// Ends the open run, if there is one, and logs why the next begins.
    pub fn end_run(&mut self, why: fn(u64) -> Notice) -> Result<(), StoreError> {
        if self.timeline.end_run() {
            self.judge_absence()?;
            self.latest = None;
            self.next_time_pair = SystemTime::UNIX_EPOCH;
            self.run_start = self.summary.streams.len();
            self.log(why(self.timeline.runs()))?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), StoreError> {
        self.store.flush_packets()?;
        self.log_corrupt()?;
        self.log_news()?;
        self.store.flush_account(&self.stored_summary())
    }

    /// The summary of what was stored, as `capture.json` has it.
    pub fn stored_summary(&self) -> Summary {
        let mut summary = self.summary.clone();
        (summary.totals.runs, summary.pieces) = (self.store.runs, self.store.pieces);
        if let Some(flight) = &self.flight {
            flight.restate(&mut summary);
        }
        summary
    }

    /// Goes on with metadata that has had declarations appended.
    pub fn extend(&mut self, layout: &Arc<Layout>) -> Result<(), StoreError> {
        self.timeline.extend(layout);
        let run = self.timeline.run();
        run.map_or(Ok(()), |run| self.store.revise(run))
    }

    /// Looks the conditions up in new metadata, and gives one that it rules out. Once there is a
    /// trace, that is no reason to end it, and is only logged.
    #[cold]
    pub fn bind_conditions(&mut self, layout: &Layout) -> Result<Option<QueryError>, StoreError> {
        for error in self.names.misfits(layout) {
            if self.timeline.runs() == 0 {
                return Ok(Some(error));
            }
            let message = format!(
                "`{}` no longer fits the device: {}",
                error.text, error.cause
            );
            self.log(Notice::Warning { message })?;
        }
        Ok(None)
    }

    /// Logs what the store and the flight recorder have done.
    #[cold]
    pub fn log_news(&mut self) -> Result<(), StoreError> {
        let mut news = std::mem::take(&mut self.store.news).into_iter();
        news.try_for_each(|notice| self.log(notice))
    }

    #[cold]
    fn begin_stream(&mut self, layout: &Layout, entry: &Entry) -> Result<(), StoreError> {
        let envelope = &entry.packet.facts.envelope;
        self.summary.totals.runs = self.timeline.runs();
        let id = StreamId {
            run: self.timeline.runs() - 1,
            stream_id: envelope.stream_id,
            stream_instance_id: envelope.instance_id,
        };
        let name = layout.stream_name(id.stream_id).map(str::to_owned);
        self.summary.streams.push(StreamSummary {
            id,
            name,
            counts: Counts::default(),
        });
        match entry.place.seq_num {
            0 => Ok(()),
            packet_seq_num => self.log(Notice::Joined {
                stream: id,
                packet_seq_num,
            }),
        }
    }

    #[cold]
    fn warn_of(&mut self, index: usize, oddity: Oddity) -> Result<(), StoreError> {
        if !self.oddities.insert((index, oddity)) {
            return Ok(());
        }
        let label = self.summary.streams[index].label();
        self.log(Notice::Warning {
            message: format!("{label}: {}", oddity.describe()),
        })
    }

    #[cold]
    fn log_losses(
        &mut self,
        layout: &Layout,
        index: usize,
        entry: &Entry,
        counts: Counts,
    ) -> Result<(), StoreError> {
        let stream = &self.summary.streams[index];
        let (label, stream) = (stream.label(), stream.id);
        let begin_cycle = entry
            .previous
            .map_or(entry.place.begin, |previous| previous.end);
        let gap = |count, end_cycle| Gap {
            stream,
            label: label.clone(),
            count,
            begin_cycle,
            end_cycle,
        };
        if let Some(count @ 1..) = counts.packets_lost {
            self.log(Notice::PacketsLost(gap(count, entry.place.begin)))?;
        }
        if let Some(count @ 1..) = counts.events_discarded {
            let Place { begin, end, .. } = entry.place;
            let until = if layout.is_proposal() { begin } else { end };
            self.log(Notice::EventsDiscarded(gap(count, until)))?;
        }
        Ok(())
    }

    #[cold]
    fn log_time_pair(&mut self, index: usize, entry: &Entry) -> Result<(), StoreError> {
        let stream_index = entry.packet.facts.envelope.stream_index;
        let Some(&Clock { frequency_hz, .. }) = self.timeline.clock(stream_index) else {
            return Ok(());
        };
        self.next_time_pair = self.now + TIME_PAIR_INTERVAL;
        let stream = self.summary.streams[index].id;
        self.log(Notice::Time {
            stream,
            cycle: entry.place.end,
            frequency_hz,
        })
    }
}

impl Book for Page<'_> {
    type Error = StoreError;

    #[inline]
    fn keep(&mut self, entry: Entry) -> Result<(), StoreError> {
        let books = &mut *self.books;
        books.timeline.enter(self.layout, &entry, books.now);
        if entry.previous.is_none() {
            books.begin_stream(self.layout, &entry)?;
        }
        let (index, counts) = (books.run_start + entry.slot, counts(&entry));
        if let Some(oddity) = Oddity::of(&entry) {
            books.warn_of(index, oddity)?;
        }
        let packet = Dated {
            entry: &entry,
            run: books.timeline.run().expect("the packet is of a run"),
            arrival: books.now,
        };
        match &mut books.flight {
            Some(flight) => flight.pass(packet, index, &mut books.store)?,
            None => books.store.append(packet)?,
        }
        if let Some(tap) = &mut books.tap {
            tap.offer(packet, counts, &books.summary.streams[index]);
        }
        if !books.store.news.is_empty() {
            books.log_news()?;
        }
        books.summary.add(index, counts);
        if counts.packets_lost.max(counts.events_discarded) > Some(0) {
            books.log_losses(self.layout, index, &entry, counts)?;
        }
        if books.now >= books.next_time_pair {
            books.log_time_pair(index, &entry)?;
        }
        let reading = Reading {
            stream: books.summary.streams[index].id,
            cycle: entry.place.end,
            arrival: books.now,
        };
        books.latest = Some((reading, entry.packet.facts.envelope.stream_index));
        if books
            .absence
            .as_mut()
            .is_some_and(|absence| absence.read(reading))
        {
            books.judge_absence()?;
        }
        Ok(())
    }

    fn duplicate(&mut self) {
        self.books.summary.totals.packets_duplicate += 1;
    }

    fn reset(&mut self) -> Result<(), StoreError> {
        self.books.end_run(|run| Notice::Reset { run })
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
            (entry.place.seq_num == previous.seq_num).then_some(Self::StuckCount)
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::StuckCount => {
                "the sequence count does not move, so lost packets cannot be counted"
            }
            Self::Overlap => {
                "time steps back between two events; Babeltrace 2 stops there, and `hwtrace print` goes on"
            }
        }
    }
}

/// What one packet adds to its stream's counts.
#[inline]
fn counts(entry: &Entry) -> Counts {
    let facts = &entry.packet.facts;
    Counts {
        packets: 1,
        events: facts.scan.events,
        events_discarded: facts.envelope.events_discarded.map(|_| entry.discards()),
        packets_lost: facts.envelope.packet_seq_num.and(entry.packets_lost()),
    }
}
