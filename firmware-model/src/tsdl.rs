//! The metadata text and its UUID, made at compile time. A panic here is a compile error.
//!
//! Constant functions have no `for` and no `write!`, hence the loops and [`Text`].

use crate::field::LENGTH_BITS;
use crate::schema::{EventSchema, FieldType, Members, ScalarKind, ScalarType, TraceSchema};
use crate::text::{Text, is_among};

const PREAMBLE: &str = "/* CTF 1.8 */

typealias integer { size = 8; align = 8; } := uint8_t;
typealias integer { size = 32; align = 32; } := uint32_t;
typealias integer { size = 64; align = 32; } := uint64_t;

trace {
\tmajor = 1;
\tminor = 8;
\tbyte_order = le;
\tpacket.header := struct {
\t\tuint32_t magic;
\t\tuint8_t uuid[16];
\t\tuint32_t stream_id;
\t};
\tuuid = \"";

/// The members of a packet context that readers interpret.
const RESERVED_MEMBERS: [&str; 13] = [
    "checksum",
    "checksum_scheme",
    "compression_scheme",
    "content_size",
    "encryption_scheme",
    "events_discarded",
    "packet_seq_num",
    "packet_size",
    "stream_packet_count",
    "stream_packet_count_bits",
    "timestamp",
    "timestamp_begin",
    "timestamp_end",
];

/// What the metadata says of a packet's envelope.
pub(crate) struct Envelope {
    /// The first lines of the `env` block.
    pub env: &'static str,
    /// The packet context's members before its two times, and after them.
    pub context: [&'static str; 2],
}

/// The envelope that `wire` writes.
const WIRE: Envelope = Envelope {
    env: "\thwtrace_wire_version = 1;\n\thwtrace_packet_trailer = \"crc32\";\n",
    context: [
        "\t\tuint32_t content_size;\n\t\tuint32_t packet_size;\n",
        "\t\tuint32_t packet_seq_num;\n\t\tuint64_t events_discarded;\n",
    ],
};

impl TraceSchema {
    /// The length of [`text`](Self::text).
    pub const fn text_bytes(&self) -> usize {
        Text::new(&mut []).trace(self, &WIRE, [0; 16]).len
    }

    /// The metadata. `N` is [`text_bytes`](Self::text_bytes).
    pub const fn text<const N: usize>(&self, uuid: [u8; 16]) -> [u8; N] {
        let mut bytes = [0; N];
        Text::new(&mut bytes).trace(self, &WIRE, uuid);
        bytes
    }

    /// A hash of the text with a nil UUID.
    pub const fn uuid(&self) -> [u8; 16] {
        Text::new(&mut [])
            .trace(self, &WIRE, [0; 16])
            .hash_as_uuid()
    }
}

impl Text<'_> {
    pub(crate) const fn trace(
        &mut self,
        schema: &TraceSchema,
        envelope: &Envelope,
        uuid: [u8; 16],
    ) -> &mut Self {
        self.str(PREAMBLE).uuid(uuid);
        self.str("\";\n};\n\nenv {\n").str(envelope.env);
        let mut id = 0;
        while id < schema.streams.len() {
            self.str("\thwtrace_stream_").number(id as u64);
            self.str(" = \"").name(schema.streams[id].name).str("\";\n");
            id += 1;
        }
        self.kinds(schema).str("};\n");
        let mut clocks = schema.clocks;
        while let [(name, hz), rest @ ..] = clocks {
            self.clock(name, *hz);
            clocks = rest;
        }
        let mut id = 0;
        while id < schema.streams.len() {
            self.stream(schema, envelope, id);
            id += 1;
        }
        self
    }

    /// A clock, and the types that count in it. The suffix keeps a clock that is named like a TSDL
    /// keyword from being read as one.
    const fn clock(&mut self, name: &str, hz: u64) {
        assert!(hz > 0, "a clock's frequency must be above 0");
        self.str("\nclock {\n\tname = ").name(name).str("_clock;\n");
        self.str("\tfreq = ").number(hz).str(";\n};\n\n");
        self.str("typealias integer { size = 27; align = 1; map = clock.");
        self.name(name).str("_clock.value; } := ");
        self.name(name).str("_cycles27_t;\n");
        self.str("typealias integer { size = 64; align = 32; map = clock.");
        self.name(name).str("_clock.value; } := ");
        self.name(name).str("_cycles64_t;\n\n");

        self.str("struct ").name(name).str("_event_header {\n");
        self.str("\tenum : integer { size = 5; align = 1; } ");
        self.str("{ compact = 0 ... 30, extended = 31 } id;\n");
        self.str("\tvariant <id> {\n\t\tstruct { ").name(name);
        self.str("_cycles27_t timestamp; } compact;\n");
        self.str("\t\tstruct { uint32_t id; ").name(name);
        self.str("_cycles64_t timestamp; } extended;\n");
        self.str("\t} v;\n} align(32);\n");
    }

    const fn stream(&mut self, schema: &TraceSchema, envelope: &Envelope, stream_id: usize) {
        let stream = &schema.streams[stream_id];
        let clock = schema.clocks[stream.clock].0;
        let mut members = stream.context;
        while let [(name, _), rest @ ..] = members {
            assert!(
                !is_among(name, &RESERVED_MEMBERS),
                "a context member is named like one of CTF's own, such as `packet_size`"
            );
            members = rest;
        }
        self.str("\nstream {\n\tid = ").number(stream_id as u64);
        self.str(";\n\tpacket.context := struct {\n");
        self.str(envelope.context[0]).str("\t\t").name(clock);
        self.str("_cycles64_t timestamp_begin;\n\t\t").name(clock);
        self.str("_cycles64_t timestamp_end;\n");
        self.str(envelope.context[1]).fields(stream.context);
        self.str("\t};\n\tevent.header := struct ").name(clock);
        self.str("_event_header;\n};\n");
        let mut id = 0;
        while id < stream.events.len() {
            self.event(stream_id, id, &stream.events[id]);
            id += 1;
        }
    }

    const fn event(&mut self, stream_id: usize, id: usize, event: &EventSchema) {
        self.str("\nevent {\n\tname = \"").name(event.name);
        self.str("\";\n\tid = ").number(id as u64);
        self.str(";\n\tstream_id = ").number(stream_id as u64);
        self.str(";\n\tfields := struct {\n").fields(event.fields);
        self.str("\t};\n};\n");
    }

    const fn fields(&mut self, mut fields: Members) {
        while let [(name, field_type), rest @ ..] = fields {
            self.field(name, *field_type);
            fields = rest;
        }
    }

    /// Readers drop a field's first underscore, which lets it be named like a TSDL keyword.
    const fn field(&mut self, name: &str, field_type: FieldType) {
        assert!(
            name.as_bytes()[0] != b'_',
            "a field's name must not begin with an underscore, as sequences' lengths do"
        );
        self.str("\t\t");
        match field_type {
            FieldType::String => self.str("string _").name(name),
            FieldType::Scalar(scalar) => self.scalar(scalar).str(" _").name(name),
            FieldType::Array(element, length) => {
                self.scalar(element).str(" _").name(name);
                self.str("[").number(length as u64).str("]")
            }
            FieldType::Sequence(element) => {
                self.integer(LENGTH_BITS, false, false);
                self.str(" __").name(name).str("_len;\n\t\t");
                self.scalar(element).str(" _").name(name);
                self.str("[__").name(name).str("_len]")
            }
        };
        self.str(";\n");
    }

    pub(crate) const fn scalar(&mut self, ScalarType { bits, kind }: ScalarType) -> &mut Self {
        match kind {
            ScalarKind::Integer { signed, hex } => self.integer(bits, signed, hex),
            ScalarKind::Float { mantissa_digits } => {
                self.str("floating_point { exp_dig = ");
                self.number((bits - mantissa_digits) as u64);
                self.str("; mant_dig = ").number(mantissa_digits as u64);
                self.str("; align = 1; }")
            }
            ScalarKind::Labelled(labels) => self
                .str("enum : ")
                .integer(bits, false, false)
                .labels(labels),
        }
    }

    pub(crate) const fn labels(&mut self, mut labels: &[(&str, u32)]) -> &mut Self {
        self.str(" { ");
        while let [(label, value), rest @ ..] = labels {
            self.quoted(label).str(" = ").number(*value as u64);
            self.str(if rest.is_empty() { " }" } else { ", " });
            labels = rest;
        }
        self
    }

    pub(crate) const fn integer(&mut self, bits: u32, signed: bool, hex: bool) -> &mut Self {
        self.str("integer { size = ").number(bits as u64);
        self.str("; align = 1; ");
        self.str(if signed { "signed = true; " } else { "" });
        self.str(if hex { "base = 16; }" } else { "}" })
    }
}
