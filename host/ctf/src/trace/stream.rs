//! Which files make one stream, and the order of the streams.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::file::StreamFile;
use crate::{Identity, Metadata, StreamClass, Uuid};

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
            None => Self::Folder(file.path.parent().unwrap_or(&file.path).into()),
        }
    }
}

pub(super) fn group(mut files: Vec<Arc<StreamFile>>) -> Vec<Stream> {
    let begin = |file: &StreamFile| file.time_of(file.first.timestamp_begin);
    files.sort_by_key(|file| begin(file));
    let (mut groups, mut latest) = (Vec::<Vec<Arc<StreamFile>>>::new(), HashMap::new());
    for file in files {
        let first = &file.first;
        let name = file
            .path
            .file_name()
            .filter(|_| first.instance_id.is_none());
        let key = (
            TraceKey::of(&file),
            first.stream_id,
            first.instance_id,
            name.map(OsString::from),
        );
        let continues = |&index: &usize| {
            let count = |file: &StreamFile| file.first.packet_seq_num.map(|count| count.raw);
            let is_later = groups[index]
                .last()
                .is_some_and(|before| count(before) < count(&file));
            // With no id, only a count that goes on shows that a file's namesake is the same stream.
            begin(&file).is_some() && (first.instance_id.is_some() || is_later)
        };
        let index = latest
            .get(&key)
            .copied()
            .filter(continues)
            .unwrap_or(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(file);
        latest.insert(key, index);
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
