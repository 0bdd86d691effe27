//! Finds the packet where a time begins, by binary search over packet headers.
//!
//! Packets differ in size, so a probe looks for the next magic number, and believes it if a row of
//! this stream's packets begins there. Without a magic number, the headers are read one by one.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use memchr::memmem;

use super::file::StreamFile;
use super::open_file::OpenFile;
use crate::{Envelope, Reading, Role};

/// How many packets in a row make a magic number more than a value in some event.
const ROW: usize = 4;
/// What a probe reads at once, and the distance from which on it is quicker to walk.
const PROBE_BYTES: u64 = 16 << 10;

/// The place of a packet.
#[derive(Default)]
pub(super) struct Place {
    pub file: usize,
    pub offset: u64,
    /// The envelope of the packet before, against which its losses are counted.
    pub before: Option<Envelope>,
}

impl StreamFile {
    /// The envelope of its last whole packet, or else of its first. It costs a seek.
    pub(super) fn last(&self) -> &Envelope {
        self.last
            .get_or_init(|| packet_before(self, i64::MAX).unwrap_or(self.first))
    }

    /// The least count that it may have in a `period` and the greatest, if it counts in this `clock`.
    pub(super) fn span_in(&self, clock: &str, period: &RangeInclusive<i64>) -> Option<(u64, u64)> {
        let class = &self.metadata().streams[self.first.stream_index];
        (self.metadata().clock_of(class)).filter(|it| it.name == clock)?;
        let count = |it: Option<Reading>| Some(it.filter(|it| it.bits == 64)?.raw);
        let end = count(self.last().timestamp_end).unwrap_or(u64::MAX);
        let end = self.tail.map_or(end, |tail| tail.end.max(end));
        let begin = count(self.first.timestamp_begin).unwrap_or(0);
        let time = self.time.as_ref()?;
        let within = |ns: &i64| time.cycle_at(*ns).max(begin).min(end);
        Some((within(period.start()), within(period.end())))
    }
}

/// The last packet of a stream's `files` that begins before `time`, or else the first. Ends are not
/// looked at, since real traces have events after their packet's end.
///
/// An error stops the search early, and is left for the reading to meet.
pub(super) fn find(files: &[Arc<StreamFile>], time: i64) -> Place {
    let early = files.partition_point(|file| begins_before(file, &file.first, time));
    let Some(file) = early.checked_sub(1) else {
        return Place::default();
    };
    let search = |file: &StreamFile| Search::new(file, time)?.run();
    let Some((last, before)) = search(&files[file]) else {
        return Place {
            file,
            ..Place::default()
        };
    };
    let before = before.or_else(|| Some(search(&files[file.checked_sub(1)?])?.0));
    Place {
        file,
        offset: last.offset,
        before: before.map(|header| header.envelope),
    }
}

/// The last packet of `file` that begins before `time`, or else the first, if that is whole.
pub(super) fn packet_before(file: &StreamFile, time: i64) -> Option<Envelope> {
    Some(Search::new(file, time)?.run()?.0.envelope)
}

/// Where the next whole packet after the one at `offset` begins. One that is earlier in time or
/// in the sequence is only a copy in some event.
pub(super) fn packet_after(file: &StreamFile, offset: u64) -> Option<u64> {
    let mut search = Search::new(file, i64::MAX)?;
    let magic = search.magic()?;
    let order = |envelope: &Envelope| {
        [envelope.timestamp_begin, envelope.packet_seq_num]
            .map(|reading| reading.filter(|it| it.bits == 64).map(|it| it.raw))
    };
    let least = order(&search.open.envelope(&file.folder, offset).ok()?);
    let believe = |search: &mut Search, at| {
        let next = search.header(at)?;
        (order(&next.envelope) >= least).then_some(next.offset)
    };
    search.probe(&magic, offset + 1..file.bytes, believe)
}

fn begins_before(file: &StreamFile, envelope: &Envelope, time: i64) -> bool {
    file.time_of(envelope.timestamp_begin)
        .is_some_and(|begin| begin < time)
}

#[derive(Clone, Copy)]
struct Header {
    offset: u64,
    end: u64,
    envelope: Envelope,
}

impl Header {
    fn begin(&self) -> Option<u64> {
        self.envelope.timestamp_begin.map(|begin| begin.raw)
    }
}

struct Search<'f> {
    file: &'f StreamFile,
    open: OpenFile<'f>,
    time: i64,
}

impl<'f> Search<'f> {
    fn new(file: &'f StreamFile, time: i64) -> Option<Self> {
        Some(Self {
            file,
            open: file.open().ok()?,
            time,
        })
    }

    /// The file's last packet that begins before the time, and the one before that.
    fn run(mut self) -> Option<(Header, Option<Header>)> {
        let (mut low, mut before, mut high) = (self.header(0)?, None, self.file.bytes);
        let magic = self.magic();
        while let Some(magic) = &magic
            && high.saturating_sub(low.end) > PROBE_BYTES
        {
            let middle = low.end.midpoint(high);
            match self.probe(magic, middle..high, |search, at| search.row(at, &low)) {
                Some((first, second)) if self.is_early(&second) => {
                    (before, low) = (Some(first), second)
                }
                _ => high = middle,
            }
        }
        while let Some(next) = self.header(low.end).filter(|next| self.is_early(next)) {
            (before, low) = (Some(low), next);
        }
        Some((low, before))
    }

    fn is_early(&self, header: &Header) -> bool {
        begins_before(self.file, &header.envelope, self.time)
    }

    fn header(&mut self, offset: u64) -> Option<Header> {
        let envelope = self.open.envelope(&self.file.folder, offset).ok()?;
        let frame = self.file.frame(offset, &envelope).ok()?;
        (frame.bytes > 0).then_some(Header {
            offset,
            end: offset + frame.bytes,
            envelope,
        })
    }

    /// The bytes that every packet begins with.
    fn magic(&mut self) -> Option<Vec<u8>> {
        let first = self
            .file
            .metadata()
            .packet_header
            .as_ref()?
            .fields()
            .first()?;
        let mut magic = Vec::new();
        self.open.read(0, 4, &mut magic).ok()?;
        (first.role == Some(Role::Magic)).then_some(magic)
    }

    /// What `believe` first makes of a magic number at one of these `offsets`.
    fn probe<T>(
        &mut self,
        magic: &[u8],
        offsets: Range<u64>,
        mut believe: impl FnMut(&mut Self, u64) -> Option<T>,
    ) -> Option<T> {
        let mut bytes = Vec::new();
        for start in offsets.step_by(PROBE_BYTES as usize) {
            self.open
                .read(start, PROBE_BYTES + magic.len() as u64 - 1, &mut bytes)
                .ok()?;
            let mut candidates = memmem::find_iter(&bytes, magic);
            if let Some(found) = candidates.find_map(|at| believe(self, start + at as u64)) {
                return Some(found);
            }
        }
        None
    }

    /// The first two packets of the row at `offset`, if there is one that can follow `low`.
    fn row(&mut self, offset: u64, low: &Header) -> Option<(Header, Header)> {
        let mut after = |last: &Header, offset| {
            self.header(offset)
                .filter(|next| next.begin() >= last.begin())
        };
        let first = after(low, offset)?;
        let second = after(&first, first.end)?;
        (2..ROW).try_fold(second, |last, _| after(&last, last.end))?;
        Some((first, second))
    }
}
