//! What happened during a capture, and when: the lines of `log.jsonl`.

use std::fmt::{self, Display};
use std::time::SystemTime;

use hwtrace_link::{LinkError, News};
use serde::{Deserialize, Serialize, Serializer};

use crate::summary::StreamId;
use crate::trouble::Trouble;

/// A notice, with the host's time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stamped {
    /// When the bytes that showed it arrived.
    #[serde(serialize_with = "rfc3339")]
    pub time: SystemTime,
    /// The device's name, if there are several.
    #[serde(skip)]
    pub device: String,
    /// What happened.
    #[serde(flatten)]
    pub notice: Notice,
}

fn rfc3339<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_rfc3339_micros(*time))
}

/// Something that happened. Cycles are those of the stream's clock, or 0 where it has none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Notice {
    /// The source dropped events between two cycles.
    EventsDiscarded(Gap),
    /// Packets went missing between two cycles.
    PacketsLost(Gap),
    /// Damaged packets arrived. `cause` is that of the last.
    PacketsCorrupt { count: u64, cause: String },
    /// Bytes of a bare stream were no believable event.
    BytesSkipped { count: u64 },
    /// A stream's first packet had a count above 0: what it sent or dropped before is not known.
    Joined {
        #[serde(flatten)]
        stream: StreamId,
        packet_seq_num: u64,
    },
    /// The device was reset, and `run` begins.
    Reset { run: u64 },
    /// The device sent other metadata, and `run` begins.
    NewMetadata { run: u64 },
    /// The bridge or the driver ran out of room.
    Overrun { count: u64 },
    /// Reading paused, because storing fell behind.
    Stall { milliseconds: u64 },
    /// A packet that ended at `cycle` arrived at this notice's time. Clocks drift; these tell how.
    Time {
        #[serde(flatten)]
        stream: StreamId,
        cycle: u64,
        frequency_hz: u64,
    },
    /// The device went away, and the capture waits for it.
    Disconnected { cause: String },
    /// The device is back, after so long.
    Reconnected { milliseconds: u64 },
    /// Across an absence a stream's clock advanced far less than the host's, yet no reset was seen.
    PossibleReset {
        #[serde(flatten)]
        stream: StreamId,
        device_milliseconds: u64,
        host_milliseconds: u64,
    },
    /// The device's own trigger fired. Of firings within a second, only the last is noticed.
    DeviceTriggered {
        cause: String,
        cycle: u64,
        /// How many firings the capture has seen, with this one.
        #[serde(default)]
        firings: u64,
    },
    /// The link came to an end by itself.
    LinkClosed { cause: String },
    /// A piece is complete, at this path within the output folder.
    Piece { path: String },
    /// A piece was deleted to make room.
    PieceDeleted { path: String },
    /// A trigger opened a window.
    Trigger {
        cause: String,
        #[serde(flatten)]
        time: TriggerTime,
    },
    /// Another trigger made that window longer.
    TriggerAgain {
        cause: String,
        #[serde(flatten)]
        time: TriggerTime,
    },
    /// A condition was met that ends the capture.
    Stopping {
        cause: String,
        #[serde(flatten)]
        time: TriggerTime,
    },
    /// A memory image of so many bytes was searched, and this much of it was left out.
    Dump {
        bytes: u64,
        bytes_skipped: u64,
        packets_corrupt: u64,
    },
    /// Something that the user may want to put right.
    Warning {
        message: String,
        #[serde(skip)]
        remedy: Option<Remedy>,
    },
    /// Events with this id keep coming, and the metadata lacks it.
    UndeclaredEvent { id: u64 },
}

/// What would put a warning right. Whoever shows the warning has the words for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Remedy {
    /// Whatever mends this.
    Link(LinkError),
    Trouble(Trouble),
    GiveMetadata,
    SizeHistory,
    SetFrequency {
        hz: u64,
    },
}

/// When a trigger fired.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TriggerTime {
    /// Since the epoch, by the dates that the capture had then.
    pub nanoseconds: Option<i64>,
    /// The same by the device, which stays true as those dates are refined: its run,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<u64>,
    /// the name of a clock,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<String>,
    /// and the count of that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cycle: Option<u64>,
}

/// A loss in one stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Gap {
    #[serde(flatten)]
    pub stream: StreamId,
    #[serde(skip)]
    pub label: String,
    pub count: u64,
    pub begin_cycle: u64,
    pub end_cycle: u64,
}

impl From<News> for Notice {
    fn from(news: News) -> Self {
        match news {
            News::Overrun { count } => Self::Overrun { count },
            News::Disconnected { cause } => Self::Disconnected { cause },
            News::StillAway(error) => {
                Self::advice(format!("still waiting: {error}"), Remedy::Link(error))
            }
            News::Reconnected { absence } => Self::Reconnected {
                milliseconds: absence.as_millis() as u64,
            },
            News::Warning(message) => Self::warning(message),
        }
    }
}

impl Display for Stamped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&*self.device, &self.notice) {
            // A stream's label has its device's name already.
            ("", notice) | (_, notice @ (Notice::EventsDiscarded(_) | Notice::PacketsLost(_))) => {
                notice.fmt(f)
            }
            (device, notice) => write!(f, "{device}: {notice}"),
        }
    }
}

impl Notice {
    /// A warning with no remedy of its own.
    pub fn warning(message: impl Into<String>) -> Self {
        Self::Warning {
            message: message.into(),
            remedy: None,
        }
    }

    pub(crate) fn advice(message: impl Into<String>, remedy: Remedy) -> Self {
        Self::Warning {
            message: message.into(),
            remedy: Some(remedy),
        }
    }

    /// When and why a trigger fired, if this tells of one.
    pub fn trigger(&self) -> Option<(i64, &str)> {
        match self {
            Self::Trigger { cause, time }
            | Self::TriggerAgain { cause, time }
            | Self::Stopping { cause, time } => Some((time.nanoseconds?, cause)),
            _ => None,
        }
    }

    /// Whether it is for the log alone, and no news to someone who is watching.
    pub fn is_routine(&self) -> bool {
        matches!(
            self,
            Self::Time { .. }
                | Self::Joined { .. }
                | Self::Piece { .. }
                | Self::PieceDeleted { .. }
                | Self::Dump { .. }
        )
    }

    /// Whether it reports a loss that the summary counts too.
    pub fn is_loss(&self) -> bool {
        matches!(
            self,
            Self::EventsDiscarded(_) | Self::PacketsLost(_) | Self::PacketsCorrupt { .. }
        )
    }
}

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let some =
            |count: &u64, noun| format!("{count} {noun}{}", if *count == 1 { "" } else { "s" });
        let seconds = |milliseconds: &u64| *milliseconds as f64 / 1000.0;
        match self {
            Self::EventsDiscarded(Gap { label, count, .. }) => {
                write!(
                    f,
                    "{label}: {} discarded at the source",
                    some(count, "event")
                )
            }
            Self::PacketsLost(Gap { label, count, .. }) => {
                write!(f, "{label}: {} lost on the link", some(count, "packet"))
            }
            Self::PacketsCorrupt { count: 1, cause } => write!(f, "a corrupt packet: {cause}"),
            Self::PacketsCorrupt { count, cause } => {
                write!(f, "{count} corrupt packets; the last: {cause}")
            }
            Self::Joined {
                stream,
                packet_seq_num,
            } => {
                write!(
                    f,
                    "joined stream {} at its packet {packet_seq_num}",
                    stream.stream_id
                )
            }
            Self::BytesSkipped { count } => {
                write!(f, "{} skipped to find the next event", some(count, "byte"))
            }
            Self::Reset { run } => write!(f, "the device was reset: run {run} begins"),
            Self::NewMetadata { run } => write!(f, "the device has new metadata: run {run} begins"),
            Self::Overrun { count } => {
                write!(f, "{} in the bridge or its driver", some(count, "overrun"))
            }
            Self::Stall { milliseconds } => {
                write!(
                    f,
                    "reading paused for {milliseconds} ms, because storing fell behind"
                )
            }
            Self::Time { cycle, .. } => write!(f, "the device's clock is at cycle {cycle}"),
            Self::Disconnected { cause } => write!(f, "{cause}; waiting for it to come back"),
            Self::Reconnected { milliseconds } => {
                write!(f, "reconnected after {:.1} s", seconds(milliseconds))
            }
            Self::PossibleReset {
                device_milliseconds,
                host_milliseconds,
                ..
            } => write!(
                f,
                "the device may have been reset while it was away: its clock advanced {:.1} s in {:.1} s",
                seconds(device_milliseconds),
                seconds(host_milliseconds)
            ),
            Self::DeviceTriggered {
                cause,
                cycle,
                firings,
            } => {
                write!(f, "the device's trigger fired in cycle {cycle}: {cause}")?;
                match firings {
                    ..=1 => Ok(()),
                    _ => write!(f, " ({firings} firings so far)"),
                }
            }
            Self::LinkClosed { cause } => write!(f, "the link closed: {cause}"),
            Self::Piece { path } => write!(f, "{path} is complete"),
            Self::PieceDeleted { path } => write!(f, "{path} was deleted to make room"),
            Self::Trigger { cause, .. } => write!(f, "triggered by {cause}"),
            Self::TriggerAgain { cause, .. } => write!(f, "triggered again by {cause}"),
            Self::Stopping { cause, .. } => write!(f, "stopping on {cause}"),
            Self::Dump { bytes, .. } => write!(f, "searched an image of {bytes} bytes"),
            Self::Warning { message, .. } => f.write_str(message),
            Self::UndeclaredEvent { id } => write!(
                f,
                "the device sends events with id {id} ({id:#x}), which its metadata lacks; they are not stored"
            ),
        }
    }
}
