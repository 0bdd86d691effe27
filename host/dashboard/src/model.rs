//! What a dashboard shows: a running capture, or a stored trace.

use std::sync::Arc;

use hwtrace_capture::control::Device;
use hwtrace_query::{QueryError, SubjectId};
use jiff::tz::TimeZone;

use crate::list::filter::Filter;
use crate::list::row::{Place, Row};
use crate::log::{Entry, Health};
use crate::plots::series::{Bin, Series, Window};
use crate::plots::{Marks, Plots, Shape, Signal};
use crate::statistics::Statistics;

pub const NARROWEST_NS: u64 = 100;

/// A step of the cursor is this share of a plot.
pub const STEPS: u64 = 32;

/// What the views show. Times are nanoseconds on the trace's clock, which as a rule counts from 1970.
pub trait Model {
    /// Whether it is a running capture.
    fn is_live(&self) -> bool;

    /// Whether work is under way whose results the user waits for.
    fn is_busy(&self) -> bool {
        false
    }

    /// Takes in what is new. `listed` is how many events the screen has room for, if it shows any.
    fn refresh(&mut self, listed: Option<usize>);

    /// Does what a key asked for, and may have something to say of that.
    fn act(&mut self, action: Action) -> Option<String>;

    /// Refuses a filter that fits its subjects, but would mislead all the same.
    fn admit(&self, _filter: &Filter) -> Result<(), QueryError> {
        Ok(())
    }

    /// How things stand.
    fn account(&self) -> Account;

    /// The emitter that is being captured, if it has a control channel or a trigger.
    fn device(&self) -> Option<&Device> {
        None
    }

    /// Whether only what lies around a trigger is stored.
    fn has_flight_recorder(&self) -> bool {
        false
    }

    /// The rate of bytes or of events.
    fn traffic(&self) -> Traffic<'_>;

    /// Of all so far, as if each stream ended where it has come to.
    fn statistics(&self) -> &Statistics;

    /// How often a subject has come in the last seconds of a capture, per second.
    fn current_rate(&self, _subject: SubjectId) -> Option<f64> {
        None
    }

    /// Of all so far.
    fn plots(&self) -> &Plots;

    /// The same for little more than the lens's window, and so with finer series.
    fn closeup(&self) -> Option<&Plots> {
        None
    }

    /// The time that those show.
    fn lens(&self) -> Lens;

    /// The events at hand.
    fn listing(&self) -> &Listing;

    /// Oldest first.
    fn log(&self) -> &[Entry];

    /// The stamp of a row, in full.
    fn stamp(&self, nanoseconds: i64) -> String;

    /// That of the log.
    fn zone(&self) -> &TimeZone;

    /// The signals that have a sample: the declared sources, then the fields of plain events.
    fn signals(&self) -> Vec<&Signal> {
        let groups = &self.statistics().groups;
        let signals = self.plots().signals.iter();
        let mut signals: Vec<_> = signals.filter(|it| !it.is_empty()).collect();
        signals.sort_by_key(|it| (it.shape == Shape::Field, &groups[it.group].name, it.subject));
        signals
    }

    /// Those of them that are a wave's.
    fn waves(&self) -> Vec<&Signal> {
        let (mut signals, subjects) = (self.signals(), &self.statistics().subjects);
        signals.retain(|it| subjects[it.subject].is_wave);
        // Those that were last known before another began are no longer watched.
        let latest = signals
            .iter()
            .filter_map(|it| Some(*it.extent()?.start()))
            .max();
        signals.sort_by_key(|it| !it.is_current() && it.extent().map(|it| *it.end()) < latest);
        signals
    }

    /// What a signal did in a window.
    fn bins(&self, signal: &Signal, window: &Window) -> Vec<Bin> {
        let heard = self.statistics().groups[signal.group].until;
        let mut bins = signal.bins(window, heard.unwrap_or(i64::MIN));
        if let Some(closeup) = self.closeup() {
            closeup.refine(signal, window, &mut bins);
        }
        bins.retain(|bin| bin.end >= *window.start() && bin.begin <= *window.end());
        bins
    }
}

#[derive(Clone, Debug)]
pub enum Action {
    /// In by so many steps, or out.
    Zoom(i32),
    /// Moves the cursor by so many steps.
    Pan(i32),
    /// Moves the cursor to what the user typed.
    Jump(String),
    /// Puts the cursor at a time, in a window of this width. That pauses a capture's views.
    Point(i64, u64),
    /// Lists all the events around a moment.
    Show(Moment),
    /// Moves through the events by so many rows. The extremes mean the first and the last.
    Scroll(isize),
    Filter(Filter),
    Pause,
}

#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub time: i64,
    /// The length of time that the plots should show well.
    pub length_ns: Option<u64>,
    /// The type or the span whose event is meant, among those of that time.
    pub subject: Option<SubjectId>,
}

/// How things stand.
pub struct Account {
    /// What is being shown, and how far along that is.
    pub title: String,
    pub progress: String,
    pub verdict: Verdict,
    /// Where things can be lost.
    pub places: [Tile; 3],
    pub streams: Vec<StreamAccount>,
    /// What the statistics lack, if anything.
    pub caveat: Option<String>,
    pub is_paused: bool,
}

/// How it is going: in a word, in a sentence, and what to do about it.
pub struct Verdict {
    pub health: Health,
    pub word: &'static str,
    pub headline: String,
    pub advice: String,
}

/// A title, and counts with what they count. `None` is not known.
pub type Tile = (&'static str, Vec<(Option<u64>, &'static str)>);

/// Joining a device in mid-packet skips bytes, so this count need not be 0.
pub const SKIPPED: &str = "bytes skipped";

/// The counts of [`Account::places`].
pub fn places(
    discarded: Option<u64>,
    [lost, corrupt]: [Option<u64>; 2],
    [overruns, skipped]: [Option<u64>; 2],
) -> [Tile; 3] {
    [
        ("At the source", vec![(discarded, "events discarded")]),
        (
            "On the link",
            vec![(lost, "packets lost"), (corrupt, "packets corrupt")],
        ),
        (
            "At the host",
            vec![(overruns, "overruns"), (skipped, SKIPPED)],
        ),
    ]
}

pub struct StreamAccount {
    pub name: String,
    pub events: u64,
    pub per_second: Option<f64>,
    pub events_discarded: Option<u64>,
    pub packets_lost: Option<u64>,
}

pub struct Traffic<'a> {
    pub title: &'static str,
    /// The rate now, and the sum so far.
    pub rate: String,
    pub total: String,
    /// The share of the link that is in use, and its bytes per second, where those are known.
    pub load: Option<(f64, u64)>,
    /// A rate, for the scale.
    pub label: fn(f64) -> String,
    pub series: &'a Series,
    pub marks: &'a Marks,
    pub lens: Lens,
}

/// The time that plots show.
#[derive(Clone)]
pub struct Lens {
    pub window: Window,
    pub cursor: Option<i64>,
    /// For the axis: its start, the cursor, its end.
    pub labels: [String; 3],
}

/// The part of the list of events that is at hand.
#[derive(Default)]
pub struct Listing {
    pub rows: Vec<Arc<Row>>,
    /// `None` while the list follows the latest.
    pub selected: Option<usize>,
    pub filter: Filter,
    /// What it is doing: `following`, `searching`.
    pub state: String,
}

impl Listing {
    /// Selects the first row from `place` on, or the first of that time which is of `subject`.
    pub fn select(&mut self, place: Place, subject: Option<SubjectId>) {
        let rows = &self.rows;
        let first = rows.partition_point(|row| row.place < place);
        let mut alike = (first..rows.len()).take_while(|&at| rows[at].place.0 == place.0);
        let meant = subject.and_then(|subject| alike.find(|&at| rows[at].is_of(subject)));
        self.selected = (rows.len().checked_sub(1)).map(|last| meant.unwrap_or(first).min(last));
    }
}
