//! Brings the events of each span to their pairing, and tells what becomes of them.

#![allow(clippy::vec_box, reason = "the boxes go back into a pairing")]

use std::borrow::Cow;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use hwtrace_query::SubjectId;

use super::pairing::{Closed, Key, Pairing, Reading};
use super::sight::Phase;
use crate::catalog::{Context, Edge, Order, Part, SpanRule};
use crate::observer::{Cut, Duration, Observer, Outcome, Side, Span};
use crate::stream::{Stream, StreamId};

/// The memory for all open spans together: some 125,000 of them. Past it the oldest are forgotten.
const OPEN_BYTES: usize = 40 << 20;

/// A table keeps so many begins and ends to use again.
const SPARES: usize = 32;

/// The position of a table in [`Spans`].
pub type TableId = usize;

/// Where a span's partner may lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    Stream(StreamId),
    /// In any stream of this [`Stream::recording`].
    Recording(usize),
}

#[derive(Clone, Default)]
pub struct Spans {
    tables: Vec<Table>,
    ids: HashMap<(Reach, SubjectId), TableId>,
    bytes: usize,
    /// Whether any table's ends are in another stream than its begins.
    has_split: bool,
    /// Those of them that may have ends waiting now.
    waiting: BTreeSet<TableId>,
    /// When the first of those is due.
    due: Option<i64>,
}

/// The spans of one name within one [`Reach`].
#[derive(Clone)]
struct Table {
    pairing: Pairing,
    /// How many of its classes of event, in all streams, are in a gap.
    blind: usize,
    /// How many of its classes of end are in a stream that has begun and not ended.
    live_ends: usize,
    /// Whether a stream with its ends has begun.
    has_ends: bool,
    /// Whether nothing has happened to it yet.
    is_fresh: bool,
    /// Whether begins may have been lost, or only not recorded.
    has_loss: bool,
    /// Whether a stream with its begins has ended.
    lacks_begins: bool,
    /// Ends from another stream wait here until no begin can come that happened before them.
    waiting: VecDeque<End>,
    /// Begins and ends that are over, and whose memory is used again.
    spares: [Vec<Box<Side>>; 2],
}

/// An event that ends or cancels a span.
#[derive(Clone)]
struct End {
    key: Key,
    side: Box<Side>,
    count: Reading,
    is_cancel: bool,
}

/// Where findings go.
pub struct Out<'a, O> {
    pub streams: &'a [Stream],
    pub observer: &'a mut O,
}

impl<O: Observer> Out<'_, O> {
    fn cut(&mut self, subject: SubjectId, begin: &Side, time: i64, cut: Cut) {
        self.observer.span(&Span {
            stream: &self.streams[begin.stream],
            subject,
            time: time.max(begin.time),
            begin: Some(begin),
            end: None,
            outcome: Outcome::Cut(cut),
        });
    }
}

impl Spans {
    /// The table for a span's events in one stream.
    pub fn table(&mut self, reach: Reach, rule: &Arc<SpanRule>) -> TableId {
        *self.ids.entry((reach, rule.subject)).or_insert_with(|| {
            self.has_split |= rule.is_split;
            self.tables.push(Table {
                pairing: Pairing::new(Arc::clone(rule)),
                blind: 0,
                live_ends: 0,
                has_ends: false,
                is_fresh: true,
                has_loss: false,
                lacks_begins: false,
                waiting: VecDeque::new(),
                spares: Default::default(),
            });
            self.tables.len() - 1
        })
    }

    /// Does something to a table, and keeps count of the memory.
    #[inline(always)]
    fn change(&mut self, id: TableId, change: impl FnOnce(&mut Table)) {
        let table = &mut self.tables[id];
        self.bytes -= table.pairing.bytes;
        change(table);
        self.bytes += table.pairing.bytes;
    }

    /// Room for a table's next event at this edge. It may hold an earlier one's values.
    #[inline(always)]
    pub fn blank(&mut self, id: TableId, edge: Edge) -> Box<Side> {
        let spares = &mut self.tables[id].spares[usize::from(edge != Edge::Begin)];
        spares.pop().unwrap_or_default()
    }

    #[inline(always)]
    pub fn event(
        &mut self,
        id: TableId,
        part: &Part,
        (key, side, count): (Key, Box<Side>, Reading),
        out: &mut Out<impl Observer>,
    ) {
        let time = side.time;
        if part.edge == Edge::Begin {
            self.change(id, |table| table.begin(key, side, count, out));
            if self.bytes > OPEN_BYTES {
                self.make_room(time, out);
            }
            return;
        }
        let end = End {
            key,
            side,
            count,
            is_cancel: part.edge == Edge::Cancel,
        };
        if part.rule.is_split {
            self.tables[id].waiting.push_back(end);
            self.waiting.insert(id);
            self.due = self.first_due();
        } else {
            self.change(id, |table| table.end(end, out));
        }
    }

    /// All streams have been read up to `time`.
    #[inline(always)]
    pub fn pass(&mut self, time: i64, out: &mut Out<impl Observer>) {
        if self.due.is_some_and(|due| due < time) {
            let mut waiting = std::mem::take(&mut self.waiting);
            waiting.retain(|&id| {
                self.change(id, |table| table.flush(time, out));
                !self.tables[id].waiting.is_empty()
            });
            self.waiting = waiting;
            self.due = self.first_due();
        }
    }

    /// Whether any span's ends wait for time to pass.
    #[inline]
    pub fn may_wait(&self) -> bool {
        self.has_split
    }

    fn first_due(&self) -> Option<i64> {
        self.waiting
            .iter()
            .filter_map(|&id| self.tables[id].due())
            .min()
    }

    #[cold]
    fn make_room(&mut self, time: i64, out: &mut Out<impl Observer>) {
        let fullest = (0..self.tables.len()).max_by_key(|&id| self.tables[id].pairing.bytes);
        self.change(fullest.unwrap_or(0), |table| {
            let subject = table.pairing.rule.subject;
            for begin in table.pairing.forget_older_half() {
                out.cut(subject, &begin, time, Cut::NoRoom);
            }
            table.has_loss = true;
        });
    }

    /// One class of a table's events passes from one phase to another.
    pub fn turn(
        &mut self,
        id: TableId,
        edge: Edge,
        (from, to): (Phase, Phase),
        time: i64,
        out: &mut Out<impl Observer>,
    ) {
        self.change(id, |table| table.turn(edge, from, to, time, out));
    }

    /// A processor turns out to have run this thread, whose calls were kept under another context.
    pub fn name_thread(&mut self, id: TableId, from: u64, to: u64) {
        let pairing = &mut self.tables[id].pairing;
        if pairing.rule.context == Context::Thread {
            pairing.move_context(from, to);
        }
    }

    /// Roughly its memory.
    pub fn bytes(&self) -> usize {
        let tables = self.tables.iter().map(|table| table.pairing.table_bytes());
        self.bytes + size_of_val(&self.tables[..]) + tables.sum::<usize>()
    }

    /// Tells of each open span as if it were cut at the `end` of its begin's stream.
    pub fn tell_cut(&self, end: impl Fn(StreamId) -> Option<i64>, out: &mut Out<impl Observer>) {
        let is_busy = |table: &&Table| table.pairing.bytes > 0 || !table.waiting.is_empty();
        for table in self.tables.iter().filter(is_busy) {
            // The ends that wait for another clock have come, though their wait goes on.
            let mut table = Cow::Borrowed(table);
            if !table.waiting.is_empty() {
                table.to_mut().flush_early(out);
            }
            let mut open: Vec<&Side> = table.pairing.open().collect();
            open.sort_unstable_by_key(|begin| begin.id);
            for begin in open {
                let time = end(begin.stream).unwrap_or(begin.time);
                out.cut(table.pairing.rule.subject, begin, time, table.cut(Cut::End));
            }
        }
    }
}

impl Table {
    #[inline(always)]
    fn begin(&mut self, key: Key, side: Box<Side>, count: Reading, out: &mut Out<impl Observer>) {
        let (subject, time) = (self.pairing.rule.subject, side.time);
        match (self.blind, self.has_loss) {
            (0, _) => {
                let stale = |begin: &Side, cut| out.cut(subject, begin, time, cut);
                self.pairing.begin(key, side, count, stale);
            }
            (_, true) => out.cut(subject, &side, time, Cut::Loss),
            (_, false) => out.cut(subject, &side, time, Cut::End),
        }
    }

    #[inline(always)]
    fn end(&mut self, end: End, out: &mut Out<impl Observer>) {
        let closed = match self.blind {
            0 => self.pairing.end(end.key, &end.side, end.count),
            _ => Closed::Unseen,
        };
        // The begin that a cancel takes may be that of a later end.
        self.has_loss |= end.is_cancel && matches!(closed, Closed::Either(_));
        let (rule, stream) = (&self.pairing.rule, &out.streams[end.side.stream]);
        let (begin, outcome) = match &closed {
            Closed::Span(begin) => (Some(&**begin), outcome(begin, &end.side, stream, rule)),
            Closed::Either(begin) => {
                out.cut(rule.subject, begin, end.side.time, Cut::Ambiguous);
                (None, Outcome::BeginUnknown)
            }
            Closed::Nothing if !self.lacks_begins => (None, Outcome::Unmatched),
            _ if self.has_loss => (None, Outcome::BeginUnknown),
            _ => (None, Outcome::BeganUnrecorded),
        };
        out.observer.span(&Span {
            stream,
            subject: rule.subject,
            time: end.side.time,
            begin,
            end: Some(&end.side),
            outcome: if end.is_cancel && !matches!(outcome, Outcome::Unmatched) {
                Outcome::Cancelled
            } else {
                outcome
            },
        });
        let [begins, ends] = &mut self.spares;
        if let Closed::Span(begin) = closed
            && begins.len() < SPARES
        {
            begins.push(begin);
        }
        if ends.len() < SPARES {
            ends.push(end.side);
        }
    }

    /// The latest stamp that the begin of the first waiting end can have.
    fn due(&self) -> Option<i64> {
        let early_ns = self.pairing.rule.error_ns.0.min(0);
        Some(self.waiting.front()?.side.time.saturating_sub(early_ns))
    }

    /// Pairs the waiting ends that are due before `time`.
    fn flush(&mut self, time: i64, out: &mut Out<impl Observer>) {
        while self.due().is_some_and(|due| due < time)
            && let Some(end) = self.waiting.pop_front()
        {
            self.end(end, out);
        }
    }

    fn turn(
        &mut self,
        edge: Edge,
        from: Phase,
        to: Phase,
        time: i64,
        out: &mut Out<impl Observer>,
    ) {
        let is_begin = edge == Edge::Begin;
        if !is_begin {
            self.live_ends =
                self.live_ends + usize::from(to.is_live()) - usize::from(from.is_live());
        }
        self.has_loss |= to == Phase::Lost;
        let is_nested = self.pairing.rule.order == Order::Nested;
        match (from, to) {
            (Phase::Before { is_start: true }, Phase::Observed) if is_begin && self.is_fresh => {
                self.is_fresh = false;
                self.pairing.start();
            }
            (Phase::Before { is_start: true }, Phase::Observed) => {}
            (_, Phase::Lost) => self.interrupt(Cut::Loss, time, out),
            (_, Phase::Unrecorded) | (Phase::Before { .. }, _) => {
                self.interrupt(Cut::End, time, out)
            }
            // The spans that are open end first, unless later ones can lie within them.
            (_, Phase::After) if is_begin => {
                self.lacks_begins = self.pairing.rule.is_split;
                if self.lacks_begins && is_nested {
                    self.interrupt(Cut::End, time, out);
                }
            }
            (_, Phase::After) if self.live_ends == 0 => {
                self.interrupt(Cut::End, time, out);
                self.blind += usize::from(self.pairing.rule.is_split);
            }
            _ => {}
        }
        self.has_ends |= !is_begin;
        self.blind = self.blind + usize::from(to.is_gap()) - usize::from(from.is_gap());
    }

    /// Pairs all waiting ends. The begin of one may not have been seen yet.
    fn flush_early(&mut self, out: &mut Out<impl Observer>) {
        let lacks_begins = std::mem::replace(&mut self.lacks_begins, true);
        while let Some(end) = self.waiting.pop_front() {
            self.end(end, out);
        }
        self.lacks_begins = lacks_begins;
    }

    fn interrupt(&mut self, cut: Cut, time: i64, out: &mut Out<impl Observer>) {
        self.flush_early(out);
        self.is_fresh = false;
        for begin in self.pairing.interrupt() {
            out.cut(self.pairing.rule.subject, &begin, time, self.cut(cut));
        }
    }

    /// Until the stream of its ends has begun, an open span may have ended unseen.
    fn cut(&self, cut: Cut) -> Cut {
        match self.pairing.rule.is_split && !self.has_ends {
            true => Cut::Ambiguous,
            false => cut,
        }
    }
}

/// That of a span with both ends, of which the end lies in `stream`.
#[inline]
fn outcome(begin: &Side, end: &Side, stream: &Stream, rule: &SpanRule) -> Outcome {
    let cycles = match begin.stream == end.stream || rule.is_hardware {
        true => end.cycle.checked_sub(begin.cycle),
        false => (begin.time <= end.time).then(|| stream.cycles_between(begin.time, end.time)),
    };
    // Across clocks an end may be stamped first. Otherwise that is time stepping back.
    let cycles = cycles.or((rule.error_ns.0 < 0).then_some(0));
    match cycles.zip(stream.frequency_hz) {
        Some((cycles, frequency_hz)) => Outcome::Ended(Duration {
            cycles,
            frequency_hz,
            error_ns: rule.error_ns,
        }),
        None => Outcome::BeginUnknown,
    }
}
