//! A place at which reading can begin without forgetting what came before.

use std::sync::Arc;

use crate::engine::Knowledge;

/// A time in a trace, and what a [`Pass`](crate::Pass) had learnt by then: the states, the open
/// spans and the counters' totals.
#[derive(Clone)]
pub struct Checkpoint {
    pub(super) time: i64,
    pub(super) knowledge: Option<Arc<Knowledge>>,
}

impl Checkpoint {
    /// Before all of a trace.
    pub const START: Self = Self::blank(i64::MIN);

    /// One that knows nothing, as if the trace began at `time`.
    pub const fn blank(time: i64) -> Self {
        Self {
            time,
            knowledge: None,
        }
    }

    /// The first time that is read from it.
    pub fn time(&self) -> i64 {
        self.time
    }

    /// Roughly its memory.
    pub fn bytes(&self) -> usize {
        self.knowledge.as_ref().map_or(0, |it| it.bytes())
    }
}
