//! Copies of the packets that pass the ledger, stored or not, for whoever wants to decode them as they come.
//!
//! The recorder never waits for a tap. What it has no room for it skips, and says so.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};
use hwtrace_ctf::{Decoder, Envelope, Event};

use crate::layout::Layout;
use crate::ledger::Entry;
use crate::summary::{Counts, StreamSummary};

/// The room in a batch. One leaves with each snapshot, so a tap carries up to 80 MB/s.
const BATCH_BYTES: usize = 4 << 20;

/// The room while more than that is offered. A sample is all that can be had, so it is a cheap one.
const SAMPLE_BYTES: usize = 128 << 10;

/// How many batches wait to be taken.
const WAITING_BATCHES: usize = 8;

/// The watcher's end. Dropping it ends the copying.
pub struct Tap(Receiver<Batch>);

/// The recorder's end, for [`Options::tap`](crate::Options::tap).
#[derive(Clone, Debug)]
pub struct Inlet(Sender<Batch>);

impl Tap {
    /// Both ends of a new tap.
    pub fn open() -> (Inlet, Self) {
        let (sender, receiver) = bounded(WAITING_BATCHES);
        (Inlet(sender), Self(receiver))
    }

    /// The batches that wait, oldest first.
    pub fn take(&self) -> Vec<Batch> {
        self.0.try_iter().take(WAITING_BATCHES).collect()
    }
}

/// Packets in the order in which they were kept.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    packets: Vec<TappedPacket>,
    skipped_events: u64,
}

impl Batch {
    /// Its packets.
    pub fn packets(&self) -> &[TappedPacket] {
        &self.packets
    }

    /// The events of one of its packets.
    pub fn events<'a>(&'a self, packet: &'a TappedPacket) -> impl Iterator<Item = Event<'a>> {
        let (decoder, bytes) = (packet.stream.decoder(), &self.bytes[packet.bytes.clone()]);
        let events = decoder.events(bytes, &packet.envelope, packet.cycles.start);
        // The framer has seen them all decode.
        events.into_iter().flatten().map_while(Result::ok)
    }

    /// Adds those events to `counts`, by their class's index, several times as fast.
    pub fn count(&self, packet: &TappedPacket, counts: &mut [u64]) {
        let (decoder, bytes) = (packet.stream.decoder(), &self.bytes[packet.bytes.clone()]);
        let _ = decoder.scan(bytes, &packet.envelope, packet.cycles.start, counts);
    }

    /// How many events were kept after these, with no room for a copy.
    pub fn skipped_events(&self) -> u64 {
        self.skipped_events
    }

    /// The memory that it takes.
    pub fn size_bytes(&self) -> usize {
        self.bytes.len() + size_of_val(&self.packets[..])
    }
}

/// A packet of a [`Batch`].
pub struct TappedPacket {
    /// Where it comes from.
    pub stream: Arc<TappedStream>,
    /// Its events, and what was lost since the stream's packet before.
    pub counts: Counts,
    /// When it began and ended.
    pub cycles: Range<u64>,
    /// When the stream's packet before ended.
    pub previous_cycle: Option<u64>,
    /// Whether the tap skipped that one.
    pub follows_skip: bool,
    envelope: Envelope,
    bytes: Range<usize>,
}

/// One stream of one run. When its metadata grows, it is described anew.
pub struct TappedStream {
    /// Its id and name.
    pub summary: StreamSummary,
    /// The position of its class in the metadata.
    pub class_index: usize,
    /// That of its clock, if it has timestamps.
    pub frequency_hz: Option<u64>,
    layout: Arc<Layout>,
}

impl TappedStream {
    /// What reads its packets, and has its metadata.
    pub fn decoder(&self) -> &Decoder {
        self.layout.recast_decoder()
    }
}

/// Fills the batches.
pub(crate) struct Copier {
    inlet: Inlet,
    assumed_hz: u64,
    batch: Batch,
    room_bytes: usize,
    /// Since the last [`Copier::hand_over`].
    offered_bytes: usize,
    /// By slot: the stream, and whether its last packet was skipped.
    streams: Vec<(Arc<TappedStream>, bool)>,
}

impl Copier {
    pub fn new(inlet: Inlet, assumed_hz: u64) -> Self {
        Self {
            inlet,
            assumed_hz,
            batch: Batch::default(),
            room_bytes: BATCH_BYTES,
            offered_bytes: 0,
            streams: Vec::new(),
        }
    }

    /// Copies a packet that adds `counts` to the stream of `summary`, if there is room.
    #[inline]
    pub fn offer(
        &mut self,
        layout: &Arc<Layout>,
        entry: &Entry,
        counts: Counts,
        summary: &StreamSummary,
    ) {
        let (bytes, envelope) = (&entry.packet.bytes, &entry.packet.facts.envelope);
        if entry.previous.is_none() {
            self.streams.truncate(entry.slot);
        }
        let known = self.streams.get(entry.slot);
        if known.is_none_or(|(stream, _)| !Arc::ptr_eq(&stream.layout, layout)) {
            let (metadata, class_index) = (layout.metadata(), envelope.stream_index);
            let clock = metadata.clock_of(&metadata.streams[class_index]);
            let frequency_hz = clock.map_or(self.assumed_hz, |clock| clock.frequency_hz);
            let stream = Arc::new(TappedStream {
                summary: summary.clone(),
                class_index,
                frequency_hz: layout.format.clock_index(class_index).map(|_| frequency_hz),
                layout: Arc::clone(layout),
            });
            match self.streams.get_mut(entry.slot) {
                Some((known, _)) => *known = stream,
                None => self.streams.push((stream, false)),
            }
        }
        let ((stream, was_skipped), batch) = (&mut self.streams[entry.slot], &mut self.batch);
        self.offered_bytes += bytes.len() + size_of::<TappedPacket>();
        if batch.size_bytes() >= self.room_bytes {
            batch.skipped_events += counts.events;
            *was_skipped = true;
            return;
        }
        batch.packets.push(TappedPacket {
            stream: Arc::clone(stream),
            counts,
            cycles: entry.place.begin..entry.place.end,
            previous_cycle: entry.previous.map(|previous| previous.end),
            follows_skip: mem::take(was_skipped),
            envelope: *envelope,
            bytes: batch.bytes.len()..batch.bytes.len() + bytes.len(),
        });
        batch.bytes.extend_from_slice(bytes);
    }

    /// Passes the batch on, or goes on filling it if the watcher is behind. Tells whether there is
    /// a watcher still.
    pub fn hand_over(&mut self) -> bool {
        let is_flood = mem::take(&mut self.offered_bytes) > BATCH_BYTES;
        if self.batch.packets.is_empty() {
            return true;
        }
        match self.inlet.0.try_send(mem::take(&mut self.batch)) {
            Ok(()) => self.room_bytes = if is_flood { SAMPLE_BYTES } else { BATCH_BYTES },
            Err(TrySendError::Full(batch)) => self.batch = batch,
            Err(TrySendError::Disconnected(_)) => return false,
        }
        true
    }
}
