//! What is to be saved of a trace.

use std::ops::RangeInclusive;

use crate::{EventClass, Metadata, Stream};

const ALL_TIME: &[RangeInclusive<i64>] = &[i64::MIN..=i64::MAX];

type ClassFilter<'a> = dyn Fn(&EventClass) -> bool + 'a;
type EventFilter<'a> = dyn Fn(usize, u64, &EventClass) -> bool + 'a;
type Edit<'a> = dyn Fn(&mut Metadata, Option<(&Stream, &RangeInclusive<i64>)>) + 'a;

/// What is to be saved of a trace. By default it is all of it.
///
/// ```
/// use hwtrace_ctf::{Dialect, SaveOptions, Trace};
///
/// let (trace, folder) = (Trace::open("examples/trace")?, tempfile::tempdir()?);
/// let start = trace.begin().unwrap();
/// let periods = [start..=start + 15_000, start + 25_000..=start + 35_000];
/// SaveOptions::default().periods(&periods).save(&trace, &folder, Dialect::Ctf1)?;
/// let second = Trace::open(folder.path().join("part-00001"))?;
/// assert_eq!(second.check().streams[0].events, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct SaveOptions<'a> {
    pub(super) periods: &'a [RangeInclusive<i64>],
    pub(super) classes: Option<&'a ClassFilter<'a>>,
    pub(super) events: Option<(i64, &'a EventFilter<'a>)>,
    pub(super) edit: Option<&'a Edit<'a>>,
}

impl Default for SaveOptions<'_> {
    fn default() -> Self {
        Self {
            periods: ALL_TIME,
            classes: None,
            events: None,
            edit: None,
        }
    }
}

impl std::fmt::Debug for SaveOptions<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "SaveOptions for {:?}", self.periods)
    }
}

impl<'a> SaveOptions<'a> {
    /// Only these times, which are in order and apart from each other.
    ///
    /// Each becomes a trace with a UUID of its own, in a folder `part-00000` and so on if there are
    /// several. Its packets end with the period, and a stream that lacks its start counts them from
    /// 1. A loss keeps its own times, and is in every period that it touches.
    #[must_use]
    pub fn periods(self, periods: &'a [RangeInclusive<i64>]) -> Self {
        Self { periods, ..self }
    }

    /// Only the events of the classes that are `wanted`.
    #[must_use]
    pub fn classes(self, wanted: &'a ClassFilter<'a>) -> Self {
        Self {
            classes: Some(wanted),
            ..self
        }
    }

    /// Only the events that are `wanted`. It is given the [index](Stream::index) of a stream, and
    /// the [serial](crate::Record::serial) that an event has after a seek to `seek_time`. That is
    /// no later than the first period.
    #[must_use]
    pub fn events(self, seek_time: i64, wanted: &'a EventFilter<'a>) -> Self {
        Self {
            events: Some((seek_time, wanted)),
            ..self
        }
    }

    /// Has `edit` change each folder's metadata before it is written. It must still describe the
    /// packets. Unless the folder is empty, `edit` is also given its first stream and its period.
    #[must_use]
    pub fn edit(self, edit: &'a Edit<'a>) -> Self {
        Self {
            edit: Some(edit),
            ..self
        }
    }

    pub(super) fn cuts_time(&self) -> bool {
        self.periods != ALL_TIME
    }
}
