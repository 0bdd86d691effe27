//! The observer that makes the rows, and has the analysis test a filter's conditions.
//!
//! What a row shows, or whether a condition holds for it, may be known only a little later. So rows
//! pass through a queue, which keeps their order.

use std::collections::VecDeque;
use std::sync::Arc;

use hwtrace_analysis::figures::{duration, printable};
use hwtrace_analysis::{
    Cut, Event, Kept, Loss, Mark, Meaning, Observer, Outcome, Side, Sight, SightChange, Span,
    Stream, StreamId, Value, Watch,
};
use hwtrace_query::{Subject, SubjectId};

use super::filter::{Filter, Hits};
use super::row::{self, Names, Place, Places, Row, Sort};
use crate::log;

/// No more rows wait than this.
const QUEUE: usize = 1 << 16;

/// Whether an event is worth a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Always,
    IfHit,
    Never,
}

/// Where the rows go.
pub trait Sink {
    /// Whether rows keep their values for later conditions, and come in no order of time.
    const IS_LIVE: bool;

    fn want(&mut self, event: &Event, place: Place) -> Want;

    /// An event has no row, though a condition may have held for it.
    fn pass_over(&mut self, _event: &Event, _is_hit: bool) {}

    fn take(&mut self, row: Row, hits: Hits);
}

pub struct Lister<S> {
    pub sink: S,
    subjects: Arc<[Subject]>,
    /// One for each of the filter's conditions, with its text.
    pub watches: Vec<(Watch, String)>,
    places: Places,
    names: Names,
    queue: VecDeque<Slot>,
    /// The span that the next event ends.
    ended: Option<(SubjectId, Option<Side>, Side, Outcome)>,
}

struct Slot {
    row: Row,
    hits: Hits,
    /// Its event's stream and serial number.
    event: Option<(StreamId, u64)>,
    /// The id of the span's end that it is, until that has been paired.
    unpaired: Option<u64>,
}

impl<S: Sink> Lister<S> {
    pub fn new(sink: S, filter: &Filter, subjects: Arc<[Subject]>) -> Self {
        let mut lister = Self {
            sink,
            subjects: Arc::clone(&subjects),
            watches: Vec::new(),
            places: Places::new(!S::IS_LIVE),
            names: Names::default(),
            queue: VecDeque::new(),
            ended: None,
        };
        lister.watch(filter, subjects);
        lister
    }

    /// Looks for the conditions of another filter from now on.
    pub fn watch(&mut self, filter: &Filter, subjects: Arc<[Subject]>) {
        self.queue.iter_mut().for_each(|slot| slot.hits = 0);
        let conditions = filter.conditions().iter();
        self.watches = conditions
            .map(|(query, condition)| (Watch::new(condition, &subjects), query.to_string()))
            .collect();
        self.subjects = subjects;
    }

    /// Whether no row waits.
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Nothing more will happen.
    pub fn finish(&mut self) {
        self.tell(Watch::finish);
        self.release();
    }

    /// Lists something that is no event.
    pub fn notice(&mut self, time: Option<i64>, stream: &str, sort: Sort, text: &str, hits: Hits) {
        let row = Row {
            stamp_ns: time,
            ..Row::notice(self.places.of_notice(time), stream, sort, text)
        };
        let (event, unpaired) = (None, None);
        self.queue.push_back(Slot {
            row,
            hits,
            event,
            unpaired,
        });
    }

    /// Tells each watch, and gives the hits of the `current` event. Others go to their rows.
    #[inline(always)]
    fn ask(&mut self, current: Option<(StreamId, u64)>, tell: impl Fn(&mut Watch)) -> Hits {
        let mut hits = 0;
        for index in 0..self.watches.len() {
            tell(&mut self.watches[index].0);
            let found: Vec<_> = self.watches[index].0.take_hits().collect();
            for hit in found {
                let event = hit.events[1].or(hit.events[0]);
                if event.is_none() {
                    let text = self.watches[index].1.clone();
                    self.notice(Some(hit.time), "", Sort::Hit, &text, 1 << index);
                } else if event == current {
                    hits |= 1 << index;
                } else if let Some(slot) = self.queue.iter_mut().rfind(|it| it.event == event) {
                    slot.hits |= 1 << index;
                }
            }
        }
        hits
    }

    fn tell(&mut self, tell: impl Fn(&mut Watch)) {
        self.ask(None, tell);
    }

    /// The simple conditions that are known to hold for something. It is made only if one may.
    fn holding(&self, subject: SubjectId, kept: impl Fn() -> Option<Kept>) -> Hits {
        let holds = |watch: &Watch| {
            watch.reads_values(subject)
                && watch.is_simple()
                && kept().is_some_and(|kept| watch.holds_for(&kept))
        };
        let watches = self.watches.iter().enumerate();
        watches.fold(0, |hits, (at, (it, _))| hits | Hits::from(holds(it)) << at)
    }

    /// Whether each condition is decided by one event or span.
    pub fn is_simple(&self) -> bool {
        self.watches.iter().all(|(watch, _)| watch.is_simple())
    }

    /// The hits of a row that was made earlier, if they can be told from it alone.
    pub fn hits_of(&self, row: &Row) -> Option<Hits> {
        let kept = row.kept.as_ref().filter(|_| self.is_simple())?;
        let hits = kept
            .iter()
            .flatten()
            .map(|it| self.holding(it.subject(), || Some(it.clone())));
        Some(hits.fold(0, |all, hits| all | hits))
    }

    #[inline]
    fn is_undecided(&self, time: i64) -> bool {
        let mut times = self.watches.iter().filter_map(|it| it.0.undecided_from());
        times.any(|from| from <= time)
    }

    #[inline]
    fn release(&mut self) {
        while let Some(slot) = self.queue.front()
            && (slot.unpaired.is_none() && !self.is_undecided(slot.row.place.0)
                || self.queue.len() > QUEUE)
            && let Some(Slot { row, hits, .. }) = self.queue.pop_front()
        {
            self.sink.take(row, hits);
        }
    }

    /// A span with no end has no row that a condition on its duration could pass.
    #[cold]
    fn list_unended(&mut self, span: &Span, begin: &Side) {
        let hits = self.holding(span.subject, || Some(Kept::of_span(span)));
        if hits != 0 && span.time > begin.time {
            let about = &self.subjects[span.subject];
            let text = format!(
                "{} has had no end for {} {}",
                printable(&about.name),
                duration(span.time.abs_diff(begin.time)),
                row::values(about, &begin.values).join(" "),
            );
            let stream = span.stream.full_name();
            self.notice(Some(span.time), &stream, Sort::Hit, &text, hits);
        }
    }
}

impl<S: Sink> Observer for Lister<S> {
    fn pass(&mut self, time: i64) {
        self.tell(|watch| watch.pass(time));
        self.release();
    }

    #[inline]
    fn event(&mut self, event: &Event) {
        let key = Some((event.stream.id, event.serial));
        let mut hits = self.ask(key, |watch| {
            if !S::IS_LIVE {
                watch.pass(event.time);
            }
            watch.event(event);
        });
        if !S::IS_LIVE && self.places.steps_back(event) {
            let stream = event.stream.full_name();
            self.notice(Some(event.time), &stream, Sort::Time, "steps back", 0);
        }
        let (ended, unpaired) = match (event.meaning, event.about.part_of) {
            (Meaning::End(id), _) => match self.ended.take_if(|(_, _, end, _)| end.id == id) {
                None => (None, Some(id)),
                ended => (ended, None),
            },
            (Meaning::Begin(_), Some(span)) => {
                hits |= self.holding(span, || Kept::of_begin(event));
                (None, None)
            }
            _ => (None, None),
        };
        let place = self.places.of_event(event.time);
        let is_wanted = match self.sink.want(event, place) {
            Want::IfHit => hits != 0 || unpaired.is_some() || self.is_undecided(event.time),
            want => want == Want::Always,
        };
        if is_wanted {
            let mut row = Row::of_event(event, place, &mut self.names, S::IS_LIVE);
            if let Some((subject, begin, end, outcome)) = ended {
                let span = Span {
                    stream: event.stream,
                    subject,
                    time: event.time,
                    begin: begin.as_ref(),
                    end: Some(&end),
                    outcome,
                };
                row.end(&span, &self.subjects[subject]);
            }
            self.queue.push_back(Slot {
                row,
                hits,
                event: key,
                unpaired,
            });
        } else {
            self.sink.pass_over(event, hits != 0);
        }
        self.release();
    }

    #[inline]
    fn span(&mut self, span: &Span) {
        // The hits are taken with the next event, which as a rule is the span's end.
        self.watches.iter_mut().for_each(|it| it.0.span(span));
        match (span.begin, span.end, span.outcome) {
            (_, Some(end), outcome) => {
                let is_it = |slot: &&mut Slot| slot.unpaired == Some(end.id);
                match self.queue.iter_mut().find(is_it) {
                    Some(slot) => {
                        slot.row.end(span, &self.subjects[span.subject]);
                        slot.unpaired = None;
                        self.tell(|_| {});
                    }
                    None => {
                        self.ended = Some((span.subject, span.begin.cloned(), end.clone(), outcome))
                    }
                }
            }
            (Some(begin), _, Outcome::Cut(cut)) if cut != Cut::Ambiguous => {
                self.list_unended(span, begin);
            }
            _ => {}
        }
    }

    #[inline]
    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        self.tell(|watch| watch.state(stream, state, time, value));
    }

    fn open(&mut self, stream: &Stream, span: SubjectId, begin: &Side) {
        self.tell(|watch| watch.open(stream, span, begin));
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        self.tell(|watch| watch.stream(stream, time, sight));
        self.release();
    }

    fn sight(&mut self, change: &SightChange) {
        self.tell(|watch| watch.sight(change));
    }

    fn unseen(&mut self, stream: &Stream, subject: SubjectId, time: i64) {
        self.tell(|watch| watch.unseen(stream, subject, time));
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) {
        let (time, text) = (loss.between.map(|it| it.0), log::missing(loss.missing));
        self.notice(time, &stream.full_name(), Sort::Loss, &text, 0);
        self.release();
    }

    fn mark(&mut self, mark: &Mark) {
        let (sort, text) = (Sort::of_mark(&mark.kind), log::marked(mark));
        self.notice(Some(mark.time), &mark.device, sort, &text, 0);
        self.release();
    }
}
