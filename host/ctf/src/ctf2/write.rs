//! Writes a model's classes as fragments.

use std::sync::Arc;

use super::write_json::{Object, Value};
use super::write_types::TypeWriter;
use super::{SEPARATOR, check, names};
use crate::{
    Clock, EnvValue, EventClass, Identity, Metadata, ModelError, Scope, StreamClass, Struct,
};

impl Metadata {
    /// The CTF 2 text of this model, under which the same streams read the same.
    ///
    /// A type that is used twice becomes an alias, and timestamps without a clock get one of
    /// [`Clock::DEFAULT_HZ`]. The fields of checksums and schemes become plain data.
    ///
    /// ```
    /// use hwtrace_ctf::Metadata;
    ///
    /// let old = Metadata::from_tsdl(
    ///     "trace { major = 1; minor = 8; byte_order = le; };
    ///      event { name = tick; fields := struct { string note; }; };",
    /// )?;
    /// let new = Metadata::from_bytes(old.to_ctf2()?.as_bytes())?;
    /// assert_eq!(new.streams, old.streams);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The model contradicts itself, passes a [limit](crate::limits), or has what CTF 2 cannot say.
    pub fn to_ctf2(&self) -> Result<String, ModelError> {
        self.check_sizes_count_bits()?;
        check::check(self).map_err(|breach| breach.error)?;
        let mut writer = Writer {
            types: TypeWriter::new(self),
            text: String::new(),
        };
        let uuid = self
            .uuid
            .map(|uuid| uuid.into_bytes().into_iter().collect::<Value>());
        writer.emit(
            Object::of_type("preamble")
                .with("version", 2_u8)
                .with_some("uuid", uuid),
        );
        let trace = Object::of_type("trace-class")
            .with_identity(&self.identity)
            .with_some("environment", environment(self));
        writer.fragment(
            trace,
            "the packet header",
            [(Scope::PacketHeader, &self.packet_header)],
        )?;
        self.clocks
            .iter()
            .for_each(|clock| writer.emit(clock_class(clock)));
        let mut assumed = None;
        for stream in &self.streams {
            let mut clock = stream.clock.as_ref();
            if clock.is_none() && stream.has_time() {
                clock = Some(assumed.get_or_insert_with(|| writer.assume_clock(self)));
            }
            writer.stream(stream, clock)?;
        }
        // TSDL may declare none, but CTF 2 needs one.
        if self.streams.is_empty() {
            writer.emit(Object::of_type("data-stream-class"));
        }
        Ok(writer.text)
    }
}

struct Writer {
    types: TypeWriter,
    text: String,
}

impl Writer {
    fn emit(&mut self, fragment: Object) {
        let json = serde_json::to_string_pretty(&Value::from(fragment));
        self.text.push(SEPARATOR);
        self.text.extend([&json.expect("every key is text"), "\n"]);
    }

    /// Writes `fragment` with these scopes, after the aliases that they need.
    fn fragment<const N: usize>(
        &mut self,
        mut fragment: Object,
        owner: &str,
        scopes: [(Scope, &Option<Arc<Struct>>); N],
    ) -> Result<(), ModelError> {
        for (scope, root) in scopes {
            let class = root
                .clone()
                .map(|root| self.types.class(&root.into(), None));
            let class = class
                .transpose()
                .map_err(|cause| ModelError(format!("{owner}: {cause}")));
            fragment = fragment.with_some(names::scope_property(scope), class?);
        }
        for alias in std::mem::take(&mut self.types.new_aliases) {
            self.emit(alias);
        }
        self.emit(fragment);
        Ok(())
    }

    /// Declares a clock for the timestamps that have none, and gives its id.
    fn assume_clock(&mut self, metadata: &Metadata) -> String {
        let longest = metadata.clocks.iter().map(|clock| clock.name.len()).max();
        let id = format!("default{}", "_".repeat(longest.unwrap_or(0)));
        self.emit(clock_class(&Clock::new(&id, Clock::DEFAULT_HZ)));
        id
    }

    fn stream(&mut self, stream: &StreamClass, clock: Option<&String>) -> Result<(), ModelError> {
        let class = Object::of_type("data-stream-class")
            .with("id", stream.id)
            .with_identity(&stream.identity)
            .with_some("default-clock-class-id", clock);
        let scopes = [
            (Scope::PacketContext, &stream.packet_context),
            (Scope::EventHeader, &stream.event_header),
            (Scope::StreamEventContext, &stream.event_context),
        ];
        self.fragment(class, &format!("stream {}", stream.id), scopes)?;
        for event in &stream.events {
            let scopes = [
                (Scope::EventContext, &event.context),
                (Scope::Payload, &event.payload),
            ];
            self.fragment(
                event_class(event, stream.id),
                &format!("event {:?}", event.name),
                scopes,
            )?;
        }
        Ok(())
    }
}

/// Of two entries with one name, the last counts.
fn environment(metadata: &Metadata) -> Option<Object> {
    let mut seen = std::collections::HashSet::new();
    let entries: Vec<_> = metadata
        .env
        .iter()
        .rev()
        .filter(|(key, _)| seen.insert(key))
        .collect();
    let object = entries
        .iter()
        .rev()
        .fold(Object::default(), |object, (key, value)| match value {
            EnvValue::Integer(number) => object.with(key, *number),
            EnvValue::Text(text) => object.with(key, text),
        });
    object.unless_empty()
}

fn clock_class(clock: &Clock) -> Object {
    let mut identity = clock.identity.clone();
    // Readers relate two clocks only if both have a name and a UID.
    if identity == Identity::default() {
        identity.name = Some(clock.name.clone());
        identity.uid = clock.uuid.map(|uuid| uuid.to_string());
    }
    let origin: Option<Value> = match &clock.origin {
        _ if clock.absolute => Some("unix-epoch".into()),
        origin => origin
            .as_ref()
            .map(|origin| Object::default().with_identity(origin).into()),
    };
    // The cycles must come to less than a second.
    let carried = clock.offset_cycles / clock.frequency_hz;
    let offset = Object::default()
        .with(
            "seconds",
            i128::from(clock.offset_seconds) + i128::from(carried),
        )
        .with("cycles", clock.offset_cycles % clock.frequency_hz);
    Object::of_type("clock-class")
        .with("id", &clock.name)
        .with_identity(&identity)
        .with_some("description", clock.description.as_ref())
        .with("frequency", clock.frequency_hz)
        .with_some("origin", origin)
        .with("offset-from-origin", offset)
        .with_some(
            "precision",
            Some(clock.precision_cycles).filter(|&cycles| cycles > 0),
        )
        .with_some("accuracy", clock.accuracy_cycles)
}

fn event_class(event: &EventClass, stream_id: u64) -> Object {
    let level = event
        .log_level
        .and_then(|level| names::LOG_LEVELS.get(usize::try_from(level).ok()?));
    let attributes = Object::default()
        .with_some("log-level", level.copied())
        .with_some("emf-uri", event.emf_uri.as_ref());
    let attributes =
        Object::default().with_some(names::ATTRIBUTE_OWNERS[0], attributes.unless_empty());
    Object::of_type("event-record-class")
        .with("id", event.id)
        .with("data-stream-class-id", stream_id)
        .with_some("namespace", event.namespace.as_ref())
        .with_some("name", Some(&event.name).filter(|name| !name.is_empty()))
        .with_some("uid", event.uid.as_ref())
        .with_some("attributes", attributes.unless_empty())
}
