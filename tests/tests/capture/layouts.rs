//! Random layouts and values, spelled in CTF 1.8 and in the proposal before 1.7. It uses none of
//! the code under test, and leaves it to Babeltrace to say what the bytes mean.

use std::fmt::Write;

use fastrand::Rng;

/// The two spellings of a layout. Their events have the same bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Ctf1,
    Proposal,
}

#[derive(Clone, Copy)]
struct Integer {
    bits: usize,
    alignment: usize,
    signed: bool,
    base: u32,
    /// Whether it is in the other byte order than the trace.
    swapped: bool,
}

enum Type {
    Integer(Integer),
    Enum(Integer),
    Float { exponent: usize, mantissa: usize },
    String,
    Text(usize),
    Struct(Vec<Member>),
    Array(Box<Type>, usize),
}

enum Member {
    Plain(Type),
    /// Declared through a `typedef` or a `typealias` in the structure's own scope.
    Aliased(Type, bool),
    Sequence(Integer, Type),
    /// A tag, and then a structure that holds a variant of two options.
    Variant(Integer, [Type; 2]),
}

/// A stream's event context, and each event's payload.
pub struct Layout {
    is_big_endian: bool,
    /// The widths of the id and of the time in a compact header: type 1 or type 2.
    header: (usize, usize),
    context: Type,
    payloads: Vec<(u64, Type)>,
}

impl Integer {
    fn packed(bits: usize) -> Self {
        Self {
            bits,
            alignment: 1,
            signed: false,
            base: 10,
            swapped: false,
        }
    }

    fn random(random: &mut Rng, bits: usize) -> Self {
        let alignment = [1, 1, 1, 2, 8, 8, 16, 32, 64][random.usize(..9)];
        Self {
            bits,
            alignment,
            signed: random.bool(),
            base: match [10, 10, 2, 8, 16][random.usize(..5)] {
                // Babeltrace 2.0 prints 0x0 for any such number.
                16 if (61..64).contains(&bits) => 10,
                base => base,
            },
            // Within a byte the order cannot change.
            swapped: bits.is_multiple_of(8) && alignment >= 8 && random.bool(),
        }
    }
}

impl Type {
    fn random(random: &mut Rng, depth: u32) -> Self {
        let (bits, narrow) = (random.usize(1..=64), random.usize(3..6));
        match random.u32(..if depth == 0 { 8 } else { 11 }) {
            0..3 => Self::Integer(Integer::random(random, bits)),
            3 => Self::Integer(Integer::random(random, 8 << (bits % 4))),
            4 => Self::Enum(Integer::random(random, narrow)),
            5 => {
                let (exponent, mantissa) = [(8, 24), (11, 53)][bits % 2];
                Self::Float { exponent, mantissa }
            }
            6 => Self::String,
            7 => Self::Text(narrow),
            8 => Self::Array(Self::random(random, depth - 1).into(), bits % 4),
            _ => Self::structure(random, depth - 1),
        }
    }

    fn structure(random: &mut Rng, depth: u32) -> Self {
        let count = random.usize(..5);
        Self::Struct((0..count).map(|_| Member::random(random, depth)).collect())
    }

    fn alignment(&self) -> usize {
        match self {
            Self::Integer(integer) | Self::Enum(integer) => integer.alignment,
            Self::Float { .. } | Self::String | Self::Text(_) => 8,
            Self::Struct(members) => members.iter().map(Member::alignment).fold(1, usize::max),
            Self::Array(element, _) => element.alignment(),
        }
    }
}

impl Member {
    fn random(random: &mut Rng, depth: u32) -> Self {
        let (ty, bits) = (Type::random(random, depth), random.usize(3..=32));
        let source = Integer::random(random, bits);
        match random.u32(..8) {
            0 => Self::Sequence(source, ty),
            1 => Self::Variant(source, [ty, Type::random(random, depth)]),
            2 => Self::Aliased(ty, random.bool()),
            _ => Self::Plain(ty),
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Self::Plain(ty) | Self::Aliased(ty, _) => ty.alignment(),
            Self::Sequence(length, element) => length.alignment.max(element.alignment()),
            Self::Variant(tag, _) => tag.alignment,
        }
    }
}

impl Layout {
    pub fn random(random: &mut Rng) -> Self {
        Self {
            is_big_endian: random.bool(),
            header: [(5, 27), (16, 32)][random.usize(..2)],
            context: Type::structure(random, 0),
            payloads: [0, 1, 2, 30, 31, 70_000]
                .map(|id| (id, Type::structure(random, id as u32 % 3)))
                .into(),
        }
    }

    pub fn metadata(&self, dialect: Dialect) -> String {
        let spell = Speller {
            dialect,
            is_big_endian: self.is_big_endian,
        };
        let [u8, u32, u64] = [8, 32, 64].map(|bits| format!("integer {{ size = {bits}; }}"));
        let (trace, stream_key) = match dialect {
            Dialect::Proposal => ("trace { major = 0; minor = 1; };".into(), "stream"),
            Dialect::Ctf1 => (
                format!(
                    "/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = {};
                    packet.header := struct {{ {u32} magic; {u8} unused[16]; {u32} stream_id; }}; }};",
                    if self.is_big_endian { "be" } else { "le" }
                ),
                "stream_id",
            ),
        };
        let (id_bits, time_bits) = self.header;
        let extended = (1 << id_bits) - 1;
        let id = spell.enumeration(
            Integer {
                alignment: 8,
                ..Integer::packed(id_bits)
            },
            &format!("compact = 0 ... {}, extended", extended - 1),
        );
        let mut text = format!(
            "{trace}
            stream {{
                id = 0;
                packet.context := struct {{ {u32} content_size, packet_size; {u64} timestamp_begin; }};
                event.header := struct {{
                    {id} id;
                    variant <id> {{
                        struct {{ integer {{ size = {time_bits}; }} timestamp; }} compact;
                        struct {{ {u32} id; {u64} timestamp; }} extended;
                    }} v;
                }};
                event.context := {};
            }};\n",
            spell.declaration(&self.context, "")
        );
        for (id, payload) in &self.payloads {
            let fields = spell.declaration(payload, "");
            writeln!(
                text,
                "event {{ name = e{id}; id = {id}; {stream_key} = 0; fields := {fields}; }};"
            )
            .unwrap();
        }
        text
    }

    /// Packets with so many events each, the same for the same `random`.
    pub fn stream(&self, dialect: Dialect, random: Rng, events: &[usize]) -> Vec<u8> {
        let (mut stream, mut clock) = (Vec::new(), 0);
        let mut out = Writer {
            bytes: Vec::new(),
            offset: 0,
            is_big_endian: self.is_big_endian,
            random,
        };
        for &count in events {
            for word in [0xC1FC_1FC1, 0, 0, 0, 0, 0, 0, 0] {
                out.put(Integer::packed(32), word);
            }
            out.put(Integer::packed(64), clock);
            for _ in 0..count {
                clock += out.random.u64(..1 << 26);
                self.event(&mut out, clock);
            }
            let (content_bits, packet_bytes) = (out.offset, out.bytes.len() + 3);
            let sizes = match dialect {
                Dialect::Ctf1 => [content_bits, 8 * packet_bytes],
                Dialect::Proposal => [content_bits.div_ceil(8), packet_bytes],
            };
            out.offset = 24 * 8;
            for size in sizes {
                out.put(Integer::packed(32), size as u64);
            }
            stream.extend(out.bytes.drain(..).chain([0xEE; 3]));
            out.offset = 0;
        }
        stream
    }

    fn event(&self, out: &mut Writer, clock: u64) {
        let (id, payload) = &self.payloads[out.random.usize(..self.payloads.len())];
        let (id_bits, time_bits) = self.header;
        let extended = (1 << id_bits) - 1;
        out.align(8);
        out.put(Integer::packed(id_bits), extended.min(*id));
        if *id < extended {
            out.put(Integer::packed(time_bits), clock);
        } else {
            out.align(8);
            out.put(Integer::packed(32), *id);
            out.put(Integer::packed(64), clock);
        }
        out.value(&self.context);
        out.value(payload);
    }
}

struct Speller {
    dialect: Dialect,
    is_big_endian: bool,
}

impl Speller {
    fn integer(&self, integer: Integer) -> String {
        let Integer {
            bits,
            alignment,
            signed,
            base,
            swapped,
        } = integer;
        let order = match (swapped, self.is_big_endian) {
            (false, _) => "native",
            (true, false) => "network",
            (true, true) => "le",
        };
        format!(
            "integer {{ size = {bits}; align = {alignment}; signed = {signed}; base = {base}; byte_order = {order}; }}"
        )
    }

    fn enumeration(&self, integer: Integer, labels: &str) -> String {
        match self.dialect {
            Dialect::Ctf1 => format!("enum : {} {{ {labels} }}", self.integer(integer)),
            Dialect::Proposal => format!("enum <{}> {{ {labels} }}", self.integer(integer)),
        }
    }

    fn declaration(&self, ty: &Type, name: &str) -> String {
        let specifier = match ty {
            Type::Integer(integer) => self.integer(*integer),
            Type::Enum(integer) if integer.signed => {
                self.enumeration(*integer, r#"low = -4 ... -2, next, "so so" = 1 ... 3"#)
            }
            Type::Enum(integer) => {
                self.enumeration(*integer, "zero, some = 2 ... 5, six, zero = 7")
            }
            Type::Float { exponent, mantissa } => {
                format!("floating_point {{ exp_dig = {exponent}; mant_dig = {mantissa}; }}")
            }
            Type::String => "string".into(),
            Type::Text(length) => {
                return format!("integer {{ size = 8; encoding = UTF8; }} {name}[{length}]");
            }
            Type::Struct(members) => {
                let members = members.iter().enumerate();
                let members: String = members.map(|(i, member)| self.member(member, i)).collect();
                format!("struct {{ {members} }}")
            }
            Type::Array(element, length) => {
                return self.declaration(element, &format!("{name}[{length}]"));
            }
        };
        format!("{specifier} {name}")
    }

    fn member(&self, member: &Member, index: usize) -> String {
        let name = format!("m{index}");
        let is_proposal = self.dialect == Dialect::Proposal;
        match member {
            Member::Plain(ty) => format!("{}; ", self.declaration(ty, &name)),
            // Babeltrace 2.0 forgets the underscores before the names in an alias.
            Member::Aliased(ty, _) if self.declaration(ty, "").contains("__") => {
                format!("{}; ", self.declaration(ty, &name))
            }
            Member::Aliased(ty, true) if !matches!(ty, Type::Array(..) | Type::Text(_)) => {
                let sign = if is_proposal { ":" } else { ":=" };
                format!(
                    "typealias {} {sign} t{index}; t{index} {name}; ",
                    self.declaration(ty, "")
                )
            }
            Member::Aliased(ty, _) => {
                format!(
                    "typedef {}; t{index} {name}; ",
                    self.declaration(ty, &format!("t{index}"))
                )
            }
            Member::Sequence(length, element) if is_proposal => {
                format!(
                    "{}; ",
                    self.declaration(element, &format!("{name}[{}]", self.integer(*length)))
                )
            }
            Member::Sequence(length, element) => format!(
                "{} __{name}_length; {}; ",
                self.integer(Integer {
                    signed: false,
                    ..*length
                }),
                self.declaration(element, &format!("{name}[__{name}_length]"))
            ),
            Member::Variant(tag, [a, b]) => format!(
                "{} {name}_tag; struct {{ variant <{name}_tag> {{ {}; {}; }} v; }} {name}; ",
                self.enumeration(*tag, "a, b = 1 ... 3"),
                self.declaration(a, "a"),
                self.declaration(b, "b")
            ),
        }
    }
}

struct Writer {
    bytes: Vec<u8>,
    /// In bits.
    offset: usize,
    is_big_endian: bool,
    random: Rng,
}

impl Writer {
    fn align(&mut self, alignment: usize) {
        self.offset = self.offset.next_multiple_of(alignment);
        self.bytes
            .resize(self.bytes.len().max(self.offset.div_ceil(8)), 0);
    }

    fn put(&mut self, integer: Integer, value: u64) {
        self.align(integer.alignment);
        for index in 0..integer.bits {
            let (bit, place) = match self.is_big_endian != integer.swapped {
                true => (integer.bits - 1 - index, 7 - self.offset % 8),
                false => (index, self.offset % 8),
            };
            self.bytes
                .resize(self.bytes.len().max(self.offset / 8 + 1), 0);
            self.bytes[self.offset / 8] |= ((value >> bit & 1) as u8) << place;
            self.offset += 1;
        }
    }

    fn put_bytes(&mut self, bytes: impl IntoIterator<Item = u8>) {
        bytes
            .into_iter()
            .for_each(|byte| self.put(Integer::packed(8), byte.into()));
    }

    fn value(&mut self, ty: &Type) {
        self.align(ty.alignment());
        let raw = self.random.u64(..);
        // Babeltrace 2.0 misprints a string that is empty.
        let text = ["a", "two words", "say \"?\"\t"][raw as usize % 3];
        match ty {
            Type::Integer(integer) | Type::Enum(integer) => self.put(*integer, raw),
            Type::Float { exponent, mantissa } => {
                self.put(Integer::packed(exponent + mantissa), raw)
            }
            Type::String => self.put_bytes(text.bytes().chain([0])),
            Type::Text(length) => self.put_bytes(text.bytes().chain([0; 8]).take(*length)),
            Type::Struct(members) => members.iter().for_each(|member| self.member(member)),
            Type::Array(element, length) => (0..*length).for_each(|_| self.value(element)),
        }
    }

    fn member(&mut self, member: &Member) {
        let small = self.random.u64(..4);
        match member {
            Member::Plain(ty) | Member::Aliased(ty, _) => self.value(ty),
            Member::Sequence(length, element) => {
                self.put(*length, small);
                self.align(element.alignment());
                (0..small).for_each(|_| self.value(element));
            }
            Member::Variant(tag, options) => {
                self.put(*tag, small);
                self.value(&options[usize::from(small > 0)]);
            }
        }
    }
}
