//! Packets that follow each other without a break, in pieces that share one UUID.

use std::mem;
use std::path::Path;
use std::sync::Arc;

use hwtrace_ctf::Uuid;

use super::disk::Disk;
use super::file::{Appender, StoreError};
use super::piece::{METADATA_FILE, Name, Piece};
use super::timeline::{Dated, Run};
use crate::ledger::{Entry, Place};

/// Packets are written once this much has gathered, over all streams.
const BATCH_BYTES: usize = 512 << 10;

pub struct Series {
    pub run: Arc<Run>,
    /// The piece that is being written.
    pub piece: Piece,
    first: Name,
    uuid: Uuid,
    /// By slot.
    streams: Vec<Option<Stream>>,
    pending_bytes: usize,
}

struct Stream {
    file: Appender,
    /// The piece that `file` is in.
    piece: Name,
    /// The discards from before `file`, which its packets leave out.
    earlier_discards: u64,
    /// The length and the end of its last packet.
    last: (usize, u64),
    last_begin: Option<u64>,
}

impl Series {
    pub fn new(run: Arc<Run>, piece: Piece, disk: &mut Disk) -> Result<Self, StoreError> {
        let mut series = Self {
            run,
            first: piece.name,
            piece,
            uuid: Uuid::new_v4(),
            streams: Vec::new(),
            pending_bytes: 0,
        };
        series.write_metadata(disk)?;
        Ok(series)
    }

    /// Goes on in the `next` piece, and gives the last. Nothing may be pending.
    pub fn rotate(&mut self, next: Piece, disk: &mut Disk) -> Result<Piece, StoreError> {
        let last = mem::replace(&mut self.piece, next);
        self.write_metadata(disk).map(|_| last)
    }

    /// Writes the metadata again, since more is known of the run.
    #[cold]
    pub fn revise(
        &mut self,
        run: &Arc<Run>,
        root: &Path,
        disk: &mut Disk,
    ) -> Result<(), StoreError> {
        let has_new_clock = run.placed != self.run.placed;
        self.run = Arc::clone(run);
        let text = self.write_metadata(disk)?;
        // Babeltrace 2 reads all the pieces by the metadata of any one.
        if let (true, Some(first), Some(open)) =
            (has_new_clock, self.first.part, self.piece.name.part)
        {
            let dirs = (first..open).map(|part| {
                let part = Some(part);
                root.join(Name { part, ..self.first }.path())
            });
            for dir in dirs.filter(|dir| dir.join(METADATA_FILE).exists()) {
                disk.replace_surely(&dir, METADATA_FILE, &text)?;
            }
        }
        Ok(())
    }

    /// Takes a packet, and tells whether it is time to [`flush`](Self::flush).
    #[inline]
    pub fn append(&mut self, Dated { entry, .. }: Dated) -> Result<bool, StoreError> {
        let known = self.streams.get(entry.slot).and_then(Option::as_ref);
        let (end, piece) = known.map(|stream| (stream.last.1, stream.piece)).unzip();
        if let Some((_, previous)) = end.zip(entry.previous).filter(|(end, it)| *end != it.end) {
            self.end_earlier(entry, previous.end)?;
        }
        if piece != Some(self.piece.name) {
            self.begin_file(entry)?;
        }
        if entry.discards() > 0 && self.run.layout.is_proposal() {
            self.span_discards(entry);
        }
        self.write(entry, entry.place, entry.packet.facts.content_bits);
        Ok(self.pending_bytes >= BATCH_BYTES)
    }

    /// If one stream cannot be written, the others still are.
    pub fn flush(&mut self, disk: &mut Disk) -> Result<(), StoreError> {
        self.pending_bytes = 0;
        // However the traffic moves between streams, their buffers together stay small.
        let share = 16 * BATCH_BYTES / self.streams.len().max(1);
        let mut outcome = Ok(());
        for Stream { file, .. } in self.streams.iter_mut().flatten() {
            outcome = outcome.and(disk.flush(file));
            file.shrink_to(share);
        }
        outcome
    }

    /// Writes the entry's packet, with its content up to bit `content_end`, at `place`.
    #[inline]
    fn write(&mut self, entry: &Entry, mut place: Place, content_end: u64) {
        let packet = entry.packet;
        let stored = &self.run.layout.format.envelopes[packet.facts.envelope.stream_index];
        let stream = self.streams[entry.slot]
            .as_mut()
            .expect("its file is begun");
        place.discarded -= stream.earlier_discards;
        if stream.last_begin == Some(place.begin) && is_joined(self.piece.name, entry) {
            place.begin += u64::from(can_begin_later(entry, place));
        }
        stream.last_begin = Some(place.begin);
        let write = |out: &mut _| stored.write(out, &self.uuid, packet, &place, content_end);
        let length = stream.file.push(write);
        stream.last = (length, place.end);
        self.pending_bytes += length;
        self.piece.packet_bytes += length as u64;
    }

    /// The proposal counts the discards before a packet, and CTF 1.8 those up to its end. An empty
    /// packet keeps them where they were, unless it would move lost packets out of the same gap.
    #[cold]
    fn span_discards(&mut self, entry: &Entry) {
        if entry.packets_lost() > Some(0) {
            return;
        }
        let (place, before) = (entry.place, entry.previous.unwrap_or(entry.place));
        let gap = Place {
            begin: before.end.min(place.begin),
            end: place.begin,
            seq_num: before.seq_num,
            ..place
        };
        self.write(entry, gap, entry.packet.facts.envelope.events_offset);
    }

    /// Moves the end of the packet before the entry's, unless it has been rotated away.
    #[cold]
    fn end_earlier(&mut self, entry: &Entry, end: u64) -> Result<(), StoreError> {
        let stored = &self.run.layout.format.envelopes[entry.packet.facts.envelope.stream_index];
        match &mut self.streams[entry.slot] {
            Some(Stream { file, last, .. }) if file.has_pending() || file.path().exists() => {
                file.amend(last.0, |packet| stored.set_end(packet, end))
            }
            _ => Ok(()),
        }
    }

    /// Unless it is joined to the last, a file counts discards from 0, and shows a loss just before
    /// its first packet by an empty one: readers count losses as the difference between two packets.
    #[cold]
    fn begin_file(&mut self, entry: &Entry) -> Result<(), StoreError> {
        let (envelope, place) = (&entry.packet.facts.envelope, entry.place);
        let path = self.piece.dir.join(match envelope.instance_id {
            Some(instance) => format!("stream_{}_{instance}", envelope.stream_id),
            None => format!("stream_{}", envelope.stream_id),
        });
        let file = Appender::create(path.clone())?;
        self.piece.stream_files.push(path);
        if self.streams.len() <= entry.slot {
            self.streams.resize_with(entry.slot + 1, || None);
        }
        let slot = &mut self.streams[entry.slot];
        let is_joined = is_joined(self.piece.name, entry);
        let joined = slot.take().filter(|_| is_joined);
        let before = entry.previous.unwrap_or(Place {
            end: place.begin,
            discarded: 0,
            ..place
        });
        *slot = Some(Stream {
            file,
            piece: self.piece.name,
            earlier_discards: joined
                .as_ref()
                .map_or(before.discarded, |it| it.earlier_discards),
            last: (0, 0),
            last_begin: joined.as_ref().and_then(|it| it.last_begin),
        });
        if joined.is_none() && entry.follows_loss() {
            let begin = before.end.min(place.begin.saturating_sub(is_joined.into()));
            let empty = Place {
                begin,
                end: begin,
                ..before
            };
            self.write(entry, empty, envelope.events_offset);
        }
        Ok(())
    }

    fn write_metadata(&mut self, disk: &mut Disk) -> Result<String, StoreError> {
        let mut metadata = self.run.metadata.clone();
        metadata.uuid = Some(self.uuid);
        let text = metadata
            .to_tsdl()
            .expect("the format was checked when it was made");
        self.piece.metadata_bytes = text.len() as u64;
        disk.replace_surely(&self.piece.dir, METADATA_FILE, &text)?;
        Ok(text)
    }
}

/// Babeltrace 2 joins a stream's files across pieces if it has an instance id. In doing so it swaps
/// any two packets that begin at the same time.
fn is_joined(piece: Name, entry: &Entry) -> bool {
    piece.part.is_some() && entry.packet.facts.envelope.instance_id.is_some()
}

fn can_begin_later(entry: &Entry, place: Place) -> bool {
    let facts = &entry.packet.facts;
    let is_after_begin = |first| (facts.envelope.timestamp_begin).is_some_and(|it| first > it.raw);
    place.end > place.begin && facts.scan.first_clock.is_none_or(is_after_begin)
}
