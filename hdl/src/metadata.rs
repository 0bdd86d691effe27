//! The trace's metadata, its UUID, and the packet that carries it.

use std::collections::HashMap;
use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use hwtrace_ctf::{
    self as ctf, ByteOrder, Choice, Clock, Enumeration, EnvValue, EventClass, Field, FieldType,
    Integer, Location, Mapping, MetadataHeader, Role, StreamClass, Struct, Variant,
};
use uuid::{Uuid, uuid};

use crate::description::{self, Description, Event, Header, Source, SourceKind, Stream};
use crate::output::File;

const WIRE_VERSION: i64 = 1;
const CONTROL_VERSION: i64 = 1;
/// The namespace of the name-based UUIDs of generated traces.
const UUID_NAMESPACE: Uuid = uuid!("8d1b6f0e-52c7-4b0a-9c35-7e4fa1d2b968");
const EMITTER_KEY: &str = "hwtrace_emitter";
const CLOCK: &str = "clk";
const GZIP: u8 = 2;
const CRC_32: u8 = 3;

pub struct Metadata {
    /// A hash of the text as it is without a UUID.
    pub uuid: Uuid,
    pub file: File,
}

impl Metadata {
    pub fn of(description: &Description) -> Self {
        let text = |model: &ctf::Metadata| model.to_tsdl().expect("the description was checked");
        let mut model = model(description);
        let uuid = Uuid::new_v5(&UUID_NAMESPACE, text(&model).as_bytes());
        model.uuid = Some(uuid);
        let file = File::sealed("metadata", &text(&model));
        Self { uuid, file }
    }

    /// The text as one CTF 1.8 metadata packet: compressed, checksummed and padded to 32 bits.
    pub fn packet(&self) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        let written = encoder.write_all(self.file.text.as_bytes());
        let content = written.and(encoder.finish()).expect("a Vec takes it all");

        let mut header = MetadataHeader::new(ByteOrder::Little, self.uuid, content.len())
            .expect("a description is far smaller than a packet can be");
        header.compression_scheme = GZIP;
        header.checksum_scheme = CRC_32;
        header.checksum = crc32fast::hash(&content);
        header.packet_bits = header.content_bits.next_multiple_of(32);

        let mut packet = [&header.to_bytes()[..], &content].concat();
        packet.resize(header.packet_bytes(), 0);
        packet
    }
}

/// The emitter that `text` is the metadata of, if it is any's.
pub fn emitter_named_in(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(&format!("\n\t{EMITTER_KEY} = \""))?;
    rest.split('"').next()
}

fn model(description: &Description) -> ctf::Metadata {
    let mut model = ctf::Metadata::new(ByteOrder::Little);
    model.packet_header = Some(packet_header().into());
    model.clocks = vec![Clock::new(CLOCK, description.clock_hz)];
    model.env = vec![
        ("tracer_name".into(), "hwtrace".into()),
        ("hwtrace_wire_version".into(), WIRE_VERSION.into()),
        ("hwtrace_packet_trailer".into(), "crc32".into()),
        (EMITTER_KEY.into(), description.name.as_str().into()),
    ];
    for (id, stream) in (0..).zip(&description.streams) {
        let key = format!("hwtrace_stream_{id}");
        model.env.push((key.clone(), stream.name.as_str().into()));
        let facts = stream_facts(description, stream).into_iter();
        let facts = facts.map(|(name, value)| (format!("{key}_{name}"), number(value)));
        model.env.extend(facts);
        model.streams.push(stream_class(id, stream));
    }
    model.env.extend(description.sources().flat_map(meaning));
    let events = description.streams.iter().flat_map(Stream::events);
    model.env.extend(events.filter_map(wide_fields));
    if description.control {
        model.env.extend(controls(description));
    }
    model
}

fn number(value: u64) -> EnvValue {
    value.cast_signed().into()
}

fn stream_facts(description: &Description, stream: &Stream) -> Vec<(&'static str, u64)> {
    let mut facts = Vec::from_iter(stream.history.then_some(("history", 1)));
    if let Some(clock) = stream.clock {
        let [least, most] = clock.late_ns(description.clock_hz);
        facts.extend([("late_min_ns", least), ("late_max_ns", most)]);
        facts.push(("hz", clock.hz));
    }
    facts
}

/// What a reader needs to know to make sense of the source's events.
fn meaning(source: &Source) -> Vec<(String, EnvValue)> {
    let kind = match source.kind {
        SourceKind::Event | SourceKind::Status => "plain",
        SourceKind::Counter { .. } => "counter",
        SourceKind::Gauge => "gauge",
        SourceKind::State => "state",
        SourceKind::Handshake { .. } => "handshake",
        SourceKind::SpanBegin(_) | SourceKind::SpanEnd(_) => "span",
    };
    let mut facts = vec![("kind", kind)];
    if let SourceKind::SpanBegin(span) = source.kind {
        facts.push(("order", span.order.name()));
        let lumps_tags = span.count.is_some_and(|count| count.lumps_tags);
        facts.extend(lumps_tags.then_some(("open", "all")));
    }
    let entry = |(key, value): (_, &str)| (format!("hwtrace_{key}_{}", source.name), value.into());
    facts.into_iter().map(entry).collect()
}

/// Which of the event's arrays are each one integer, and of how many bits.
fn wide_fields(event: &Event) -> Option<(String, EnvValue)> {
    let wide = event.fields.iter().filter(|field| field.wide);
    let wide = Vec::from_iter(wide.map(|field| format!("{}:{}", field.name, field.port_bits)));
    let key = format!("hwtrace_wide_{}", event.name);
    (!wide.is_empty()).then(|| (key, wide.join(",").as_str().into()))
}

/// What the host needs to know to command the emitter.
fn controls(description: &Description) -> Vec<(String, EnvValue)> {
    let mut env = vec![("hwtrace_control_version".into(), CONTROL_VERSION.into())];
    let sources = description.declared_streams().flat_map(|stream| {
        let hz = stream.clock.map_or(description.clock_hz, |clock| clock.hz);
        let declared = stream.sources.iter().filter(|source| source.is_declared());
        declared.map(move |source| (source, hz))
    });
    for (id, (source, hz)) in (1..).zip(sources) {
        let key = format!("hwtrace_source_{id}");
        env.push((key.clone(), source.name.as_str().into()));
        if let Some(cycles) = source.events[0].period_cycles {
            env.push((format!("{key}_period"), number(cycles)));
            env.push((format!("{key}_hz"), number(hz)));
        }
    }
    env
}

fn unsigned(role: Role, bits: u32) -> Field {
    Field::with_role(role, Integer::unsigned(bits))
}

fn packet_header() -> Struct {
    Struct::new(vec![
        unsigned(Role::Magic, 32),
        Field::with_role(Role::Uuid, FieldType::array(Integer::unsigned(8), 16)),
        unsigned(Role::StreamId, 32),
    ])
}

fn packet_context() -> Struct {
    Struct::new(vec![
        unsigned(Role::ContentSize, 32),
        unsigned(Role::PacketSize, 32),
        unsigned(Role::TimestampBegin, 64),
        unsigned(Role::TimestampEnd, 64),
        unsigned(Role::PacketSeqNum, 32),
        unsigned(Role::EventsDiscarded, 64),
    ])
}

/// The header in full, though the emitter never needs its extended form.
fn event_header(header: Header) -> Struct {
    let escape = (1 << header.id_bits) - 1;
    let compact = vec![unsigned(Role::Timestamp, header.stamp_bits)];
    let extended = vec![unsigned(Role::EventId, 32), unsigned(Role::Timestamp, 64)];
    let forms = [
        ("compact", 0..=escape - 1, compact),
        ("extended", escape..=escape, extended),
    ];
    let (mappings, choices) = forms
        .into_iter()
        .map(|(name, ids, fields)| {
            let mapping = Mapping::new(name, ids.clone());
            (mapping, Choice::new(name, ids, Struct::new(fields)))
        })
        .unzip();
    let id = Enumeration::new(Integer::unsigned(header.id_bits), mappings);
    let form = Variant::new(Location::sibling(Role::EventId.name()), choices);
    let fields = vec![Field::with_role(Role::EventId, id), Field::new("v", form)];
    Struct::aligned(fields, 32)
}

fn stream_class(id: u64, stream: &Stream) -> StreamClass {
    let mut class = StreamClass::new(id);
    class.clock = Some(CLOCK.into());
    class.packet_context = Some(packet_context().into());
    class.event_header = Some(event_header(stream.header()).into());
    class.events = (0..).zip(stream.events()).map(event_class).collect();
    class
}

fn event_class((id, event): (u64, &Event)) -> EventClass {
    let mut class = EventClass::new(id, &event.name);
    let fields: Vec<Field> = event.fields.iter().map(payload_field).collect();
    class.payload = (!fields.is_empty()).then(|| Struct::new(fields).into());
    class
}

fn payload_field(field: &description::Field) -> Field {
    let mut integer = Integer::unsigned(field.bits).aligned(1);
    integer.signed = field.signed;
    integer.base = field.base;
    match (field.length, field.labels.as_slice()) {
        (Some(length), _) => Field::new(&field.name, FieldType::array(integer, length.into())),
        (None, []) => Field::new(&field.name, integer),
        (None, labels) => Field::new(&field.name, Enumeration::new(integer, mappings(labels))),
    }
}

/// One mapping for each different label, in order of first use.
fn mappings(labels: &[String]) -> Vec<Mapping> {
    let mut mappings: Vec<Mapping> = Vec::new();
    let mut places = HashMap::new();
    for (value, label) in (0..).zip(labels) {
        let place = *places.entry(label).or_insert(mappings.len());
        match mappings.get_mut(place) {
            Some(mapping) => mapping.ranges.push(value..=value),
            None => mappings.push(Mapping::new(label, value..=value)),
        }
    }
    mappings
}
