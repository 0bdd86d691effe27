//! The chosen events of each stream, in new packets.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::draft::{Draft, Plan};
use super::files::{Descriptions, Input, Output};
use super::target::Target;
use crate::decode::{FieldReader, Found, Progress};
use crate::trace::block::{Arrival, Block};
use crate::trace::packets::Packets;
use crate::trace::time::TimeBase;
use crate::{Cause, Dialect, Stream, Totals, TraceError, Verdict};

/// A larger packet is split.
const PACKET_BYTES: usize = 8 << 20;

pub(super) fn write_all(target: &mut Target) -> Result<Verdict, TraceError> {
    let (mut streams, mut errors) = (Vec::new(), Vec::new());
    let mut descriptions = HashMap::new();
    for packets in target.trace.packets(1) {
        let mut excerpt = Excerpt::new(target, packets.stream.clone());
        excerpt.write(packets, &mut descriptions, &mut errors)?;
        streams.push(excerpt.totals);
    }
    errors.extend_from_slice(&target.trace.errors);
    Ok(Verdict { streams, errors })
}

/// One stream.
struct Excerpt<'a, 't> {
    target: &'a mut Target<'t>,
    stream: Stream,
    periods: &'t [RangeInclusive<i64>],
    input: Option<Input>,
    output: Output,
    /// The packet that is being read, and whether `totals` has each of its two kinds of loss.
    draft: Option<Draft>,
    is_counted: (bool, bool),
    clock: u64,
    /// The cycle at which the last packet ended.
    since: Option<u64>,
    /// How many events have been read.
    serial: u64,
    /// When the stream starts, in nanoseconds, unless it has had packets that were not read.
    start: Option<i64>,
    /// Whether the packet began after the last period, and has had no event before its end.
    is_past_end: bool,
    /// The packets that were passed over for damage. They count as lost.
    skipped: u64,
    /// Of what has been written.
    totals: Totals,
}

/// Why a packet's events cannot all be copied.
enum Failure {
    /// This ends the file.
    Read(TraceError),
    /// This ends it all.
    Write(TraceError),
}

impl<'a, 't> Excerpt<'a, 't> {
    fn new(target: &'a mut Target<'t>, stream: Stream) -> Self {
        Self {
            periods: target.options.periods,
            target,
            stream,
            input: None,
            output: Output::new(0),
            draft: None,
            is_counted: (false, false),
            clock: 0,
            since: None,
            serial: 0,
            start: None,
            is_past_end: false,
            skipped: 0,
            totals: Totals::NONE,
        }
    }

    /// What cannot be read goes to `errors`.
    fn write(
        &mut self,
        mut packets: Packets,
        descriptions: &mut Descriptions,
        errors: &mut Vec<TraceError>,
    ) -> Result<(), TraceError> {
        let Some(first) = self.periods.first() else {
            return Ok(());
        };
        let events = self.target.options.events;
        let before = packets.seek(events.map_or(*first.start(), |(seek_time, _)| seek_time));
        self.since = before.and_then(|before| Some(before.timestamp_end?.raw));
        let mut spare = None;
        'stream: while let Some(block) = packets.read(spare.take()).transpose() {
            let block = match block {
                Ok(block) => block,
                Err(_) if self.is_past_end => break,
                Err(error) => {
                    if errors.last().is_none_or(|last| last.path() != error.path()) {
                        errors.push(error);
                    }
                    continue;
                }
            };
            if (self.input.as_ref()).is_none_or(|input| !Arc::ptr_eq(&input.file, &block.file)) {
                self.close_packet()?;
                self.output.close_file()?;
                self.input = Some(Input::new(&block.file, self.target.options, descriptions)?);
            }
            for (index, packet) in block.packets.iter().enumerate() {
                if self.is_past_end && packet.arrival.is_some() {
                    break 'stream;
                }
                errors.extend(self.add(&block, index)?);
            }
            spare = Some(block);
        }
        self.close_packet()?;
        self.output.close_file()
    }

    /// Takes a packet or a piece of one, and gives what is wrong with it.
    fn add(&mut self, block: &Block, index: usize) -> Result<Option<TraceError>, TraceError> {
        let arrival = block.packets[index].arrival;
        if self.input().has_failed {
            let lost = arrival.map(|arrival| arrival.packets_lost.unwrap_or(0).saturating_add(1));
            self.skipped = self.skipped.saturating_add(lost.unwrap_or(0));
            return Ok(None);
        }
        if arrival.is_some() {
            self.close_packet()?;
        } else if self.input().recoder.size_bytes() > PACKET_BYTES {
            self.split_packet()?;
        }
        match self.copy_events(block, index, arrival) {
            Ok(()) => Ok(None),
            Err(Failure::Write(error)) => Err(error),
            Err(Failure::Read(error)) => {
                self.input().has_failed = true;
                // Nothing is known of the time after its last sound event.
                match &mut self.draft {
                    Some(draft) => draft.end = draft.end.map(|end| end.min(self.clock)),
                    None => self.skipped += 1,
                }
                Ok(Some(error))
            }
        }
    }

    fn copy_events(
        &mut self,
        block: &Block,
        index: usize,
        arrival: Option<Arrival>,
    ) -> Result<(), Failure> {
        block.verify(index).map_err(Failure::Read)?;
        let content = block.content(index);
        let locate = |error| Failure::Read(block.locate(index, error));
        let time_base = block.file.time.clone().unwrap_or(TimeBase::NONE);
        let recoder = &mut self.input().recoder;
        let mut reader = match arrival {
            Some(_) => recoder.open(content),
            None => recoder.resume(content),
        }
        .map_err(|cause| locate(cause.at(0)))?;
        if let Some(arrival) = arrival {
            self.arrive(arrival, time_base.clone(), block.file.metadata().dialect);
        }
        let start = Progress {
            offset: content.extent.start,
            clock: self.clock,
        };
        let (mut events, mut failure) = (content.events(start).map_err(locate)?, None);
        let found = events.find(|event| {
            let locate = |cause: Cause| locate(cause.at(event.start));
            let outcome = match time_base.nanoseconds(event.clock).map(|it| self.reach(it)) {
                None => Err(locate(Cause::TimeOutOfRange)),
                Some(Err(error)) => Err(Failure::Write(error)),
                Some(Ok(true)) => self.copy_event(&mut reader, &event).map_err(locate),
                Some(Ok(false)) => Ok(()),
            };
            self.serial += 1;
            outcome.map_err(|error| failure = Some(error)).is_ok()
        });
        self.clock = events.progress.clock;
        failure.map_or(found.map_err(locate), Err)
    }

    /// Moves on to an event's time, and tells whether that lies in a period. An event that steps
    /// back into an earlier one stays among the events that came before it.
    #[inline]
    fn reach(&mut self, time: i64) -> Result<bool, TraceError> {
        if self.serial == 0 {
            self.start = self.start.min(Some(time));
        }
        if self.periods[self.output.period].contains(&time) {
            self.is_past_end = false;
            return Ok(true);
        }
        let next = self.periods.partition_point(|period| *period.end() < time);
        self.is_past_end &= next == self.periods.len();
        let is_within = (self.periods.get(next)).is_some_and(|period| period.contains(&time));
        while is_within && self.output.period < next {
            self.next_period()?;
        }
        Ok(is_within)
    }

    #[inline]
    fn copy_event(&mut self, reader: &mut FieldReader, event: &Found) -> Result<(), Cause> {
        let (Some(input), Some(draft)) = (&mut self.input, &mut self.draft) else {
            unreachable!("a packet's first piece opens both");
        };
        let class = || &input.metadata.streams[input.file.first.stream_index].events[event.class];
        let filter = self.target.options.events;
        if input.wanted[event.class]
            && filter.is_none_or(|(_, wanted)| wanted(self.stream.index(), self.serial, class()))
        {
            input.recoder.event(reader, event)?;
            let (first, last) = draft.events.unwrap_or((event.clock, event.clock));
            draft.events = Some((first.min(event.clock), last.max(event.clock)));
            self.totals.events += 1;
        }
        Ok(())
    }

    fn arrive(&mut self, arrival: Arrival, time_base: TimeBase, dialect: Dialect) {
        self.clock = arrival.start_clock(self.clock, self.since);
        let begin = arrival.begin.and(Some(self.clock));
        let end = arrival.end.map(|end| end.widen(self.clock));
        let skipped = std::mem::take(&mut self.skipped);
        let draft = Draft {
            time_base,
            since: std::mem::replace(&mut self.since, end).or(begin),
            begin,
            end,
            lost: (arrival.packets_lost).map_or(0, |lost| lost.saturating_add(skipped)),
            discarded: arrival.events_discarded.unwrap_or(0),
            discards_first: dialect == Dialect::Proposal,
            events: None,
            is_continued: false,
        };
        let time = draft.nanoseconds(begin);
        if arrival.is_first {
            self.start = time.or(Some(i64::MAX));
        }
        self.is_past_end = time > self.periods.last().map(|last| *last.end());
        (self.draft, self.is_counted) = (Some(draft), (false, false));
        // This keeps a count unknown that the stream does not have.
        self.totals.add(Totals {
            events_discarded: arrival.events_discarded.and(Some(0)),
            packets_lost: arrival.totals().packets_lost.and(Some(0)),
            ..Totals::NONE
        });
    }

    /// Writes the events so far as a packet. Discards that may have come later stay with the rest.
    fn split_packet(&mut self) -> Result<(), TraceError> {
        let Some(draft) = self.draft.clone() else {
            return Ok(());
        };
        self.write_draft(Draft {
            end: None,
            discarded: draft.discarded * u64::from(draft.discards_first),
            ..draft.clone()
        })?;
        self.draft = Some(Draft {
            events: None,
            is_continued: true,
            ..draft
        });
        Ok(())
    }

    fn next_period(&mut self) -> Result<(), TraceError> {
        if let Some(draft) = self.draft.clone() {
            self.write_draft(draft.clone())?;
            self.draft = Some(Draft {
                events: None,
                is_continued: false,
                ..draft
            });
        }
        self.output.close_file()?;
        self.output = Output::new(self.output.period + 1);
        Ok(())
    }

    fn close_packet(&mut self) -> Result<(), TraceError> {
        let end = self
            .draft
            .as_ref()
            .and_then(|draft| draft.nanoseconds(draft.end));
        let has_begun = |next: &RangeInclusive<i64>| Some(*next.start()) <= end;
        while (self.periods.get(self.output.period + 1)).is_some_and(has_begun) {
            self.next_period()?;
        }
        (self.draft.take()).map_or(Ok(()), |draft| self.write_draft(draft))
    }

    fn write_draft(&mut self, draft: Draft) -> Result<(), TraceError> {
        let written_until = self.output.written_until();
        let plans = draft.plans(&self.periods[self.output.period], written_until);
        for plan in plans.into_iter().flatten() {
            self.write_packet(plan)?;
        }
        self.input().recoder.forget_events();
        Ok(())
    }

    fn write_packet(&mut self, plan: Plan) -> Result<(), TraceError> {
        let once = |count: u64, is_counted: &mut bool| {
            let was_counted = std::mem::replace(is_counted, *is_counted || count > 0);
            Some(if was_counted { 0 } else { count })
        };
        self.totals.add(Totals {
            packets: 1,
            packets_lost: once(plan.lost, &mut self.is_counted.0),
            events_discarded: once(plan.discarded, &mut self.is_counted.1),
            ..Totals::NONE
        });
        let is_joined = self.start < Some(*self.periods[self.output.period].start());
        let source = (&self.stream, self.input.as_ref().expect(HAS_INPUT));
        self.output.write(plan, is_joined, source, self.target)
    }

    fn input(&mut self) -> &mut Input {
        self.input.as_mut().expect(HAS_INPUT)
    }
}

const HAS_INPUT: &str = "a block has an input before its packets are taken";
