//! What all of a session's pipelines feed.

use std::collections::VecDeque;

use crate::conditions::Conditions;
use crate::notice::Stamped;
use crate::store::Disk;
use crate::sync::Sync;
use crate::tap::Copier;

/// How many notices are kept for whoever is watching.
const RECENT_NOTICES: usize = 256;

pub(crate) struct Shared {
    pub disk: Disk,
    pub conditions: Conditions,
    pub sync: Option<Sync>,
    pub tap: Option<Copier>,
    /// The latest notices that are not routine, and how many such there have been.
    pub recent: VecDeque<Stamped>,
    pub noticed: u64,
}

impl Shared {
    pub(super) fn show(&mut self, notice: Stamped) {
        if self.recent.len() == RECENT_NOTICES {
            self.recent.pop_front();
        }
        self.recent.push_back(notice);
        self.noticed += 1;
    }
}
