//! What a capture knows of a trace and CTF cannot say, in a hidden file beside its metadata.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{TraceError, TraceErrorKind};
use crate::dates::around;
use crate::{Knot, Tail};

/// The contents of that file. Stock readers pass over it, since its name begins with a dot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sidecar {
    /// Shared by all the pieces of one run of one device.
    pub run: String,
    /// By the name of the clock.
    #[serde(default)]
    pub clocks: BTreeMap<String, ClockRecord>,
    /// By the name of a stream's file.
    #[serde(default)]
    pub tails: BTreeMap<String, Tail>,
}

/// What is known of one clock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockRecord {
    /// The knots of its [`Dates`](crate::Dates), as far as the piece needs them.
    pub dates: Vec<Knot>,
    /// Its frequency by the host's clock, or else the declared one.
    #[serde(default)]
    pub measured_hz: u64,
    /// The clocks of other devices that saw the same events.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub synced_to: Vec<SyncRecord>,
    /// Present in a copy, whose dates follow those clocks already.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settled: Option<Settled>,
}

/// How far a copy's dates agree with other devices'.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settled {
    /// As [`Dates::slowest_hz`](crate::Dates::slowest_hz).
    pub slowest_hz: u64,
    /// The periods of [`Dates::synced_in`](crate::Dates::synced_in).
    pub synced: Vec<(u64, u64)>,
}

/// The counts that two clocks had at the same instants.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SyncRecord {
    /// The other clock's [`Sidecar::run`].
    pub run: String,
    /// Its name.
    pub clock: String,
    /// This clock's count and the other's, in order.
    pub cycles: Vec<(u64, u64)>,
}

impl ClockRecord {
    /// As much of it as the counts of a `span` need, with all pulses after `paired_until`.
    #[must_use]
    pub fn part(&self, span: (u64, u64), paired_until: u64) -> Self {
        let reach = self.measured_hz.saturating_mul(SyncRecord::REACH_SECONDS);
        let since = span.0.saturating_sub(reach).min(paired_until);
        let sync = |it: &SyncRecord| SyncRecord {
            run: it.run.clone(),
            clock: it.clock.clone(),
            cycles: around(&it.cycles, (since, span.1), 2),
        };
        Self {
            dates: around(&self.dates, span, 2),
            measured_hz: self.measured_hz,
            synced_to: self.synced_to.iter().map(sync).collect(),
            settled: self.settled.clone(),
        }
    }
}

impl SyncRecord {
    /// Pulses that lie further apart say nothing exact of the time between them.
    pub(super) const REACH_SECONDS: u64 = 10;
}

impl Sidecar {
    /// The file's name.
    pub const NAME: &str = ".hwtrace.json";

    /// The file's text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it is plain data") + "\n"
    }

    /// The one in a trace's folder, if there is one.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>, TraceError> {
        let path = folder.join(Self::NAME);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(TraceError::io(&path)(error)),
            Ok(text) => serde_json::from_slice(&text).map_err(|cause| {
                let cause = format_args!("its dates cannot be read, and are not used: {cause}");
                TraceError::new(TraceErrorKind::Metadata, &path, cause)
            }),
        }
    }
}
