//! One run's folder: a complete CTF 1.8 trace.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use hwtrace_ctf::{Clock, Metadata, Uuid};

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
    /// For each clock that a packet has used, the latest time that it has shown.
    latest: Vec<Option<u64>>,
    /// When the run before ended, in nanoseconds since the epoch.
    not_before: i128,
    files: Vec<Appender>,
    pending_bytes: usize,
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
            latest: vec![None; metadata.clocks.len()],
            metadata,
            not_before,
            files: Vec::new(),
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
        self.latest.resize(metadata.clocks.len(), None);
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
        if let Some(clock) = self.layout.format.clock_index(envelope.stream_index) {
            self.latest[clock] = self.latest[clock].max(Some(place.end));
        }
        let stored = &self.layout.format.envelopes[envelope.stream_index];
        let out = &mut self.files[slot].pending;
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
        stored.write(out, &self.uuid, packet, &place, packet.facts.content_bits);
        self.pending_bytes += out.len() - before;
        if self.pending_bytes >= BATCH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), StoreError> {
        self.pending_bytes = 0;
        // However the traffic moves between streams, their buffers together stay small.
        let share = 16 * BATCH_BYTES / self.files.len().max(1);
        self.files.iter_mut().try_for_each(|file| {
            file.flush()?;
            file.pending.shrink_to(share);
            Ok(())
        })
    }

    /// When the run ends, in nanoseconds since the epoch.
    pub fn end(&self) -> i128 {
        let clocks = self.metadata.clocks.iter().zip(&self.latest);
        let ends = clocks.filter_map(|(clock, latest)| Some(clock.nanoseconds((*latest)?)));
        ends.fold(self.not_before, i128::max)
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
        let new_clock = clock.filter(|&clock| self.latest[clock].is_none());
        if let Some(clock) = new_clock {
            set_offset(
                &mut self.metadata.clocks[clock],
                entry.place,
                arrival,
                self.not_before,
            );
        }
        if new_clock.is_some() || self.files.is_empty() {
            self.write_metadata()?;
        }
        let name = match envelope.instance_id {
            Some(instance) => format!("stream_{}_{instance}", envelope.stream_id),
            None => format!("stream_{}", envelope.stream_id),
        };
        self.files.push(Appender::create(self.dir.join(name))?);
        Ok(())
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

/// Puts the end of the clock's `first` packet at its arrival, or the run after the one before.
fn set_offset(clock: &mut Clock, first: Place, arrival: SystemTime, not_before: i128) {
    let arrival = arrival
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_nanos() as i128;
    let earliest = (clock.nanoseconds(first.begin) - STREAM_SKEW.as_nanos() as i128).max(0);
    let on_arrival = arrival - clock.nanoseconds(first.end);
    // Babeltrace 1.5 refuses an offset below zero.
    let offset = on_arrival.max(not_before + 1 - earliest).max(0);
    let fraction = (offset % NANOS_PER_SECOND) as u128 * u128::from(clock.frequency_hz);
    clock.offset_seconds = i64::try_from(offset / NANOS_PER_SECOND).unwrap_or(i64::MAX);
    clock.offset_cycles = fraction.div_ceil(NANOS_PER_SECOND as u128) as u64;
}
