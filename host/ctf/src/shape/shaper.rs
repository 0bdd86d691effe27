//! Decides which packets a stream's file gets.

use serde::{Deserialize, Serialize};

use super::annex::Annex;
use super::envelope::{Counters, Draft, Slots};
use crate::Decoder;
use crate::decode::{Content, Extent, Found, Progress};

/// Losses that no stored packet counts yet, and the cycles between which they lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Gap {
    pub from: u64,
    pub until: u64,
    pub packets_lost: u64,
    pub events_discarded: u64,
}

/// What empty packets have told since the last one in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tail {
    /// The size of the file that it follows.
    pub bytes: u64,
    /// The cycle up to which the stream has had no event.
    pub end: u64,
    /// What it has lost in that time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
}

/// Whole packets that are ready for a file.
#[derive(Debug, Default)]
pub struct Batch {
    /// All of them.
    pub bytes: Vec<u8>,
    /// Where each ends.
    pub ends: Vec<usize>,
}

/// A change to the last packet in a file, which keeps its size.
#[derive(Debug)]
pub struct Amendment(Draft);

impl Amendment {
    /// That size.
    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    /// Changes the packet.
    pub fn apply(&self, packet: &mut Vec<u8>) {
        self.0.seal(packet, 0);
    }
}

/// Takes one stream's packets, and gives those to store, for one file after another.
#[derive(Debug, Default)]
pub struct Shaper {
    batch: Batch,
    /// How much of the file has been taken.
    taken_bytes: u64,
    /// The last packet that the file got, and whether that is its first.
    last: Option<(Draft, bool)>,
    /// Of the last packet that was pushed.
    pushed: Counters,
    /// What is added to a sequence count, for the packets that were split or left out.
    shift: u64,
    /// With the last empty packet, which is stored if the file ends before an event comes.
    gap: Option<(Gap, Draft, Vec<u8>)>,
}

impl Shaper {
    /// Takes a packet. `write` appends its content, whose length is `content_bits`.
    ///
    /// A file's first packet must add no loss, since readers have none before it to compare with.
    #[inline]
    pub fn push(
        &mut self,
        decoder: &Decoder,
        (slots, counters): (Slots, Counters),
        content_bits: u64,
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        let before = std::mem::replace(&mut self.pushed, counters);
        let mut draft = Draft {
            slots,
            counters,
            content_bits,
            annex: None,
            adds_discards: false,
        };
        let Some((last, _)) = &self.last else {
            // Babeltrace 2 stops at an empty first packet that begins when the next does.
            let is_instant = !draft.has_events() && counters.begin == counters.end;
            draft.counters.begin = counters.begin.saturating_sub(is_instant.into());
            return self.append(draft, write);
        };
        let (steps, stored_end) = (
            counters.sequence.wrapping_sub(before.sequence),
            last.counters.end,
        );
        let events_discarded = counters.discarded.saturating_sub(before.discarded);
        let until = match events_discarded {
            0 => counters.begin,
            _ => counters.end,
        };
        let own = (steps > 1 || events_discarded > 0).then(|| Gap {
            from: before.end.min(counters.begin),
            until,
            packets_lost: steps.saturating_sub(1),
            events_discarded,
        });
        if draft.has_events() {
            let earlier = self.gap.take().map(|(gap, ..)| gap);
            let is_plain = earlier.is_none() && before.end == stored_end;
            draft.annex = join(earlier, own).filter(|_| !is_plain).map(Gap::annex);
            return self.append(draft, write);
        }
        self.shift = self.shift.wrapping_sub(steps.min(1));
        if own.is_some_and(|gap| !self.carry_back(decoder, gap)) {
            let (earlier, mut bytes) = (self.gap.take().map(|(gap, ..)| gap), Vec::new());
            write(&mut bytes);
            self.gap = join(earlier, own).map(|gap| (gap, draft, bytes));
        }
    }

    /// Has the last packet end earlier, since the next overlaps it. If that packet has been taken,
    /// this gives what changes it.
    #[cold]
    pub fn end_earlier(&mut self, end: u64) -> Option<Amendment> {
        self.pushed.end = end;
        let (last, _) = self.last.as_mut().filter(|(it, _)| it.counters.end > end)?;
        last.counters.end = end;
        let Some(start) = last_start(&self.batch) else {
            return Some(Amendment(*last));
        };
        last.seal(&mut self.batch.bytes, start);
        None
    }

    /// The size of the file, with the packets that are yet to be taken.
    pub fn bytes(&self) -> u64 {
        self.taken_bytes + self.batch.bytes.len() as u64
    }

    /// What the file does not say, once all its packets have been taken.
    pub fn tail(&self) -> Option<Tail> {
        let (last, _) = self.last.as_ref()?;
        (self.gap.is_some() || self.pushed.end > last.counters.end).then(|| Tail {
            bytes: self.bytes(),
            end: self.pushed.end,
            gap: self.gap.as_ref().map(|(gap, ..)| *gap),
        })
    }

    /// Gives the packets so far, and takes the memory of `spare` for the next. If it `keeps_last`,
    /// that packet can still carry a loss.
    pub fn take(&mut self, mut spare: Batch, keeps_last: bool) -> Batch {
        spare.bytes.clear();
        spare.ends.clear();
        if keeps_last && self.batch.ends.pop().is_some() {
            let start = self.batch.ends.last().copied().unwrap_or(0);
            spare.bytes.extend(self.batch.bytes.drain(start..));
            spare.ends.push(spare.bytes.len());
        }
        self.taken_bytes += self.batch.bytes.len() as u64;
        std::mem::replace(&mut self.batch, spare)
    }

    /// Has the file say all that it can, since it gets no more packets. A loss that no event has
    /// followed is stored as an empty last packet, which Trace Compass does not show.
    pub fn end_file(&mut self) {
        if let Some((gap, mut draft, bytes)) = self.gap.take() {
            self.shift = self.shift.wrapping_add(1);
            draft.counters = Counters {
                begin: draft.counters.begin,
                ..self.pushed
            };
            draft.annex = Some(gap.annex());
            self.append(draft, |out| out.extend(bytes));
        } else if let (Some((last, _)), Some(start)) = (&mut self.last, last_start(&self.batch))
            && last.counters.end < self.pushed.end
            && (last.annex.is_some() || !last.adds_discards)
        {
            last.counters.end = self.pushed.end;
            last.seal(&mut self.batch.bytes, start);
        }
    }

    /// Goes on with the next file. All packets of the last have been taken.
    pub fn begin_file(&mut self) {
        (self.last, self.taken_bytes) = (None, 0);
    }

    #[inline]
    fn append(&mut self, mut draft: Draft, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.batch.bytes.len();
        write(&mut self.batch.bytes);
        draft.counters.sequence = draft.counters.sequence.wrapping_add(self.shift);
        let before = self.last.as_ref().map(|(last, _)| last.counters.discarded);
        draft.adds_discards = before.is_some_and(|it| it < draft.counters.discarded);
        draft.seal(&mut self.batch.bytes, start);
        self.batch.ends.push(self.batch.bytes.len());
        self.last = Some((draft, before.is_none()));
    }

    /// Has the last event count these discards, unless it is too late for that.
    #[cold]
    fn carry_back(&mut self, decoder: &Decoder, gap: Gap) -> bool {
        let is_at_hand = self.last.is_some_and(|(last, _)| last.has_events());
        if !is_at_hand || self.batch.ends.is_empty() || self.gap.is_some() || gap.packets_lost > 0 {
            return false;
        }
        self.split(decoder);
        let (Some((last, false)), Some(start)) = (&mut self.last, last_start(&self.batch)) else {
            return false;
        };
        let from = match last.annex {
            Some(annex) if annex.follows_events => annex.from,
            None if !last.adds_discards => gap.from,
            _ => return false,
        };
        (last.counters.end, last.counters.discarded) = (gap.until, self.pushed.discarded);
        last.adds_discards = true;
        last.annex = Some(Annex {
            from,
            until: gap.until,
            follows_events: true,
        });
        last.seal(&mut self.batch.bytes, start);
        self.batch.ends.pop();
        self.batch.ends.push(self.batch.bytes.len());
        true
    }

    /// Moves the last event into a packet of its own, if its bytes read the same there.
    fn split(&mut self, decoder: &Decoder) -> Option<()> {
        let ((mut front, is_first), start) = (self.last?, last_start(&self.batch)?);
        let packet = &self.batch.bytes[start..];
        let (before, event) = last_events(decoder, packet, &front)?;
        let offset = front.slots.events_offset;
        let (period_bits, distance) = (8 * decoder.period_bytes().max(1), event.start - offset);
        let is_movable = offset.is_multiple_of(8) && distance.is_multiple_of(period_bits);
        let is_in_order =
            before.is_none_or(|it| it.clock <= event.clock) && event.clock > front.counters.begin;
        // Its own discards may lie on either side of the event.
        let is_doubtful =
            front.adds_discards && front.annex.is_none_or(|it| it.until > event.clock);
        if !is_movable || !is_in_order || is_doubtful || before.is_none() && !is_first {
            return None;
        }
        let moved = (event.start / 8) as usize..front.content_bits.div_ceil(8) as usize;
        let bytes = [&packet[..(offset / 8) as usize], &packet[moved]].concat();
        let mut back = Draft {
            content_bits: front.content_bits - distance,
            annex: None,
            ..front
        };
        back.counters.begin = event.clock;
        back.counters.sequence = front.counters.sequence.wrapping_sub(self.shift);
        last_events(decoder, &bytes, &back).filter(|(_, it)| it.clock == event.clock)?;

        front.content_bits = before.map_or(offset, |it| it.end);
        front.counters.end = event.clock;
        front.seal(&mut self.batch.bytes, start);
        self.batch.ends.pop();
        self.batch.ends.push(self.batch.bytes.len());
        self.shift = self.shift.wrapping_add(1);
        self.append(back, |out| out.extend(bytes));
        Some(())
    }
}

impl Gap {
    fn annex(self) -> Annex {
        Annex {
            from: self.from,
            until: self.until.max(self.from),
            follows_events: false,
        }
    }
}

fn join(earlier: Option<Gap>, later: Option<Gap>) -> Option<Gap> {
    let (Some(earlier), Some(later)) = (earlier, later) else {
        return earlier.or(later);
    };
    Some(Gap {
        from: earlier.from,
        until: later.until,
        packets_lost: earlier.packets_lost.saturating_add(later.packets_lost),
        events_discarded: (earlier.events_discarded).saturating_add(later.events_discarded),
    })
}

/// Where the last packet begins, if there is one.
fn last_start(batch: &Batch) -> Option<usize> {
    let (_, earlier) = batch.ends.split_last()?;
    Some(earlier.last().copied().unwrap_or(0))
}

/// A packet's last event, after the one before it if there is one.
fn last_events(decoder: &Decoder, packet: &[u8], draft: &Draft) -> Option<(Option<Found>, Found)> {
    let content = Content {
        decoder,
        stream_index: draft.slots.stream_index,
        packet,
        extent: Extent {
            start: draft.slots.events_offset,
            end: draft.content_bits,
            is_rounded: false,
        },
    };
    let start = Progress {
        offset: content.extent.start,
        clock: draft.counters.begin,
    };
    let (mut before, mut last) = (None, None);
    let mut events = content.events(start).ok()?;
    let outcome = events.find(|event| {
        before = last.replace(event);
        true
    });
    outcome.ok().and(last).map(|last| (before, last))
}
