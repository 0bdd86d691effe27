//! What our emitter sends in a short form, and the events that it is stored as.
//!
//! | Sent | Stored |
//! |---|---|
//! | a lane of a wave | a state for each signal that it shows, and `hwtrace_watch` when those are others |
//! | the answers to `set` | `hwtrace_setting`, for each condition that they load |
//!
//! So a reader of the trace needs to know neither lanes nor registers.

use std::sync::Arc;

use hwtrace_ctf::{
    ByteOrder, Decoder, Encoding, EventClass, Field, FieldType, Integer, Metadata, ModelError,
    Role, StreamClass, Struct,
};

use super::lanes::Lane;
use crate::registers::SET;

/// The ids of the two new events. All others lie below them.
pub(crate) const WATCH_ID: u64 = 0xFFFE;
pub(crate) const SETTING_ID: u64 = 0xFFFF;

#[derive(Debug)]
pub(crate) struct Expansion {
    /// Of the packets once they are expanded.
    pub decoder: Decoder,
    pub lanes: Vec<Lane>,
    /// For each stream class that needs it, what becomes of each of its events.
    pub streams: Vec<Option<Vec<Fate>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// It keeps its payload, of so many bits.
    Kept(u64),
    /// It is the lane at this position.
    Lane(usize),
    /// The same as `Kept`, unless it answers a `set`.
    Answer(u64),
}

impl Expansion {
    /// `None` if the packets can be stored as they are.
    pub fn new(wire: &Metadata) -> Result<Option<Self>, ModelError> {
        let is_ours = wire.env("hwtrace_emitter").is_some() && wire.byte_order == ByteOrder::Little;
        if !is_ours {
            return Ok(None);
        }
        let (mut stored, mut lanes) = (wire.clone(), Vec::new());
        let streams = stored.streams.iter_mut();
        let streams = Vec::from_iter(streams.map(|stream| expand(wire, stream, &mut lanes)));
        if streams.iter().all(Option::is_none) {
            return Ok(None);
        }
        Ok(Some(Self {
            decoder: Decoder::new(stored.into())?,
            lanes,
            streams,
        }))
    }
}

fn expand(wire: &Metadata, stream: &mut StreamClass, lanes: &mut Vec<Lane>) -> Option<Vec<Fate>> {
    let mut own = Vec::new();
    let fate = |class: &EventClass| {
        let payload = class.payload.as_ref();
        let bits = payload.map_or(Some(0), |it| {
            it.fixed_bits().filter(|_| it.alignment() <= 8)
        })?;
        (class.id < WATCH_ID && class.context.is_none()).then_some(())?;
        Some(match Lane::of(wire, stream, class) {
            Some(lane) => {
                own.push(lane);
                Fate::Lane(lanes.len() + own.len() - 1)
            }
            None if answers_sets(class) => Fate::Answer(bits),
            None => Fate::Kept(bits),
        })
    };
    let fates: Vec<Fate> = stream.events.iter().map(fate).collect::<Option<_>>()?;
    let has_answers = fates.iter().any(|it| matches!(it, Fate::Answer(_)));
    if own.is_empty() && !has_answers || stream.event_context.is_some() {
        return None;
    }
    (stream.events).retain(|class| own.iter().all(|lane| lane.name != class.name));
    if !own.is_empty() {
        (stream.events).push(of_texts(WATCH_ID, "hwtrace_watch", ["lane", "signals"]));
    }
    if has_answers {
        (stream.events).push(of_texts(SETTING_ID, "hwtrace_setting", ["name", "text"]));
    }
    // A packet ends long before so many bits of time could wrap.
    let header = [(Role::EventId, 16), (Role::Timestamp, 32)];
    let header = header.map(|(role, bits)| Field::with_role(role, Integer::unsigned(bits)));
    stream.event_header = Some(Arc::new(Struct::aligned(header.into(), 8)));
    lanes.extend(own);
    Some(fates)
}

fn answers_sets(class: &EventClass) -> bool {
    let command = class.payload.as_ref().and_then(|it| it.field("command"));
    let has_set = |field: &Field| matches!(&field.ty, FieldType::Enum(it) if it.labels(SET.into()).eq(["set"]));
    class.name == "hwtrace_control" && command.is_some_and(has_set)
}

fn of_texts(id: u64, name: &str, fields: [&str; 2]) -> EventClass {
    let fields = fields.map(|name| Field::new(name, FieldType::String(Encoding::Utf8)));
    let mut class = EventClass::new(id, name);
    class.payload = Some(Struct::new(fields.into()).into());
    class
}
