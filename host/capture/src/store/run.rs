//! One run's folder: a complete CTF 1.8 trace.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use hwtrace_ctf::{Metadata, Uuid};

use super::file::{self, Appender, StoreError, writing};
use crate::layout::Layout;
use crate::ledger::{Entry, Place};

/// Packets are written once this much has gathered, over all streams.
const BATCH_BYTES: usize = 512 << 10;

/// How much earlier than a run's first packet another stream's may begin.
const STREAM_SKEW: Duration = Duration::from_secs(10);

const NANOS_PER_SECOND: i128 = 1_000_000_000;

pub struct Run {
    dir: PathBuf,
    layout: Arc<Layout>,
    uuid: Uuid,
    metadata: Metadata,
    /// When the run before ended, in nanoseconds since the epoch.
    not_before: i128,
    streams: Vec<Stream>,
    pending_bytes: usize,
}

struct Stream {
    file: Appender,
    clock: Option<usize>,
    /// The length and the end of its last packet.
    last: (usize, u64),
}

impl Run {
    pub fn create(
        dir: PathBuf,
        layout: Arc<Layout>,
        assumed_hz: u64,
        not_before: i128,
    ) -> Result<Self, StoreError> {
        fs::create_dir(&dir).map_err(writing(&dir))?;
        let metadata = layout.format.metadata(assumed_hz);
        let run = Self {
            dir,
            layout,
            uuid: Uuid::new_v4(),
            metadata,
            not_before,
            streams: Vec::new(),
            pending_bytes: 0,
        };
        Ok(run)
    }

    /// Goes on with metadata that has had declarations appended.
    pub fn extend(&mut self, layout: Arc<Layout>, assumed_hz: u64) -> Result<(), StoreError> {
        let mut metadata = layout.format.metadata(assumed_hz);
        for (new, old) in metadata.clocks.iter_mut().zip(&self.metadata.clocks) {
            (new.offset_seconds, new.offset_cycles) = (old.offset_seconds, old.offset_cycles);
        }
        (self.layout, self.metadata) = (layout, metadata);
        self.write_metadata()
    }

    #[inline]
    pub fn append(&mut self, entry: &Entry, arrival: SystemTime) -> Result<(), StoreError> {
        let Entry {
            packet,
            slot,
            place,
            previous,
        } = *entry;
        let envelope = &packet.facts.envelope;
        if previous.is_none() {
            self.begin_stream(entry, arrival)?;
        }
        let stored = &self.layout.format.envelopes[envelope.stream_index];
        let Stream { file, last, .. } = &mut self.streams[slot];
        if let Some(Place { end, .. }) = previous.filter(|previous| previous.end != last.1) {
            file.amend(last.0, |packet| stored.set_end(packet, end))?;
        }
        let out = &mut file.pending;
        let before = out.len();
        // Readers count discards as the difference between two packets.
        if previous.is_none() && place.discarded > 0 {
            let start = Place {
                end: place.begin,
                discarded: 0,
                ..place
            };
            stored.write(out, &self.uuid, packet, &start, envelope.events_offset);
        }
        let start = out.len();
        stored.write(out, &self.uuid, packet, &place, packet.facts.content_bits);
        *last = (out.len() - start, place.end);
        self.pending_bytes += out.len() - before;
        if self.pending_bytes >= BATCH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), StoreError> {
        self.pending_bytes = 0;
        // However the traffic moves between streams, their buffers together stay small.
        let share = 16 * BATCH_BYTES / self.streams.len().max(1);
        self.streams.iter_mut().try_for_each(|Stream { file, .. }| {
            file.flush()?;
            file.pending.shrink_to(share);
            Ok(())
        })
    }

    /// When the run ends, in nanoseconds since the epoch.
    pub fn end(&self) -> i128 {
        let end =
            |stream: &Stream| Some(self.metadata.clocks[stream.clock?].nanoseconds(stream.last.1));
        self.streams
            .iter()
            .filter_map(end)
            .fold(self.not_before, i128::max)
    }

    /// The frequency of the clock that a stream class counts in.
    pub fn frequency_hz(&self, stream_index: usize) -> Option<u64> {
        let clock = self.layout.format.clock_index(stream_index)?;
        Some(self.metadata.clocks[clock].frequency_hz)
    }

    #[cold]
    fn begin_stream(&mut self, entry: &Entry, arrival: SystemTime) -> Result<(), StoreError> {
        let envelope = &entry.packet.facts.envelope;
        let clock = self.layout.format.clock_index(envelope.stream_index);
        let is_new = |clock: &usize| {
            !self
                .streams
                .iter()
                .any(|stream| stream.clock == Some(*clock))
        };
        let new_clock = clock.filter(is_new);
        if let Some(clock) = new_clock {
            self.set_clock(clock, entry.place, arrival);
        }
        if new_clock.is_some() || self.streams.is_empty() {
            self.write_metadata()?;
        }
        let name = match envelope.instance_id {
            Some(instance) => format!("stream_{}_{instance}", envelope.stream_id),
            None => format!("stream_{}", envelope.stream_id),
        };
        let file = Appender::create(self.dir.join(name))?;
        self.streams.push(Stream {
            file,
            clock,
            last: (0, entry.place.end),
        });
        Ok(())
    }

    /// Puts the end of a clock's `first` packet at its arrival, or the run after the one before.
    fn set_clock(&mut self, index: usize, first: Place, arrival: SystemTime) {
        let arrival = arrival
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos() as i128;
        let clock = &self.metadata.clocks[index];
        let (skew, end) = (STREAM_SKEW.as_nanos() as i128, clock.nanoseconds(first.end));
        // Clocks keep the distance that their producer declares, unless it plainly means nothing.
        let is_near = |offset: &i128| {
            [self.end(), arrival]
                .iter()
                .any(|now| (offset + end - now).abs() <= skew)
        };
        let offset = self
            .declared_offset(index)
            .filter(is_near)
            .unwrap_or(arrival - end);
        let earliest = (clock.nanoseconds(first.begin) - skew).max(0);
        // Babeltrace 1.5 refuses an offset below zero.
        let offset = offset.max(self.not_before + 1 - earliest).max(0);
        let clock = &mut self.metadata.clocks[index];
        let fraction = (offset % NANOS_PER_SECOND) as u128 * u128::from(clock.frequency_hz);
        clock.offset_seconds = i64::try_from(offset / NANOS_PER_SECOND).unwrap_or(i64::MAX);
        clock.offset_cycles = fraction.div_ceil(NANOS_PER_SECOND as u128) as u64;
    }

    /// The offset that keeps a clock where the producer has it, beside the run's first clock.
    fn declared_offset(&self, index: usize) -> Option<i128> {
        let first = self.streams.iter().find_map(|stream| stream.clock)?;
        let declared = |index| {
            Some(
                self.layout
                    .metadata()
                    .clocks
                    .get::<usize>(index)?
                    .nanoseconds(0),
            )
        };
        Some(self.metadata.clocks[first].nanoseconds(0) + declared(index)? - declared(first)?)
    }

    fn write_metadata(&mut self) -> Result<(), StoreError> {
        self.metadata.uuid = Some(self.uuid);
        let text = self
            .metadata
            .to_tsdl()
            .expect("the format was checked when it was made");
        file::replace(&self.dir, "metadata", text.as_bytes())
    }
}
