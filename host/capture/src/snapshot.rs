//! A capture at one moment, for whoever is watching.

use std::time::Duration;

use hwtrace_analysis::Completeness;

use crate::control::Device;
use crate::notice::Stamped;
use crate::summary::{StreamSummary, Totals};
use crate::trouble::Trouble;

/// All its devices together. Where there are several, each thing begins with its device's name.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// The counts so far.
    pub totals: Totals,
    /// Whether anything is missing so far.
    pub completeness: Completeness,
    /// The streams of each device's open run.
    pub streams: Vec<StreamSummary>,
    /// The latest notices, oldest first.
    pub notices: Vec<Stamped>,
    /// How many notices there have been, with those that are no longer in `notices`.
    pub noticed: u64,
    /// The position of each link of which nothing is being stored, and why that is.
    pub troubles: Vec<(usize, Trouble)>,
    /// What became of a device, while the capture waits for it.
    pub away: Option<String>,
    /// The control channels and triggers that the metadata shows, as those of one device.
    pub device: Option<Device>,
    /// Whether only what lies around a trigger is stored.
    pub has_history: bool,
    /// Whether a flight recorder is waiting for a trigger, and storing nothing.
    pub is_holding: bool,
    /// What is to be added to the latest time of a tapped packet, to give its date in the trace.
    pub date_shift_ns: i64,
    /// For how long a write has not come back, once that is seconds. All else is as old.
    pub stalled: Option<Duration>,
}
