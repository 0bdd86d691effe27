//! What the TSDL parser and writer promise.

mod judge;

use std::fs;

use hwtrace_ctf::{
    ByteOrder, Choice, Decoder, Enumeration, EventClass, Field, FieldType, Integer, Location,
    Mapping, Metadata, MetadataHeader, Origin, Role, StreamClass, Struct, Uuid, Variant,
};

const PRELUDE: &str =
    "typealias integer { size = 8; } := u8; trace { major = 1; minor = 8; byte_order = le; };\n";

const GRAMMAR: &str = r#"/* CTF 1.8 */ // all of the grammar
typealias integer { size = 010; signed = 1; base = x; } := int;
typealias integer { size = 0x20u; byte_order = network; } := unsigned long *;
typedef int pair[2], single;
enum colour { red, "gr\x65en" = -3 ... +4, blue, red = 9, };
variant either { pair red; string { encoding = ASCII; } blue; };
env { lanes = 3; note = "gr\303\266ßer \"x\""; };
trace { major = 1; minor = 8; byte_order = be; };
clock { name = "wall-clock"; freq = 1000; offset = -1; };
callsite { name = "e"; line = 1; };
stream { event.header := struct { int timestamp; struct { int n; } inner; }; };
event {
    name = e;
    fields := struct named {
        const single a, (b)[env.lanes][stream.event.header.inner.n];
        unsigned long *pointer;
        enum colour tag;
        typedef variant either <tag> chosen;
        struct { enum : int { other } tag; chosen v; int c[event.fields.a]; } align(16) shadow;
    };
};
"#;

fn event(fields: &str) -> String {
    format!("{PRELUDE}event {{ name = e; fields := struct {{ {fields} }}; }};")
}

fn payload(metadata: &Metadata) -> &Struct {
    metadata.streams[0].events[0].payload.as_ref().unwrap()
}

fn model(name: &str, fields: Vec<Field>) -> Metadata {
    let (mut metadata, mut stream, mut event) = (
        Metadata::new(ByteOrder::Little),
        StreamClass::new(0),
        EventClass::new(0, name),
    );
    event.payload = Some(Struct::new(fields).into());
    stream.events.push(event);
    metadata.streams.push(stream);
    metadata
}

fn printed(program: &str, metadata: &Metadata, stream: &[u8]) -> String {
    let trace = tempfile::tempdir().unwrap();
    fs::write(trace.path().join("metadata"), metadata.to_tsdl().unwrap()).unwrap();
    fs::write(trace.path().join("stream"), stream).unwrap();
    judge::print_with(program, trace.path()).unwrap()
}

#[test]
fn the_whole_grammar_is_read_and_written_back() {
    let metadata = Metadata::from_tsdl(GRAMMAR).unwrap();
    assert_eq!(metadata.env("note"), Some(&"größer \"x\"".into()));
    assert_eq!(
        metadata
            .clock_of(&metadata.streams[0])
            .unwrap()
            .nanoseconds(0),
        -1_000_000
    );
    assert_eq!(
        payload(&metadata).field("pointer").unwrap().ty.fixed_bits(),
        Some(32)
    );
    let FieldType::Struct(shadow) = &payload(&metadata).field("shadow").unwrap().ty else {
        panic!()
    };
    let FieldType::Variant(variant) = &shadow.field("v").unwrap().ty else {
        panic!()
    };
    assert_eq!(variant.selector.origin, Origin::Enclosing(1));
    assert_eq!(variant.choices[0].ranges, [0..=0, 9..=9]);
    assert_eq!(variant.choices[1].ranges, [5..=5]);
    assert_eq!(
        Metadata::from_tsdl(&metadata.to_tsdl().unwrap()),
        Ok(metadata)
    );
}

#[test]
fn a_text_cut_anywhere_is_whole_or_incomplete_but_never_wrong() {
    for length in 0..GRAMMAR.len() {
        if let Err(error) = Metadata::from_bytes(&GRAMMAR.as_bytes()[..length]) {
            assert!(error.is_incomplete(), "{length}: {error}");
        }
    }
}

#[test]
fn a_byte_order_mark_crlf_or_packets_change_nothing() {
    let expected = Metadata::from_tsdl(GRAMMAR);
    assert_eq!(
        Metadata::from_tsdl(&format!("\u{feff}{}", GRAMMAR.replace('\n', "\r\n"))),
        expected
    );
    for order in [ByteOrder::Little, ByteOrder::Big] {
        let mut file = Vec::new();
        for piece in GRAMMAR.as_bytes().chunks(7) {
            let mut header = MetadataHeader::new(order, Uuid::max(), piece.len()).unwrap();
            header.packet_bits += 16;
            assert_eq!(MetadataHeader::read(&header.to_bytes()), Ok(header));
            file.extend([&header.to_bytes(), piece, b"??"].concat());
        }
        assert_eq!(Metadata::from_bytes(&file), expected);
    }
}

#[test]
fn an_error_shows_its_line_column_and_source() {
    let error = Metadata::from_tsdl(&format!("{PRELUDE}\tstruct s {{ u9 x; }};\r\n")).unwrap_err();
    let expected =
        "line 2, column 13: unknown type `u9`\n     struct s { u9 x; };\n                ^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn streams_that_no_packet_can_name_are_refused_at_the_second() {
    let text = format!("{PRELUDE}stream {{ id = 0; }};\nstream {{ id = 1; }};");
    let error = Metadata::from_tsdl(&text).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("line 3, column 1: with several streams"),
        "{error}"
    );
}

#[test]
fn each_mistake_is_named() {
    for (fields, words) in [
        ("u8 x[later]; u8 later;", "comes before"),
        ("u8 x; u8 x;", "two fields"),
        ("integer { size = 0; } x;", "1 bit or more"),
        ("integer { size = 65537; } x;", "limit of 65536"),
        ("integer { size = 8; align = 3; } x;", "power of two"),
        ("integer { signed = true; } x;", "`size` is missing"),
        ("integer { size = 8; map = clock.c.value; } x;", "no clock"),
        ("enum : u8 { a = -1 } x;", "cannot hold"),
        ("enum { a } x;", "needs a type"),
        ("struct { u8 a; }; u8 b;", "needs a name"),
        ("variant { u8 a; } v;", "no tag"),
        ("struct s { struct s x; } y;", "unknown type"),
    ] {
        let error = Metadata::from_tsdl(&event(fields)).unwrap_err();
        assert!(
            error.message().contains(words) && !error.is_incomplete(),
            "{error}"
        );
    }
}

#[test]
fn types_nest_to_the_limit_and_no_further() {
    let nested = |depth| {
        event(&format!(
            "{} u8 x; {}",
            "struct {".repeat(depth),
            "} s;".repeat(depth)
        ))
    };
    let deepest = Metadata::from_tsdl(&nested(127)).unwrap();
    assert!(deepest.to_tsdl().is_ok() && Decoder::new(deepest.into()).is_ok());
    let chain: String = (0..200)
        .map(|i| format!("typedef t{i} t{}[1];", i + 1))
        .collect();
    let enums = "enum : ".repeat(100_000) + ";";
    for text in [
        nested(128),
        nested(100_000),
        event(&format!("typedef u8 t0; {chain}")),
        event(&enums),
    ] {
        assert!(
            Metadata::from_tsdl(&text)
                .unwrap_err()
                .message()
                .contains("limit of 128")
        );
    }
}

#[test]
fn aliases_that_multiply_stay_small_or_are_refused() {
    let doubled = |times: usize| {
        let aliases: String = (0..times)
            .map(|i| format!("typedef struct {{ t{i} a, b; }} t{};", i + 1))
            .collect();
        Metadata::from_tsdl(&event(&format!(
            "u8 n; typedef u8 t0[n]; {aliases} t{times} x;"
        )))
    };
    let metadata = doubled(12).unwrap();
    let text = metadata.to_tsdl().unwrap();
    assert!(text.len() < 4000, "{}", text.len());
    assert!(Metadata::from_tsdl(&text).unwrap() == metadata);
    assert!(
        doubled(100)
            .unwrap_err()
            .message()
            .contains("limit of 2000000 fields")
    );
}

#[test]
fn both_babeltraces_read_awkward_names_text_widths_and_shared_types() {
    let byte = Integer::unsigned(8);
    let tag = Enumeration::new(
        byte,
        vec![
            Mapping::new("struct", 0..=0),
            Mapping::new("a \"b\" \\", 1..=1),
        ],
    );
    let shared = Struct::new((0..9).map(|i| Field::new(format!("m{i}"), byte)).collect());
    let metadata = model(
        "*/ \"; };",
        vec![
            Field::new("event", tag),
            Field::new(
                "_v",
                Variant::new(
                    Location::sibling("event"),
                    vec![Choice::new("struct", 0..=0, byte)],
                ),
            ),
            Field::new("9", Integer::unsigned(24)),
            Field::new("p", shared.clone()),
            Field::new("q", shared),
        ],
    );
    assert!(metadata.to_tsdl().unwrap().contains("\nstruct "));
    let stream: Vec<u8> = [0, 7, 1, 1, 1].into_iter().chain(0..18).collect();
    for program in ["babeltrace", "babeltrace2"] {
        let text = printed(program, &metadata, &stream);
        for words in [
            "*/ \"; };",
            "{ event = (",
            ", _v = { ",
            ", 9 = 65793",
            "m8 = 17",
        ] {
            assert!(text.contains(words), "{program}: {text}");
        }
    }
}

#[test]
fn babeltrace_finds_a_hidden_tag_and_meets_no_option_without_a_label() {
    let metadata = Metadata::from_tsdl(&event(
        "enum : u8 { a, b } x;
        typedef variant <x> { u8 a; string b; u8 never; } chosen;
        struct { enum : u8 { a, b } x; chosen outer; variant <x> { u8 a; string b; } inner; } s[1];",
    ))
    .unwrap();
    assert_eq!(
        printed("babeltrace2", &metadata, b"\0\x01\x07z\0").trim_end(),
        r#"e: { x = ( "a" : container = 0 ), s = [ [0] = { x = ( "b" : container = 1 ), outer = { 7 }, inner = { "z" } } ] }"#
    );
}

#[test]
fn both_babeltraces_find_a_length_that_is_not_beside_its_sequence() {
    let fields = "u8 n; struct { u8 m; u8 x[n]; } s; u8 y[s.m];";
    let metadata = Metadata::from_tsdl(&event(fields)).unwrap();
    for program in ["babeltrace", "babeltrace2"] {
        let text = printed(program, &metadata, &[1, 1, 7, 8]);
        assert!(
            text.contains("x = [ [0] = 7 ] }, y = [ [0] = 8 ]"),
            "{program}: {text}"
        );
    }
}

#[test]
fn babeltrace_finds_an_escaped_length_in_a_type_that_is_used_twice() {
    let fields = "struct { u8 a, b, c, d, e, f, g, __n, x[__n]; } p, q;";
    let metadata = Metadata::from_tsdl(&event(fields)).unwrap();
    let text = printed("babeltrace2", &metadata, &[1; 18]);
    assert_eq!(
        text.matches(" _n = 1, x = [ [0] = 1 ]").count(),
        2,
        "{text}"
    );
}

#[test]
fn any_text_stays_text() {
    let text: String = ('\0'..'\u{200}').flat_map(|c| [c, '7']).collect();
    let mut metadata = model(&text, Vec::new());
    metadata.env.push(("note".into(), text.as_str().into()));
    assert_eq!(
        Metadata::from_tsdl(&metadata.to_tsdl().unwrap()),
        Ok(metadata)
    );
}

#[test]
fn a_model_that_cannot_be_written_is_refused() {
    let byte = Integer::unsigned(8);
    for (field, words) in [
        (Field::new("a; u8 b", byte), "cannot be a name"),
        (
            Field::new("x", FieldType::sequence(byte, Location::sibling("x"))),
            "not an earlier integer",
        ),
        (Field::with_role(Role::Magic, byte), "role"),
        (Field::new("x", byte.aligned(0)), "power of two"),
    ] {
        assert!(
            model("e", vec![field])
                .to_tsdl()
                .unwrap_err()
                .to_string()
                .contains(words)
        );
    }
}
