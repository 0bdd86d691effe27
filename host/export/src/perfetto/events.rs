//! Instants, and the samples of counters, gauges and handshakes.

use std::cell::OnceCell;

use hwtrace_analysis::{Event, Increase, Length, Meaning, Traffic};
use hwtrace_query::{Kind as SubjectKind, Lookup, Subject, Type};

use super::details::{Details, OWN};
use super::tracks::{Shows, Track, Tracks};
use crate::cell::{Cell, Kind};
use crate::columns::{Layout, Shape, state_type};
use crate::error::Result;
use crate::sink;

/// Perfetto keeps a sample as a `double`, which holds no larger integer exactly.
const MOST_EXACT: u128 = 1 << 53;

/// How the events of one class are drawn.
pub struct Class {
    layout: Layout,
    /// The numbers of its name and of its columns' names.
    name: u64,
    arguments: Vec<u64>,
    /// For each of the first columns, the track that plots it. It is empty if none does.
    plots: Vec<Option<Track>>,
    /// Whether those leave out some of the payload, such as a label.
    has_more: bool,
    /// Whether its instants are named by their text.
    is_log: bool,
    /// Made when they are first needed.
    instants: OnceCell<Track>,
    rate: OnceCell<Track>,
    shares: OnceCell<[Track; 2]>,
}

/// Whether a state is a quantity, which is better plotted than cut into slices.
pub fn is_plotted(state: &Subject) -> bool {
    match state_type(state) {
        Type::Integer { radix, labels, .. } => *radix == 10 && labels.is_empty(),
        ty => matches!(ty, Type::Float { .. }),
    }
}

/// Whether a plot shows all that there is to see of a value.
#[inline]
fn is_plain(cell: &Cell) -> bool {
    let is_exact = cell
        .integer()
        .is_none_or(|it| it.unsigned_abs() <= MOST_EXACT);
    is_exact && !matches!(cell, Cell::Address(_))
}

impl Class {
    pub fn new(event: &Event, tracks: &mut Tracks) -> Self {
        let (layout, about) = (Layout::of(event), event.about);
        let parent = Some(tracks.parent(event.stream, None));
        let columns = layout.columns[..layout.payload].iter();
        let plots = columns.map(|column| {
            let is_number = matches!(
                column.kind,
                Kind::Integer { .. } | Kind::Boolean | Kind::Single | Kind::Double
            );
            let name = match about.kind {
                _ if !is_number || column.shape != Shape::One => None,
                SubjectKind::Plain | SubjectKind::Span => None,
                SubjectKind::State if column.name != "value" || !is_plotted(about) => None,
                SubjectKind::State => Some(about.name.clone()),
                _ => Some(format!("{}.{}", about.name, column.name)),
            };
            Some(tracks.named(parent, &name?, Shows::Counter("")))
        });
        let mut plots: Vec<_> = plots.collect();
        let has_more = plots.contains(&None);
        while plots.pop_if(|plot| plot.is_none()).is_some() {}
        Self {
            name: tracks.event_name(&about.name),
            arguments: tracks.argument_names(&layout.columns, &OWN[..1]),
            layout,
            plots,
            has_more,
            is_log: about
                .fields
                .iter()
                .any(|it| it.lookup == Some(Lookup::Format)),
            instants: OnceCell::new(),
            rate: OnceCell::new(),
            shares: OnceCell::new(),
        }
    }

    #[inline]
    pub fn is_plotted(&self) -> bool {
        !self.plots.is_empty()
    }

    /// Adds the event's cycle and its fields as arguments.
    #[inline]
    pub fn describe(&self, event: &Event, mut details: Details) -> Result<()> {
        details.cycle(event.raw.clock());
        details.text(sink::text_of(event));
        let add = |index, cell: Cell| details.argument(self.arguments[index], &cell);
        Ok(self.layout.read(event.raw, add)?)
    }

    /// Draws an event on the track that has its name.
    #[inline]
    pub fn instant(&self, event: &Event, tracks: &mut Tracks) -> Result<()> {
        let track = *self.instants.get_or_init(|| {
            let parent = tracks.parent(event.stream, None);
            tracks.named(Some(parent), &event.about.name, Shows::Slices)
        });
        let mut outcome = Ok(());
        tracks.instant(track, event.time, |mut details| {
            match self.is_log.then(|| sink::text_of(event)).flatten() {
                Some(line) => details.spell_name(&line),
                None => details.name(self.name),
            }
            outcome = self.describe(event, details);
        });
        outcome
    }

    /// Plots an event's numbers. What follows from them is plotted from the start of the period that
    /// it holds for, or from `earliest`.
    #[inline]
    pub fn plot(&self, event: &Event, earliest: i64, tracks: &mut Tracks) -> Result<()> {
        let mut outcome = Ok(());
        self.layout.read(event.raw, |index, cell| {
            if let Some(&Some(track)) = self.plots.get(index) {
                tracks.sample(track, event.time, &cell, |mut details| {
                    match is_plain(&cell) && !self.has_more {
                        true => details.cycle(event.raw.clock()),
                        false => outcome = self.describe(event, details),
                    }
                });
            }
        })?;
        match event.meaning {
            Meaning::Counter(Some(increase)) => self.plot_rate(event, increase, earliest, tracks),
            Meaning::Handshake(traffic) => self.plot_shares(event, traffic, earliest, tracks),
            _ => {}
        }
        outcome
    }

    fn plot_rate(&self, event: &Event, increase: Increase, earliest: i64, tracks: &mut Tracks) {
        let length = Length::between(increase.since, event.time, event.stream.timebase());
        if let Some(rate) = length.rate(increase.amount.rounded()) {
            let track = *(self.rate).get_or_init(|| derived(event, "per_second", "/s", tracks));
            tracks.sample(
                track,
                increase.since.max(earliest),
                &Cell::Double(rate),
                |_| {},
            );
        }
    }

    fn plot_shares(&self, event: &Event, traffic: Traffic, earliest: i64, tracks: &mut Tracks) {
        if let (Some(since), Some(cycles @ 1..)) = (traffic.since, traffic.cycles) {
            let make = || ["utilisation", "stalled"].map(|name| derived(event, name, "%", tracks));
            let shares = *self.shares.get_or_init(make);
            for (track, count) in shares.into_iter().zip([traffic.beats, traffic.stalls]) {
                let percent = Cell::Double(100.0 * count as f64 / cycles as f64);
                tracks.sample(track, since.max(earliest), &percent, |_| {});
            }
        }
    }
}

/// The track of a figure that follows from an event's fields.
fn derived(event: &Event, figure: &str, unit: &'static str, tracks: &mut Tracks) -> Track {
    let parent = tracks.parent(event.stream, None);
    let name = format!("{}.{figure}", event.about.name);
    tracks.named(Some(parent), &name, Shows::Counter(unit))
}
