//! The account of a capture: `capture.json`, and what `--json` prints.

use serde::{Deserialize, Serialize};

/// What arrived, and what did not. A count that nothing on the link reveals is `None`, never 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// Of this summary's own format.
    pub version: u32,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

    /// Adds a packet's `counts` to the stream at `index`, and to the totals.
    #[inline]
    pub(crate) fn add(&mut self, index: usize, counts: Counts) {
        self.streams[index].counts.add(counts);
        self.totals.counts.add(counts);
    }
}

impl Totals {
    /// Whether events discarded, packets lost and packets corrupt are all known to be 0.
    pub fn is_lossless(&self) -> bool {
        let Counts {
            events_discarded,
            packets_lost,
            ..
        } = self.counts;
        (events_discarded, packets_lost, self.packets_corrupt) == (Some(0), Some(0), 0)
    }
}

impl Counts {
    /// A sum is unknown if any part of it is.
    #[inline]
    fn add(&mut self, more: Self) {
        let sum = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
        *self = match self.packets {
            0 => more,
            _ => Self {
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
        let name = match &self.name {
            Some(name) => crate::printable(name),
            None => format!("stream {}", self.id.stream_id),
        };
        match self.id.stream_instance_id {
            Some(instance) => format!("{name}/{instance}"),
            None => name,
        }
    }
}
