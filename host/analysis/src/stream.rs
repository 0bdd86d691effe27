//! Where events come from.

use std::sync::Arc;

use hwtrace_ctf::{Clock, Dates, EnvValue, Metadata, Role, StreamClass};

use crate::symbols::Elf;
use crate::timebase::Timebase;

/// The key by which a trace names its device, if that is one of several in a capture.
pub const DEVICE_KEY: &str = "hwtrace_device";

/// The key by which such a trace says that its packets had no arrival times.
pub const UNDATED_KEY: &str = "hwtrace_undated";

/// How long a stream is waited for. After that it is taken to have had nothing to say.
pub const GRACE_NS: i64 = 2_000_000_000;

/// Numbers an analysis's streams from 0, in the order in which they were added. For a stored trace
/// it is [`hwtrace_ctf::Stream::index`].
pub type StreamId = usize;

/// One stream of one run.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// Its number.
    pub id: StreamId,
    /// The name that the description gave it, or else that of its file.
    pub name: String,
    /// The folder of its run, from the one that was opened, without any `part-00000`.
    pub run: String,
    /// That folder without any `run-00000`, which tells devices apart.
    pub device: String,
    /// The name that the capture gave its device, if there are several.
    pub board: String,
    /// A number, from 0 in the order of the streams, that a device's stream keeps from run to run.
    pub group: usize,
    /// A number that it shares with the streams that were recorded with it, in one stretch.
    pub recording: usize,
    /// That of the clock which stamps its events, if they have times.
    pub frequency_hz: Option<u64>,
    /// Those of that clock, unless its times are simply its cycles at that frequency.
    pub dates: Option<Dates>,
    /// Whether its dates are only those of a replay, except where they are synced.
    pub is_undated: bool,
    /// Whether its packets would show both kinds of loss.
    pub counts_losses: bool,
    /// Whether it is known beforehand that its first packets are missing.
    pub is_joined: bool,
    /// Whether it is our emitter's. An analysis finds that out for itself.
    pub is_hardware: bool,
    /// The least and the most by which its stamps are late. Likewise.
    pub late_ns: (i64, i64),
    /// The first stream that has its `board`. Likewise.
    pub first_of_board: StreamId,
    /// The file that gives its addresses and its logs their meaning, if there is one.
    pub elf: Option<Arc<Elf>>,
}

impl Stream {
    /// Its name, behind its device's if there are several.
    pub fn full_name(&self) -> String {
        match self.device.as_str() {
            "" => self.name.clone(),
            device => format!("{device}/{}", self.name),
        }
    }

    /// That of its clock, or else the one that readers assume.
    #[inline]
    pub fn hz(&self) -> u64 {
        self.frequency_hz.unwrap_or(Clock::DEFAULT_HZ)
    }

    /// How its times relate to its cycles.
    #[inline]
    pub fn timebase(&self) -> Timebase<'_> {
        Timebase {
            hz: self.hz(),
            dates: self.dates.as_ref(),
        }
    }

    /// The cycles from one time to a later one.
    #[inline]
    pub fn cycles_between(&self, earlier: i64, later: i64) -> u64 {
        self.timebase().cycles_between(earlier, later)
    }
}

/// The name that the description gave a stream, if it gave one.
pub fn declared_name(metadata: &Metadata, stream_id: u64, instance: Option<u64>) -> Option<String> {
    match (
        metadata.env(&format!("hwtrace_stream_{stream_id}"))?,
        instance,
    ) {
        (EnvValue::Text(name), None) => Some(name.clone()),
        (EnvValue::Text(name), Some(instance)) => Some(format!("{name}_{instance}")),
        (EnvValue::Integer(_), _) => None,
    }
}

/// Whether a stream sends only what lies around its device's trigger.
pub fn has_history(metadata: &Metadata, stream_id: u64) -> bool {
    (metadata.env(&format!("hwtrace_stream_{stream_id}_history"))).is_some()
}

/// The numbers of the leftmost and the rightmost bit of each wave's signal that does not count down to 0.
pub fn declared_ranges(metadata: &Metadata) -> impl Iterator<Item = (&str, (i64, i64))> {
    let lists = metadata.env.iter().filter_map(|(key, value)| match value {
        EnvValue::Text(list) if key.starts_with("hwtrace_ranges_") => Some(list),
        _ => None,
    });
    lists.flat_map(|list| list.split(',')).filter_map(|entry| {
        let (name, range) = entry.split_once(':')?;
        let (left, right) = range.split_once(':')?;
        Some((name, (left.parse().ok()?, right.parse().ok()?)))
    })
}

/// Whether the packets of such a stream would show both kinds of loss.
pub fn counts_losses(class: &StreamClass) -> bool {
    let has =
        |role| (class.packet_context.as_ref()).is_some_and(|it| it.field_with_role(role).is_some());
    has(Role::EventsDiscarded) && has(Role::PacketSeqNum)
}
