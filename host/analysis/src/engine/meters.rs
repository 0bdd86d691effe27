//! Follows the spans that the chip measures: those that it sends in full, those that are stuck, and
//! the periods of its histograms.

use foldhash::HashMap;
use hwtrace_query::SubjectId;

use super::buckets::{Buckets, Known, Sent};
use super::hangs::Hangs;
use crate::catalog::{Figures, Meter, Report, StreamFacts};
use crate::observer::{Cut, Duration, Meaning, Missing, Observer, Outcome, Side, Span};
use crate::stream::Stream;
use crate::summary::{Load, Summary};
use crate::value::Value;

/// Those of one stream.
#[derive(Clone, Default)]
pub struct Meters(HashMap<SubjectId, Progress>);

#[derive(Clone, Default)]
struct Progress {
    /// When the current period began and its serial, if all of it has been in sight.
    period: Option<(i64, u64)>,
    /// Whether anything has been seen or missed since the stream began.
    has_past: bool,
    sent: Sent,
    /// Whether events may have been dropped in the current period.
    has_drops: bool,
    /// The drops that no whole histogram has made up for yet.
    dropped: u64,
    coming: Option<Coming>,
    hangs: Hangs,
    /// Whether the last summary said that something is stuck, or showed it.
    is_stuck: bool,
    /// In how many summaries in a row the chip has said that something is stuck, and nothing was known to be.
    stuck_unseen: u32,
    known: Known,
}

/// A period that is over, and whose buckets are coming.
#[derive(Clone)]
struct Coming {
    period: (i64, i64),
    buckets: Buckets,
    cancelled: u64,
    made_up_for: u64,
    load: Option<Load>,
}

/// One of their events.
pub struct Sighting<'a> {
    pub stream: &'a Stream,
    pub facts: &'a StreamFacts,
    pub row: &'a [Value],
    /// Its id as a span's side, its stamp as a time and as a cycle, and its serial number.
    pub side: Side,
    pub is_observed: bool,
    /// When the emitter left its reset, if the stream began then.
    pub reset: Option<i64>,
}

impl Sighting<'_> {
    fn number(&self, field: usize) -> u64 {
        self.row[field].integer().unwrap_or(0) as u64
    }

    /// `None` if it has overflowed.
    fn total(&self, (field, bits): (usize, u32)) -> Option<u64> {
        Some(self.number(field)).filter(|total| total >> (bits - 1) == 0)
    }

    /// That of the cycles which the chip counts.
    fn hz(&self) -> u64 {
        self.facts.own_hz.unwrap_or(self.stream.hz()).max(1)
    }

    /// The side that lies so many of those before the moment that the event tells of.
    fn earlier(&self, meter: &Meter, cycles: u64) -> Side {
        let own = u128::from(cycles) + u128::from(meter.delay_cycles);
        let cycles = (own * u128::from(self.stream.hz()) / u128::from(self.hz()))
            .try_into()
            .unwrap_or(u64::MAX);
        Side {
            time: self.stream.timebase().before(self.side.time, cycles),
            cycle: self.side.cycle.saturating_sub(cycles),
            values: (meter.fields.iter())
                .map(|&(here, there)| (there, self.row[here].clone()))
                .collect(),
            ..self.side.clone()
        }
    }

    fn blank(&self, subject: SubjectId) -> Summary<'_> {
        Summary {
            stream: self.stream,
            subject,
            period: None,
            frequency_hz: self.hz(),
            sent: Vec::new(),
            rest: Vec::new(),
            rest_cycles: Some(0),
            extremes: None,
            unmeasured: 0,
            unknown: Some(0),
            cancelled: 0,
            made_up_for: 0,
            is_stuck_unseen: false,
            is_stuck: false,
            usual: None,
            load: None,
        }
    }
}

impl Meters {
    pub fn event(
        &mut self,
        report: &Report,
        seen: &Sighting,
        observer: &mut impl Observer,
    ) -> Meaning {
        let direction = match report.figures {
            Figures::Stuck { direction, .. } => direction.and_then(|it| seen.row[it].integer()),
            _ => None,
        };
        let mut meters = report.meters.iter();
        let Some(meter) =
            meters.find(|it| it.direction == direction && observer.reads_spans(it.subject))
        else {
            return Meaning::Plain;
        };
        let progress = self.0.entry(meter.subject).or_default();
        progress.has_drops |= !seen.is_observed;
        match report.figures {
            Figures::Summary { .. } => progress.cut(meter, report.figures, seen, observer),
            Figures::Bucket {
                bucket,
                count,
                region,
            } => {
                if let Some(coming) = &mut progress.coming {
                    (coming.buckets).add(
                        seen.number(bucket),
                        region.map(|it| seen.number(it)),
                        seen.number(count),
                    );
                }
            }
            Figures::End {
                cycles,
                region,
                response,
            } => {
                let [region, response] = [region, response].map(|it| it.map(|it| seen.number(it)));
                progress.sent.add(seen.number(cycles), region, response);
                progress.end(meter, seen.number(cycles), seen, observer);
                return Meaning::End(seen.side.id);
            }
            Figures::Stuck {
                waited: (waited, bits),
                ..
            } => {
                // All ones stand for any time that is too long to count.
                let is_countless = seen.number(waited).count_ones() == bits;
                let waited = if is_countless {
                    1 << (bits - 1)
                } else {
                    seen.number(waited)
                };
                progress.stick(meter, waited, seen, observer);
            }
        }
        progress.conclude(meter, seen, observer);
        Meaning::Plain
    }

    /// A class of a stream is about to have events.
    pub fn meet(&mut self, report: &Report) {
        if let (
            Figures::End {
                region, response, ..
            },
            [meter],
        ) = (report.figures, &report.meters[..])
        {
            let in_span =
                |field: Option<usize>| Some(meter.fields.iter().find(|it| Some(it.0) == field)?.1);
            self.0.entry(meter.subject).or_default().known = Known {
                region: in_span(region),
                response: in_span(response),
            };
        }
    }

    /// A histogram's own events wait for room, so drops are no loss to it.
    pub fn lose(
        &mut self,
        missing: Missing,
        (stream, time): (&Stream, i64),
        observer: &mut impl Observer,
    ) {
        for (&subject, progress) in &mut self.0 {
            match missing {
                Missing::Events(count) => {
                    (progress.dropped, progress.has_drops) =
                        (progress.dropped.saturating_add(count), true);
                }
                _ => progress.interrupt(subject, Cut::Loss, (stream, time), observer),
            }
        }
    }

    /// A span is no longer recorded.
    pub fn stop(&mut self, span: SubjectId, place: (&Stream, i64), observer: &mut impl Observer) {
        self.0
            .entry(span)
            .or_default()
            .interrupt(span, Cut::End, place, observer);
    }

    /// Tells of each stuck span as if it were cut now.
    pub fn tell_cut(&self, (stream, time): (&Stream, i64), observer: &mut impl Observer) {
        for (&subject, progress) in &self.0 {
            progress
                .hangs
                .tell_cut((Cut::End, time), (stream, subject), observer);
        }
    }
}

impl Progress {
    fn interrupt(
        &mut self,
        subject: SubjectId,
        cut: Cut,
        (stream, time): (&Stream, i64),
        observer: &mut impl Observer,
    ) {
        self.hangs
            .tell_cut((cut, time), (stream, subject), observer);
        *self = Self {
            has_past: true,
            known: self.known,
            ..Self::default()
        };
    }

    fn end(&mut self, meter: &Meter, cycles: u64, seen: &Sighting, observer: &mut impl Observer) {
        let (mut begin, mut end) = (seen.earlier(meter, cycles), seen.earlier(meter, 0));
        end.is_unusual = meter.slow_cycles > 0;
        // From another clock, a cycle that is worked out twice comes out a little differently.
        let slack = seen
            .facts
            .own_hz
            .map_or(0, |_| 64 + (end.cycle - begin.cycle) / 8);
        match self.hangs.end(&begin, slack) {
            Some(id) => begin.id = id,
            None => observer.open(seen.stream, meter.subject, &begin),
        }
        observer.span(&Span {
            stream: seen.stream,
            subject: meter.subject,
            time: end.time,
            begin: Some(&begin),
            end: Some(&end),
            outcome: Outcome::Ended(Duration {
                cycles,
                frequency_hz: seen.hz(),
                error_ns: (0, 0),
            }),
        });
    }

    /// Write data that has no address has `waited` for no cycle, and is no span.
    fn stick(&mut self, meter: &Meter, waited: u64, seen: &Sighting, observer: &mut impl Observer) {
        if waited > 0 {
            let open_until = seen.earlier(meter, 0).time;
            let begin = Side {
                open_until,
                ..seen.earlier(meter, waited)
            };
            self.hangs
                .stick(begin, (seen.stream, meter.subject), observer);
        }
    }

    /// Takes a summary, which ends one period and begins the next.
    fn cut(
        &mut self,
        meter: &Meter,
        figures: Figures,
        seen: &Sighting,
        observer: &mut impl Observer,
    ) {
        let Figures::Summary {
            serial,
            count,
            sum,
            extremes,
            open,
            most_open,
            stuck,
            cancelled,
            load: load_fields,
        } = figures
        else {
            return;
        };
        let (subject, until, serial) = (
            meter.subject,
            seen.earlier(meter, 0).time,
            seen.number(serial),
        );
        if let Some(Coming { buckets, .. }) = self.coming.take() {
            let unknown = buckets.count.checked_sub(buckets.sent.count());
            observer.summary(&Summary {
                unknown,
                ..seen.blank(subject)
            });
        }
        let cancelled = cancelled.and_then(|it| seen.total(it)).unwrap_or(0);
        // A cancel is counted a cycle before it leaves `open`.
        let open = seen.number(open).saturating_sub(cancelled.min(1));
        let closed = seen.total(count).map_or(u64::MAX, |it| it + cancelled);
        self.follow_hangs(
            meter,
            seen.number(stuck) != 0,
            [closed, open],
            seen,
            observer,
        );

        let is_first = !std::mem::replace(&mut self.has_past, true);
        let first = seen
            .reset
            .filter(|_| is_first && serial == 0)
            .map(|reset| (reset, 0));
        // Another clock's side has a reset of its own, and may have sent spans before the stream began.
        let has_drops = std::mem::replace(&mut self.has_drops, !seen.is_observed)
            || is_first && seen.facts.own_hz.is_some();
        let sent = std::mem::take(&mut self.sent);
        let Some((since, expected)) = self
            .period
            .replace((until, (serial + 1) & 15 | serial & 8))
            .or(first)
        else {
            self.dropped = 0;
            return;
        };
        let made_up_for = if seen.is_observed {
            std::mem::take(&mut self.dropped)
        } else {
            0
        };
        let coming = || {
            let load = |[bytes, stalls, busy]: [_; 3]| {
                Some(Load {
                    bytes: seen.total(bytes)?,
                    stalls: seen.total(stalls)?,
                    busy_cycles: seen.total(busy)?,
                    most_open: seen.total(most_open),
                })
            };
            Some(Coming {
                period: (since.min(until), until),
                buckets: Buckets {
                    count: seen.total(count)?,
                    sum: seen.total(sum)?,
                    extremes: extremes.map(|field| seen.number(field)).into(),
                    slow_cycles: (!has_drops).then_some(meter.slow_cycles),
                    sent,
                    counts: Default::default(),
                    so_far: 0,
                },
                cancelled,
                made_up_for,
                load: load_fields.and_then(load),
            })
        };
        self.coming = coming().filter(|_| serial == expected);
        if self.coming.is_none() {
            observer.summary(&Summary {
                unknown: None,
                ..seen.blank(subject)
            });
        }
    }

    /// Takes what a summary says of the spans that are open, as [`Hangs::follow`] has it.
    fn follow_hangs(
        &mut self,
        meter: &Meter,
        says_stuck: bool,
        counts: [u64; 2],
        seen: &Sighting,
        observer: &mut impl Observer,
    ) {
        if !says_stuck {
            // If events were dropped, it may have ended like any other.
            let cut = if self.has_drops {
                Cut::Ambiguous
            } else {
                Cut::Unmeasured
            };
            self.hangs
                .drop_stuck(cut, (seen.stream, meter.subject), observer);
        }
        self.hangs
            .follow(counts, &seen.side, seen.earlier(meter, 0).time);
        // The chip watches only those that have a slot.
        let timeout = seen.blank(meter.subject).duration(meter.timeout_cycles);
        self.is_stuck = says_stuck || self.hangs.lingered_ns() > timeout.nanoseconds();
        self.stuck_unseen = match self.is_stuck && self.hangs.has_no_report() {
            true => self.stuck_unseen.saturating_add(1),
            false => 0,
        };
    }

    /// Tells of the histogram that is coming, once it has as many spans as its summary said.
    fn conclude(&mut self, meter: &Meter, seen: &Sighting, observer: &mut impl Observer) {
        let subject = meter.subject;
        let Some(coming) = self
            .coming
            .take_if(|it| it.buckets.so_far >= it.buckets.count)
        else {
            return;
        };
        observer.summary(&match coming.buckets.whole(self.known) {
            None => Summary {
                unknown: None,
                ..seen.blank(subject)
            },
            Some(whole) => Summary {
                period: Some(coming.period),
                sent: whole.sent,
                rest: whole.rest,
                rest_cycles: Some(whole.rest_cycles),
                extremes: whole.extremes,
                unmeasured: whole.unmeasured,
                cancelled: coming.cancelled,
                made_up_for: coming.made_up_for,
                // In one summary, the event may be just behind or the span just over.
                is_stuck_unseen: self.stuck_unseen > 1,
                is_stuck: self.is_stuck,
                usual: self.known.usual(meter.slow_cycles),
                load: coming.load,
                ..seen.blank(subject)
            },
        });
    }
}
