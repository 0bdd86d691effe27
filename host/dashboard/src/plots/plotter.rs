//! The observer that keeps all signals, and the marks on their axis.

use std::collections::HashMap;
use std::sync::Arc;

use hwtrace_analysis::figures::printable;
use hwtrace_analysis::{
    Event, Loss, Mark, MarkKind, Observer, Profiles, Side, Sight, SightChange, Stream, Summary,
    Value, sampled_field,
};
use hwtrace_query::{Lookup, Subject, SubjectId};

use super::course::Course;
use super::series::{Bin, Series, Window};
use super::signal::{Shape, Signal};

/// Past this many signals, plain events' fields are not plotted; past twice as many, nothing is.
const SIGNALS: usize = 128;

#[derive(Clone)]
pub struct Plots {
    pub signals: Vec<Signal>,
    pub marks: Marks,
    /// By span.
    pub courses: HashMap<SubjectId, Course>,
    pub profiles: Profiles,
}

/// Each series has a bin wherever that happened.
#[derive(Clone)]
pub struct Marks {
    pub losses: Series,
    pub triggers: Series,
    pub resets: Series,
}

pub struct Plotter {
    pub plots: Plots,
    pub subjects: Arc<[Subject]>,
    grain_ns: u64,
    /// The same for the signals of waves.
    pub wave_grain_ns: u64,
    /// After this time, one more sample finishes a signal's plot.
    until: i64,
    /// By group and subject.
    tracks: Vec<Vec<Track>>,
    /// The measured span that the next event tells of.
    opened: Option<SubjectId>,
}

#[derive(Clone, Default)]
struct Track {
    seen_since: Option<i64>,
    /// How many of its subject's fields have been looked at, and the positions of their signals.
    fields: usize,
    signals: Vec<usize>,
}

impl Marks {
    pub fn new(grain_ns: u64) -> Self {
        Self {
            losses: Series::new(grain_ns),
            // The cursor is put on these.
            triggers: Series::new(0),
            resets: Series::new(grain_ns),
        }
    }

    pub fn add(&mut self, time: i64, kind: &MarkKind) {
        let series = match kind {
            MarkKind::Reset => &mut self.resets,
            MarkKind::Trigger(_) => &mut self.triggers,
        };
        series.insert(Bin::new(time..=time, 1.0));
    }
}

impl Plots {
    pub fn new(grain_ns: u64) -> Self {
        Self {
            signals: Vec::new(),
            marks: Marks::new(grain_ns),
            courses: HashMap::new(),
            profiles: Profiles::default(),
        }
    }

    /// The bins of a signal in `window`, from this closeup where it has some and else from `coarse`.
    pub fn refine(&self, signal: &Signal, window: &Window, coarse: &mut Vec<Bin>) {
        let identity = |it: &Signal| (it.group, it.subject, it.field);
        let is_twin = |it: &&Signal| identity(it) == identity(signal) && it.lanes == signal.lanes;
        let twin = self.signals.iter().find(is_twin);
        if let Some((twin, covered)) = twin.and_then(|twin| Some((twin, twin.extent()?))) {
            coarse.retain(|bin| bin.end <= *covered.start() || bin.begin >= *covered.end());
            coarse.extend(twin.bins(window, i64::MIN));
            coarse.sort_by_key(|bin| bin.begin);
        }
    }
}

impl Plotter {
    /// One whose series do not tell apart what lies within `grain_ns`, and end soon after `until`.
    pub fn new(subjects: Arc<[Subject]>, grain_ns: u64, until: i64) -> Self {
        Self {
            plots: Plots::new(grain_ns),
            subjects,
            grain_ns,
            wave_grain_ns: grain_ns,
            until,
            tracks: Vec::new(),
            opened: None,
        }
    }

    /// Gives `each` the signals of a subject that have not ended.
    #[inline(always)]
    fn each(&mut self, group: usize, subject: SubjectId, mut each: impl FnMut(&mut Signal)) {
        if track(&mut self.tracks, group, subject).fields < self.subjects[subject].fields.len() {
            self.add_signals(group, subject);
        }
        for &at in &self.tracks[group][subject].signals {
            let signal = &mut self.plots.signals[at];
            if signal.extent().is_none_or(|it| *it.end() <= self.until) {
                each(signal);
            }
        }
    }

    fn course(&mut self, span: SubjectId) -> &mut Course {
        (self.plots.courses.entry(span)).or_insert_with(|| Course::new(self.grain_ns))
    }

    /// Only the event of a stuck bus has a channel.
    fn note_channel(&mut self, span: SubjectId, event: &Event) {
        let mut fields = event.about.fields.iter().enumerate();
        if let Some((position, field)) = fields.find(|(_, field)| field.name == "channel") {
            self.course(span).channel = Some(printable(&event.value(position).show(&field.ty)));
        }
    }

    /// New firmware may give an old name other fields.
    #[cold]
    fn add_signals(&mut self, group: usize, subject: SubjectId) {
        let (track, about) = (&mut self.tracks[group][subject], &self.subjects[subject]);
        let fields = std::mem::replace(&mut track.fields, about.fields.len())..track.fields;
        sampled_field(about).inspect(|&field| self.plots.profiles.gather(subject, field));
        let grain_ns = if about.is_wave {
            self.wave_grain_ns
        } else {
            self.grain_ns
        };
        let new = |field| Signal::new(group, (subject, about), field, grain_ns);
        for mut signal in fields.filter_map(new) {
            let signals = &mut self.plots.signals;
            if signals.len() < SIGNALS * (1 + usize::from(signal.shape != Shape::Field)) {
                track.seen_since.inspect(|&since| signal.see(since, true));
                track.signals.push(signals.len());
                signals.push(signal);
            }
        }
    }
}

#[inline(always)]
fn track(tracks: &mut Vec<Vec<Track>>, group: usize, subject: SubjectId) -> &mut Track {
    if tracks.get(group).is_none_or(|it| it.len() <= subject) {
        tracks.resize(tracks.len().max(group + 1), Vec::new());
        tracks[group].resize(subject + 1, Track::default());
    }
    &mut tracks[group][subject]
}

impl Observer for Plotter {
    #[inline(always)]
    fn event(&mut self, event: &Event) {
        self.each(event.stream.group, event.subject, |it| it.sample(event));
        if let Some(span) = self.opened.take() {
            self.note_channel(span, event);
        }
        if let Some(elf) = &event.stream.elf {
            self.plots.profiles.event(event);
            if let [field] = &event.about.fields[..]
                && field.lookup == Some(Lookup::Build)
            {
                elf.meet_build(event.value(0).integer().unwrap_or(0) as u64);
            }
        }
    }

    #[inline]
    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        self.each(stream.group, state, |it| it.enter(time, value));
        self.plots.profiles.state(stream, state, time, value);
    }

    fn open(&mut self, _: &Stream, span: SubjectId, _: &Side) {
        self.opened = Some(span);
    }

    fn summary(&mut self, summary: &Summary) {
        if summary.period.is_some_and(|(since, _)| since <= self.until) {
            self.course(summary.subject).add(summary);
        }
    }

    fn sight(&mut self, change: &SightChange) {
        let is_observed = change.to == Sight::Observed;
        let track = track(&mut self.tracks, change.stream.group, change.subject);
        track.seen_since = is_observed.then_some(change.time);
        for &at in &track.signals {
            self.plots.signals[at].see(change.time, is_observed);
        }
    }

    fn loss(&mut self, _: &Stream, loss: &Loss) {
        if let Some((begin, end)) = loss.between.filter(|&(begin, _)| begin <= self.until) {
            self.plots.marks.losses.insert(Bin::new(begin..=end, 1.0));
        }
    }

    fn mark(&mut self, mark: &Mark) {
        if mark.time <= self.until {
            self.plots.marks.add(mark.time, &mark.kind);
        }
    }
}
