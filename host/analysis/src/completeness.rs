//! The one verdict on whether anything is missing.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

/// All that is known or suspected to be missing. In JSON it is `complete` and `flaws`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completeness(BTreeSet<Flaw>);

/// A reason why something is, or may be, missing. Those that are certain come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Flaw {
    EventsDiscarded,
    PacketsLost,
    PacketsCorrupt,
    LostAfterReset,
    Gaps,
    UndeclaredEvent,
    Unreadable,
    Uncounted,
    DamagedEdge,
    DoubtfulRepeat,
    Silence,
    SourceOff,
    Absence,
    Overrun,
    Unfinished,
    NoPackets,
    Elsewhere,
    #[serde(other)]
    UnknownAccount,
}

impl Flaw {
    /// Whether something is missing for certain.
    pub fn is_loss(self) -> bool {
        self <= Self::Unreadable
    }

    /// What a whole capture's flaw means for a part of it, whose packets show their own losses.
    pub fn of_a_part(self) -> Option<Self> {
        match self {
            Self::EventsDiscarded | Self::PacketsLost | Self::Uncounted => None,
            Self::Unfinished => Some(self),
            _ => Some(Self::Elsewhere),
        }
    }
}

impl Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::EventsDiscarded => "the source discarded events",
            Self::PacketsLost => "packets were lost",
            Self::PacketsCorrupt => "packets arrived damaged",
            Self::LostAfterReset => "the first packets after a reset were lost",
            Self::Gaps => "the stream of events has gaps",
            Self::UndeclaredEvent => "the device sent events that its metadata lacks",
            Self::Unreadable => "some of the trace cannot be read",
            Self::Uncounted => "the packets do not reveal every kind of loss",
            Self::DamagedEdge => "skipped bytes may have been a stream's first or last packet",
            Self::DoubtfulRepeat => "a packet was left out as a repeat, and may have been none",
            Self::Silence => "a stream that should have sent a packet did not",
            Self::SourceOff => {
                "a source may have been off, though this capture did not ask for that"
            }
            Self::Absence => "the device was away, and nothing shows what it sent meanwhile",
            Self::Overrun => "the bridge, its driver or the host ran out of room",
            Self::Unfinished => "the capture is still running, or was killed",
            Self::NoPackets => "no packet came from a device",
            Self::Elsewhere => "the capture as a whole has a flaw that may lie in this part",
            Self::UnknownAccount => "capture.json cannot be understood",
        })
    }
}

impl Completeness {
    /// `Some(true)` if nothing is known or suspected to be missing, and `Some(false)` after a known loss.
    pub fn verdict(&self) -> Option<bool> {
        self.0
            .first()
            .map_or(Some(true), |worst| worst.is_loss().then_some(false))
    }

    /// Whether that is `Some(true)`.
    pub fn is_complete(&self) -> bool {
        self.0.is_empty()
    }

    /// The worst first.
    pub fn flaws(&self) -> impl Iterator<Item = Flaw> {
        self.0.iter().copied()
    }

    /// Takes in the flaws of another part.
    pub fn merge(&mut self, other: &Self) {
        self.extend(other.flaws());
    }

    /// Takes in the two counts of loss, of which `None` is not known.
    pub fn add_counts(&mut self, events_discarded: Option<u64>, packets_lost: Option<u64>) {
        for (count, flaw) in [
            (events_discarded, Flaw::EventsDiscarded),
            (packets_lost, Flaw::PacketsLost),
        ] {
            self.extend(count.map_or(Some(Flaw::Uncounted), |count| (count > 0).then_some(flaw)));
        }
    }
}

impl Extend<Flaw> for Completeness {
    fn extend<I: IntoIterator<Item = Flaw>>(&mut self, flaws: I) {
        self.0.extend(flaws);
    }
}

/// The verdict and its reasons, as a sentence.
impl Display for Completeness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reasons = Vec::from_iter(self.flaws().map(|it| it.to_string())).join("; ");
        match self.verdict() {
            Some(true) => f.write_str("Nothing was lost."),
            Some(false) => write!(f, "Not complete: {reasons}."),
            None => write!(f, "Not known to be complete: {reasons}."),
        }
    }
}

impl Serialize for Completeness {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Completeness", 2)?;
        fields.serialize_field("complete", &self.verdict())?;
        fields.serialize_field("flaws", &self.0)?;
        fields.end()
    }
}
