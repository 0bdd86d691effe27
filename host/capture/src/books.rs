//! Writes the ledger's decisions down: packets in the store, counts in the summary, news in the log.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::absence::{Absence, Reading};
use crate::layout::Layout;
use crate::ledger::{Book, Entry};
use crate::notice::{Gap, Notice, Stamped};
use crate::packet::Damage;
use crate::store::{Store, StoreError};
use crate::summary::{Counts, StreamId, StreamSummary, Summary};
use crate::tap::Copier;

/// How often the host's time is logged beside the device's.
const TIME_PAIR_INTERVAL: Duration = Duration::from_secs(10);

/// How many notices are kept for whoever is watching.
const RECENT_NOTICES: usize = 256;

pub(crate) struct Books {
    pub store: Store,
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
    pub fn new(store: Store, tap: Option<Copier>) -> Self {
        Self {
            store,
            summary: Summary::new(),
            tap,
            now: SystemTime::UNIX_EPOCH,
            recent: VecDeque::new(),
            noticed: 0,
            run_start: 0,
            unlogged_corrupt: None,
            oddities: BTreeSet::new(),
            next_time_pair: SystemTime::UNIX_EPOCH,
            latest: None,
            absence: None,
        }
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
            Some(Absence::new(before, self.store.frequency_hz(stream_index)?))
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
        if self.store.end_run()? {
            self.judge_absence()?;
            self.latest = None;
            self.next_time_pair = SystemTime::UNIX_EPOCH;
            self.run_start = self.summary.streams.len();
            self.log(why(self.store.runs()))?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), StoreError> {
        self.log_corrupt()?;
        self.store.flush(&self.summary)
    }

    #[cold]
    fn begin_stream(&mut self, layout: &Layout, entry: &Entry) -> Result<(), StoreError> {
        let envelope = &entry.packet.facts.envelope;
        self.summary.totals.runs = self.store.runs();
        let id = StreamId {
            run: self.store.runs() - 1,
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
            self.log(Notice::EventsDiscarded(gap(count, entry.place.end)))?;
        }
        Ok(())
    }

    #[cold]
    fn log_time_pair(&mut self, index: usize, entry: &Entry) -> Result<(), StoreError> {
        let stream_index = entry.packet.facts.envelope.stream_index;
        let Some(frequency_hz) = self.store.frequency_hz(stream_index) else {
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
        books.store.append(self.layout, &entry, books.now)?;
        if entry.previous.is_none() {
            books.begin_stream(self.layout, &entry)?;
        }
        let (index, counts) = (books.run_start + entry.slot, counts(&entry));
        if let Some(oddity) = Oddity::of(&entry) {
            books.warn_of(index, oddity)?;
        }
        books.summary.add(index, counts);
        if let Some(tap) = &mut books.tap {
            tap.offer(self.layout, &entry, counts, &books.summary.streams[index]);
        }
        if counts.packets_lost.max(counts.events_discarded) > Some(0) {
            books.log_losses(index, &entry, counts)?;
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
    let (facts, place) = (&entry.packet.facts, entry.place);
    let (lost, discarded) = match entry.previous {
        Some(previous) => (
            place.seq_num.wrapping_sub(previous.seq_num).checked_sub(1),
            place.discarded - previous.discarded,
        ),
        None => (Some(0), place.discarded),
    };
    Counts {
        packets: 1,
        events: facts.scan.events,
        events_discarded: facts.envelope.events_discarded.map(|_| discarded),
        packets_lost: facts.envelope.packet_seq_num.and(lost),
    }
}
