//! Packets that follow each other without a break, in pieces that share one UUID.

use std::collections::BTreeMap;
use std::mem;
use std::path::Path;
use std::sync::Arc;

use hwtrace_analysis::notes;
use hwtrace_ctf::{Batch, Shaper, Sidecar, Uuid};

use super::disk::Disk;
use super::error::StoreError;
use super::file::Appender;
use super::piece::{METADATA_FILE, Name, Piece};
use super::writer::LARGE_BYTES;
use crate::clock::Run;
use crate::ledger::{Entry, Place};

/// Packets are written once this much has gathered, over all streams.
const BATCH_BYTES: u64 = 512 << 10;

/// A sidecar waits for one more flush for each so many of its bytes.
const SIDECAR_BYTES_PER_FLUSH: usize = 50_000;

pub struct Series {
    pub run: Arc<Run>,
    /// The piece that is being written.
    pub piece: Piece,
    first: Name,
    uuid: Uuid,
    /// By slot.
    streams: Vec<Option<Stream>>,
    pending_bytes: u64,
    /// The piece's sidecar as it was last written, and how many flushes ago that was.
    sidecar: (String, usize),
    /// By the name of the clock: the count up to which earlier pieces have its synced pulses.
    paired_until: BTreeMap<String, u64>,
}

struct Stream {
    file: Appender,
    shaper: Shaper,
    /// The piece that `file` is in.
    piece: Name,
    stream_index: usize,
    /// The discards from before `file`, which its packets leave out.
    earlier_discards: u64,
    /// When its first packet in `file` begins, and its last one.
    begins: (u64, Option<u64>),
    end: u64,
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
            sidecar: Default::default(),
            paired_until: BTreeMap::new(),
        };
        series.write_metadata(disk)?;
        Ok(series)
    }

    /// Has the files of the piece say all that they can, since they get no more packets.
    pub fn end_files(&mut self) {
        for stream in in_piece(&mut self.streams, self.piece.name) {
            let before = stream.shaper.bytes();
            stream.shaper.end_file();
            self.piece.packet_bytes += stream.shaper.bytes() - before;
        }
    }

    /// Goes on in the `next` piece, and gives the last. Nothing may be pending.
    pub fn rotate(&mut self, next: Piece, disk: &mut Disk) -> Result<Piece, StoreError> {
        let last = mem::replace(&mut self.piece, next);
        self.sidecar = Default::default();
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
        let has_new_clock = run.metadata.clocks != self.run.metadata.clocks;
        self.run = Arc::clone(run);
        let text = self.write_metadata(disk)?;
        // Babeltrace 2 reads all the pieces by the metadata of any one.
        if let (true, Some(first), Some(open)) =
            (has_new_clock, self.first.part, self.piece.name.part)
        {
            let files = (first..open).map(|part| {
                let part = Some(part);
                root.join(Name { part, ..self.first }.path())
                    .join(METADATA_FILE)
            });
            for file in files.filter(|file| file.exists()) {
                disk.replace_surely(&file, &text)?;
            }
        }
        Ok(())
    }

    /// Takes a packet, and tells whether it is time to [`flush`](Self::flush).
    #[inline]
    pub fn append(&mut self, entry: &Entry, disk: &mut Disk) -> Result<bool, StoreError> {
        let stream = self.streams.get_mut(entry.slot).and_then(Option::as_mut);
        let piece = stream.as_ref().map(|stream| stream.piece);
        if let Some((stream, previous)) = stream.zip(entry.previous)
            && stream.end != previous.end
            && let Some(amendment) = stream.shaper.end_earlier(previous.end)
            && stream.file.path().exists()
        {
            stream.file.amend(&amendment, disk)?;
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

    /// Hands the packets to the disk. If it `keeps_last`, each stream's last can still carry a loss.
    pub fn flush(&mut self, keeps_last: bool, disk: &mut Disk) {
        self.pending_bytes = 0;
        for Stream { file, shaper, .. } in self.streams.iter_mut().flatten() {
            // However the traffic moves between streams, only the busy ones hold much memory.
            let spare = match (shaper.bytes() - file.bytes()) as usize {
                0 => continue,
                1..LARGE_BYTES => Batch::default(),
                _ => disk.spare(),
            };
            file.append(shaper.take(spare, keeps_last), disk);
        }
    }

    /// Brings the piece's sidecar up to date, if it `is_final` or is small enough to be due.
    pub fn write_sidecar(&mut self, is_final: bool, disk: &mut Disk) -> Result<(), StoreError> {
        self.sidecar.1 += 1;
        if !is_final && self.sidecar.1 <= self.sidecar.0.len() / SIDECAR_BYTES_PER_FLUSH {
            return Ok(());
        }
        let (mut spans, mut tails) = (BTreeMap::<&str, (u64, u64)>::new(), BTreeMap::new());
        for stream in in_piece(&mut self.streams, self.piece.name) {
            let name = stream.file.path().file_name().unwrap_or_default();
            tails.extend((stream.shaper.tail()).map(|tail| (name.to_string_lossy().into(), tail)));
            if let Some(clock) = self.run.clock(stream.stream_index) {
                let span = spans.entry(&clock.name).or_insert((u64::MAX, 0));
                *span = (span.0.min(stream.begins.0), span.1.max(stream.end));
            }
        }
        let records = self.run.records();
        let clock = |(name, span): (&str, (u64, u64))| {
            let record = records.get(name)?;
            // A piece may have been closed before its pulses found their partners.
            let paired_until = (self.paired_until.entry(name.into())).or_insert(span.0);
            let part = record.part(span, *paired_until);
            let last = part
                .synced_to
                .iter()
                .filter_map(|it| it.cycles.last())
                .max();
            if let Some(last) = last.filter(|_| is_final) {
                *paired_until = last.0;
            }
            Some((name.into(), part))
        };
        let sidecar = Sidecar {
            run: self.run.id.to_string(),
            clocks: spans.into_iter().filter_map(clock).collect(),
            tails,
        };
        let is_needless =
            self.sidecar.0.is_empty() && sidecar.clocks.is_empty() && sidecar.tails.is_empty();
        let text = sidecar.to_json();
        if !is_needless && text != self.sidecar.0 {
            disk.replace(&self.piece.dir.join(Sidecar::NAME), &text)?;
            self.piece.sidecar_bytes = text.len() as u64;
            self.sidecar = (text, 0);
        }
        Ok(())
    }

    /// Writes the entry's packet, with its content up to bit `content_end`, at `place`.
    #[inline]
    fn write(&mut self, entry: &Entry, mut place: Place, content_end: u64) {
        let (packet, format) = (entry.packet, &self.run.layout.format);
        let stored = &format.envelopes[entry.stream_index()];
        let stream = self.streams[entry.slot]
            .as_mut()
            .expect("its file is begun");
        place.discarded -= stream.earlier_discards;
        // As it merges pieces, Babeltrace 2 swaps any two packets that begin at the same time.
        if stream.begins.1 == Some(place.begin) && self.piece.name.part.is_some() {
            place.begin += u64::from(can_begin_later(entry, place));
        }
        (stream.begins.1, stream.end) = (Some(place.begin), place.end);
        let (before, envelope) = (stream.shaper.bytes(), (stored.slots(packet), place));
        let write = |out: &mut _| stored.write(out, &self.uuid, packet, content_end);
        (stream.shaper).push(&format.decoder, envelope, stored.offset(content_end), write);
        self.pending_bytes += stream.shaper.bytes() - before;
        self.piece.packet_bytes += stream.shaper.bytes() - before;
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
            sequence: before.sequence,
            ..place
        };
        self.write(entry, gap, entry.packet.facts.envelope.events_offset);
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
        let file = Appender::create(&path)?;
        self.piece.stream_files.push(path);
        if self.streams.len() <= entry.slot {
            self.streams.resize_with(entry.slot + 1, || None);
        }
        let last = self.streams[entry.slot].take();
        let joined = last.as_ref().filter(|_| self.is_joined());
        let joined = joined.map(|it| (it.earlier_discards, it.begins.1));
        let mut shaper = last.map(|it| it.shaper).unwrap_or_default();
        shaper.begin_file();
        let before = entry.previous.unwrap_or(Place {
            end: place.begin,
            discarded: 0,
            ..place
        });
        let begin = before.end.min(place.begin);
        let (earlier_discards, last_begin) = joined.unwrap_or((before.discarded, None));
        self.streams[entry.slot] = Some(Stream {
            file,
            shaper,
            piece: self.piece.name,
            stream_index: envelope.stream_index,
            earlier_discards,
            begins: (begin, last_begin),
            end: 0,
        });
        if joined.is_none() && entry.follows_loss() {
            let end = begin;
            self.write(
                entry,
                Place {
                    begin,
                    end,
                    ..before
                },
                envelope.events_offset,
            );
        }
        Ok(())
    }

    fn write_metadata(&mut self, disk: &mut Disk) -> Result<String, StoreError> {
        let mut metadata = self.run.metadata.clone();
        metadata.uuid = Some(self.uuid);
        notes::note_chip_filters(&mut metadata, &self.piece.filters);
        let text = metadata
            .to_tsdl()
            .expect("the format was checked when it was made");
        self.piece.metadata_bytes = text.len() as u64;
        disk.replace_surely(&self.piece.dir.join(METADATA_FILE), &text)?;
        Ok(text)
    }

    /// Babeltrace 2 joins a stream's files across pieces if it has an instance id.
    #[inline]
    fn is_joined(&self) -> bool {
        self.piece.name.part.is_some() && self.run.layout.format.has_instance_id
    }
}

fn in_piece(streams: &mut [Option<Stream>], piece: Name) -> impl Iterator<Item = &mut Stream> {
    streams
        .iter_mut()
        .flatten()
        .filter(move |it| it.piece == piece)
}

fn can_begin_later(entry: &Entry, place: Place) -> bool {
    let facts = &entry.packet.facts;
    let is_after_begin = |first| (facts.envelope.timestamp_begin).is_some_and(|it| first > it.raw);
    place.end > place.begin && facts.scan.first_clock.is_none_or(is_after_begin)
}
