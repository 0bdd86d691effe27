//! A seeded producer of random layouts, and of packets for any layout.

#![allow(dead_code, reason = "each test file uses a part")]

use std::collections::HashMap;

use hwtrace_ctf::{
    Base, ByteOrder, Choice, Encoding, Enumeration, EventClass, Field, FieldType, Float, Integer,
    Length, Location, Mapping, Metadata, Origin, PACKET_MAGIC, Role, Scope, Struct, Variant, bits,
};

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mix = |z: u64, shift: u32, factor: u64| (z ^ z >> shift).wrapping_mul(factor);
        mix(
            mix(
                mix(self.0, 30, 0xBF58_476D_1CE4_E5B9),
                27,
                0x94D0_49BB_1331_11EB,
            ),
            31,
            1,
        )
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.word() % bound
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u64) as usize].clone()
    }
}

pub const TYPE_1: &str = "struct {
    enum : integer { size = 5; } { compact = 0 ... 30, extended } id;
    variant <id> {
        struct { integer { size = 27; } timestamp; } compact;
        struct { u32 id; u64 timestamp; } extended;
    } v;
} align(32)";
pub const TYPE_2: &str = "struct {
    enum : integer { size = 16; align = 16; } { compact = 0 ... 65534, extended } id;
    variant <id> {
        struct { u32 timestamp; } compact;
        struct { u32 id; u64 timestamp; } extended;
    } v;
}";
pub const PLAIN: &str = "struct { integer { size = 8; } id; u64 timestamp; }";
pub const PACKED: &str = "struct { integer { size = 21; } timestamp; integer { size = 6; } id; }";

/// A trace with a full envelope, these event headers and these `event` blocks.
pub fn trace(order: &str, event_header: &str, events: &str) -> Metadata {
    let text = format!(
        "typealias integer {{ size = 32; align = 32; }} := u32;
        typealias integer {{ size = 64; align = 32; }} := u64;
        trace {{
            major = 1; minor = 8; byte_order = {order};
            uuid = \"00010203-0405-0607-0809-0a0b0c0d0e0f\";
            packet.header := struct {{ u32 magic; integer {{ size = 8; }} uuid[16]; u32 stream_id; }};
        }};
        clock {{ name = cycles; }};
        stream {{
            packet.context := struct {{
                u32 content_size, packet_size;
                u64 timestamp_begin, timestamp_end;
                u32 packet_seq_num;
                u64 events_discarded;
            }};
            event.header := {event_header};
        }};
        {events}"
    );
    Metadata::from_tsdl(&text).unwrap()
}

pub fn random_trace(random: &mut Random) -> Metadata {
    let mut metadata = trace(
        random.pick(&["le", "be"]),
        random.pick(&[TYPE_1, TYPE_2, PLAIN, PACKED]),
        "",
    );
    let stream = &mut metadata.streams[0];
    let mut context = stream.packet_context.as_ref().unwrap().fields().to_vec();
    context.push(Field::new("lanes", Integer::unsigned(2)));
    stream.packet_context = Some(Struct::new(context).into());
    let mut layouts = Layouts { random, names: 0 };
    for id in [0, 1, 2, 7, 30, 31, 45] {
        let mut event = EventClass::new(id, format!("event {id}"));
        // Babeltrace 2.0 aborts on a sequence in an event's own context.
        event.context = (id == 7).then(|| layouts.structure(0).into());
        event.payload = Some(layouts.structure(id % 4).into());
        stream.events.push(event);
    }
    metadata
}

struct Layouts<'a> {
    random: &'a mut Random,
    names: u32,
}

impl Layouts<'_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("{}{}", self.random.pick(&["f", "_f", ""]), self.names)
    }

    fn integer(&mut self) -> Integer {
        let mut integer = Integer::unsigned(1 + self.random.below(64) as u32);
        integer.signed = self.random.pick(&[true, false]);
        integer.base = self
            .random
            .pick(&[Base::Decimal, Base::Decimal, Base::Binary]);
        integer.aligned(self.random.pick(&[1, 1, 1, 2, 8, 16, 32, 64, 128]))
    }

    fn structure(&mut self, depth: u64) -> Struct {
        let mut fields = Vec::new();
        for _ in 0..self.random.below(5) {
            let ty = self.any(depth, &mut fields);
            fields.push(Field::new(self.name(), ty));
        }
        Struct::aligned(fields, self.random.pick(&[1, 1, 8, 32]))
    }

    /// Adds to `before` the fields that the type refers to.
    fn any(&mut self, depth: u64, before: &mut Vec<Field>) -> FieldType {
        match self.random.below(if depth == 0 { 4 } else { 11 }) {
            0..3 => self.integer().into(),
            3 => self
                .random
                .pick(&[Float::new(8, 24), Float::new(11, 53)])
                .into(),
            4 => FieldType::String(Encoding::Utf8),
            5 => self.structure(depth - 1).into(),
            6 => FieldType::array(self.any(depth - 1, before), self.random.below(4)),
            7 => {
                let length = self.source(Integer::unsigned(2).into(), before);
                FieldType::sequence(self.any(depth - 1, before), length)
            }
            8 => {
                let length = Location {
                    origin: Origin::Scope(Scope::PacketContext),
                    path: vec!["lanes".into()],
                };
                FieldType::sequence(self.integer(), length)
            }
            _ => {
                let labels = [("low", -2..=-1), ("high", 0..=1)];
                let mappings = labels
                    .clone()
                    .map(|(label, range)| Mapping::new(label, range));
                let tag = self.source(
                    Enumeration::new(Integer::signed(2), mappings.into()).into(),
                    before,
                );
                let choices = labels
                    .map(|(label, range)| Choice::new(label, range, self.structure(depth - 1)));
                Variant::new(tag, choices.into()).into()
            }
        }
    }

    fn source(&mut self, ty: FieldType, before: &mut Vec<Field>) -> Location {
        let name = self.name();
        before.push(Field::new(&name, ty));
        Location::sibling(name)
    }
}

/// Writes packets of the first stream, with random values in the fields that have no role.
pub struct Producer<'a> {
    metadata: &'a Metadata,
    random: &'a mut Random,
    bytes: Vec<u8>,
    offset: u64,
    /// The latest value of each name.
    values: HashMap<&'a str, i128>,
    places: HashMap<Role, (u64, u32)>,
    event_id: u64,
    packets: u64,
    pub clock: u64,
    /// The class id and the clock of each event so far.
    pub record: Vec<(u64, u64)>,
}

impl<'a> Producer<'a> {
    pub fn new(metadata: &'a Metadata, random: &'a mut Random) -> Self {
        let (bytes, values, places, record) = Default::default();
        Self {
            metadata,
            random,
            bytes,
            offset: 0,
            values,
            places,
            event_id: 0,
            packets: 0,
            clock: 0,
            record,
        }
    }

    /// The packet ends with 4 bytes of padding.
    pub fn packet(&mut self, events: u64) -> Vec<u8> {
        let stream = &self.metadata.streams[0];
        self.offset = 0;
        for root in [&self.metadata.packet_header, &stream.packet_context] {
            self.structure(root.as_ref().unwrap());
        }
        for _ in 0..events {
            let class = &stream.events[self.random.below(stream.events.len() as u64) as usize];
            self.event_id = class.id;
            self.clock += self.random.below(1 << 20);
            self.record.push((class.id, self.clock));
            for root in [
                &stream.event_header,
                &stream.event_context,
                &class.context,
                &class.payload,
            ]
            .into_iter()
            .flatten()
            {
                self.structure(root);
            }
        }
        let packet_bits = self.offset.next_multiple_of(32) + 32;
        self.bytes.resize(packet_bits as usize / 8, 0);
        let closing = [
            (Role::ContentSize, self.offset),
            (Role::PacketSize, packet_bits),
            (Role::TimestampEnd, self.clock),
        ];
        for (role, value) in closing {
            let (offset, width) = self.places[&role];
            bits::write(
                &mut self.bytes,
                offset,
                width,
                self.metadata.byte_order,
                value,
            )
            .unwrap();
        }
        self.packets += 1;
        std::mem::take(&mut self.bytes)
    }

    fn put(&mut self, width: u32, order: Option<ByteOrder>, value: u64) {
        let order = order.unwrap_or(self.metadata.byte_order);
        self.bytes
            .resize((self.offset + u64::from(width)).div_ceil(8) as usize, 0);
        bits::write(&mut self.bytes, self.offset, width, order, value).unwrap();
        self.offset += u64::from(width);
    }

    fn structure(&mut self, structure: &'a Struct) {
        self.offset = self.offset.next_multiple_of(structure.alignment().into());
        for field in structure.fields() {
            self.field(&field.name, field.role, &field.ty);
        }
    }

    fn integer(&mut self, name: &'a str, role: Option<Role>, integer: &Integer) {
        let raw = match role {
            Some(Role::Magic) => PACKET_MAGIC.into(),
            Some(Role::EventId) => self.event_id.min(bits::mask(integer.bits)),
            Some(Role::PacketSeqNum) => self.packets,
            Some(role) if role.is_time() => self.clock,
            Some(_) => 0,
            None => self.random.word(),
        } & bits::mask(integer.bits);
        let value = if integer.signed {
            bits::sign_extend(raw, integer.bits).into()
        } else {
            raw.into()
        };
        self.values.insert(name, value);
        self.places
            .extend(role.map(|role| (role, (self.offset, integer.bits))));
        self.put(integer.bits, integer.byte_order, raw);
    }

    fn field(&mut self, name: &'a str, role: Option<Role>, ty: &'a FieldType) {
        self.offset = self.offset.next_multiple_of(ty.alignment().into());
        match ty {
            _ if role == Some(Role::Uuid) => (0..16).for_each(|byte| self.put(8, None, byte)),
            FieldType::Struct(structure) => self.structure(structure),
            FieldType::Float(float) => {
                let raw = self.random.word();
                self.put(float.bits(), float.byte_order, raw);
            }
            FieldType::String(_) => {
                let text = self.random.pick(&["a\0", "two words\0", "größer\0"]);
                text.bytes().for_each(|byte| self.put(8, None, byte.into()));
            }
            FieldType::Array(array) => {
                let length = match &array.length {
                    Length::Fixed(length) => (*length).into(),
                    Length::Field(location) => self.values[&*location.path[0]],
                    _ => unreachable!(),
                };
                (0..length).for_each(|_| self.field("", None, &array.element));
            }
            FieldType::Variant(variant) => {
                let tag = self.values[&*variant.selector.path[0]];
                let choice = variant
                    .choices
                    .iter()
                    .find(|choice| choice.ranges[0].contains(&tag));
                self.field("", None, &choice.unwrap().field.ty);
            }
            _ => self.integer(name, role, ty.integer().unwrap()),
        }
    }
}
