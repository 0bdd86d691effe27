//! Follows one stream: what can be seen of it, and what its events so far have said.

use std::sync::Arc;

use foldhash::HashSet;

use super::memory::{Memory, Shared};
use super::sight::{Phase, Report, Visibility};
use crate::catalog::{Class, Edge, Figures, Role, StreamClasses};
use crate::observer::{Cut, Loss, Observer, Sight, SightChange};

#[derive(Clone)]
pub struct Follower {
    /// Those of the metadata that its last event came with.
    pub classes: Arc<StreamClasses>,
    /// The classes that other metadata of the stream had, and those lack.
    former: Vec<(Arc<StreamClasses>, usize)>,
    pub visibility: Visibility,
    pub memory: Memory,
    /// When its phases last changed.
    turned: i64,
    /// The losses that it is in.
    losses: Vec<Loss>,
}

/// The phases of a stream and of each of its classes.
type Phases = (Phase, Vec<Phase>);

impl Follower {
    pub fn new(classes: Arc<StreamClasses>) -> Self {
        Self {
            classes,
            former: Vec::new(),
            visibility: Visibility::default(),
            memory: Memory::default(),
            turned: i64::MIN,
            losses: Vec::new(),
        }
    }

    fn all_classes(&self) -> impl Iterator<Item = &Class> {
        all_classes(&self.classes, &self.former)
    }

    pub fn begin(&mut self, time: i64, is_start: bool, shared: &mut Shared<impl Observer>) {
        let facts = self.classes.facts;
        // A history may have been overwritten, and its sequence count does not show that.
        let is_start = is_start && !facts.has_history && !facts.is_joined;
        self.visibility.packets = Phase::Before { is_start };
        self.visibility.is_muted = false;
        self.memory.is_from_reset = is_start && facts.is_hardware;
        self.turn(time, Phase::Observed, shared);
    }

    pub fn lose(&mut self, time: i64, loss: Loss, shared: &mut Shared<impl Observer>) {
        shared.out.observer.loss(shared.stream, &loss);
        (self.memory.meters).lose(loss.missing, (shared.stream, time), shared.out.observer);
        self.losses.push(loss);
        self.turn(time, Phase::Lost, shared);
    }

    /// Its packets show another phase from now on.
    pub fn turn(&mut self, time: i64, phase: Phase, shared: &mut Shared<impl Observer>) {
        if phase != Phase::Lost {
            self.losses.clear();
        }
        let phase = match phase {
            Phase::Observed if self.classes.facts.is_filtered => Phase::Lost,
            phase => phase,
        };
        self.alter(time, shared, |visibility| visibility.packets = phase);
    }

    /// Acts on the reports that are due by `time`.
    pub fn reach(&mut self, time: i64, shared: &mut Shared<impl Observer>) {
        while let Some((when, report)) = self.visibility.reports.pop_front_if(|it| it.0 <= time) {
            self.obey(when, report, shared);
        }
    }

    pub fn obey(&mut self, time: i64, report: Report, shared: &mut Shared<impl Observer>) {
        let classes = Arc::clone(&self.classes);
        self.alter(time, shared, |visibility| match report {
            Report::Draining => visibility.is_muted = classes.facts.has_history,
            Report::Fired => visibility.is_muted = false,
            Report::Switched { source, is_on } => {
                let sources = classes.events.iter().map(|class| &class.source);
                for name in sources.filter(|&it| source.as_ref().is_none_or(|name| it == name)) {
                    match is_on {
                        true => _ = visibility.off.remove(name),
                        false => _ = visibility.off.entry(name.clone()).or_insert(time),
                    }
                }
            }
        });
    }

    /// Gets ready for an event, which shows that its stream and its source are being recorded.
    #[cold]
    pub fn wake(&mut self, time: i64, class: usize, shared: &mut Shared<impl Observer>) {
        self.reach(time, shared);
        let classes = Arc::clone(&self.classes);
        let (source, late_ns) = (&classes.events[class].source, classes.facts.late_ns);
        // From another clock, events still arrive for a moment after their source is off.
        let is_past = |&since: &i64| time.saturating_sub(since) > 2 * late_ns.unwrap_or_default().1;
        let is_on = self.visibility.off.get(source).is_some_and(is_past);
        let class = &classes.events[class];
        if is_on || self.visibility.is_muted || self.visibility.is_unwatched(class) {
            self.alter(time, shared, |visibility| {
                visibility.is_muted = false;
                (visibility.watched).extend(class.lane.as_ref().map(|_| class.subject));
                visibility.off.retain(|name, _| !is_on || name != source);
            });
        }
    }

    /// A lane's signals are out of sight, until their next events show that it still has them.
    pub fn unwatch(&mut self, time: i64, lane: &str, shared: &mut Shared<impl Observer>) {
        let classes = Arc::clone(&self.classes);
        self.alter(time, shared, |visibility| {
            for class in (classes.events.iter()).filter(|it| it.lane.as_deref() == Some(lane)) {
                visibility.watched.remove(&class.subject);
            }
        });
    }

    pub fn rebind(
        &mut self,
        new: Arc<StreamClasses>,
        time: i64,
        shared: &mut Shared<impl Observer>,
    ) {
        let known: HashSet<_> = self.all_classes().map(|class| class.subject).collect();
        let kept: HashSet<_> = new.events.iter().map(|class| class.subject).collect();
        let old = std::mem::replace(&mut self.classes, new);
        self.former
            .extend((0..old.events.len()).map(|index| (Arc::clone(&old), index)));
        self.former
            .retain(|(classes, index)| !kept.contains(&classes.events[*index].subject));
        // An event that is declared only now has not happened before.
        let before = Phase::Before { is_start: true };
        for class in self
            .classes
            .events
            .iter()
            .filter(|it| !known.contains(&it.subject))
        {
            let phases = (before, self.visibility.of_class(class));
            self.memory.turn(class, phases, time, shared);
            tell_sight(class, phases, time, shared);
        }
    }

    fn phases(&self) -> Phases {
        let of_class = |class: &Class| self.visibility.of_class(class);
        (
            self.visibility.of_stream(),
            self.all_classes().map(of_class).collect(),
        )
    }

    /// Changes what can be seen, and acts on each phase that this changes.
    fn alter(
        &mut self,
        time: i64,
        shared: &mut Shared<impl Observer>,
        alter: impl FnOnce(&mut Visibility),
    ) {
        let (stream_from, from) = self.phases();
        alter(&mut self.visibility);
        if stream_from.sight() != Sight::Unrecorded
            && self.visibility.of_stream().sight() == Sight::Unrecorded
        {
            self.tell_unwatched(shared);
            // What is not recorded may change the lanes.
            self.visibility.watched.clear();
        }
        let (stream_to, to) = self.phases();
        let time = time.max(self.turned);
        self.turned = time;
        self.memory.is_observed = stream_to == Phase::Observed;
        if stream_from == Phase::Observed && stream_to != Phase::Observed {
            let cut = if stream_to == Phase::Lost {
                Cut::Loss
            } else {
                Cut::End
            };
            let processors = std::mem::take(&mut self.memory.processors);
            processors.tell_cut(shared.stream, time, cut, shared.out.observer);
        }
        let classes = || all_classes(&self.classes, &self.former);
        let changes = || {
            let phases = from.iter().copied().zip(to.iter().copied());
            classes().zip(phases).filter(|(_, (from, to))| from != to)
        };
        for (class, phases) in changes() {
            self.memory.turn(class, phases, time, shared);
        }
        if stream_from.sight() != stream_to.sight() {
            shared
                .out
                .observer
                .stream(shared.stream, time, stream_to.sight());
        }
        for (class, (from, to)) in changes() {
            tell_sight(class, (from, to), time, shared);
        }
    }

    fn tell_unwatched(&self, shared: &mut Shared<impl Observer>) {
        let unwatched = self
            .all_classes()
            .filter(|it| self.visibility.is_unwatched(it));
        unwatched.for_each(|it| shared.out.observer.unwatched(it.subject));
    }

    pub fn show(&self, time: i64, shared: &mut Shared<impl Observer>) {
        let (stream, (phase, phases)) = (shared.stream, self.phases());
        let is_current = |loss: &&Loss| loss.between.is_none_or(|(_, until)| until >= time);
        for loss in self.losses.iter().filter(is_current) {
            shared.out.observer.loss(stream, loss);
        }
        if phase.sight() != Sight::Unrecorded {
            shared.out.observer.stream(stream, time, phase.sight());
        }
        for (class, phase) in self.all_classes().zip(phases) {
            tell_sight(class, (Phase::Unrecorded, phase), time, shared);
            if let Some(value) = self.memory.state(class.subject) {
                shared
                    .out
                    .observer
                    .state(stream, class.subject, time, Some(value));
            }
        }
    }

    pub fn hide(&self, time: i64, shared: &mut Shared<impl Observer>) {
        let (stream, (phase, phases)) = (shared.stream, self.phases());
        (self.memory.processors).tell_cut(stream, time, Cut::End, shared.out.observer);
        for (class, phase) in self.all_classes().zip(phases) {
            if self.memory.state(class.subject).is_some() {
                shared.out.observer.state(stream, class.subject, time, None);
            }
            tell_sight(class, (phase, Phase::Unrecorded), time, shared);
        }
        if phase.sight() != Sight::Unrecorded {
            self.tell_unwatched(shared);
            shared.out.observer.stream(stream, time, Sight::Unrecorded);
        }
    }
}

fn all_classes<'a>(
    classes: &'a StreamClasses,
    former: &'a [(Arc<StreamClasses>, usize)],
) -> impl Iterator<Item = &'a Class> {
    let former = former
        .iter()
        .map(|(classes, index)| &classes.events[*index]);
    classes.events.iter().chain(former)
}

/// Tells of a class, and of its span. A span is seen where its ends are, and lost where either is.
fn tell_sight(
    class: &Class,
    phases: (Phase, Phase),
    time: i64,
    shared: &mut Shared<impl Observer>,
) {
    let sights = (phases.0.sight(), phases.1.sight());
    let mut tell = |subject, (from, to)| {
        if from != to {
            shared.out.observer.sight(&SightChange {
                stream: shared.stream,
                subject,
                time,
                from,
                to,
                is_end: phases.1 == Phase::After,
            });
        }
    };
    tell(class.subject, sights);
    let only_loss = |sight| match sight {
        Sight::Observed => Sight::Unrecorded,
        other => other,
    };
    match &class.role {
        Role::Measured(report) if matches!(report.figures, Figures::End { .. }) => {
            tell(report.meters[0].subject, sights);
        }
        Role::Span(part) if part.edge == Edge::End => tell(part.rule.subject, sights),
        Role::Span(part) if part.edge == Edge::Begin && part.rule.is_split => {
            tell(
                part.rule.subject,
                (only_loss(sights.0), only_loss(sights.1)),
            );
        }
        _ => {}
    }
}
