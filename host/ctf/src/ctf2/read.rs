//! Turns fragments into the model.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use uuid::Uuid;

use super::json::{Document, Json, Object};
use super::read_types::TypeReader;
use super::{SEPARATOR, check, names};
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk::NO_STREAM_ID;
use crate::{
    ByteOrder, Clock, Dialect, EnvValue, EventClass, Identity, Metadata, Scope, StreamClass, Struct,
};

pub(crate) fn read(text: &str) -> Parsed<Metadata> {
    let mut reader = Reader {
        metadata: Metadata::new(ByteOrder::Little),
        types: TypeReader::new(),
        has_trace_class: false,
        clocks: HashSet::new(),
        streams: HashMap::new(),
        second_stream: None,
        event_ids: HashSet::new(),
    };
    let mut start = 0;
    for fragment in text.split(SEPARATOR) {
        // Producers pad with zeros.
        let end = start
            + fragment
                .trim_end_matches(['\0', ' ', '\t', '\r', '\n'])
                .len();
        let is_last = start + fragment.len() == text.len();
        if end > start {
            let document = Document::parse(&text[..end], start).map_err(|fault| match fault {
                Fault {
                    incomplete: true,
                    at,
                    ..
                } if !is_last => Fault::new(at, "this fragment is not closed"),
                fault => fault,
            })?;
            document
                .root()
                .object(|fragment| reader.fragment(fragment))?;
        }
        start += fragment.len() + 1;
    }
    reader.finish(text.len())
}

struct Reader {
    /// Its dialect is CTF 2 once the preamble has been read.
    metadata: Metadata,
    types: TypeReader,
    has_trace_class: bool,
    clocks: HashSet<String>,
    /// The index of each stream class, by its id.
    streams: HashMap<u64, usize>,
    /// Where the second of them is declared.
    second_stream: Option<usize>,
    /// The stream id and the id of each event so far.
    event_ids: HashSet<(u64, u64)>,
}

impl Reader {
    fn finish(mut self, end: usize) -> Parsed<Metadata> {
        if self.metadata.streams.is_empty() {
            return Err(Fault::incomplete(end, "there is no data stream class"));
        }
        self.metadata.byte_order = self.types.byte_order.unwrap_or(ByteOrder::Little);
        check::check(&self.metadata)
            .map_err(|breach| Fault::new(self.types.place(&breach.within), breach.error.0))?;
        match self.second_stream {
            Some(at) if !self.metadata.tells_streams_apart() => Err(Fault::new(at, NO_STREAM_ID)),
            _ => Ok(self.metadata),
        }
    }

    fn fragment(&mut self, fragment: &mut Object) -> Parsed<()> {
        let kind = fragment.required("type")?;
        match (&*kind.text()?, self.metadata.dialect == Dialect::Ctf2) {
            ("preamble", false) => self.preamble(fragment),
            ("preamble", true) => Err(kind.fault("there is already a preamble")),
            (_, false) => Err(kind.fault("the first fragment must be the preamble")),
            ("field-class-alias", _) => self.types.define_alias(fragment),
            ("trace-class", _) => self.trace_class(fragment),
            ("clock-class", _) => self.clock_class(fragment),
            ("data-stream-class", _) => self.stream_class(fragment),
            ("event-record-class", _) => self.event_class(fragment),
            (other, _) => Err(kind.fault(format!("unknown fragment type `{other}`"))),
        }
    }

    fn preamble(&mut self, fragment: &mut Object) -> Parsed<()> {
        let version = fragment.required("version")?;
        if version.number::<u64>()? != 2 {
            return Err(version.fault("only version 2 is supported"));
        }
        self.metadata.dialect = Dialect::Ctf2;
        self.metadata.uuid = fragment.optional("uuid", uuid)?;
        Ok(())
    }

    fn scope(&mut self, scope: Scope, fragment: &mut Object) -> Parsed<Option<Arc<Struct>>> {
        fragment.optional(names::scope_property(scope), |json| {
            self.types.root(scope, json)
        })
    }

    fn trace_class(&mut self, fragment: &mut Object) -> Parsed<()> {
        if std::mem::replace(&mut self.has_trace_class, true) {
            return Err(fragment.json.fault("there is already a trace class"));
        }
        self.metadata.identity = identity(fragment)?;
        self.metadata.packet_header = self.scope(Scope::PacketHeader, fragment)?;
        for (key, value) in fragment
            .optional("environment", Json::entries)?
            .into_iter()
            .flatten()
        {
            self.types.pay(key, |budget| budget.spend_field(""))?;
            self.metadata.env.push((key.text()?, env_value(value)?));
        }
        Ok(())
    }

    fn clock_class(&mut self, fragment: &mut Object) -> Parsed<()> {
        let (id, frequency) = (fragment.required("id")?, fragment.required("frequency")?);
        let mut clock = Clock::new(id.text()?, frequency.number()?);
        if clock.frequency_hz == 0 {
            return Err(frequency.fault("a clock's frequency cannot be 0"));
        }
        if !self.clocks.insert(clock.name.clone()) {
            return Err(id.fault(format!("two clocks have the id `{}`", clock.name)));
        }
        self.types
            .pay(id, |budget| budget.spend(4 * size_of::<Clock>()))?;
        clock.identity = identity(fragment)?;
        clock.uuid = clock.identity.uid.as_ref().and_then(|uid| uid.parse().ok());
        clock.description = fragment.optional("description", Json::text)?;
        clock.precision_cycles = fragment.optional("precision", Json::number)?.unwrap_or(0);
        clock.accuracy_cycles = fragment.optional("accuracy", Json::number)?;
        match fragment.take("origin") {
            Some(word) if word.is_text() => {
                clock.absolute = word.one_of(&[("unix-epoch", true)])?
            }
            origin => clock.origin = origin.map(|json| json.object(identity)).transpose()?,
        }
        if let Some(offset) = fragment.take("offset-from-origin") {
            offset.object(|offset| {
                clock.offset_seconds = offset.optional("seconds", Json::number)?.unwrap_or(0);
                clock.offset_cycles = offset.optional("cycles", Json::number)?.unwrap_or(0);
                Ok(())
            })?;
        }
        self.metadata.clocks.push(clock);
        Ok(())
    }

    fn stream_class(&mut self, fragment: &mut Object) -> Parsed<()> {
        let id = fragment.optional("id", Json::number)?.unwrap_or(0);
        if self
            .streams
            .insert(id, self.metadata.streams.len())
            .is_some()
        {
            return Err(fragment.json.fault(format!("two streams have the id {id}")));
        }
        if self.streams.len() == 2 {
            self.second_stream = Some(fragment.json.at());
        }
        self.types.pay(fragment.json, |budget| {
            budget.spend(4 * size_of::<StreamClass>())
        })?;
        let clock = fragment.optional("default-clock-class-id", |json| match json.text()? {
            id if self.clocks.contains(&id) => Ok(id),
            id => Err(json.fault(format!("no earlier clock has the id `{id}`"))),
        })?;
        let stream = StreamClass {
            identity: identity(fragment)?,
            clock,
            packet_context: self.scope(Scope::PacketContext, fragment)?,
            event_header: self.scope(Scope::EventHeader, fragment)?,
            event_context: self.scope(Scope::StreamEventContext, fragment)?,
            ..StreamClass::new(id)
        };
        self.metadata.streams.push(stream);
        Ok(())
    }

    fn event_class(&mut self, fragment: &mut Object) -> Parsed<()> {
        let id = fragment.optional("id", Json::number)?.unwrap_or(0);
        let stream_id = fragment
            .optional("data-stream-class-id", Json::number)?
            .unwrap_or(0);
        let Some(&stream) = self.streams.get(&stream_id) else {
            return Err(fragment
                .json
                .fault(format!("no earlier stream has the id {stream_id}")));
        };
        if !self.event_ids.insert((stream_id, id)) {
            let clash = format!("two events of stream {stream_id} have the id {id}");
            return Err(fragment.json.fault(clash));
        }
        self.types
            .pay(fragment.json, |budget| budget.spend_field(""))?;
        let Identity {
            namespace,
            name,
            uid,
        } = identity(fragment)?;
        let attributes = fragment.take("attributes");
        let level = attribute(attributes, "log-level");
        let level = names::LOG_LEVELS
            .iter()
            .position(|&name| Some(name) == level.as_deref());
        let event = EventClass {
            namespace,
            uid,
            log_level: level.map(|level| level as i64),
            emf_uri: attribute(attributes, "emf-uri"),
            context: self.scope(Scope::EventContext, fragment)?,
            payload: self.scope(Scope::Payload, fragment)?,
            ..EventClass::new(id, name.unwrap_or_default())
        };
        self.metadata.streams[stream].events.push(event);
        Ok(())
    }
}

fn identity(object: &mut Object) -> Parsed<Identity> {
    Ok(Identity {
        namespace: object.optional("namespace", Json::text)?,
        name: object.optional("name", Json::text)?,
        uid: object.optional("uid", Json::text)?,
    })
}

fn uuid(json: Json) -> Parsed<Uuid> {
    let bytes = json
        .elements()?
        .map(Json::number)
        .collect::<Parsed<Vec<u8>>>()?;
    Uuid::from_slice(&bytes).map_err(|_| json.fault("a UUID must have 16 bytes"))
}

fn env_value(json: Json) -> Parsed<EnvValue> {
    if json.is_text() {
        return json.text().map(EnvValue::Text);
    }
    // As in CTF 1.8, the upper half of the unsigned numbers reads as negative.
    let unsigned = |_| json.number::<u64>().map(u64::cast_signed);
    json.number().or_else(unsigned).map(EnvValue::Integer)
}

/// An attribute that Babeltrace or LTTng defines. Attributes may hold anything, so none is wrong.
fn attribute(attributes: Option<Json>, name: &str) -> Option<String> {
    fn property<'d>(json: Json<'d>, name: &str) -> Option<Json<'d>> {
        let mut entries = json.entries().ok()?;
        Some(
            entries
                .find(|(key, _)| key.text().is_ok_and(|key| key == name))?
                .1,
        )
    }
    let mut owners = names::ATTRIBUTE_OWNERS.iter();
    owners.find_map(|owner| property(property(attributes?, owner)?, name)?.text().ok())
}
