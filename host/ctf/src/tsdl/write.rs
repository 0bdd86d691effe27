//! Writes a model's blocks as TSDL.

use std::fmt::Display;
use std::sync::Arc;

use super::names::{self, quote};
use super::shapes::{Line, Shapes};
use super::write_types::{TypeWriter, byte_order_name};
use crate::{Clock, EnvValue, EventClass, Metadata, ModelError, Role, Scope, StreamClass, Struct};

impl Metadata {
    /// The CTF 1.8 text of this model, as Babeltrace 1.5 and 2 read it.
    ///
    /// Parsing the text gives an equal model, but for what CTF 1.8 says through names: a field with
    /// a [`Role`] takes the role's name, a variant's option takes that of its label, and such a
    /// label gains an underscore if it is a keyword. An option that nothing chooses is left out.
    ///
    /// Of CTF 2's types, a boolean or a bit map becomes an integer, a BLOB an array, an optional a
    /// variant, and a plain selector an enumeration.
    ///
    /// # Errors
    /// The model contradicts itself, passes a [limit](crate::limits), or has what CTF 1.8 cannot
    /// say, such as a name with more in it than letters, digits and underscores.
    pub fn to_tsdl(&self) -> Result<String, ModelError> {
        self.check_sizes_count_bits()?;
        let mut types = TypeWriter::new(self)?;
        let mut blocks = self.blocks(&mut types)?;
        // A tag is written before the variant that shows how it and its labels must be spelled.
        if types.restart(self)? {
            blocks = self.blocks(&mut types)?;
        }
        let mut text = String::from("/* CTF 1.8 */\n");
        let mut declared = 0;
        for block in &blocks {
            let last_type = block.lines.iter().filter_map(|line| line.ty).max();
            declared = types.shapes.write_aliases(&mut text, declared, last_type);
            block.write(&mut text, &types.shapes);
        }
        Ok(text)
    }

    /// The trace, the environment if there is one, the clocks, then streams and their events.
    fn blocks<'m>(&'m self, types: &mut TypeWriter<'m>) -> Result<Vec<Block>, ModelError> {
        let mut blocks = vec![trace_block(self, types)?];
        if !self.env.is_empty() {
            blocks.push(env_block(&self.env)?);
        }
        for clock in &self.clocks {
            blocks.push(clock_block(clock, self.clocks.len() == 1)?);
        }
        let header = self.packet_header.as_ref();
        let has_id = header.is_some_and(|header| header.field_with_role(Role::StreamId).is_some());
        for stream in &self.streams {
            // Babeltrace refuses a stream id that no packet can carry.
            let id = (has_id || stream.id != 0 || self.streams.len() > 1).then_some(stream.id);
            let block = stream_block(stream, id, types)?;
            if !block.lines.is_empty() || stream.events.is_empty() {
                blocks.push(block);
            }
            for event in &stream.events {
                blocks.push(event_block(event, id, types)?);
            }
        }
        Ok(blocks)
    }
}

struct Block {
    keyword: &'static str,
    /// `text` is a whole attribute, or the key to which `ty` is assigned.
    lines: Vec<Line>,
}

impl Block {
    fn new(keyword: &'static str) -> Self {
        Self {
            keyword,
            lines: Vec::new(),
        }
    }

    fn set(&mut self, key: &str, value: impl Display) {
        self.lines.push(Line {
            ty: None,
            text: format!("{key} = {value}"),
        });
    }

    fn set_some(&mut self, key: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.set(key, value);
        }
    }

    fn scope<'m>(
        &mut self,
        scope: Scope,
        root: &'m Option<Arc<Struct>>,
        types: &mut TypeWriter<'m>,
    ) -> Result<(), ModelError> {
        if let Some(ty) = types.scope(scope, root.as_deref())? {
            self.lines.push(Line {
                ty: Some(ty),
                text: names::scope_key(scope).to_owned(),
            });
        }
        Ok(())
    }

    fn write(&self, out: &mut String, shapes: &Shapes) {
        out.extend(["\n", self.keyword, " {\n"]);
        for line in &self.lines {
            out.extend(["\t", &line.text]);
            if let Some(ty) = line.ty {
                out.push_str(" := ");
                shapes.write(out, ty, 1);
            }
            out.push_str(";\n");
        }
        out.push_str("};\n");
    }
}

fn trace_block<'m>(
    metadata: &'m Metadata,
    types: &mut TypeWriter<'m>,
) -> Result<Block, ModelError> {
    let mut block = Block::new("trace");
    block.set("major", 1);
    block.set("minor", 8);
    block.set_some("uuid", metadata.uuid.map(|uuid| quote(&uuid.to_string())));
    block.set("byte_order", byte_order_name(metadata.byte_order));
    block.scope(Scope::PacketHeader, &metadata.packet_header, types)?;
    Ok(block)
}

fn env_block(env: &[(String, EnvValue)]) -> Result<Block, ModelError> {
    let mut block = Block::new("env");
    for (key, value) in env {
        if !key.split('.').all(names::is_identifier) {
            return Err(ModelError(names::not_a_name(key)));
        }
        match value {
            EnvValue::Integer(number) => block.set(key, number),
            EnvValue::Text(text) => block.set(key, quote(text)),
        }
    }
    Ok(block)
}

fn clock_block(clock: &Clock, only_clock: bool) -> Result<Block, ModelError> {
    let mut block = Block::new("clock");
    // `map` cannot spell any other name, and only a trace's one clock is found without a `map`.
    match &clock.name {
        name if names::is_identifier(name) => block.set("name", name),
        name if only_clock => block.set("name", quote(name)),
        name => return Err(ModelError(names::not_a_name(name))),
    }
    block.set_some("uuid", clock.uuid.map(|uuid| quote(&uuid.to_string())));
    block.set_some("description", clock.description.as_deref().map(quote));
    block.set("freq", clock.frequency_hz);
    block.set("precision", clock.precision_cycles);
    block.set("offset_s", clock.offset_seconds);
    block.set("offset", clock.offset_cycles);
    block.set_some("absolute", clock.absolute.then_some(true));
    Ok(block)
}

fn stream_block<'m>(
    stream: &'m StreamClass,
    id: Option<u64>,
    types: &mut TypeWriter<'m>,
) -> Result<Block, ModelError> {
    types.walk.owner = format!("stream {}", stream.id);
    types.clock = stream
        .clock
        .as_deref()
        .filter(|name| names::is_identifier(name));
    let mut block = Block::new("stream");
    block.set_some("id", id);
    block.scope(Scope::PacketContext, &stream.packet_context, types)?;
    block.scope(Scope::EventHeader, &stream.event_header, types)?;
    block.scope(Scope::StreamEventContext, &stream.event_context, types)?;
    Ok(block)
}

fn event_block<'m>(
    event: &'m EventClass,
    stream_id: Option<u64>,
    types: &mut TypeWriter<'m>,
) -> Result<Block, ModelError> {
    types.walk.owner = format!("event {:?}", event.name);
    let mut block = Block::new("event");
    block.set("name", quote(&event.name));
    block.set("id", event.id);
    block.set_some("stream_id", stream_id);
    block.set_some("loglevel", event.log_level);
    block.set_some("model.emf.uri", event.emf_uri.as_deref().map(quote));
    block.scope(Scope::EventContext, &event.context, types)?;
    block.scope(Scope::Payload, &event.payload, types)?;
    Ok(block)
}
