//! The metadata in the proposal's own dialect. Its events have the same bytes as in CTF 1.8.

use crate::field::LENGTH_BITS;
use crate::schema::{FieldType, Members, ScalarKind, ScalarType, TraceSchema};
use crate::text::Text;

/// The dialect cannot align a structure, so the header's first member is aligned instead.
const TYPES: &str = "typealias integer { size = 8; align = 8; } : uint8_t;
typealias integer { size = 32; align = 32; } : uint32_t;
typealias integer { size = 64; align = 32; } : uint64_t;
typealias integer { size = 5; align = 32; } : uint5_t;
typealias integer { size = 27; align = 1; } : uint27_t;

struct event_header_1 {
\tenum <uint5_t> { compact = 0 ... 30, extended = 31 } id;
\tvariant <id> {
\t\tstruct { uint27_t timestamp; } compact;
\t\tstruct { uint32_t id; uint64_t timestamp; } extended;
\t} v;
};
";

const STREAM: &str = ";
\tevent.header := struct event_header_1;
\tpacket.context := struct {
\t\tuint64_t timestamp_begin;
\t\tuint64_t timestamp_end;
\t\tuint32_t checksum;
\t\tuint32_t stream_packet_count;
\t\tuint32_t events_discarded;
\t\tuint32_t content_size;
\t\tuint32_t packet_size;
\t\tuint8_t stream_packet_count_bits;
\t\tuint8_t compression_scheme;
\t\tuint8_t encryption_scheme;
\t\tuint8_t checksum_scheme;
";

/// The dialect has no escape for these, so a field of such a name keeps an underscore before it.
const KEYWORDS: &str = "align callsite char clock const double enum env event float floating_point int \
    integer long short signed stream string struct trace typealias typedef unsigned variant void";

pub(super) fn write(text: &mut Text<'_>, schema: &TraceSchema, uuid: [u8; 16]) {
    text.str("trace {\n\tmajor = 0;\n\tminor = 1;\n\tuuid = \"");
    text.uuid(uuid).str("\";\n\tword_size = 32;\n};\n\n");
    text.str(TYPES);
    for (stream_id, stream) in (0..).zip(schema.streams) {
        text.str("\nstream {\n\tid = ")
            .number(stream_id)
            .str(STREAM);
        members(text, stream.context);
        for (id, event) in (0..).zip(stream.events) {
            text.str("\nevent {\n\tname = \"").name(event.name);
            text.str("\";\n\tid = ").number(id);
            text.str(";\n\tstream = ").number(stream_id);
            text.str(";\n\tfields := struct {\n");
            members(text, event.fields);
        }
    }
}

/// Writes a structure's members, and closes it and its block.
fn members(text: &mut Text<'_>, members: Members) {
    for &(name, field_type) in members {
        text.str("\t\t");
        match field_type {
            FieldType::String => text.str("string"),
            FieldType::Scalar(element)
            | FieldType::Array(element, _)
            | FieldType::Sequence(element) => scalar(text, element),
        };
        let name = name.trim_start_matches("r#");
        let is_keyword = KEYWORDS.split(' ').any(|keyword| keyword == name);
        text.str(if is_keyword { " _" } else { " " }).str(name);
        match field_type {
            FieldType::Array(_, length) => text.str("[").number(length as u64).str("];\n"),
            FieldType::Sequence(_) => text.str("[").integer(LENGTH_BITS, false, false).str("];\n"),
            FieldType::String | FieldType::Scalar(_) => text.str(";\n"),
        };
    }
    text.str("\t};\n};\n");
}

fn scalar<'t, 'a>(text: &'t mut Text<'a>, scalar: ScalarType) -> &'t mut Text<'a> {
    match scalar.kind {
        ScalarKind::Integer { signed, .. } => text.integer(scalar.bits, signed, false),
        ScalarKind::Float { .. } => text.scalar(scalar),
        ScalarKind::Labelled(labels) => {
            text.str("enum <").integer(scalar.bits, false, false);
            text.str(">").labels(labels)
        }
    }
}
