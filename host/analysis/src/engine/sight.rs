//! How much of a stream, and of each of its sources, can be seen.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use hwtrace_query::SubjectId;

use crate::catalog::Class;
use crate::observer::Sight;

/// Where a stream or one of its classes of event stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It has not begun. `is_start` tells, as it begins, whether it has had no earlier events.
    Before {
        is_start: bool,
    },
    Observed,
    Lost,
    Unrecorded,
    After,
}

impl Phase {
    pub fn sight(self) -> Sight {
        match self {
            Self::Observed => Sight::Observed,
            Self::Lost => Sight::Lost,
            _ => Sight::Unrecorded,
        }
    }

    pub fn is_gap(self) -> bool {
        matches!(self, Self::Lost | Self::Unrecorded)
    }

    pub fn is_live(self) -> bool {
        self == Self::Observed || self.is_gap()
    }
}

/// What our emitter says of its other streams.
#[derive(Clone, Debug)]
pub enum Report {
    /// The host has switched a source, or all of them.
    Switched {
        source: Option<Box<str>>,
        is_on: bool,
    },
    /// Streams with a history take no events now, and may overwrite those that they take next.
    Draining,
    /// They send all that follows.
    Fired,
}

/// All that decides the phases within one stream.
#[derive(Clone)]
pub struct Visibility {
    /// As far as its own packets show.
    pub packets: Phase,
    /// Whether it has a history, and has shown nothing since the trigger began to drain it.
    pub is_muted: bool,
    /// The sources that are off, and since when.
    pub off: HashMap<Box<str>, i64>,
    /// The signals that their lanes are known to have.
    pub watched: HashSet<SubjectId>,
    /// Reports for times that the stream has not reached.
    pub reports: VecDeque<(i64, Report)>,
}

impl Default for Visibility {
    fn default() -> Self {
        Self {
            packets: Phase::Before { is_start: false },
            is_muted: false,
            off: HashMap::default(),
            watched: HashSet::default(),
            reports: VecDeque::new(),
        }
    }
}

impl Visibility {
    /// Whether an event needs no further look at any of this.
    #[inline(always)]
    pub fn is_steady(&self) -> bool {
        !self.is_muted && self.off.is_empty() && self.reports.is_empty()
    }

    pub fn of_stream(&self) -> Phase {
        match self.packets {
            Phase::Observed if self.is_muted => Phase::Unrecorded,
            phase => phase,
        }
    }

    pub fn is_unwatched(&self, class: &Class) -> bool {
        class.lane.is_some() && !self.watched.contains(&class.subject)
    }

    pub fn of_class(&self, class: &Class) -> Phase {
        let is_off = self.off.contains_key(&class.source) || self.is_unwatched(class);
        match self.of_stream() {
            phase if phase.is_live() && is_off => Phase::Unrecorded,
            phase => phase,
        }
    }
}
