//! Turns TSDL's blocks into the model.

use std::collections::{HashMap, HashSet};

use super::attributes::{Attributes, Block, Value};
use super::lower_types::Lowering;
use super::version;
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk;
use crate::{
    ByteOrder, Clock, Dialect, EnvValue, EventClass, Metadata, Role, Scope, StreamClass,
    proposal_packet,
};

/// Blocks may come in any order. `end` is the length of the text.
pub(super) fn lower(blocks: &[Block], end: usize) -> Parsed<Metadata> {
    let named = |keyword| {
        let matching = blocks.iter().filter(move |block| block.keyword == keyword);
        matching.map(|block| &block.attributes)
    };
    let missing = || Fault::incomplete(end, "there is no `trace` block");
    let trace = named("trace").next().ok_or_else(missing)?;
    if let Some(second) = named("trace").nth(1) {
        return Err(Fault::new(second.at, "there is already a `trace` block"));
    }
    let dialect = dialect(trace)?;
    let mut metadata = Metadata::new(match dialect {
        Dialect::Proposal => trace.byte_order("byte_order")?.unwrap_or(ByteOrder::Little),
        _ => trace.required("byte_order", Attributes::byte_order)?,
    });
    metadata.dialect = dialect;
    metadata.uuid = trace.uuid()?;
    metadata.env = named("env").flat_map(env_entries).collect();
    metadata.clocks = clocks(named("clock"))?;

    let mut types = Lowering::new(dialect, &metadata.env, &metadata.clocks);
    metadata.packet_header = types.scope(Scope::PacketHeader, trace)?;
    if dialect == Dialect::Proposal {
        metadata
            .packet_header
            .get_or_insert_with(|| proposal_packet::header().into());
    }
    let mut streams = Streams::default();
    for block in named("stream") {
        streams.declare(block, &mut types)?;
        if streams.classes.len() == 2 && !metadata.tells_streams_apart() {
            return Err(Fault::new(block.at, walk::NO_STREAM_ID));
        }
    }
    for block in named("event") {
        streams.add_event(block, &mut types)?;
    }
    metadata.streams = streams.classes;
    Ok(metadata)
}

fn dialect(trace: &Attributes) -> Parsed<Dialect> {
    let major: u64 = trace.required("major", Attributes::number)?;
    let minor: u64 = trace.required("minor", Attributes::number)?;
    version::dialect(major, minor).ok_or_else(|| {
        let cause = format!("this is CTF {major}.{minor}, and TSDL is read for 1.8 and before 1.7");
        Fault::new(trace.at, cause)
    })
}

fn env_entries(block: &Attributes) -> impl Iterator<Item = (String, EnvValue)> {
    block.list.iter().filter_map(|entry| {
        let value = match &entry.value {
            // Like Babeltrace, read the upper half of the unsigned numbers as negative.
            Value::Number(number) => EnvValue::Integer(*number as i64),
            other => EnvValue::Text(other.text()?),
        };
        Some((entry.key.clone(), value))
    })
}

fn clocks<'a>(blocks: impl Iterator<Item = &'a Attributes<'a>>) -> Parsed<Vec<Clock>> {
    let mut names = HashSet::new();
    let unique = |block: &Attributes| match clock(block)? {
        clock if names.insert(clock.name.clone()) => Ok(clock),
        clock => Err(Fault::new(
            block.at,
            format!("two clocks are named `{}`", clock.name),
        )),
    };
    blocks.map(unique).collect()
}

fn clock(block: &Attributes) -> Parsed<Clock> {
    let frequency_hz = block.number("freq")?.unwrap_or(Clock::DEFAULT_HZ);
    if frequency_hz == 0 {
        return Err(Fault::new(block.at, "a clock's `freq` cannot be 0"));
    }
    let seconds: i64 = block.number("offset_s")?.unwrap_or(0);
    let cycles: i128 = block.number("offset")?.unwrap_or(0);
    // A negative count of cycles borrows whole seconds.
    let borrowed = cycles.div_euclid(frequency_hz.into()).min(0);
    let too_early = |_| Fault::new(block.at, "this clock's offset is out of range");
    Ok(Clock {
        uuid: block.uuid()?,
        description: block.text("description")?,
        precision_cycles: block.number("precision")?.unwrap_or(0),
        offset_seconds: (i128::from(seconds) + borrowed)
            .try_into()
            .map_err(too_early)?,
        offset_cycles: (cycles - borrowed * i128::from(frequency_hz)) as u64,
        absolute: block.boolean("absolute")?,
        ..Clock::new(block.required("name", Attributes::text)?, frequency_hz)
    })
}

#[derive(Default)]
struct Streams {
    classes: Vec<StreamClass>,
    by_id: HashMap<u64, usize>,
    /// The stream id and the id of each event so far.
    event_ids: HashSet<(u64, u64)>,
}

impl Streams {
    fn declare<'a>(&mut self, block: &'a Attributes<'a>, types: &mut Lowering<'a>) -> Parsed<()> {
        let mut stream = StreamClass::new(block.number("id")?.unwrap_or(0));
        if self.by_id.insert(stream.id, self.classes.len()).is_some() {
            return Err(Fault::new(
                block.at,
                format!("two streams have the id {}", stream.id),
            ));
        }
        types.begin_stream(&stream);
        stream.packet_context = types.scope(Scope::PacketContext, block)?;
        let has = |role| {
            stream
                .packet_context
                .iter()
                .any(|context| context.field_with_role(role).is_some())
        };
        if types.dialect == Dialect::Proposal && !(has(Role::ContentSize) && has(Role::PacketSize))
        {
            let cause =
                "before CTF 1.7 `packet.context` must have `content_size` and `packet_size`";
            return Err(Fault::new(block.at, cause));
        }
        stream.event_header = types.scope(Scope::EventHeader, block)?;
        stream.event_context = types.scope(Scope::StreamEventContext, block)?;
        stream.clock = types.clock.take();
        self.classes.push(stream);
        Ok(())
    }

    fn add_event<'a>(&mut self, block: &'a Attributes<'a>, types: &mut Lowering<'a>) -> Parsed<()> {
        let index = self.stream_of(block, types.dialect)?;
        let stream = &mut self.classes[index];
        let id = block.number("id")?.unwrap_or(0);
        if !self.event_ids.insert((stream.id, id)) {
            let clash = format!("two events of stream {} have the id {id}", stream.id);
            return Err(Fault::new(block.at, clash));
        }
        types.begin_stream(stream);
        stream.events.push(EventClass {
            log_level: block.number("loglevel")?,
            emf_uri: block.text("model.emf.uri")?,
            context: types.scope(Scope::EventContext, block)?,
            payload: types.scope(Scope::Payload, block)?,
            ..EventClass::new(id, block.required("name", Attributes::text)?)
        });
        stream.clock = types.clock.take();
        Ok(())
    }

    fn stream_of(&mut self, event: &Attributes, dialect: Dialect) -> Parsed<usize> {
        if self.classes.is_empty() {
            if dialect == Dialect::Proposal {
                return Err(Fault::incomplete(event.at, "there is no `stream` block"));
            }
            // A trace of one stream need not declare it.
            self.by_id.insert(0, 0);
            self.classes.push(StreamClass::new(0));
        }
        let fault = |cause: String| Fault::new(event.at, cause);
        let key = if dialect == Dialect::Proposal {
            "stream"
        } else {
            "stream_id"
        };
        match event.number::<u64>(key)?.or(event.number("stream_id")?) {
            Some(id) => self
                .by_id
                .get(&id)
                .copied()
                .ok_or_else(|| fault(format!("no stream has the id {id}"))),
            None if self.classes.len() == 1 => Ok(0),
            None => Err(fault(format!(
                "`{key}` is missing, and there are several streams"
            ))),
        }
    }
}
