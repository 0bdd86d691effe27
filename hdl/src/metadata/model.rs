//! What the emitter's bytes mean, in the terms of CTF.

use std::collections::HashMap;

use hwtrace_ctf::{
    self as ctf, ByteOrder, Choice, Clock, Encoding, Enumeration, EnvValue, EventClass, Field,
    FieldType, Integer, Location, Mapping, Role, StreamClass, Struct, Variant,
};
use hwtrace_query::{Kind, Lookup};

use crate::description::{
    self, Description, Event, Form, Inputs, Source, Stream, Trigger, identifier,
};
use crate::plan::{Envelope, Plan, Wire, late_ns};

const WIRE_VERSION: i64 = 2;
const CONTROL_VERSION: i64 = 1;
pub(super) const EMITTER_KEY: &str = "hwtrace_emitter";
/// No header on the wire can hold this.
const FIRST_CARRIED_ID: u64 = 256;
const CLOCK: &str = "clk";

/// It has no UUID yet.
pub(super) fn of(plan: &Plan) -> ctf::Metadata {
    let (description, wire) = (plan.description, &plan.wire);
    let mut model = ctf::Metadata::new(ByteOrder::Little);
    model.packet_header = Some(packet_header(wire).into());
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
        model.streams.push(stream_class(wire, id, stream));
    }
    model.env.extend(description.sources().flat_map(meaning));
    let events = description
        .streams
        .iter()
        .flat_map(|it| it.events().chain(carried(it)));
    model.env.extend(events.clone().filter_map(wide_fields));
    model.env.extend(events.flat_map(field_lists));
    if description.control {
        model.env.extend(controls(description));
    }
    model
        .env
        .extend(description.trigger.iter().flat_map(program));
    model
}

fn number(value: u64) -> EnvValue {
    value.cast_signed().into()
}

fn stream_facts(description: &Description, stream: &Stream) -> Vec<(&'static str, u64)> {
    let mut facts = Vec::from_iter(stream.history.then_some(("history", 1)));
    if let Some(clock) = stream.clock {
        let [least, most] = late_ns(description, clock);
        facts.extend([("late_min_ns", least), ("late_max_ns", most)]);
        facts.push(("hz", clock.hz));
    }
    facts
}

/// What a reader needs to know to make sense of the source's events.
fn meaning(source: &Source) -> Vec<(String, EnvValue)> {
    let spans = source.spans.iter().map(|name| (name, Kind::Span));
    let kinds = [(&source.name, source.kind)].into_iter().chain(spans);
    let kinds = kinds.map(|(name, kind)| (format!("kind_{name}"), kind.name().into()));
    let facts = kinds.chain(source.facts.iter().cloned());
    Vec::from_iter(facts.map(|(key, value)| (format!("hwtrace_{key}"), value)))
}

/// Which of the event's fields are looked up in an ELF file, and which wide ones have a sign.
fn field_lists(event: &Event) -> impl Iterator<Item = (String, EnvValue)> {
    let list = |what: &str, is_listed: &dyn Fn(&&description::Field) -> bool| {
        let names = Vec::from_iter(event.fields.iter().filter(is_listed).map(|it| &*it.name));
        let key = format!("hwtrace_{what}_{}", identifier(&event.name));
        (!names.is_empty()).then(|| (key, names.join(",").as_str().into()))
    };
    let lookups = Lookup::ALL.map(|lookup| list(lookup.name(), &|it| it.lookup == Some(lookup)));
    let signed = list("signed", &|it| it.signed && it.form == Form::Wide);
    lookups.into_iter().chain([signed]).flatten()
}

/// Which of the event's arrays are each one integer, and of how many bits.
fn wide_fields(event: &Event) -> Option<(String, EnvValue)> {
    let wide = event.fields.iter().filter(|field| field.form == Form::Wide);
    let wide = Vec::from_iter(wide.map(|field| format!("{}:{}", field.name, field.bits)));
    let key = format!("hwtrace_wide_{}", identifier(&event.name));
    (!wide.is_empty()).then(|| (key, wide.join(",").as_str().into()))
}

/// What the host needs to know to command the emitter.
fn controls(description: &Description) -> Vec<(String, EnvValue)> {
    let mut env = vec![("hwtrace_control_version".into(), CONTROL_VERSION.into())];
    let sources = description.declared_streams().flat_map(|stream| {
        stream
            .declared_sources()
            .map(|source| (source, description.hz_of(stream)))
    });
    for (id, (source, hz)) in (1..).zip(sources) {
        let key = format!("hwtrace_source_{id}");
        env.push((key.clone(), source.name.as_str().into()));
        if let Some(cycles) = source.events[0].period_cycles() {
            env.push((format!("{key}_period"), number(cycles)));
            env.push((format!("{key}_hz"), number(hz)));
        }
    }
    env
}

/// What the host needs to know to load a condition.
fn program(trigger: &Trigger) -> Vec<(String, EnvValue)> {
    let Some(program) = &trigger.program else {
        return Vec::new();
    };
    let list = |inputs: &Inputs| {
        let entries = inputs.list.iter().map(|input| {
            let place = |it: &Option<u32>| it.map_or(":".into(), |bit| format!(":{bit}"));
            input.event.name.clone() + &String::from_iter(input.places.iter().map(place))
        });
        EnvValue::from(Vec::from_iter(entries).join(",").as_str())
    };
    let mut env = vec![
        ("comparators", number(program.comparators.into())),
        ("steps", number(program.steps.into())),
        ("delay", number(program.delay_cycles().into())),
        ("trigger", list(&program.trigger)),
    ];
    env.extend(program.filter.iter().map(|it| ("filter", list(it))));
    env.extend(trigger.has_cause.then(|| ("has_cause", number(1))));
    Vec::from_iter(
        env.into_iter()
            .map(|(key, value)| (format!("hwtrace_program_{key}"), value)),
    )
}

fn carried(stream: &Stream) -> impl Iterator<Item = &Event> + Clone {
    stream.sources.iter().flat_map(|source| &source.carried)
}

fn unsigned(role: Role, bits: u32) -> Field {
    Field::with_role(role, Integer::unsigned(bits))
}

/// The width of the stream's id and of the sizes.
fn size_bits(wire: &Wire) -> u32 {
    if wire.envelope == Envelope::Short {
        16
    } else {
        32
    }
}

fn packet_header(wire: &Wire) -> Struct {
    Struct::new(vec![
        unsigned(Role::Magic, 32),
        Field::with_role(Role::Uuid, FieldType::array(Integer::unsigned(8), 16)),
        unsigned(Role::StreamId, size_bits(wire)),
    ])
}

fn packet_context(wire: &Wire) -> Struct {
    let discarded = Integer::unsigned(64).aligned(if wire.envelope == Envelope::Padded {
        64
    } else {
        8
    });
    Struct::new(vec![
        unsigned(Role::ContentSize, size_bits(wire)),
        unsigned(Role::PacketSize, size_bits(wire)),
        unsigned(Role::TimestampBegin, 64),
        unsigned(Role::TimestampEnd, 64),
        unsigned(Role::PacketSeqNum, 32),
        Field::with_role(Role::EventsDiscarded, discarded),
    ])
}

/// Stock readers know the header by the names `id`, `v` and `timestamp`, and take the later `id`.
fn event_header(wire: &Wire) -> Struct {
    let packed = |bits| Integer::unsigned(bits).aligned(1);
    let form = |(value, (name, stamp_bits)): (i128, (&str, u32))| {
        let fields = vec![
            Field::with_role(Role::EventId, packed(wire.id_bits)),
            Field::with_role(Role::Timestamp, packed(stamp_bits)),
        ];
        (
            Mapping::new(name, value..=value),
            Choice::new(name, value..=value, Struct::new(fields)),
        )
    };
    let forms = ["near", "far"].into_iter().zip(wire.stamp_bits());
    let (mappings, choices) = (0..).zip(forms).map(form).unzip();
    let selector = Enumeration::new(packed(1), mappings);
    let form = Variant::new(Location::sibling(Role::EventId.name()), choices);
    let fields = vec![
        Field::with_role(Role::EventId, selector),
        Field::new("v", form),
    ];
    Struct::aligned(fields, wire.unit_bits)
}

fn stream_class(wire: &Wire, id: u64, stream: &Stream) -> StreamClass {
    let mut class = StreamClass::new(id);
    class.clock = Some(CLOCK.into());
    class.packet_context = Some(packet_context(wire).into());
    class.event_header = Some(event_header(wire).into());
    let events = (0..).zip(stream.events());
    let events = events.chain((FIRST_CARRIED_ID..).zip(carried(stream)));
    class.events = events.map(event_class).collect();
    class
}

fn event_class((id, event): (u64, &Event)) -> EventClass {
    let mut class = EventClass::new(id, &event.name);
    let fields: Vec<Field> = event.fields.iter().map(payload_field).collect();
    class.payload = (!fields.is_empty()).then(|| Struct::new(fields).into());
    class
}

fn payload_field(field: &description::Field) -> Field {
    let mut integer = Integer::unsigned(field.element_bits()).aligned(field.alignment_bits());
    integer.signed = field.signed && field.form != Form::Wide;
    integer.base = field.base;
    integer.encoding = (field.form == Form::Text).then_some(Encoding::Utf8);
    let length = field.wire_bits() / field.element_bits();
    match (field.form, field.labels.as_slice()) {
        (Form::Integer, []) => Field::new(&field.name, integer),
        (Form::Integer, labels) => {
            Field::new(&field.name, Enumeration::new(integer, mappings(labels)))
        }
        _ => Field::new(&field.name, FieldType::array(integer, length.into())),
    }
}

/// One mapping for each different label, in order of first use.
fn mappings(labels: &[(i128, String)]) -> Vec<Mapping> {
    let mut mappings: Vec<Mapping> = Vec::new();
    let mut places = HashMap::new();
    for &(value, ref label) in labels {
        let place = *places.entry(label).or_insert(mappings.len());
        match mappings.get_mut(place) {
            Some(mapping) => mapping.ranges.push(value..=value),
            None => mappings.push(Mapping::new(label, value..=value)),
        }
    }
    mappings
}
