//! Copies of the packets that pass the ledger, stored or not, for whoever wants to decode them as they come.
//!
//! The recorder never waits for a tap. What it has no room for it skips, and says so.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};
use hwtrace_analysis::{Packet, SharedDecoder};
use hwtrace_ctf::{Dates, Decoder, Envelope};

use crate::clock::Dated;
use crate::layout::Layout;
use crate::summary::{Counts, StreamSummary};

/// The room in a batch. One leaves with each snapshot, so a tap carries up to 80 MB/s.
const BATCH_BYTES: usize = 4 << 20;

/// The room while more than that is offered. A sample is all that can be had, so it is a cheap one.
const SAMPLE_BYTES: usize = 128 << 10;

/// How many batches wait to be taken.
const WAITING_BATCHES: usize = 8;

/// The watcher's end. Dropping it ends the copying.
pub struct Tap(Receiver<Batch>);

/// The recorder's end, for a [`Session`](crate::Session).
#[derive(Clone, Debug)]
pub struct Inlet(Sender<Batch>);

impl Tap {
    /// Both ends of a new tap.
    pub fn open() -> (Inlet, Self) {
        let (sender, receiver) = bounded(WAITING_BATCHES);
        (Inlet(sender), Self(receiver))
    }

    /// The next batch, once it has come, unless the capture ends first.
    pub(crate) fn wait(&self) -> Option<Batch> {
        self.0.recv().ok()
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

    /// One of its packets, as an analysis takes it.
    pub fn open<'a>(&'a self, packet: &'a TappedPacket) -> Packet<'a> {
        Packet {
            decoder: &packet.stream.decoder,
            bytes: &self.bytes[packet.bytes.clone()],
            envelope: &packet.envelope,
            cycles: packet.cycles.clone(),
            dates: packet.stream.dates.as_ref(),
            arrival: packet.end_ns,
            events_discarded: packet.counts.events_discarded.unwrap_or(0),
            packets_lost: packet.gaps,
            follows_skip: packet.follows_skip,
        }
    }

    /// Adds the events of one of its packets to `counts`, by their class's index.
    pub fn count(&self, packet: &TappedPacket, counts: &mut [u64]) {
        let (decoder, bytes) = (packet.stream.decoder(), &self.bytes[packet.bytes.clone()]);
        let _ = decoder.scan(bytes, &packet.envelope, packet.cycles.start, counts);
    }

    /// How many events were kept after these, with no room for a copy.
    pub fn skipped_events(&self) -> u64 {
        self.skipped_events
    }

    /// When the last of its packets ended.
    pub(crate) fn end_ns(&self) -> i64 {
        self.packets
            .iter()
            .map(|it| it.end_ns)
            .max()
            .unwrap_or(i64::MIN)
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
    /// When it ended on the trace's clock, or else when it arrived.
    pub end_ns: i64,
    /// Whether the tap skipped the stream's packet before.
    pub follows_skip: bool,
    /// Its events, and what was lost since that one.
    counts: Counts,
    /// The lost packets, or the gaps of unknown size.
    gaps: u64,
    cycles: Range<u64>,
    envelope: Envelope,
    bytes: Range<usize>,
}

/// One stream of one run. When its metadata grows or its dates change, it is described anew.
pub struct TappedStream {
    /// Its id and name.
    pub summary: StreamSummary,
    /// The position of its class in the metadata.
    pub class_index: usize,
    /// The position of its device in the capture.
    pub device: usize,
    /// Those of its clock, if it has timestamps.
    pub dates: Option<Dates>,
    layout: Arc<Layout>,
    /// The same.
    decoder: SharedDecoder,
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
    batch: Batch,
    room_bytes: usize,
    /// Since the last [`Copier::hand_over`].
    offered_bytes: usize,
    /// By device and slot: the stream, and whether its last packet was skipped.
    streams: Vec<Vec<(Arc<TappedStream>, bool)>>,
}

impl Copier {
    pub fn new(inlet: Inlet) -> Self {
        Self {
            inlet,
            batch: Batch::default(),
            room_bytes: BATCH_BYTES,
            offered_bytes: 0,
            streams: Vec::new(),
        }
    }

    /// Copies a packet that adds `counts` to the stream of `summary`, if there is room.
    #[inline]
    pub fn offer(&mut self, device: usize, packet: Dated, counts: Counts, summary: &StreamSummary) {
        let (entry, layout) = (packet.entry, &packet.run.layout);
        let (bytes, envelope) = (&entry.packet.bytes, &entry.packet.facts.envelope);
        self.streams
            .resize_with(self.streams.len().max(device + 1), Vec::new);
        let streams = &mut self.streams[device];
        if entry.previous.is_none() {
            streams.truncate(entry.slot);
        }
        let is_current = |(it, _): &(Arc<TappedStream>, bool)| {
            Arc::ptr_eq(&it.layout, layout) && it.dates.as_ref() == packet.dates
        };
        if !streams.get(entry.slot).is_some_and(is_current) {
            let stream = Arc::new(TappedStream {
                summary: summary.clone(),
                class_index: envelope.stream_index,
                device,
                dates: packet.dates.cloned(),
                layout: Arc::clone(layout),
                decoder: Arc::clone(layout) as SharedDecoder,
            });
            match streams.get_mut(entry.slot) {
                Some((known, _)) => *known = stream,
                None => streams.push((stream, false)),
            }
        }
        let ((stream, was_skipped), batch) = (&mut streams[entry.slot], &mut self.batch);
        self.offered_bytes += bytes.len() + size_of::<TappedPacket>();
        if batch.size_bytes() >= self.room_bytes {
            batch.skipped_events += counts.events;
            *was_skipped = true;
            return;
        }
        batch.packets.push(TappedPacket {
            stream: Arc::clone(stream),
            counts,
            gaps: entry.packets_lost().unwrap_or(0),
            cycles: entry.place.begin..entry.place.end,
            end_ns: packet.end(),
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
