//! Whether a `_stuck` event must have come before the trace began.

use hwtrace_query::{Subject, SubjectId};

/// An event `<name>_stuck`, and the spans that it tells of.
pub struct Hang {
    pub event: SubjectId,
    pub spans: Vec<SubjectId>,
    /// Whether a histogram has said that one of those is or may be stuck, and whether the event has come.
    pub is_said: bool,
    pub is_seen: bool,
}

impl Hang {
    /// `None` if it is no such event of the chip's.
    pub fn of(event: SubjectId, all: &[Subject]) -> Option<Self> {
        let name = all[event].name.strip_suffix("_stuck")?;
        let is_its = |&id: &SubjectId| {
            let owner = all[id]
                .measured
                .as_ref()
                .map(|it| it.bus.as_ref().unwrap_or(&all[id].name));
            owner.is_some_and(|it| it == name) && all[id].device == all[event].device
        };
        let spans = Vec::from_iter((0..all.len()).filter(is_its));
        (!spans.is_empty()).then_some(Self {
            event,
            spans,
            is_said: false,
            is_seen: false,
        })
    }

    pub fn was_missed(&self) -> bool {
        self.is_said && !self.is_seen
    }
}
