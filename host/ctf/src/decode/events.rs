//! Finds the events in a packet, without reading their fields.

use std::ops::Range;

use super::compile::StreamPlan;
use super::ops::{Cursor, Roles};
use super::table::Progress;
use super::{Cause, DecodeError, Decoder, Envelope};
use crate::{EventClass, Role, bits};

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
}

/// An event that is known to decode. [`Event::value`] reads its fields.
#[derive(Clone, Debug)]
pub struct Event<'a> {
    pub(super) content: Content<'a>,
    class_index: usize,
    clock: u64,
    bits: Range<u64>,
}

impl<'a> Event<'a> {
    /// Its class.
    pub fn class(&self) -> &'a EventClass {
        &self.content.decoder.metadata.streams[self.content.stream_index].events[self.class_index]
    }

    /// The position of its class in [`StreamClass::events`](crate::StreamClass::events).
    pub fn class_index(&self) -> usize {
        self.class_index
    }

    /// The stream's clock once the event has been read, in cycles.
    pub fn clock(&self) -> u64 {
        self.clock
    }

    /// Where it lies in the packet.
    pub fn bits(&self) -> Range<u64> {
        self.bits.clone()
    }
}

/// A packet whose envelope has been found to fit its bytes and its decoder.
#[derive(Clone, Copy)]
pub(super) struct Content<'a> {
    pub decoder: &'a Decoder,
    pub stream_index: usize,
    packet: &'a [u8],
    /// In bits.
    end: u64,
}

impl std::fmt::Debug for Content<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bits of content", self.end)
    }
}

impl<'a> Content<'a> {
    /// `end` is in bits.
    #[inline]
    pub fn new(
        decoder: &'a Decoder,
        packet: &'a [u8],
        envelope: &Envelope,
        end: u64,
    ) -> Result<Self, DecodeError> {
        let stream_index = envelope.stream_index;
        if stream_index >= decoder.plan.streams.len() {
            return Err(Cause::ForeignEnvelope.at(0));
        }
        let present = packet.len() as u64 * 8;
        if end > present || envelope.events_offset > end {
            return Err(Cause::Truncated.at(present.min(end)));
        }
        Ok(Self {
            decoder,
            stream_index,
            packet,
            end,
        })
    }

    #[inline]
    pub fn plan(&self) -> &'a StreamPlan {
        &self.decoder.plan.streams[self.stream_index]
    }

    /// A cursor at the packet's start.
    #[inline]
    pub fn cursor(&self) -> Cursor<'a> {
        Cursor {
            end: self.end,
            ..Cursor::new(self.packet)
        }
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
    progress: Progress,
    /// What is left may be padding if it is shorter than this, in bits.
    slack: u64,
}

impl Decoder {
    /// The events in `packet`, whose envelope is `envelope`.
    ///
    /// Narrow timestamps are widened from `clock_at_start`: the packet's `timestamp_begin`, or the
    /// clock at the stream's last event.
    #[inline]
    pub fn events<'a>(
        &'a self,
        packet: &'a [u8],
        envelope: &Envelope,
        clock_at_start: u64,
    ) -> Result<Events<'a>, DecodeError> {
        let end = envelope
            .content_bits
            .or(envelope.packet_bits)
            .unwrap_or(packet.len() as u64 * 8);
        let content = Content::new(self, packet, envelope, end)?;
        let mut events = Events {
            content,
            cursor: content.cursor(),
            progress: Progress {
                offset: envelope.events_offset,
                clock: clock_at_start,
            },
            slack: if envelope.content_bits.is_some() && !envelope.content_is_rounded {
                0
            } else {
                8
            },
        };
        content.prepare(&mut events.cursor)?;
        Ok(events)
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

impl Events<'_> {
    #[inline]
    fn count_into(&mut self, counts: &mut [u64], step: u64) -> Result<Scan, DecodeError> {
        let (plan, Content { packet, end, .. }) = (self.content.plan(), self.content);
        let (mut events, mut first_clock) = (0, None);
        let mut count = |class: usize| {
            events += 1;
            if let Some(count) = counts.get_mut(class) {
                *count = count.wrapping_add(step);
            }
            true
        };
        while let Some(class) = self.step()? {
            count(class);
            first_clock.get_or_insert(self.progress.clock);
            plan.table.skim(
                packet,
                self.next_start(),
                end,
                &mut self.progress,
                &mut count,
            );
        }
        Ok(Scan {
            events,
            first_clock,
            last_clock: first_clock.and(Some(self.progress.clock)),
        })
    }

    #[inline]
    fn next_start(&self) -> u64 {
        bits::align(self.progress.offset, self.content.plan().event_alignment)
    }

    /// Steps over one event, and returns the index of its class.
    #[inline(always)]
    fn step(&mut self) -> Result<Option<usize>, DecodeError> {
        let Content { packet, end, .. } = self.content;
        let left = end - self.progress.offset;
        if left == 0 {
            return Ok(None);
        }
        let (start, mut found) = (self.next_start(), None);
        self.content
            .plan()
            .table
            .skim(packet, start, end, &mut self.progress, |class| {
                found = Some(class);
                false
            });
        if found.is_some() {
            return Ok(found);
        }
        self.run_event().map(Some).or_else(|cause| {
            self.progress.offset = end;
            if left < self.slack {
                Ok(None)
            } else {
                Err(cause.at(start.min(end)))
            }
        })
    }

    /// Steps over an event that is not in the table.
    fn run_event(&mut self) -> Result<usize, Cause> {
        let (plan, cursor) = (self.content.plan(), &mut self.cursor);
        let mut header = Header {
            id: None,
            clock: self.progress.clock,
        };
        cursor.offset = self.progress.offset;
        cursor.align(plan.event_alignment)?;
        cursor.run(&plan.event_head, &mut header)?;
        let unknown = header.id.map_or(Cause::NoEventId, Cause::UnknownEvent);
        let class = plan.event_ids.index(header.id).ok_or(unknown)?;
        cursor.run(&plan.events[class].body, &mut header)?;
        if cursor.offset == self.progress.offset {
            return Err(Cause::EmptyEvent);
        }
        self.progress = Progress {
            offset: cursor.offset,
            clock: header.clock,
        };
        Ok(class)
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Result<Event<'a>, DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (start, content) = (self.next_start(), self.content);
        Some(self.step().transpose()?.map(|class_index| Event {
            class_index,
            clock: self.progress.clock,
            bits: start..self.progress.offset,
            content,
        }))
    }
}

struct Header {
    id: Option<u64>,
    clock: u64,
}

impl Roles for Header {
    #[inline]
    fn integer(&mut self, role: Role, raw: u64, width: u32, _offset: u64) {
        match role {
            Role::EventId => self.id = Some(raw),
            _ => self.clock = bits::widen(self.clock, raw, width),
        }
    }
}
