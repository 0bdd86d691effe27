//! What an analysis tells. Times are nanoseconds on the axis that its events came with.

use std::borrow::Cow;

use hwtrace_ctf as ctf;
use hwtrace_query::{Subject, SubjectId};

use crate::catalog::{Class, DURATION};
use crate::stream::{Stream, StreamId};
use crate::summary::Summary;
use crate::value::Value;

/// Takes what an analysis finds. Each stream's calls come in its order, and those of a stored trace
/// in the order of time.
#[allow(unused_variables)]
pub trait Observer {
    /// Whether it looks at these events' [`Event::values`]. If not, they may not be decoded.
    fn reads_values(&self, subject: SubjectId) -> bool {
        true
    }

    /// Whether it needs these spans paired. If not, their events are plain ones. It must always give
    /// the same answer.
    fn reads_spans(&self, span: SubjectId) -> bool {
        true
    }

    /// Nothing more will happen before `time`. It is told now and then, and not for each event.
    fn pass(&mut self, time: i64) {}

    /// An event. What it does to a state, a span or a thread has been told just before.
    fn event(&mut self, event: &Event) {}

    /// A span is over, whether it ended or was given up. Each begin and each end is in one of these.
    fn span(&mut self, span: &Span) {}

    /// A span that the chip measures has been open since this begin. That is told once it is stuck, or
    /// else just before it is over.
    fn open(&mut self, stream: &Stream, span: SubjectId, begin: &Side) {}

    /// A histogram of such spans has come whole, or never will. That is a little after its period.
    fn summary(&mut self, summary: &Summary) {}

    /// A state has another value from now on. `None` is not known. A repeat is not told.
    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {}

    /// A thread has stopped running, or can no longer be seen to run.
    fn thread(&mut self, run: &ThreadRun) {}

    /// How much can be seen of a stream changes. At first it is [`Sight::Unrecorded`].
    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {}

    /// The same for one of a stream's subjects, which the host may also switch off.
    fn sight(&mut self, change: &SightChange) {}

    /// A subject is in a stream that will be joined late, so it may be happening unseen until then.
    fn unseen(&mut self, stream: &Stream, subject: SubjectId, time: i64) {}

    /// A stream lacks something. Its sight becomes [`Sight::Lost`] just after.
    fn loss(&mut self, stream: &Stream, loss: &Loss) {}

    /// A stream goes out of sight, and its wave has ended without this signal among those it watches.
    fn unwatched(&mut self, signal: SubjectId) {}

    /// The chip that sends this stream drops the events that fail a `condition`, and counts none of them.
    fn filter(&mut self, stream: &Stream, condition: &str) {}

    /// Something happened to a device.
    fn mark(&mut self, mark: &Mark) {}
}

/// Ignores everything.
impl Observer for () {
    fn reads_values(&self, _: SubjectId) -> bool {
        false
    }
}

/// An event, with what it means.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    /// Where it comes from.
    pub stream: &'a Stream,
    /// What it is.
    pub subject: SubjectId,
    /// That subject's name, kind and fields.
    pub about: &'a Subject,
    /// When it happened. In a stream with no times, it is the latest time of the others.
    pub time: i64,
    /// Numbers its stream's events. In a stored trace it is [`ctf::Record::serial`].
    pub serial: u64,
    /// The event as it was stored, with its count of cycles.
    pub raw: &'a ctf::Event<'a>,
    /// What follows from it.
    pub meaning: Meaning,
    /// By the position of the field in `about`. It may be shorter, and it lacks most lists.
    pub values: &'a [Value],
    pub(crate) class: &'a Class,
}

impl Event<'_> {
    /// The value of a field that is no list.
    #[inline]
    pub fn value(&self, field: usize) -> &Value {
        self.values.get(field).unwrap_or(&Value::Absent)
    }

    /// Gives `each` every element of every list, with the position of its field.
    #[inline]
    pub fn elements(&self, each: impl FnMut(usize, &Value)) {
        self.class.layout.each(self.raw, each);
    }

    /// The processor that it happened on, if it has a `cpu_id`.
    #[inline]
    pub fn cpu(&self) -> Option<u64> {
        Some(self.value(self.class.cpu?).integer()? as u64)
    }
}

/// What follows from an event and those before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// No more than its fields say, as for a plain event or a gauge's sample.
    Plain,
    /// A counter's sample, with its gain since the last one if that is known. It spans gaps.
    Counter(Option<Increase>),
    /// A state's value, which may be the one that it was known to have.
    State {
        /// Whether the state had another value before, or an unknown one.
        is_change: bool,
        /// Whether its value was known until then.
        was_known: bool,
    },
    /// A handshake's sample.
    Handshake(Traffic),
    /// It begins a span, and has this [`Side::id`].
    Begin(u64),
    /// It ends or cancels a span, and has this [`Side::id`].
    End(u64),
    /// A processor changes its thread.
    Switch,
}

/// What a counter has added.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Increase {
    /// From when.
    pub since: i64,
    /// How much.
    pub amount: Amount,
}

/// A sum, which is exact unless its counter is a float.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    /// What integers have added.
    pub whole: u128,
    /// What floats have added.
    pub float: f64,
}

impl Amount {
    /// Both together.
    pub fn rounded(self) -> f64 {
        self.whole as f64 + self.float
    }
}

/// What a handshake did in one period. Its counts are cycles of its own clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traffic {
    /// With both `valid` and `ready`.
    pub beats: u64,
    /// With `valid` alone.
    pub stalls: u64,
    /// The longest row of those.
    pub longest_stall: u64,
    /// When the period began, unless the sample before it is missing.
    pub since: Option<i64>,
    /// The length of the period, if that and the clock are known.
    pub cycles: Option<u64>,
}

/// A span that is over.
pub struct Span<'a> {
    /// The stream of its end, or of its begin if no end is known.
    pub stream: &'a Stream,
    /// What it is.
    pub subject: SubjectId,
    /// When it ended or was given up.
    pub time: i64,
    /// Its begin, if that is known.
    pub begin: Option<&'a Side>,
    /// Its end or cancel, if that is known.
    pub end: Option<&'a Side>,
    /// What became of it.
    pub outcome: Outcome,
}

impl Span<'_> {
    /// Whether the chip has sent it in full, as it does not the usual ones.
    #[inline]
    pub(crate) fn is_unusual(&self) -> bool {
        self.end.is_some_and(|end| end.is_unusual)
    }

    /// The value of one of its subject's fields, from its begin or else its end.
    #[inline]
    pub fn value(&self, field: usize) -> Cow<'_, Value> {
        if let (DURATION, Outcome::Ended(duration)) = (field, self.outcome) {
            return Cow::Owned(Value::Unsigned(duration.nanoseconds()));
        }
        let mut sides = self.begin.into_iter().chain(self.end);
        Cow::Borrowed(
            sides
                .find_map(|side| side.value(field))
                .unwrap_or(&Value::Absent),
        )
    }
}

/// The event at one end of a span.
#[derive(Clone, Debug, Default)]
pub struct Side {
    /// Numbers all such events, in the order in which they were read.
    pub id: u64,
    /// When it happened.
    pub time: i64,
    /// The same by the device's count.
    pub cycle: u64,
    /// Each with its position among the span's fields.
    pub values: Vec<(usize, Value)>,
    /// Where it lies.
    pub stream: StreamId,
    /// As [`Event::serial`].
    pub serial: u64,
    /// For a span that the chip measures, the time of the event that told of it, which is later.
    pub(crate) told_at: Option<i64>,
    /// For the end of such a span, whether the chip sends only the unusual ones in full.
    pub(crate) is_unusual: bool,
    /// For the begin of a stuck span, until when the chip has said that it is open.
    pub(crate) open_until: i64,
    /// Roughly the memory of its values.
    pub(crate) bytes: usize,
}

impl Side {
    /// The value of one of the span's fields, if this end has it.
    #[inline]
    pub fn value(&self, field: usize) -> Option<&Value> {
        let mut values = self.values.iter();
        values.find_map(|(position, value)| (*position == field).then_some(value))
    }
}

/// What became of a span.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// It has both ends.
    Ended(Duration),
    /// It was cancelled, and does not count.
    Cancelled,
    /// It has an end, whose begin lies before what was recorded.
    BeganUnrecorded,
    /// It has an end, whose begin was lost or cannot be told from others.
    BeginUnknown,
    /// It has an end, though none was open.
    Unmatched,
    /// It has a begin, and was open until now.
    Cut(Cut),
}

/// Why something can no longer be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// Its stream lost events.
    Loss,
    /// Its stream ended, or was not recorded further. It was still going on.
    End,
    /// It may or may not have ended.
    Ambiguous,
    /// Too many spans are open.
    NoRoom,
    /// The chip said that it was stuck, and has since given it up. Its histogram counts it.
    Unmeasured,
}

/// How long a span took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Duration {
    /// From one stamp to the other.
    pub cycles: u64,
    /// That of those cycles.
    pub frequency_hz: u64,
    /// The least and the most by which it overstates the truth. Both are 0 unless an end's stream
    /// has a clock of its own.
    pub error_ns: (i64, i64),
}

impl Duration {
    /// Rounded to the nearest.
    #[inline]
    pub fn nanoseconds(self) -> u64 {
        (self.unrounded_ns() + 0.5) as u64
    }

    #[inline]
    pub(crate) fn unrounded_ns(self) -> f64 {
        self.cycles as f64 * (1e9 / self.frequency_hz as f64)
    }
}

/// A stretch in which one thread had a processor.
pub struct ThreadRun<'a> {
    /// Where it was seen.
    pub stream: &'a Stream,
    /// The processor's `cpu_id`, if events have one.
    pub cpu: Option<u64>,
    /// Which thread.
    pub thread: &'a Thread,
    /// When it was switched in.
    pub begin: i64,
    /// When it was switched out, or cut.
    pub end: i64,
    /// Why it has no known end, if so. After [`Cut::Ambiguous`] it may have stopped at any time.
    pub cut: Option<Cut>,
}

/// A thread. One that is renamed, or whose id a new one takes, is another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    /// Zephyr's address, or Linux's `tid`.
    pub id: u64,
    /// Its name, or else its id in hexadecimal.
    pub name: Box<str>,
}

/// How much can be seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sight {
    /// Every event is in the trace.
    Observed,
    /// Events may have been lost.
    Lost,
    /// Nothing was asked for: it lies outside the capture, a trigger's window or the chosen time, or
    /// the source is off.
    #[default]
    Unrecorded,
}

/// How much can be seen of one subject in one stream changes.
pub struct SightChange<'a> {
    /// Where.
    pub stream: &'a Stream,
    /// Of what. A span changes along with its events.
    pub subject: SubjectId,
    /// When.
    pub time: i64,
    /// Before.
    pub from: Sight,
    /// After.
    pub to: Sight,
    /// Whether that is because the stream has no further packet.
    pub is_end: bool,
}

/// Something that a stream lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loss {
    /// What.
    pub missing: Missing,
    /// The times between which it happened, if the stream says.
    pub between: Option<(i64, i64)>,
}

/// The kinds of [`Loss`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// The source dropped so many events.
    Events(u64),
    /// So many packets are missing from the sequence.
    Packets(u64),
    /// The rest of a file cannot be read.
    Unreadable,
}

/// Something that happened to a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    /// As [`Stream::device`].
    pub device: String,
    /// As [`Stream::run`].
    pub run: String,
    /// When.
    pub time: i64,
    /// What.
    pub kind: MarkKind,
}

/// The kinds of [`Mark`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// Another run begins.
    Reset,
    /// The host's trigger or the device's fired, for this cause.
    Trigger(String),
}

impl Meaning {
    /// Whether it gives a state the value that it was known to have.
    #[inline]
    pub fn is_repeat(self) -> bool {
        matches!(
            self,
            Self::State {
                is_change: false,
                ..
            }
        )
    }

    /// Whether it changes a state's known value.
    #[inline]
    pub fn is_edge(self) -> bool {
        matches!(
            self,
            Self::State {
                is_change: true,
                was_known: true
            }
        )
    }
}
