//! The observer that gathers what requirements need.

use foldhash::HashSet;
use hwtrace_query::{Requirement, Subject, SubjectId};

use super::case::{Case, Evidence, Figure};
use super::filter::Filter;
use super::outcome::Verdict;
use crate::coverage::{Coverage, Length};
use crate::observer::{Event, Loss, Observer, Side, Sight, SightChange, Span};
use crate::stream::Stream;
use crate::summary::Summary;
use crate::value::Value;
use crate::watch::{Truth, Watch};

/// An [`Observer`] that rules on requirements. What it is told must be in the order of time.
pub struct Judge {
    cases: Vec<Case>,
    /// By subject: whether any case depends on it.
    needs: Vec<bool>,
    /// The signals that were not watched when their streams were last seen.
    unwatched: HashSet<SubjectId>,
    coverage: Coverage,
}

impl Judge {
    /// `subjects` are those that the requirements were checked against.
    pub fn new(requirements: Vec<Requirement>, subjects: &[Subject]) -> Self {
        let cases: Vec<_> = requirements
            .into_iter()
            .map(|it| Case::new(it, subjects))
            .collect();
        let mut needs = vec![false; subjects.len()];
        (cases.iter().flat_map(Case::needs)).for_each(|subject| needs[subject] = true);
        Self {
            cases,
            needs,
            unwatched: HashSet::default(),
            coverage: Coverage::default(),
        }
    }

    #[inline(always)]
    fn needs(&self, subject: SubjectId) -> bool {
        self.needs.get(subject) == Some(&true)
    }

    /// The events, states and spans that it needs to be told of.
    pub fn subjects(&self) -> impl Iterator<Item = SubjectId> {
        self.cases.iter().flat_map(Case::needs)
    }

    /// A device dropped the events that failed this condition.
    pub fn take_filter(&mut self, (device, condition): &(String, String), subjects: &[Subject]) {
        let filter = Filter::new(condition, device, subjects);
        for case in self.cases.iter_mut().filter(|it| !it.is_filtered) {
            case.is_filtered = filter.affects(&case.requirement.measure, subjects);
        }
    }

    /// One for each requirement. With `assumes_no_loss`, streams that cannot count their losses are
    /// taken to have had none.
    pub fn verdicts(mut self, assumes_no_loss: bool) -> Vec<Verdict> {
        self.tell_watches(Watch::finish);
        let verdict = |case: &Case| {
            let is_unwatched = case.subjects.iter().any(|it| self.unwatched.contains(it));
            case.verdict(&self.coverage, assumes_no_loss, is_unwatched)
        };
        self.cases.iter().map(verdict).collect()
    }

    #[inline(always)]
    fn tell_watches(&mut self, mut tell: impl FnMut(&mut Watch)) {
        for case in &mut self.cases {
            if let Evidence::Hits(watch, counts) = &mut case.evidence {
                tell(watch);
                if !watch.has_hits() {
                    continue;
                }
                for hit in watch.take_hits() {
                    let [all, observed] = counts.entry(hit.subject).or_default();
                    *all += 1;
                    *observed += u64::from(self.coverage.is_observed(hit.subject));
                    if let Some(summed) = case.summed.get_mut(&hit.subject) {
                        summed.hit(hit.time);
                    }
                }
            }
        }
    }
}

impl Observer for Judge {
    #[inline]
    fn reads_values(&self, subject: SubjectId) -> bool {
        self.needs(subject)
    }

    #[inline]
    fn reads_spans(&self, span: SubjectId) -> bool {
        self.needs(span)
    }

    fn pass(&mut self, time: i64) {
        self.tell_watches(|watch| watch.pass(time));
    }

    #[inline]
    fn event(&mut self, event: &Event) {
        self.tell_watches(|watch| watch.event(event));
        if !self.needs(event.subject) {
            return;
        }
        for case in &mut self.cases {
            for hang in &mut case.hangs {
                hang.is_seen |= hang.event == event.subject;
            }
            match &mut case.evidence {
                Evidence::Throughput(throughput) => throughput.event(event),
                Evidence::Figure(figure) => {
                    let Figure { fields, values, .. } = &mut **figure;
                    for &(_, field) in fields
                        .iter()
                        .filter(|(subject, _)| *subject == event.subject)
                    {
                        match event.about.fields[field].is_list {
                            true => event.elements(|list, value| {
                                if list == field {
                                    values.add_value(value);
                                }
                            }),
                            false => values.add_value(event.value(field)),
                        }
                    }
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn span(&mut self, span: &Span) {
        self.tell_watches(|watch| watch.span(span));
        for case in &mut self.cases {
            if let Evidence::Figure(figure) = &mut case.evidence {
                figure.span(span, &self.coverage);
            }
        }
    }

    fn open(&mut self, stream: &Stream, span: SubjectId, begin: &Side) {
        self.tell_watches(|watch| watch.open(stream, span, begin));
    }

    fn summary(&mut self, summary: &Summary) {
        self.coverage.summary(summary);
        self.cases.iter_mut().for_each(|case| case.summary(summary));
    }

    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        self.tell_watches(|watch| watch.state(stream, state, time, value));
        for case in self
            .cases
            .iter_mut()
            .filter(|case| case.subjects.first() == Some(&state))
        {
            let Evidence::Share(share) = &mut case.evidence else {
                continue;
            };
            if let Some((passes, since)) = share.current.remove(&stream.id) {
                let length = Length::between(since, time, stream.timebase());
                share.known += length;
                share.passing += if passes { length } else { Length::default() };
            }
            if value.is_some() {
                let passes = share.logic.evaluate(|_, check| check.of_value(value)) == Truth::True;
                share.current.insert(stream.id, (passes, time));
            }
        }
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        self.tell_watches(|watch| watch.stream(stream, time, sight));
        self.coverage.stream(stream);
    }

    fn sight(&mut self, change: &SightChange) {
        self.tell_watches(|watch| watch.sight(change));
        self.coverage.sight(change);
        if change.to == Sight::Observed {
            self.unwatched.remove(&change.subject);
        }
        for case in &mut self.cases {
            if let Evidence::Throughput(throughput) = &mut case.evidence {
                throughput.sight(change);
            }
        }
    }

    fn unseen(&mut self, stream: &Stream, subject: SubjectId, time: i64) {
        self.tell_watches(|watch| watch.unseen(stream, subject, time));
    }

    fn unwatched(&mut self, signal: SubjectId) {
        self.unwatched.insert(signal);
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) {
        self.coverage.loss(stream, loss);
    }
}
