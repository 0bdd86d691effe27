//! What a dashboard shows: a running capture, or a stored trace.

use std::sync::Arc;

use hwtrace_capture::control::Device;
use jiff::tz::TimeZone;

use super::digest::Digest;
use super::digest::series::{Series, Window};
use super::filter::Filter;
use super::log::Entry;
use super::row::Row;

pub trait Subject {
    fn is_live(&self) -> bool;

    /// Whether work is under way whose results the user waits for.
    fn is_busy(&self) -> bool {
        false
    }

    /// Takes in what is new. `listed` is how many events the screen has room for, if it shows any.
    fn refresh(&mut self, listed: Option<usize>);

    /// Does what a key asked for, and may have something to say of that.
    fn act(&mut self, action: Action) -> Option<String>;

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

    fn digest(&self) -> &Digest;

    /// The same for little more than the [`Lens::window`], and so with finer series.
    fn closeup(&self) -> Option<&Digest> {
        None
    }

    fn lens(&self) -> Lens;

    /// Events per second, of the digest's kind at this position.
    fn rate(&self, kind: usize) -> f64;

    fn listing(&self) -> &Listing;

    /// Oldest first.
    fn log(&self) -> &[Entry];

    /// A [`Row::stamp_ns`] in full.
    fn stamp(&self, nanoseconds: i64) -> String;

    /// That of the log.
    fn zone(&self) -> &TimeZone;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// In by so many steps, or out.
    Zoom(i32),
    /// Moves the cursor by so many steps.
    Pan(i32),
    /// Moves the cursor to what the user typed.
    Jump(String),
    /// Moves the cursor to this time, and zooms so that a length of time can be seen well.
    Show(i64, Option<u64>),
    /// Moves through the events by so many rows. The extremes mean the first and the last.
    Scroll(isize),
    Filter(Filter),
    Pause,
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
    /// What the digest lacks, if anything.
    pub caveat: Option<String>,
    pub is_paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Good,
    Doubtful,
    Bad,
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
    pub per_second: f64,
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
    pub losses: &'a Series,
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
