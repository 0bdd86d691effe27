//! Which files make one stream, and the order of the streams.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::file::StreamFile;
use super::seek;
use crate::{Dates, Envelope, Identity, Metadata, StreamClass, Uuid};

/// A sequence of packets from one source. Rotation may have spread it over several files, and over
/// several traces that share a UUID.
#[derive(Clone, Debug)]
pub struct Stream {
    index: usize,
    /// In the order of time; at least one.
    pub(super) files: Arc<[Arc<StreamFile>]>,
}

impl Stream {
    /// Its position in [`Trace::streams`](super::Trace::streams).
    pub fn index(&self) -> usize {
        self.index
    }

    /// Whether its first packet's sequence count shows that others came before.
    pub fn is_joined(&self) -> bool {
        (self.files[0].first.packet_seq_num).is_some_and(|count| count.raw > 0)
    }

    /// Its first file.
    pub fn path(&self) -> &Path {
        &self.files[0].path
    }

    /// All its files, in order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// The metadata of its last file, which has had the most time to grow.
    pub fn metadata(&self) -> &Arc<Metadata> {
        self.last().metadata()
    }

    /// Its class in that metadata.
    pub fn class(&self) -> &StreamClass {
        &self.metadata().streams[self.last().first.stream_index]
    }

    /// Which stream of that class it is, if its packets say.
    pub fn instance_id(&self) -> Option<u64> {
        self.files[0].first.instance_id
    }

    /// Whether its events have a time.
    pub fn has_time(&self) -> bool {
        self.files[0].time.is_some()
    }

    /// The frequency of its clock, declared or assumed, if it has times.
    pub fn frequency_hz(&self) -> Option<u64> {
        Some(self.files[0].time.as_ref()?.frequency_hz)
    }

    /// The dates that its times follow, if it was [opened with](super::OpenOptions::dates) any.
    pub fn dates(&self) -> Option<&Dates> {
        self.files[0].time.as_ref()?.dates.as_ref()
    }

    /// When its clock had this count, if it has times. See [`Record::time`](super::Record::time).
    pub fn time_of(&self, cycles: u64) -> Option<i64> {
        self.files[0].time.as_ref()?.nanoseconds(cycles)
    }

    /// The first count of its clock whose time is no earlier than `time`, if it has times.
    pub fn cycle_at(&self, time: i64) -> Option<u64> {
        Some(self.last().time.as_ref()?.cycle_at(time))
    }

    /// The count of its clock whose time is nearest to `time`, if it has times.
    pub fn cycle_near(&self, time: i64) -> Option<u64> {
        let steady = Dates::steady(self.frequency_hz()?, (0, self.time_of(0)?));
        Some(
            self.dates()
                .unwrap_or(&steady)
                .cycle_near(time)
                .clamp(0, u64::MAX.into()) as u64,
        )
    }

    pub(super) fn key(&self) -> StreamKey {
        StreamKey::of(&self.files[0])
    }

    fn last(&self) -> &StreamFile {
        &self.files[self.files.len() - 1]
    }
}

/// What tells traces apart. The order is that in which Babeltrace breaks ties.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum TraceKey {
    Uuid(Uuid),
    Identity(Identity),
    Folder(OsString),
}

impl TraceKey {
    fn of(file: &StreamFile) -> Self {
        let Metadata { uuid, identity, .. } = &**file.metadata();
        match uuid {
            Some(uuid) => Self::Uuid(*uuid),
            None if identity.name.is_some() && identity.uid.is_some() => {
                Self::Identity(identity.clone())
            }
            None => Self::Folder(file.folder_path().into()),
        }
    }
}

/// What the files of one stream have in common. With no instance id, their name stands for it.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct StreamKey(TraceKey, u64, Option<u64>, Option<OsString>);

impl StreamKey {
    fn of(file: &StreamFile) -> Self {
        let Envelope {
            stream_id,
            instance_id,
            ..
        } = file.first;
        let name = file.path.file_name().filter(|_| instance_id.is_none());
        Self(
            TraceKey::of(file),
            stream_id,
            instance_id,
            name.map(OsString::from),
        )
    }
}

/// Whether `file` goes on from `before`. Equal keys are not enough: every run of a firmware has the
/// same UUID, and two runs taken for one would have their events dropped as repeats.
fn continues(before: &StreamFile, file: &StreamFile) -> bool {
    let first = &file.first;
    let Some(begin) = opening(file) else {
        return false;
    };
    let (last, has_id) = (before.last(), first.instance_id.is_some());
    let discarded = |envelope: &Envelope| {
        envelope
            .events_discarded
            .filter(|count| count.bits == 64)
            .map(|count| count.raw)
    };
    let may_wrap = has_id && first.packet_seq_num.is_some_and(|count| count.bits < 64);
    let last_begin = before.time_of(last.timestamp_begin);
    // A piece that stock readers take alone counts its discards from 0.
    let is_anew = !has_id && discarded(first) == Some(0);
    let is_next = match sequence(first).cmp(&sequence(last)) {
        Ordering::Greater => last_begin <= Some(begin),
        Ordering::Less if !may_wrap => false,
        // Where a loss follows, a piece opens with an empty packet that repeats the counts.
        Ordering::Equal if is_empty(first) && (is_anew || discarded(last) == discarded(first)) => {
            last_begin <= Some(begin)
        }
        _ => {
            let last_end = before.time_of(last.timestamp_end);
            last_begin < Some(begin)
                && last_end <= Some(begin)
                && (is_anew || discarded(last) <= discarded(first))
        }
    };
    // A snapshot begins with packets that the one before had too.
    is_next || has_id && seek::packet_before(before, begin.saturating_add(1)) == Some(*first)
}

/// When a file begins. The empty packet that opens a piece may reach a cycle back into the one before.
fn opening(file: &StreamFile) -> Option<i64> {
    let first = &file.first;
    let cycles = (first.timestamp_end.zip(first.timestamp_begin))
        .map(|(end, begin)| end.raw.wrapping_sub(begin.raw));
    file.time_of(match cycles {
        Some(1) if is_empty(first) => first.timestamp_end,
        _ => first.timestamp_begin,
    })
}

fn is_empty(envelope: &Envelope) -> bool {
    envelope.content_bits == Some(envelope.events_offset)
}

fn sequence(envelope: &Envelope) -> Option<u64> {
    envelope.packet_seq_num.map(|count| count.raw)
}

pub(super) fn group(mut files: Vec<Arc<StreamFile>>) -> Vec<Stream> {
    files.sort_by_key(|file| (opening(file), sequence(&file.first)));
    let (mut groups, mut latest) = (Vec::<Vec<Arc<StreamFile>>>::new(), HashMap::new());
    for file in files {
        let index = latest.entry(StreamKey::of(&file)).or_insert(groups.len());
        match groups.get_mut(*index) {
            Some(group) if continues(&group[group.len() - 1], &file) => group.push(file),
            _ => {
                *index = groups.len();
                groups.push(vec![file]);
            }
        }
    }
    groups.sort_by_cached_key(|files| {
        let file = &files[0];
        (
            TraceKey::of(file),
            file.first.stream_id,
            file.first.instance_id,
            file.path.clone(),
        )
    });
    let stream = |(index, files): (usize, Vec<_>)| Stream {
        index,
        files: files.into(),
    };
    groups.into_iter().enumerate().map(stream).collect()
}
