//! Follows the events, the states and the time, and collects the moments at which a condition holds.

use foldhash::HashMap;
use hwtrace_query::{Condition, Subject, SubjectId};

use super::formula::{Check, Truth};
use super::hit::Hit;
use super::kept::Kept;
use super::margins::{Margin, Neighbours, Part};
use super::plan::{Candidate, Case, Plan, Roles};
use super::quiet::Quiet;
use super::sequence::Sequence;
use crate::catalog::{DURATION, Role};
use crate::coverage::Coverage;
use crate::observer::{
    Cut, Duration, Event, Meaning, Observer, Outcome, Side, Sight, SightChange, Span,
};
use crate::stream::{Stream, StreamId};
use crate::summary::{Batch, Summary};
use crate::timebase::Timebase;
use crate::value::Value;

/// An [`Observer`] that finds where a condition holds. What it is told must be in the order of time.
pub struct Watch {
    cases: Vec<Case>,
    /// By subject, unless the condition has nothing to do with it.
    roles: Vec<Option<Roles>>,
    sequence: Sequence,
    /// The subjects that must be in sight to know that an absent step has not happened.
    absent: Vec<SubjectId>,
    coverage: Coverage,
    quiet: Quiet,
    /// What each state was last said to be, though events may have been lost since.
    stated: HashMap<(StreamId, SubjectId), Value>,
    states: HashMap<SubjectId, (StreamId, Value)>,
    /// Whether the rest of a cycle could matter, so that all is `pending` until time moves on.
    is_patient: bool,
    pending: Vec<Candidate>,
    /// By step, when a state's change last counted.
    last_changes: Vec<Option<i64>>,
    /// Nothing is pending and no wait runs out until a time is later than this.
    due: i64,
    /// The begin of the span that was last given up.
    last_cut: Option<u64>,
    /// When the first stream came into sight.
    began: Option<i64>,
    /// Whether spans count that were cancelled, or that lack an end.
    pub(crate) takes_unended: bool,
    hits: Vec<Hit>,
    /// How many more hits there may have been, if that has a bound.
    doubts: Option<u64>,
    /// Present once a stream has come whose times are not exact beside others'.
    neighbours: Option<Neighbours>,
}

impl Watch {
    /// `subjects` are those that the condition was checked against.
    pub fn new(condition: &Condition, subjects: &[Subject]) -> Self {
        let Plan {
            cases,
            roles,
            is_patient,
            absent,
        } = Plan::new(condition, subjects);
        Self {
            cases,
            roles,
            sequence: Sequence::new(condition),
            coverage: Coverage::default(),
            quiet: Quiet::default(),
            stated: HashMap::default(),
            states: HashMap::default(),
            is_patient,
            absent,
            pending: Vec::new(),
            last_changes: vec![None; condition.steps.len()],
            due: i64::MAX,
            last_cut: None,
            began: None,
            takes_unended: false,
            hits: Vec::new(),
            doubts: Some(0),
            neighbours: None,
        }
    }

    /// Has a sequence or a count begin only after `time`. States and open spans are learnt before it too.
    pub fn begin_after(&mut self, time: i64) {
        self.sequence.after = Some(time);
    }

    /// The events, states and spans that the condition depends on.
    pub fn subjects(&self) -> impl Iterator<Item = SubjectId> {
        (0..self.roles.len()).filter(|&subject| self.roles[subject].is_some())
    }

    #[inline]
    pub(crate) fn has_hits(&self) -> bool {
        !self.hits.is_empty()
    }

    /// Takes the hits so far, the earliest first.
    #[inline]
    pub fn take_hits(&mut self) -> std::vec::Drain<'_, Hit> {
        self.hits.drain(..)
    }

    /// How many more hits there may have been for want of a value, if that has a bound.
    pub(crate) fn doubts(&self) -> Option<u64> {
        self.doubts.filter(|_| !self.sequence.has_overflowed)
    }

    /// How many more or fewer hits there may have been, since stamps and dates have an error.
    pub(crate) fn blurred(&self) -> u64 {
        let in_doubt = self.neighbours.as_ref().map_or(0, Neighbours::in_doubt);
        in_doubt.saturating_add(self.sequence.near_limits)
    }

    /// Whether each hit is one event or span, whatever the others were.
    pub fn is_simple(&self) -> bool {
        self.sequence.is_single()
            && !self.is_patient
            && self.cases.iter().all(|case| case.timer.is_none())
    }

    /// Whether each span decides its own hit, whenever it came.
    pub(crate) fn needs_no_times(&self) -> bool {
        self.sequence.is_single() && !self.cases.iter().any(Case::is_silence)
    }

    /// Whether it depends on how much time passes.
    pub(crate) fn is_timed(&self) -> bool {
        self.sequence.is_timed() || self.cases.iter().any(|case| case.timer.is_some())
    }

    /// Whether a [simple](Self::is_simple) condition is known to hold for something that is past.
    pub fn holds_for(&self, kept: &Kept) -> bool {
        let mut cases = self
            .roles(kept.subject)
            .into_iter()
            .flat_map(|it| &it.tested);
        cases.any(|&case| self.cases[case].logic.evaluate(|_, it| kept.test(it)) == Truth::True)
    }

    /// Whether it holds for all the spans in a batch of a histogram or for none, if that is known. They
    /// have no time, so they are never among its hits.
    pub(crate) fn holds_in(&self, summary: &Summary, batch: &Batch) -> Option<bool> {
        if !self.needs_no_times() {
            return None;
        }
        let roles = self.roles(summary.subject);
        let cases = roles
            .iter()
            .flat_map(|it| it.tested.iter().chain(&it.timed));
        let truth = |&case: &usize| {
            let Case { logic, timer, .. } = &self.cases[case];
            let of_fields = logic.evaluate(|_, check| match check.subject() == summary.subject {
                true => check.of_batch(batch, summary.frequency_hz),
                false => Truth::Unknown,
            });
            let outlasts = |cycles| {
                timer
                    .as_ref()
                    .is_none_or(|it| it.wait.is_outlasted_by(summary.duration(cycles)))
            };
            of_fields.min(match (outlasts(batch.least), outlasts(batch.most)) {
                (false, true) => Truth::Unknown,
                (known, _) => known.into(),
            })
        };
        match cases.map(truth).max().unwrap_or(Truth::False) {
            Truth::Unknown => None,
            known => Some(known == Truth::True),
        }
    }

    /// The time of the events whose hits wait for their cycle's last change of state, if any do.
    #[inline]
    pub fn undecided_from(&self) -> Option<i64> {
        Some(self.pending.first()?.hit.time)
    }

    /// Nothing more will happen at all.
    pub fn finish(&mut self) {
        self.settle_pending();
    }

    #[inline]
    fn roles(&self, subject: SubjectId) -> Option<&Roles> {
        self.roles.get(subject)?.as_ref()
    }

    #[inline(always)]
    fn advance(&mut self, now: i64) {
        if now > self.due {
            self.expire(now);
        }
    }

    /// Settles what is pending, and ends the waits that have run out before `now`, in their order.
    fn expire(&mut self, now: i64) {
        self.settle_pending();
        let horizon = self.quiet.horizon(now);
        loop {
            let timers = self.cases.iter().enumerate().filter_map(|(index, case)| {
                let (_, (deadline, _)) = case.timer.as_ref()?.running.first_key_value()?;
                let until = if case.is_silence() { horizon } else { now };
                Some((deadline.last >= until, deadline.last, Some(index)))
            });
            let absence = self
                .sequence
                .due()
                .map(|last| (last >= horizon, last, None));
            let waits = timers.chain(absence);
            match waits.clone().min() {
                Some((false, _, Some(case))) => {
                    let timer = self.cases[case].timer.as_mut();
                    if let Some((_, (_, candidate))) = timer.and_then(|it| it.running.pop_first()) {
                        self.see_step(&candidate);
                        self.settle(&candidate);
                    }
                }
                Some((false, _, None)) => self.hits.extend(self.sequence.expire()),
                _ => return self.due = waits.map(|(_, last, _)| last).min().unwrap_or(i64::MAX),
            }
        }
    }

    fn settle_pending(&mut self) {
        let mut pending = std::mem::take(&mut self.pending);
        if pending.len() > 1 && pending.iter().all(|it| it.round.is_some()) {
            let step = |it: &Candidate| self.cases[it.case].step;
            pending.retain(|it| self.truth(it) != Truth::False);
            pending.sort_by_key(|it| it.round);
            for round in pending.chunk_by_mut(|a, b| a.round == b.round) {
                let holding = round.iter().fold(0, |steps, it| steps | 1 << step(it));
                round.sort_by_key(|it| self.sequence.turn_of(step(it), holding));
            }
        }
        pending
            .drain(..)
            .for_each(|candidate| self.settle(&candidate));
        self.pending = pending;
    }

    /// Tests a candidate with the states as they are.
    fn truth(&self, candidate: &Candidate) -> Truth {
        self.cases[candidate.case].logic.evaluate(|index, check| {
            let state = || self.states.get(&check.subject()).map(|(_, value)| value);
            candidate.own[index].unwrap_or_else(|| check.of_value(state()))
        })
    }

    #[inline]
    fn see_step(&mut self, candidate: &Candidate) {
        if let Some(neighbours) = &mut self.neighbours {
            let part = Part::Step(self.cases[candidate.case].step);
            neighbours.see(part, candidate.hit.time, candidate.margin);
        }
    }

    /// A state matters where its new value passes other tests than its last.
    fn see_state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: &Value) {
        if let Some((neighbours, (_, last))) = self.neighbours.as_mut().zip(self.states.get(&state))
        {
            let mut checks = self.cases.iter().flat_map(|case| &case.logic.checks);
            let turns = |it: &Check| it.of_value(Some(last)) != it.of_value(Some(value));
            if checks.any(|it| it.subject() == state && turns(it)) {
                neighbours.see(Part::State, time, Margin::of(stream, time));
            }
        }
    }

    fn settle(&mut self, candidate: &Candidate) {
        let truth = self.truth(candidate);
        let timebase = Timebase {
            hz: candidate.frequency_hz,
            dates: candidate.dates.as_ref(),
        };
        self.conclude(
            candidate.case,
            truth,
            candidate.hit,
            (timebase, candidate.margin),
        );
    }

    #[inline]
    fn conclude(&mut self, case: usize, truth: Truth, hit: Hit, clock: (Timebase, Margin)) {
        let Case { step, is_state, .. } = self.cases[case];
        match truth {
            Truth::False => {}
            Truth::Unknown if self.sequence.is_single() => {
                self.doubts = self.doubts.map(|it| it + 1)
            }
            Truth::Unknown => {
                self.doubts = None;
                self.sequence.restart();
            }
            // Two states that change in one cycle make a condition on both true once.
            Truth::True
                if is_state
                    && self.is_patient
                    && self.last_changes[step].replace(hit.time) == Some(hit.time) => {}
            Truth::True => {
                let sees_all = !self.absent.iter().any(|&it| self.coverage.is_in_gap(it));
                self.hits
                    .extend(self.sequence.step(step, hit, clock, sees_all));
                self.due = self.due.min(self.sequence.due().unwrap_or(i64::MAX));
            }
        }
    }

    fn candidate(
        &self,
        case: usize,
        hit: Hit,
        stream: &Stream,
        own: impl Fn(&Check) -> Truth,
    ) -> Candidate {
        let Case {
            subject,
            logic,
            timer,
            ..
        } = &self.cases[case];
        let has_fields = timer.as_ref().is_none_or(|timer| timer.silent.is_empty());
        let own = |check: &Check| (has_fields && check.subject() == *subject).then(|| own(check));
        Candidate {
            case,
            own: logic.checks.iter().map(own).collect(),
            hit,
            frequency_hz: stream.hz(),
            dates: stream.dates.clone(),
            margin: Margin::of(stream, hit.time),
            round: None,
        }
    }

    /// Tests the cases of the subject that has happened. `own` tests its fields.
    #[inline(always)]
    fn test(&mut self, hit: Hit, stream: &Stream, own: impl Fn(&Check) -> Truth) {
        let (mut index, first) = (0, self.pending.len());
        while let Some(&case) = self.roles(hit.subject).and_then(|it| it.tested.get(index)) {
            let truth =
                self.cases[case]
                    .logic
                    .evaluate(|_, check| match check.subject() == hit.subject {
                        true => own(check),
                        false => Truth::Unknown,
                    });
            if !self.is_patient {
                self.conclude(case, truth, hit, (stream.timebase(), Margin::default()));
            } else if truth != Truth::False {
                let candidate = self.candidate(case, hit, stream, &own);
                self.see_step(&candidate);
                self.pending.push(candidate);
                self.due = self.due.min(hit.time);
            }
            index += 1;
        }
        // A chip's events of one cycle are simultaneous, so they count in the order of their steps.
        if self.is_patient && stream.is_hardware {
            let (earlier, own) = self.pending.split_at_mut(first);
            let last = earlier.iter().rfind(|it| it.hit.subject == hit.subject);
            let round = last.and_then(|it| it.round).map_or(0, |round| round + 1);
            own.iter_mut().for_each(|it| it.round = Some(round));
        }
    }

    /// Starts a wait under `key`, in place of any that has it.
    fn start(
        &mut self,
        case: usize,
        key: u64,
        (time, stream): (i64, &Stream),
        own: impl Fn(&Check) -> Truth,
    ) {
        let hit = Hit::at(time, self.cases[case].subject);
        let mut candidate = self.candidate(case, hit, stream, own);
        if let Some(timer) = &mut self.cases[case].timer {
            let deadline = timer.wait.from(time, stream.timebase());
            candidate.hit.time = deadline.time.max(self.began.unwrap_or(i64::MIN));
            self.due = self.due.min(deadline.last);
            timer.running.insert(key, (deadline, candidate));
        }
    }

    /// Times a silence anew, unless its events could go unseen.
    fn restart_silence(&mut self, case: usize, time: i64, stream: &Stream) {
        let Some(timer) = self.cases[case]
            .timer
            .as_mut()
            .filter(|it| !it.silent.is_empty())
        else {
            return;
        };
        match timer
            .silent
            .iter()
            .any(|&subject| self.coverage.is_in_gap(subject))
        {
            true => timer.running.clear(),
            false => self.start(case, 0, (time, stream), |_| Truth::Unknown),
        }
    }

    /// Calls `each` with the cases that time a subject.
    #[inline(always)]
    fn each_timed(&mut self, subject: SubjectId, mut each: impl FnMut(&mut Self, usize)) {
        let mut index = 0;
        while let Some(&case) = self.roles(subject).and_then(|it| it.timed.get(index)) {
            each(self, case);
            index += 1;
        }
    }

    /// Whether a state's event only says, after a loss, what was known before it.
    fn is_restated(&mut self, event: &Event) -> bool {
        let Role::State { value } = event.class.role else {
            return false;
        };
        let (key, value) = ((event.stream.id, event.subject), event.value(value));
        self.stated.insert(key, value.clone()).as_ref() == Some(value) && !self.takes_unended
    }

    /// Whether a span that began unseen has been seen for long enough to decide a test of its duration.
    fn has_outlasted(&self, span: &Span) -> bool {
        let since = self.coverage.since(span.subject).unwrap_or(span.time);
        let cycles = span.stream.cycles_between(since, span.time);
        let checks = self.cases.iter().flat_map(|case| &case.logic.checks);
        checks
            .filter(|it| (it.subject(), it.field()) == (span.subject, DURATION))
            .any(|it| it.of_duration(cycles, span.stream.hz(), true) != Truth::Unknown)
    }

    /// Acts on a subject's going out of sight, or coming into it.
    fn turn(&mut self, change: &SightChange) {
        let was_in_gap = self.coverage.is_in_gap(change.subject);
        self.coverage.sight(change);
        if was_in_gap != self.coverage.is_in_gap(change.subject) {
            if was_in_gap {
                // What other streams have shown of this cycle comes after the gap.
                self.sequence.restart();
            } else if change.to == Sight::Lost || self.absent.contains(&change.subject) {
                // Otherwise what a stream has shown stays true as it ends, while another may go on.
                self.settle_pending();
                self.sequence.restart();
            }
            self.each_timed(change.subject, |watch, case| {
                watch.restart_silence(case, change.time, change.stream)
            });
        }
    }

    /// Ends the waits of `open` for a span that the chip has timed, whose stamps may be less exact.
    fn settle_by_duration(&mut self, span: &Span, id: u64, duration: Duration) {
        self.each_timed(span.subject, |watch, case| {
            let timer = watch.cases[case].timer.as_mut();
            if let Some(timer) = timer.filter(|it| it.silent.is_empty())
                && let Some((_, mut candidate)) = timer.running.remove(&id)
                && timer.wait.is_outlasted_by(duration)
            {
                candidate.hit.time = candidate.hit.time.min(span.time);
                watch.settle(&candidate);
            }
        });
    }

    /// Starts the waits of `open` for the span that an event begins.
    #[inline]
    fn begin(&mut self, event: &Event, id: u64) {
        let Role::Span(part) = &event.class.role else {
            return;
        };
        let value = |check: &Check| {
            let (here, _) = part
                .fields
                .iter()
                .find(|(_, there)| *there == check.field())?;
            Some(event.value(*here))
        };
        self.each_timed(part.rule.subject, |watch, case| {
            if !watch.cases[case].is_silence() && watch.last_cut != Some(id) {
                watch.advance(event.time);
                let start = (event.time, event.stream);
                watch.start(case, id, start, |check| check.of_value(value(check)));
            }
        });
    }
}

impl Observer for Watch {
    #[inline]
    fn reads_values(&self, subject: SubjectId) -> bool {
        self.roles(subject).is_some()
    }

    #[inline]
    fn reads_spans(&self, span: SubjectId) -> bool {
        self.roles(span).is_some()
    }

    fn pass(&mut self, time: i64) {
        self.advance(time);
    }

    #[inline]
    fn event(&mut self, event: &Event) {
        if let Meaning::Begin(id) = event.meaning {
            self.begin(event, id);
        }
        if self.roles(event.subject).is_none() {
            return;
        }
        self.advance(event.time);
        self.each_timed(event.subject, |watch, case| {
            watch.restart_silence(case, event.time, event.stream)
        });
        if !event.meaning.is_repeat() && !self.is_restated(event) {
            let hit = Hit {
                events: [Some((event.stream.id, event.serial)), None],
                ..Hit::at(event.time, event.subject)
            };
            self.test(hit, event.stream, |check| check.of_event(event));
        }
    }

    fn open(&mut self, stream: &Stream, span: SubjectId, begin: &Side) {
        self.each_timed(span, |watch, case| {
            if !watch.cases[case].is_silence() {
                let start = (begin.time, stream);
                watch.start(case, begin.id, start, |it| {
                    it.of_value(begin.value(it.field()))
                });
            }
        });
    }

    #[inline]
    fn span(&mut self, span: &Span) {
        if self.roles(span.subject).is_none() {
            return;
        }
        if let (Outcome::Ended(duration), Some(begin)) = (span.outcome, span.begin)
            && begin.told_at.is_some()
        {
            self.settle_by_duration(span, begin.id, duration);
        }
        self.advance(span.time);
        let has_ended = matches!(
            span.outcome,
            Outcome::Ended(_) | Outcome::BeginUnknown | Outcome::BeganUnrecorded
        );
        self.last_cut = span.begin.map(|begin| begin.id);
        self.each_timed(span.subject, |watch, case| {
            match (!watch.cases[case].is_silence(), span.begin) {
                (true, Some(begin)) => {
                    // Its wait could not start as it began, if that was before the chosen time.
                    if Some(begin.time) < watch.began {
                        let start = (begin.time, span.stream);
                        watch.start(case, begin.id, start, |it| {
                            it.of_value(begin.value(it.field()))
                        });
                        watch.advance(span.time);
                    }
                    let timer = watch.cases[case].timer.as_mut();
                    let was_running = timer.and_then(|it| it.running.remove(&begin.id)).is_some();
                    if was_running
                        && matches!(
                            span.outcome,
                            Outcome::Cut(Cut::Ambiguous | Cut::NoRoom | Cut::Unmeasured)
                        )
                    {
                        watch.doubts = None;
                    }
                }
                (false, _) if has_ended => watch.restart_silence(case, span.time, span.stream),
                _ => {}
            }
        });
        if !(has_ended || self.takes_unended && self.sequence.is_single()) {
            return;
        }
        let place = |side: &Side| (side.stream, side.serial);
        let hit = Hit {
            events: [span.begin.map(place), span.end.map(place)],
            told_at: span.end.and_then(|end| end.told_at).unwrap_or(span.time),
            ..Hit::at(span.time, span.subject)
        };
        // What began before the recording is not part of it, unless it has lasted long within it.
        let doubts = self
            .doubts
            .filter(|_| span.outcome == Outcome::BeganUnrecorded && !self.has_outlasted(span));
        self.test(hit, span.stream, |check| check.of_span(span));
        self.doubts = doubts.or(self.doubts);
    }

    #[inline]
    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        if self.roles(state).is_none() {
            return;
        }
        self.advance(time);
        match value {
            Some(value) => {
                self.see_state(stream, state, time, value);
                self.states.insert(state, (stream.id, value.clone()));
            }
            None if self
                .states
                .get(&state)
                .is_some_and(|(id, _)| *id == stream.id) =>
            {
                self.settle_pending();
                self.states.remove(&state);
            }
            None => {}
        }
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        if !stream.board.is_empty() || stream.late_ns != (0, 0) {
            self.neighbours.get_or_insert_default();
        }
        // An event is missed from the first packet on, even if its own stream never sends one.
        if self.began.is_none() {
            self.began = Some(time);
            (0..self.cases.len()).for_each(|case| self.restart_silence(case, time, stream));
        }
        if self.quiet.is_waiting() {
            self.advance(time);
        }
        for (stream, subject, time) in self.quiet.stream(stream, sight) {
            self.turn(&SightChange {
                stream: &stream,
                subject,
                time,
                from: Sight::Observed,
                to: Sight::Unrecorded,
                is_end: true,
            });
        }
    }

    fn sight(&mut self, change: &SightChange) {
        let Some(roles) = self.roles(change.subject) else {
            return;
        };
        let is_awaited = self.absent.contains(&change.subject)
            || roles
                .timed
                .iter()
                .any(|&case| self.cases[case].is_silence());
        self.advance(change.time);
        if change.to == Sight::Unrecorded {
            self.stated.remove(&(change.stream.id, change.subject));
        }
        if !(is_awaited && self.quiet.keeps(change)) {
            self.turn(change);
        }
    }

    fn unseen(&mut self, stream: &Stream, subject: SubjectId, time: i64) {
        // It has been out of sight all along, though that shows only now.
        let change = SightChange {
            stream,
            subject,
            time,
            from: Sight::Unrecorded,
            to: Sight::Unrecorded,
            is_end: false,
        };
        if self.roles(subject).is_some() {
            self.turn(&change);
        }
    }
}
