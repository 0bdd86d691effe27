//! Decodes every packet, on all cores, and keeps only the counts.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::block::Block;
use super::packets::Packets;
use super::{Totals, Trace, TraceError};
use crate::Cause;
use crate::decode::Progress;
use crate::workers::{self, lock};

/// What [`Trace::check`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// For each of [`Trace::streams`], what its files hold before their errors.
    pub streams: Vec<Totals>,
    /// The first error of each file that has one.
    pub errors: Vec<TraceError>,
}

impl Trace {
    /// Steps over every event, and verifies each packet's CRC trailer where one is declared.
    ///
    /// ```
    /// use hwtrace_ctf::{Totals, Trace};
    ///
    /// let verdict = Trace::open("examples/trace")?.check();
    /// assert_eq!(verdict.errors, []);
    /// let total: Totals = verdict.streams.into_iter().sum();
    /// assert_eq!((total.events, total.events_discarded), (4, Some(2)));
    /// # Ok::<(), hwtrace_ctf::TraceError>(())
    /// ```
    pub fn check(&self) -> Verdict {
        let source = Mutex::new(Source {
            streams: self.packets(1).collect(),
            stream: 0,
            serial: 0,
        });
        let tally = Mutex::new(Tally {
            streams: vec![Findings::NONE; self.streams.len()],
            errors: Vec::new(),
            failed: None,
            ahead: BTreeMap::new(),
            serial: 0,
        });
        workers::run(workers::cores(), || {
            let mut spare = None;
            loop {
                let Some((place, block)) = lock(&source).read(spare.take()) else {
                    break;
                };
                let findings = match &block {
                    Ok(block) => Findings::of(block),
                    Err(error) => Findings {
                        error: Some(error.clone()),
                        ..Findings::NONE
                    },
                };
                lock(&tally).add(place, findings);
                spare = block.ok();
            }
        });
        let Tally {
            streams, errors, ..
        } = &*lock(&tally);
        Verdict {
            streams: streams.iter().map(|findings| findings.totals).collect(),
            errors: [errors, &*self.errors].concat(),
        }
    }
}

/// Gives out the blocks of one stream after another.
struct Source {
    streams: Vec<Packets>,
    stream: usize,
    serial: u64,
}

/// Which block some findings are of.
#[derive(Clone, Copy)]
struct Place {
    serial: u64,
    /// The indices of its stream and of its file there.
    file: (usize, usize),
}

impl Source {
    fn read(&mut self, mut spare: Option<Block>) -> Option<(Place, Result<Block, TraceError>)> {
        loop {
            let packets = self.streams.get_mut(self.stream)?;
            if let Some(block) = packets.read(spare.take()).transpose() {
                let (serial, file) = (self.serial, (self.stream, packets.file_index()));
                self.serial += 1;
                return Some((Place { serial, file }, block));
            }
            self.stream += 1;
        }
    }
}

/// Adds up the findings in the order of their blocks, whatever the order in which they come.
struct Tally {
    streams: Vec<Findings>,
    errors: Vec<TraceError>,
    /// The file of the last error, of which nothing more counts.
    failed: Option<(usize, usize)>,
    ahead: BTreeMap<u64, (Place, Findings)>,
    serial: u64,
}

impl Tally {
    fn add(&mut self, place: Place, findings: Findings) {
        self.ahead.insert(place.serial, (place, findings));
        while let Some((Place { file, .. }, findings)) = self.ahead.remove(&self.serial) {
            self.serial += 1;
            if self.failed != Some(file) {
                self.streams[file.0].append(&findings);
                self.failed = findings.error.is_some().then_some(file);
                self.errors.extend(findings.error);
            }
        }
    }
}

/// What a stretch of a stream holds, up to its first error.
#[derive(Clone)]
struct Findings {
    totals: Totals,
    /// The clock at its first and last event, each if it is known without the stretch before.
    first_clock: Option<u64>,
    last_clock: Option<u64>,
    error: Option<TraceError>,
}

impl Findings {
    const NONE: Self = Self {
        totals: Totals::NONE,
        first_clock: None,
        last_clock: None,
        error: None,
    };

    fn of(block: &Block) -> Self {
        let mut findings = Self::NONE;
        let mut packets = 0..block.packets.len();
        findings.error = packets
            .try_for_each(|index| findings.scan(block, index))
            .err();
        findings
    }

    fn scan(&mut self, block: &Block, index: usize) -> Result<(), TraceError> {
        block.verify(index)?;
        let packet = &block.packets[index];
        let locate = |error| block.locate(index, error);
        let begin = packet.arrival.and_then(|arrival| arrival.begin);
        let clock = begin.map_or(0, |begin| begin.raw);
        let start = Progress {
            offset: packet.extent.start,
            clock,
        };
        let mut events = block.content(index).events(start).map_err(locate)?;
        let (mut count, mut steps_back, mut first, mut last) = (0, 0, 0, 0);
        let outcome = events.find(|found| {
            first = if count == 0 { found.clock } else { first };
            steps_back += u64::from(found.clock < last);
            (count, last) = (count + 1, found.clock);
            true
        });
        self.totals.add(
            packet
                .arrival
                .map_or(Totals::NONE, |arrival| arrival.totals()),
        );
        let is_known = begin.is_some_and(|begin| begin.bits == 64);
        self.append(&Self {
            totals: Totals {
                events: count,
                steps_back,
                ..Totals::NONE
            },
            first_clock: is_known.then_some(first),
            last_clock: is_known.then_some(last),
            error: None,
        });
        outcome.map_err(locate)?;
        match &block.file.time {
            Some(time) if count > 0 && time.nanoseconds(last).is_none() => {
                Err(locate(Cause::TimeOutOfRange.at(0)))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn append(&mut self, next: &Self) {
        if next.totals.events > 0 {
            let steps_back = next.first_clock.is_some() && next.first_clock < self.last_clock;
            self.totals.steps_back += u64::from(steps_back);
            if self.totals.events == 0 {
                self.first_clock = next.first_clock;
            }
            self.last_clock = next.last_clock;
        }
        self.totals.add(next.totals);
    }
}
