//! Finds the events in a packet, without reading their fields.

use std::ops::Range;
use std::sync::Arc;

use super::cursor::{Cursor, Roles};
use super::plan::StreamPlan;
use super::skim::{Found, Progress};
use super::{Cause, DecodeError, Decoder, Envelope};
use crate::{EventClass, Metadata, Role, StreamClass, bits};

/// A scan stops looking for runs after so many short ones in a row.
const SHORT_RUNS: u32 = 2;
const LONG_RUN_EVENTS: u64 = 8;

/// What [`Decoder::scan`] found in a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scan {
    /// The number of events.
    pub events: u64,
    /// The clock at the first event, if there is one.
    pub first_clock: Option<u64>,
    /// The clock at the last event, if there is one.
    pub last_clock: Option<u64>,
    /// Where the last event ends, or else the envelope, in bits. It lies less than a byte before
    /// the end of content whose size [is rounded](Envelope::content_is_rounded) or not declared.
    pub end: u64,
}

/// An event that is known to decode. [`Event::value`] and [`Event::leaves`] read its fields.
#[derive(Clone, Debug)]
pub struct Event<'a> {
    pub(crate) content: Content<'a>,
    pub(crate) found: Found,
}

impl<'a> Event<'a> {
    /// Its class.
    #[inline]
    pub fn class(&self) -> &'a EventClass {
        &self.content.class().events[self.found.class]
    }

    /// The class of its stream, which declares the contexts that it shares with other events.
    #[inline]
    pub fn stream_class(&self) -> &'a StreamClass {
        self.content.class()
    }

    /// The position of its class in [`StreamClass::events`].
    #[inline]
    pub fn class_index(&self) -> usize {
        self.found.class
    }

    /// Its time, in cycles of the stream's clock.
    #[inline]
    pub fn clock(&self) -> u64 {
        self.found.clock
    }

    /// The metadata that declares it.
    #[inline]
    pub fn metadata(&self) -> &'a Arc<Metadata> {
        &self.content.decoder.metadata
    }

    /// The bytes of its packet.
    #[inline]
    pub fn packet(&self) -> &'a [u8] {
        self.content.packet
    }

    /// Where it lies in the packet.
    #[inline]
    pub fn bits(&self) -> Range<u64> {
        self.found.start..self.found.end
    }
}

/// Where a packet's events lie, in bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub start: u64,
    pub end: u64,
    /// Whether less than a byte before `end` may be padding.
    pub is_rounded: bool,
}

impl Extent {
    /// That of a packet with `room_bits` for its envelope and its events.
    #[inline]
    pub fn new(envelope: &Envelope, room_bits: u64) -> Self {
        Self {
            start: envelope.events_offset,
            end: envelope.content_bits.unwrap_or(room_bits),
            is_rounded: envelope.content_bits.is_none() || envelope.content_is_rounded,
        }
    }
}

/// A packet's bytes, and what it takes to decode them.
#[derive(Clone, Copy)]
pub(crate) struct Content<'a> {
    pub decoder: &'a Decoder,
    pub stream_index: usize,
    pub packet: &'a [u8],
    /// It lies within `packet`.
    pub extent: Extent,
}

impl std::fmt::Debug for Content<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bits of content", self.extent.end)
    }
}

impl<'a> Content<'a> {
    /// Checks that an envelope fits the bytes and the decoder.
    #[inline]
    pub fn new(
        decoder: &'a Decoder,
        packet: &'a [u8],
        stream_index: usize,
        extent: Extent,
    ) -> Result<Self, DecodeError> {
        if stream_index >= decoder.plan.streams.len() {
            return Err(Cause::ForeignEnvelope.at(0));
        }
        let present = packet.len() as u64 * 8;
        if extent.end > present || extent.start > extent.end {
            return Err(Cause::Truncated.at(present.min(extent.end)));
        }
        Ok(Self {
            decoder,
            stream_index,
            packet,
            extent,
        })
    }

    #[inline]
    pub fn class(&self) -> &'a StreamClass {
        &self.decoder.metadata.streams[self.stream_index]
    }

    #[inline]
    pub(super) fn plan(&self) -> &'a StreamPlan {
        &self.decoder.plan.streams[self.stream_index]
    }

    /// A cursor at the packet's start.
    #[inline]
    pub fn cursor(&self) -> Cursor<'a> {
        Cursor {
            end: self.extent.end,
            ..Cursor::new(self.packet)
        }
    }

    /// The events that follow `progress`.
    #[inline]
    pub fn events(self, progress: Progress) -> Result<Events<'a>, DecodeError> {
        let mut events = Events {
            content: self,
            cursor: self.cursor(),
            progress,
        };
        self.prepare(&mut events.cursor)?;
        Ok(events)
    }

    /// Has `cursor`, from the packet's start, keep what events need of the envelope.
    #[inline]
    pub fn prepare(&self, cursor: &mut Cursor) -> Result<(), DecodeError> {
        if self.plan().refers_to_packet {
            for ops in [
                &self.decoder.plan.packet_header,
                &self.plan().packet_context,
            ] {
                cursor
                    .run(ops, &mut ())
                    .map_err(|cause| cause.at(cursor.offset))?;
            }
        }
        Ok(())
    }
}

/// The events of a packet, in order. An error is the last item.
#[derive(Clone, Debug)]
pub struct Events<'a> {
    content: Content<'a>,
    cursor: Cursor<'a>,
    pub(crate) progress: Progress,
}

impl Decoder {
    /// The events in `packet`, whose envelope is `envelope`.
    ///
    /// Narrow timestamps are widened from `clock_at_start`: the packet's `timestamp_begin`, or
    /// else the end of the packet before, or else the clock at the stream's last event. An event
    /// with no timestamp has that time.
    #[inline]
    pub fn events<'a>(
        &'a self,
        packet: &'a [u8],
        envelope: &Envelope,
        clock_at_start: u64,
    ) -> Result<Events<'a>, DecodeError> {
        let extent = Extent::new(
            envelope,
            envelope.packet_bits.unwrap_or(packet.len() as u64 * 8),
        );
        Content::new(self, packet, envelope.stream_index, extent)?.events(Progress {
            offset: extent.start,
            clock: clock_at_start,
        })
    }

    /// Checks that all the [`events`](Decoder::events) of a packet decode, and end exactly where
    /// its content does.
    ///
    /// If so, each adds 1 to the element of `counts` at its [`Event::class_index`], where `counts`
    /// is that long. If not, `counts` is left as it was.
    pub fn scan(
        &self,
        packet: &[u8],
        envelope: &Envelope,
        clock_at_start: u64,
        counts: &mut [u64],
    ) -> Result<Scan, DecodeError> {
        let mut count = |step| {
            self.events(packet, envelope, clock_at_start)?
                .count_into(counts, step)
        };
        // Errors are rare, so undoing a count costs less than holding it back.
        count(1).or_else(|_| count(1_u64.wrapping_neg()))
    }
}

/// A place between two events of a packet, to which [`Events::resume`] returns.
#[derive(Clone, Copy, Debug)]
pub struct Bookmark(Progress);

impl Events<'_> {
    /// The place before the next event.
    #[inline]
    pub fn bookmark(&self) -> Bookmark {
        Bookmark(self.progress)
    }

    /// Goes on from a place in the same packet.
    pub fn resume(&mut self, Bookmark(progress): Bookmark) {
        self.progress = Progress {
            offset: progress.offset.min(self.content.extent.end),
            ..progress
        };
    }

    /// After [`Cause::Overrun`], the least content that could hold the event.
    pub(crate) fn wanted_bits(&self) -> u64 {
        self.cursor.wanted
    }

    #[inline]
    fn count_into(&mut self, counts: &mut [u64], step: u64) -> Result<Scan, DecodeError> {
        let Some(first) = self.step()? else {
            return Ok(Scan {
                end: self.progress.offset,
                ..Scan::default()
            });
        };
        let (mut events, mut last_clock) = (0, first.clock);
        let mut count = |class: usize, more: u64| {
            events += more;
            if let Some(count) = counts.get_mut(class) {
                *count = count.wrapping_add(step.wrapping_mul(more));
            }
        };
        count(first.class, 1);
        // Many streams repeat one event, with another now and then.
        let plan = self.content.plan();
        let mut short_runs = 0;
        while short_runs < SHORT_RUNS
            && let Some(run) = plan.skim_run(&self.cursor, &mut self.progress)
        {
            count(run.class, run.events);
            last_clock = self.progress.clock;
            short_runs = (short_runs + 1) * u32::from(run.events < LONG_RUN_EVENTS);
        }
        self.find(|found| {
            count(found.class, 1);
            last_clock = found.clock;
            true
        })?;
        Ok(Scan {
            events,
            first_clock: Some(first.clock),
            last_clock: Some(last_clock),
            end: self.progress.offset,
        })
    }

    /// Gives events to `each` until it returns false or there are no more. An error leaves
    /// `progress` at the last good event.
    #[inline(always)]
    pub(crate) fn find(&mut self, mut each: impl FnMut(Found) -> bool) -> Result<(), DecodeError> {
        let (plan, mut wanted) = (self.content.plan(), true);
        while wanted {
            plan.skim(&mut self.cursor, &mut self.progress, |found| {
                wanted = each(found);
                wanted
            });
            wanted = wanted && self.step()?.is_some_and(&mut each);
        }
        Ok(())
    }

    /// Steps over one event by its operations, with no help from the table.
    #[inline]
    fn step(&mut self) -> Result<Option<Found>, DecodeError> {
        let Extent {
            end, is_rounded, ..
        } = self.content.extent;
        let left = end - self.progress.offset;
        if left == 0 {
            return Ok(None);
        }
        let start = bits::align(self.progress.offset, self.content.plan().event_alignment);
        match self.run_event(start) {
            Ok(found) => Ok(Some(found)),
            Err(_) if is_rounded && left < 8 => Ok(None),
            Err(cause) => Err(cause.at(start.min(end))),
        }
    }

    fn run_event(&mut self, start: u64) -> Result<Found, Cause> {
        let (plan, cursor) = (self.content.plan(), &mut self.cursor);
        let mut header = Header {
            id: None,
            clock: self.progress.clock,
            is_stamped: false,
        };
        cursor.offset = self.progress.offset;
        cursor.align(plan.event_alignment)?;
        cursor.run(&plan.event_header, &mut header)?;
        let (header_end, stamp) = (cursor.offset, header.is_stamped.then_some(header.clock));
        let unknown = header.id.map_or(Cause::NoEventId, Cause::UnknownEvent);
        let class = plan.event_ids.index(header.id).ok_or(unknown)?;
        for ops in [&plan.event_context, &plan.events[class].body] {
            cursor.run(ops, &mut header)?;
        }
        let (end, clock) = (cursor.offset, header.clock);
        if end == self.progress.offset {
            return Err(Cause::EmptyEvent);
        }
        self.progress = Progress { offset: end, clock };
        Ok(Found {
            class,
            // A field that is mapped to the clock moves that on, but the header has the event's time.
            clock: stamp.unwrap_or(clock),
            start,
            header_end,
            end,
        })
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Result<Event<'a>, DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (content, mut next) = (self.content, None);
        let outcome = self.find(|found| {
            next = Some(Event { content, found });
            false
        });
        if outcome.is_err() {
            self.progress.offset = content.extent.end;
        }
        outcome.map(|()| next).transpose()
    }
}

struct Header {
    id: Option<u64>,
    clock: u64,
    is_stamped: bool,
}

impl Roles for Header {
    #[inline]
    fn integer(&mut self, role: Role, raw: u64, width: u32, _offset: u64) {
        match role {
            Role::EventId => self.id = Some(raw),
            _ => (self.clock, self.is_stamped) = (bits::widen(self.clock, raw, width), true),
        }
    }
}
