//! What a format is told, and what the formats share.

use std::io::Write;

use hwtrace_analysis::{
    Event, Loss, Mark, MarkKind, Missing, Sight, SightChange, Span, Stream, Summary, ThreadRun,
    Value,
};
use hwtrace_query::{Subject, SubjectId};

use crate::error::{Result, Warning};

/// So many bytes are worth a system call.
pub const SPILL_BYTES: usize = 128 << 10;

/// A format. Its calls are those of an [`Observer`](hwtrace_analysis::Observer), but it is told of
/// each span and each loss once, however many windows they touch.
#[allow(unused_variables)]
pub trait Sink {
    fn event(&mut self, event: &Event) -> Result<()>;

    /// In place of `event`, for one that gives its state this other value.
    fn change(&mut self, event: &Event, value: &Value) -> Result<()> {
        self.event(event)
    }

    /// A state becomes unknown, or is known with no event, as when a window opens.
    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {}

    fn span(&mut self, span: &Span) -> Result<()>;

    fn summary(&mut self, summary: &Summary) -> Result<()> {
        Ok(())
    }

    fn thread(&mut self, run: &ThreadRun) {}

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {}

    fn sight(&mut self, change: &SightChange) {}

    fn loss(&mut self, stream: &Stream, loss: &Loss) -> Result<()> {
        Ok(())
    }

    fn mark(&mut self, mark: &Mark) -> Result<()>;

    /// Follows each of those, and writes what has gathered if that is enough.
    fn spill(&mut self) -> Result<()> {
        Ok(())
    }

    /// Writes what is left.
    fn finish(self) -> Result<Vec<Warning>>;
}

/// Writes and clears `bytes` once there are enough.
#[inline]
pub fn spill(bytes: &mut Vec<u8>, out: &mut dyn Write) -> Result<()> {
    if bytes.len() >= SPILL_BYTES {
        out.write_all(bytes)?;
        bytes.clear();
    }
    Ok(())
}

/// A loss, as rows and lines have it. Of the rest of a damaged file, only `since` can be known.
pub struct LossRow {
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub events_discarded: Option<u64>,
    pub packets_lost: Option<u64>,
}

impl LossRow {
    pub fn of(loss: &Loss) -> Self {
        let (since, until) = loss.between.unzip();
        let (until, events_discarded, packets_lost) = match loss.missing {
            Missing::Events(count) => (until, Some(count), None),
            Missing::Packets(count) => (until, None, Some(count)),
            Missing::Unreadable => (None, None, None),
        };
        Self {
            since,
            until,
            events_discarded,
            packets_lost,
        }
    }
}

/// A log's line or the places of an event's addresses, if an ELF file gives those.
#[inline]
pub fn text_of(event: &Event) -> Option<String> {
    event.stream.elf.as_ref()?.describe(event.about, event.raw)
}

/// Whether it may give any.
pub fn may_have_text(stream: &Stream, about: &Subject) -> bool {
    stream.elf.is_some() && about.has_lookups()
}

/// A trigger or a reset, as every format has it.
pub struct MarkRow<'a> {
    pub time: Option<i64>,
    pub kind: &'static str,
    pub cause: Option<&'a str>,
}

impl<'a> MarkRow<'a> {
    pub fn of(mark: &'a Mark) -> Self {
        let (kind, cause) = match &mark.kind {
            MarkKind::Reset => ("reset", None),
            MarkKind::Trigger(cause) => ("trigger", Some(&**cause)),
        };
        // Streams with no times are read before all others.
        let time = Some(mark.time).filter(|&time| time > i64::MIN);
        Self { time, kind, cause }
    }
}

/// What a sink has worked out for each class of event in each stream. A look-up hashes nothing.
pub struct PerClass<T>(Vec<Vec<Option<ForClass<T>>>>);

/// The address of a class, and what was worked out for it.
type ForClass<T> = (usize, Box<T>);

impl<T> PerClass<T> {
    pub fn new(streams: usize) -> Self {
        Self((0..streams).map(|_| Vec::new()).collect())
    }

    #[inline]
    pub fn get(&mut self, event: &Event, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let (classes, index) = (&mut self.0[event.stream.id], event.raw.class_index());
        if classes.len() <= index {
            classes.resize_with(index + 1, || None);
        }
        // Each of a stream's files may have its own metadata, which the trace keeps alive.
        let address = std::ptr::from_ref(event.raw.class()).addr();
        let entry = &mut classes[index];
        entry.take_if(|(known, _)| *known != address);
        Ok(match entry {
            Some((_, value)) => value,
            None => &entry.insert((address, Box::new(make()?))).1,
        })
    }
}
