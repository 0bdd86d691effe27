//! When packets open and close, and when events are discarded.

use core::marker::PhantomData;

use crate::backend::{Backend, Packet};
use crate::wire::{self, ENVELOPE_BYTES, EXTENSION_BYTES, Envelope, TRAILER_BYTES};
use crate::writer::Writer;
use crate::{Event, Fields, Metadata, Platform};

/// A stream as declared, whose extra packet context members, if any, the platform `P` can supply.
/// [`trace!`](crate::trace) implements it for each stream's `Class`.
pub trait StreamClass<P> {
    /// The stream's id: its position among the trace's streams.
    const ID: u32;
    /// The metadata of the trace that it belongs to.
    const METADATA: Metadata;

    /// Writes the extra members and returns their length in bits, unless `room` is too small.
    #[doc(hidden)]
    fn write_context(_platform: &P, _room: &mut [u8]) -> Option<usize> {
        Some(0)
    }
}

/// How long [`Stream::poll`] lets things wait.
#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    flush_cycles: u64,
    idle_cycles: u64,
    announce_cycles: Option<u64>,
}

impl Timeouts {
    /// An event or a discard is reported within `flush_cycles`. A stream that has been silent for
    /// `idle_cycles` sends an empty packet, so that the host can tell quiet from dead.
    pub const fn new(flush_cycles: u64, idle_cycles: u64) -> Self {
        Self {
            flush_cycles,
            idle_cycles,
            announce_cycles: None,
        }
    }

    /// Also announces the metadata: at the first poll, and then every `cycles` for a host that joins
    /// late. One stream on each link should.
    pub const fn announce_every(mut self, cycles: u64) -> Self {
        self.announce_cycles = Some(cycles);
        self
    }
}

/// One stream's state: barectf's context. Make one for each declared stream.
///
/// A packet opens with its first event. It closes when it is full, when asked to, and before any
/// discard, so discards always lie between packets. An empty packet then spans the gap.
///
/// Put it in a [`Shared`](crate::Shared) if interrupts trace to it.
///
/// # Panics
/// When given a buffer below [`MIN_BUFFER_BYTES`](crate::MIN_BUFFER_BYTES).
pub struct Stream<S, P, B: Backend> {
    platform: P,
    backend: B,
    buffer: B::Buffer,
    /// Where the next event goes, and where the room for events ends. Both are 0 between packets,
    /// so that one comparison tells whether an event can be written straight away.
    at_bytes: usize,
    limit_bytes: usize,
    /// Where the packet context ends, and where the last event's last field does.
    context_bits: usize,
    content_bits: usize,
    /// When the open packet, or else the unreported gap, began.
    begin_cycles: u64,
    /// The last time written, from which a reader widens the next compact one.
    last_cycles: u64,
    announced_cycles: Option<u64>,
    packets_closed: u64,
    discarded: u64,
    /// The value of `discarded` in the last packet.
    reported: u64,
    /// Whether the last packet was a gap's, and took the room that an event needed.
    crowded_out: bool,
    class: PhantomData<S>,
}

impl<S: StreamClass<P>, P: Platform, B: Backend> Stream<S, P, B> {
    /// A stream that builds its packets in `buffer`. No packet is open yet.
    pub fn new(platform: P, backend: B, buffer: B::Buffer) -> Self {
        // Refuse a short buffer at start-up, not at the first event.
        wire::usable_bytes(buffer.as_ref());
        Self {
            platform,
            backend,
            buffer,
            at_bytes: 0,
            limit_bytes: 0,
            context_bits: 0,
            content_bits: 0,
            begin_cycles: 0,
            last_cycles: 0,
            announced_cycles: None,
            packets_closed: 0,
            discarded: 0,
            reported: 0,
            crowded_out: false,
            class: PhantomData,
        }
    }

    /// Traces an event, or counts it as discarded: if it needs a new packet while the back end is
    /// full, or if it is larger than a packet.
    #[inline(always)]
    pub fn trace(&mut self, event: Event<S, impl Fields>) {
        let (id, now) = (event.id, self.platform.clock());
        // An event whose size saturates is larger than any packet, and so is discarded.
        let bits = usize::try_from(32 + event.field_bits).unwrap_or(usize::MAX);
        let bytes = wire::padded_bytes(bits);
        let header = if self.is_compact(id, now) && bytes <= self.room_bytes() {
            wire::compact_header(id, now)
        } else if let Some(header) = self.make_room(id, now, bytes) {
            header
        } else {
            return self.discard(now, 1);
        };

        let at_bytes = self.at_bytes;
        let mut writer = Writer::new(&mut self.buffer.as_mut()[at_bytes..][..bytes]);
        writer.put(header.into(), 32);
        (event.fields)(&mut writer);
        writer.finish();

        self.at_bytes = at_bytes + bytes;
        self.content_bits = 8 * at_bytes + bits;
        self.last_cycles = now;
        if self.content_bits == 8 * self.limit_bytes {
            self.close(now);
        }
    }

    /// Opens a packet unless one is open. Returns `false` if the back end is full, or if the extra
    /// context members leave no room in the buffer.
    ///
    /// Events do this as needed. Followed by [`close_packet`](Self::close_packet), it sends an empty
    /// packet.
    pub fn open_packet(&mut self) -> bool {
        let now = self.platform.clock();
        self.packet_is_open() || self.open_after_gap(now)
    }

    /// Hands the open packet, if there is one, to the back end.
    pub fn close_packet(&mut self) {
        let now = self.platform.clock();
        self.close(now);
    }

    /// Closes the open packet and reports any discards, without waiting. Returns `false` if the
    /// report found the back end full: let that drain, and call again.
    #[must_use]
    pub fn flush(&mut self) -> bool {
        let now = self.platform.clock();
        self.flush_at(now)
    }

    /// Like [`flush`](Self::flush), but waits until the back end has sent everything, as before
    /// power-off or in a fault handler. It needs no interrupt.
    #[must_use]
    pub fn finish(&mut self) -> bool {
        self.close_packet();
        self.drain();
        let reported = self.flush();
        self.drain();
        reported
    }

    /// Has the back end send the metadata.
    pub fn announce(&mut self) {
        self.announced_cycles = Some(self.platform.clock());
        self.backend.announce(S::METADATA);
    }

    /// Sends what has waited too long. Call it from a timer or the main loop.
    pub fn poll(&mut self, timeouts: Timeouts) {
        let now = self.platform.clock();
        let waited = |since: u64, cycles| now.wrapping_sub(since) >= cycles;
        if let Some(period) = timeouts.announce_cycles
            && self
                .announced_cycles
                .is_none_or(|last| waited(last, period))
        {
            self.announce();
        }
        self.poll_backend();
        if self.backend.is_sending() {
            return;
        }
        if self.packet_is_open() || self.has_gap() {
            if waited(self.begin_cycles, timeouts.flush_cycles) {
                self.flush_at(now);
            }
        } else if waited(self.last_cycles, timeouts.idle_cycles) {
            self.send_empty(now, now);
        }
    }

    /// Whether a packet is open.
    pub fn packet_is_open(&self) -> bool {
        self.limit_bytes != 0
    }

    /// Whether no event waits in the buffer.
    pub fn packet_is_empty(&self) -> bool {
        !self.packet_is_open() || self.content_bits == self.context_bits
    }

    /// Whether even the smallest event needs a new packet, as it does when none is open.
    pub fn packet_is_full(&self) -> bool {
        self.at_bytes == self.limit_bytes
    }

    /// The buffer in use. A packet's envelope is only written as it closes.
    pub fn buffer(&self) -> &B::Buffer {
        &self.buffer
    }

    /// How many events have been discarded.
    pub fn events_discarded(&self) -> u64 {
        self.discarded
    }

    /// How many packets the back end has been given. The next one's sequence count is the low 32 bits.
    pub fn packets_closed(&self) -> u64 {
        self.packets_closed
    }

    /// The platform.
    pub fn platform(&self) -> &P {
        &self.platform
    }

    /// The platform, say to change what the next packet's context holds.
    pub fn platform_mut(&mut self) -> &mut P {
        &mut self.platform
    }

    /// The back end.
    pub fn backend(&self) -> &B {
        &self.backend
    }

    /// The back end, say to drain its queue.
    pub fn backend_mut(&mut self) -> &mut B {
        &mut self.backend
    }

    /// Counts events that never reached [`trace`](Self::trace).
    #[cold]
    pub(crate) fn discard_unseen(&mut self, events: u32) {
        let now = self.platform.clock();
        self.close(now);
        self.discard(now, events);
    }

    /// Finds a place for an event that takes `bytes` with a compact header, and returns its header's
    /// last word. With no place to be had, it leaves no packet open.
    #[cold]
    fn make_room(&mut self, id: u32, now: u64, bytes: usize) -> Option<u32> {
        if self.packet_is_open()
            && let Some(header) = self.begin_event(id, now, bytes)
        {
            return Some(header);
        }
        self.close(now);

        let extension = if wire::is_compact(id, 0) {
            0
        } else {
            EXTENSION_BYTES
        };
        let fits = ENVELOPE_BYTES + bytes + extension <= self.buffer_limit_bytes();
        if !fits || !self.open_after_gap(now) {
            return None;
        }
        // The buffer may have been swapped for a smaller one, or the context have taken the room.
        self.begin_event(id, now, bytes).or_else(|| {
            self.close(now);
            None
        })
    }

    fn begin_event(&mut self, id: u32, now: u64, bytes: usize) -> Option<u32> {
        if self.is_compact(id, now) {
            return (bytes <= self.room_bytes()).then(|| wire::compact_header(id, now));
        }
        (bytes + EXTENSION_BYTES <= self.room_bytes()).then(|| {
            let out = &mut self.buffer.as_mut()[self.at_bytes..];
            self.at_bytes += EXTENSION_BYTES;
            wire::begin_extended_header(out, id, now)
        })
    }

    #[cold]
    fn discard(&mut self, now: u64, events: u32) {
        if !self.has_gap() {
            self.begin_cycles = now;
        }
        self.discarded += u64::from(events);
    }

    /// Opens a packet, behind an empty one if there is a gap to report.
    ///
    /// A back end with one place would carry nothing but such reports, each causing the next gap. So
    /// once a report has crowded an event out, the next packet carries the count itself.
    fn open_after_gap(&mut self, now: u64) -> bool {
        if self.has_gap() && !self.crowded_out {
            if !self.send_empty(self.begin_cycles, now) {
                return false;
            }
            self.crowded_out = true;
        }
        let opened = self.open(now);
        self.crowded_out &= !opened;
        opened
    }

    fn flush_at(&mut self, now: u64) -> bool {
        self.close(now);
        !self.has_gap() || self.send_empty(self.begin_cycles, now)
    }

    fn send_empty(&mut self, begin_cycles: u64, end_cycles: u64) -> bool {
        let opened = self.open(begin_cycles);
        self.close(end_cycles);
        opened
    }

    fn poll_backend(&mut self) {
        self.backend.poll(&mut self.buffer, self.at_bytes);
    }

    fn drain(&mut self) {
        self.poll_backend();
        while self.backend.is_sending() {
            self.poll_backend();
        }
    }

    fn open(&mut self, now: u64) -> bool {
        self.poll_backend();
        if self.backend.is_full() {
            return false;
        }
        let limit_bytes = self.buffer_limit_bytes();
        let room = &mut self.buffer.as_mut()[ENVELOPE_BYTES..limit_bytes];
        let Some(extra_bits) = S::write_context(&self.platform, room) else {
            return false;
        };
        self.backend.open_packet();
        self.context_bits = 8 * ENVELOPE_BYTES + extra_bits;
        self.content_bits = self.context_bits;
        self.at_bytes = wire::padded_bytes(self.context_bits);
        self.limit_bytes = limit_bytes;
        self.begin_cycles = now;
        self.last_cycles = now;
        true
    }

    #[cold]
    fn close(&mut self, now: u64) {
        if !self.packet_is_open() {
            return;
        }
        let len = self.at_bytes + TRAILER_BYTES;
        let (content, trailer) = self.buffer.as_mut()[..len].split_at_mut(self.at_bytes);
        let envelope = Envelope {
            uuid: S::METADATA.uuid(),
            stream_id: S::ID,
            content_bits: self.content_bits,
            packet_bytes: len,
            begin_cycles: self.begin_cycles,
            end_cycles: now,
            sequence: self.packets_closed,
            discarded: self.discarded,
        };
        envelope.write(content);
        trailer.copy_from_slice(&self.platform.crc32(content).to_le_bytes());

        (self.at_bytes, self.limit_bytes) = (0, 0);
        self.last_cycles = now;
        self.packets_closed += 1;
        self.reported = self.discarded;
        self.backend.close_packet(Packet {
            buffer: &mut self.buffer,
            len,
            #[cfg(feature = "std")]
            envelope,
            #[cfg(feature = "std")]
            context_bits: self.context_bits,
        });
    }

    fn has_gap(&self) -> bool {
        self.discarded != self.reported
    }

    fn buffer_limit_bytes(&self) -> usize {
        wire::usable_bytes(self.buffer.as_ref()) - TRAILER_BYTES
    }

    #[inline(always)]
    fn room_bytes(&self) -> usize {
        self.limit_bytes - self.at_bytes
    }

    #[inline(always)]
    fn is_compact(&self, id: u32, now: u64) -> bool {
        wire::is_compact(id, now.wrapping_sub(self.last_cycles))
    }
}
