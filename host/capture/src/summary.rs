//! The account of a capture: `capture.json`, and what `--json` prints.

use hwtrace_analysis::Completeness;
use hwtrace_analysis::figures::printable;
use serde::{Deserialize, Serialize};

/// What arrived, and what did not. A count that nothing on the link reveals is `None`, never 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// Of this summary's own format.
    pub version: u32,
    /// Whether anything is missing.
    #[serde(flatten)]
    pub completeness: Completeness,
    /// The counts over all runs.
    #[serde(flatten)]
    pub totals: Totals,
    /// Present if runs are stored in parts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pieces: Option<Pieces>,
    /// Present if only what lies around a trigger is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flight_recorder: Option<FlightSummary>,
    /// The condition that ended the capture, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_on: Option<String>,
    /// Each stream of each run, in the order in which they first sent a packet.
    pub streams: Vec<StreamSummary>,
    /// Present if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<DeviceSummary>,
}

/// One of several devices.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DeviceSummary {
    /// As it was given, or else made from its address.
    pub name: String,
    /// Its folder within the capture's.
    pub path: String,
    /// Whether anything of it is missing.
    #[serde(flatten)]
    pub completeness: Completeness,
    /// Its counts.
    #[serde(flatten)]
    pub totals: Totals,
}

/// The `part-` folders of a capture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Pieces {
    /// How many were begun.
    pub written: u64,
    /// How many of those made way for newer ones.
    pub deleted: u64,
}

/// What a flight recorder watched. The counts of losses cover all of that too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct FlightSummary {
    /// Good packets, stored or not.
    pub packets_seen: u64,
    /// The events in them.
    pub events_seen: u64,
    /// How often a condition was met, or a trigger was asked for.
    pub triggers: u64,
    /// The stretches that were saved. Triggers close together share one.
    pub windows: u64,
}

/// The counts of a whole capture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// Received from the link.
    pub bytes: u64,
    /// The sums over all streams.
    #[serde(flatten)]
    pub counts: Counts,
    /// Had the right magic number and UUID, and then something wrong.
    pub packets_corrupt: u64,
    /// Repeats, which were not stored.
    pub packets_duplicate: u64,
    /// All that was not a stored packet, a duplicate or good metadata.
    pub bytes_skipped: u64,
    /// How often the bridge, the driver or the host ran out of room.
    pub overruns: u64,
    /// Run folders written.
    pub runs: u64,
}

/// What is counted for each stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// The device's data packets that were stored.
    pub packets: u64,
    /// The events in them.
    pub events: u64,
    /// Dropped at the source, by its own counter.
    pub events_discarded: Option<u64>,
    /// Missing from the sequence between stored packets.
    pub packets_lost: Option<u64>,
}

/// One stream in one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StreamSummary {
    /// Its device's name, if there are several.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub device: String,
    /// Which stream.
    #[serde(flatten)]
    pub id: StreamId,
    /// Its name in the description, where the producer is one of ours.
    #[serde(skip)]
    pub name: Option<String>,
    /// Its counts.
    #[serde(flatten)]
    pub counts: Counts,
}

/// Names a stream's file: `run-<run>/stream_<stream_id>[_<stream_instance_id>]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct StreamId {
    pub run: u64,
    pub stream_id: u64,
    pub stream_instance_id: Option<u64>,
}

impl Summary {
    pub(crate) fn new() -> Self {
        Self {
            version: 1,
            completeness: Completeness::default(),
            devices: Vec::new(),
            totals: Totals::default(),
            pieces: None,
            flight_recorder: None,
            stopped_on: None,
            streams: Vec::new(),
        }
    }

    /// The text of `capture.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a summary is plain data") + "\n"
    }

    /// Takes in that of a `device` which lies at `path`.
    pub(crate) fn add(&mut self, (name, path): (&str, &str), device: Self) {
        self.completeness.merge(&device.completeness);
        self.totals.add(device.totals);
        if let Some(more) = device.pieces {
            let pieces = self.pieces.get_or_insert_default();
            (pieces.written, pieces.deleted) =
                (pieces.written + more.written, pieces.deleted + more.deleted);
        }
        if let Some(more) = device.flight_recorder {
            // Each trigger opens a window on every device.
            self.flight_recorder = Some(self.flight_recorder.map_or(more, |it| FlightSummary {
                packets_seen: it.packets_seen + more.packets_seen,
                events_seen: it.events_seen + more.events_seen,
                triggers: it.triggers.max(more.triggers),
                windows: it.windows.max(more.windows),
            }));
        }
        self.stopped_on = self.stopped_on.take().or(device.stopped_on);
        self.streams.extend(device.streams);
        self.devices.push(DeviceSummary {
            name: name.into(),
            path: path.into(),
            completeness: device.completeness,
            totals: device.totals,
        });
    }
}

impl Totals {
    pub(crate) fn add(&mut self, more: Self) {
        self.counts.add(more.counts);
        self.bytes += more.bytes;
        self.packets_corrupt += more.packets_corrupt;
        self.packets_duplicate += more.packets_duplicate;
        self.bytes_skipped += more.bytes_skipped;
        self.overruns += more.overruns;
        self.runs += more.runs;
    }
}

impl Counts {
    /// A sum is unknown if any part of it is.
    #[inline]
    pub(crate) fn add(&mut self, more: Self) {
        let sum = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
        *self = match () {
            () if *self == Self::default() => more,
            () if more == Self::default() => *self,
            () => Self {
                packets: self.packets + more.packets,
                events: self.events + more.events,
                events_discarded: sum(self.events_discarded, more.events_discarded),
                packets_lost: sum(self.packets_lost, more.packets_lost),
            },
        };
    }
}

impl StreamSummary {
    /// What to call the stream in front of a person.
    pub fn label(&self) -> String {
        match &*self.device {
            "" => self.own_label(),
            device => format!("{device}/{}", self.own_label()),
        }
    }

    /// The same without its device's name.
    pub fn own_label(&self) -> String {
        let name = match &self.name {
            Some(name) => printable(name),
            None => format!("stream {}", self.id.stream_id),
        };
        match self.id.stream_instance_id {
            Some(instance) => format!("{name}/{instance}"),
            None => name,
        }
    }
}
