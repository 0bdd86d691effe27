//! What can go wrong.

use std::fmt;
use std::io;
use std::path::PathBuf;

use hwtrace_analysis::FieldError;
use hwtrace_analysis::figures::{count, plural};
use hwtrace_ctf::{DecodeError, TraceError};

pub(crate) type Result<T, E = ExportError> = std::result::Result<T, E>;

/// Why there is no export.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The place that was named is not written to.
    #[error("{} {reason}", path.display())]
    Refused {
        /// That place.
        path: PathBuf,
        /// What is there.
        reason: Refusal,
    },
    /// The format has a time axis, and this stream has no times.
    #[error("{} has no times, which this format needs", .0.display())]
    NoTimes(PathBuf),
    /// A waveform declares its signals first, and this stream's files disagree about them.
    #[error("the stream that begins in {} declares {event:?} in more than one way", path.display())]
    Redeclared {
        /// The stream's first file.
        path: PathBuf,
        /// The name of the event.
        event: String,
    },
    /// One table would have to hold events or spans of this name with different fields.
    #[error("{0:?} has other fields in some of these runs or devices than in others")]
    Unlike(String),
    /// A partition's key is also the name of a column.
    #[error("the table {table} has a column {key}, so that cannot be a partition's key")]
    KeyIsColumn {
        /// The first such table.
        table: String,
        /// That key.
        key: String,
    },
    /// There is no table of that name.
    #[error(transparent)]
    Query(#[from] hwtrace_query::QueryError),
    /// Each window would be a trace of its own.
    #[error("the excerpt has {} windows, and CTF takes at most {}", count(*found), count(*most))]
    TooManyWindows {
        /// How many it has.
        found: u64,
        /// The limit.
        most: u64,
    },
    /// The output cannot be written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The Parquet library refuses a table.
    #[error(transparent)]
    Parquet(#[from] parquet::errors::ParquetError),
    /// A trace cannot be saved.
    #[error(transparent)]
    Trace(#[from] TraceError),
    /// The analysis cannot read an event.
    #[error(transparent)]
    Field(#[from] FieldError),
    /// An event's fields are past what can be read.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

/// Why a place is not written to.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The format is one file.
    #[error("is a folder, and this format is one file")]
    IsFolder,
    /// The format is a folder.
    #[error("is not a folder, and this format is a folder of files")]
    NotFolder,
    /// A file that only a [`Destination`](crate::Destination) with `replaces_any` replaces.
    #[error("exists, and is no earlier export")]
    OtherFile,
    /// The same for a folder.
    #[error("is not empty, and is no earlier export")]
    OtherFolder,
    /// It is a file of a trace or a capture, or readers would take it for one.
    #[error("lies among the trace's own files, which would spoil the trace")]
    AmongTrace,
    /// It is a folder with this file of a trace or a capture.
    #[error("holds {}, and a trace's own files are never replaced", .0.display())]
    HoldsTrace(PathBuf),
    /// It is the working directory or lies above it, and has other things in it.
    #[error("holds the working directory, which is never replaced")]
    HoldsWorkingDirectory,
    /// It is a trace under this folder, which is being read.
    #[error("lies under {}, whose events would then be there twice", .0.display())]
    UnderSource(PathBuf),
    /// It is to gain a partition, and holds this, which no data set with such keys does.
    #[error("is no data set with these keys, since it holds {}", .0.display())]
    OtherDataset(PathBuf),
    /// It has a partition with these keys, and only a part of the trace could be read.
    #[error("has this partition already, and a damaged trace replaces none")]
    PartitionOfDamaged,
    /// It must be filled in place, and another export is doing that.
    #[error("is being filled by another export")]
    Busy,
}

/// Something that a whole export does not show as one would expect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// Two tables would have had one name.
    TableRenamed {
        /// The name of the later one's event or span.
        subject: String,
        /// The first stream that has it, and that stream's run.
        place: (String, String),
        /// The name that was taken.
        taken: String,
        /// The name that it has.
        table: String,
    },
    /// So many events of a waveform are earlier than the one before.
    StepsBack(u64),
    /// A waveform is too long to count in steps as short as its cycles.
    CyclesMerged,
    /// So many of the host's triggers are not in a trace's metadata.
    TriggersLeftOut(u64),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TableRenamed {
                subject,
                place: (stream, run),
                taken,
                table,
            } => write!(
                f,
                "the table {taken} is taken by other events, so {subject:?} of stream {stream:?} \
                 in {run:?} goes to {table}"
            ),
            &Self::StepsBack(events) => write!(
                f,
                "time steps back, which a VCD cannot show: it has {} too late",
                plural(events, "event")
            ),
            Self::CyclesMerged => write!(
                f,
                "the trace is too long for a VCD to give each cycle a step of its own"
            ),
            &Self::TriggersLeftOut(triggers) => write!(
                f,
                "the metadata has no room for the last {}",
                plural(triggers, "trigger")
            ),
        }
    }
}
