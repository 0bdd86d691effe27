//! Events as a reader gives them: one, or a run from one packet.

use super::{Notice, Stream};
use crate::Event;
use crate::decode::{Content, Found};

/// An event of a trace. It borrows from the reader, so nothing is copied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record<'a> {
    /// Where it comes from.
    pub stream: &'a Stream,
    /// In nanoseconds from its clock's origin, usually the Unix epoch, if the stream has times.
    pub time: Option<i64>,
    /// Counts its stream's events from 0, selected or not, since the start or the last seek.
    pub serial: u64,
    /// Its class, its count of cycles and its fields.
    pub event: Event<'a>,
}

/// What [`Reader::read_run`](super::Reader::read_run) gives.
#[derive(Clone, Debug)]
pub enum Items<'a> {
    /// Some events.
    Events(Run<'a>),
    /// As [`Item::Notice`](super::Item::Notice).
    Notice(Notice),
}

/// Events of one packet that follow each other, and whose time does not step back. There is at
/// least one.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    pub(super) stream: &'a Stream,
    pub(super) content: Content<'a>,
    pub(super) has_time: bool,
    pub(super) events: &'a [Ready],
}

/// An event that is selected.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ready {
    pub found: Found,
    pub time: i64,
    /// As [`Record::serial`].
    pub serial: u64,
}

impl<'a> Run<'a> {
    /// Gives `each` its events, until one fails. It is quicker than [`Run::records`].
    ///
    /// # Errors
    /// That of `each`.
    #[inline(always)]
    pub fn try_for_each<E>(
        self,
        mut each: impl FnMut(&Record<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(mut record) = self.records().next() else {
            return Ok(());
        };
        for event in self.events {
            record.time = self.has_time.then_some(event.time);
            (record.serial, record.event.found) = (event.serial, event.found);
            each(&record)?;
        }
        Ok(())
    }

    /// Its events.
    #[inline(always)]
    pub fn records(self) -> impl DoubleEndedIterator<Item = Record<'a>> + ExactSizeIterator {
        self.events.iter().map(move |event| Record {
            stream: self.stream,
            time: self.has_time.then_some(event.time),
            serial: event.serial,
            event: Event {
                content: self.content,
                found: event.found,
            },
        })
    }
}
