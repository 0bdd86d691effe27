//! CTF 2's metadata: read, written, and turned into CTF 1.8.

mod judge;
mod producer;

use std::fs;
use std::path::Path;

use hwtrace_ctf::{
    ByteOrder, Decoder, Dialect, Encoding, FieldType, Length, Location, Metadata, Origin, Role,
    Scope, Struct, Variant,
};
use producer::{Producer, Random, random_trace};

const PRELUDE: &str = r#"{"type": "preamble", "version": 2}
    |{"type": "field-class-alias", "name": "u8", "field-class":
        {"type": "fixed-length-unsigned-integer", "length": 8, "byte-order": "little-endian", "alignment": 8}}
    |{"type": "field-class-alias", "name": "bool", "field-class":
        {"type": "fixed-length-boolean", "length": 8, "byte-order": "little-endian"}}"#;

/// `|` stands for the separator, which an editor would not show.
fn fragments(text: &str) -> String {
    format!("|{PRELUDE}\n{text}\n").replace('|', "\x1e")
}

fn structure(members: &[(&str, &str)]) -> String {
    let member =
        |(name, class): &(&str, &str)| format!(r#"{{"name": "{name}", "field-class": {class}}}"#);
    let members: Vec<String> = members.iter().map(member).collect();
    format!(
        r#"{{"type": "structure", "member-classes": [{}]}}"#,
        members.join(",\n")
    )
}

fn event(members: &[(&str, &str)]) -> String {
    fragments(&format!(
        r#"|{{"type": "data-stream-class"}}
        |{{"type": "event-record-class", "name": "e", "payload-field-class": {}}}"#,
        structure(members)
    ))
}

fn read(text: &str) -> Metadata {
    Metadata::from_bytes(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

fn payload(metadata: &Metadata) -> &Struct {
    metadata.streams[0].events[0].payload.as_ref().unwrap()
}

fn babeltrace(program: &str, metadata: &str, stream: &[u8]) -> String {
    let trace = tempfile::tempdir().unwrap();
    fs::write(trace.path().join("metadata"), metadata).unwrap();
    fs::write(trace.path().join("stream"), stream).unwrap();
    judge::print_with(program, trace.path()).unwrap_or_else(|| panic!("{metadata}"))
}

const U8: &str = r#""u8""#;
const FLAGGED: &str =
    r#"{"type": "optional", "field-class": "u8", "selector-field-location": {"path": ["flag"]}}"#;
const BY_TAG: &str = r#"{"type": "variant", "selector-field-location": {"origin": "event-record-payload", "path": ["tag"]},
    "options": [{"field-class": "u8", "selector-field-ranges": [[0, 3], [9, 999]]},
                {"name": "struct", "field-class": "u8", "selector-field-ranges": [[4, 8]]}]}"#;
const BLOB: &str = r#"{"type": "static-length-blob", "length": 2, "media-type": "image/png"}"#;
const BIT_MAP: &str = r#"{"type": "fixed-length-bit-map", "length": 8, "byte-order": "little-endian", "flags": {"z": [[0, 1]], "a": [[7, 7]]}}"#;
const LEB128: &str =
    r#"{"type": "variable-length-signed-integer", "mappings": {"low": [[-9, -1]]}}"#;
const REVERSED: &str = r#"{"type": "fixed-length-bit-array", "length": 8, "byte-order": "big-endian", "bit-order": "first-to-last"}"#;
const UTF16: &str = r#"{"type": "null-terminated-string", "encoding": "utf-16be"}"#;
const ALIGNED: &str = r#"{"type": "static-length-array", "length": 2, "element-field-class": "u8", "minimum-alignment": 64}"#;
const IN_VARIANT: &str =
    r#"{"type": "dynamic-length-string", "length-field-location": {"path": ["v"]}}"#;

#[test]
fn every_field_class_reaches_the_model_and_is_written_back() {
    let outer = r#"{"type": "dynamic-length-blob", "length-field-location": {"path": [null, "v", null, "tag"]}}"#;
    let quad = r#"{"type": "fixed-length-floating-point-number", "length": 128, "byte-order": "little-endian"}"#;
    let metadata = read(&event(&[
        ("flag", r#""bool""#),
        ("maybe", FLAGGED),
        ("tag", U8),
        ("v", BY_TAG),
        ("blob", BLOB),
        ("map", BIT_MAP),
        ("leb", LEB128),
        ("reversed", REVERSED),
        ("wide", UTF16),
        ("aligned", ALIGNED),
        ("text", IN_VARIANT),
        ("inner", &structure(&[("b", outer)])),
        ("quad", quad),
    ]));
    let ty = |name| &payload(&metadata).field(name).unwrap().ty;
    let byte = ty("tag").clone();
    assert_eq!(metadata.dialect, Dialect::Ctf2);
    assert!(matches!(ty("flag"), FieldType::Boolean(_)));
    assert_eq!(
        *ty("maybe"),
        Variant::optional(Location::sibling("flag"), vec![Variant::TRUE], byte).into()
    );
    assert!(
        matches!(ty("blob"), FieldType::Array(blob) if blob.media_type.as_deref() == Some("image/png"))
    );
    assert!(
        matches!(ty("map"), FieldType::BitMap(map) if map.flags_of(0x82).eq(["z", "a"]) && map.flags_of(0x7C).count() == 0)
    );
    assert!(
        ty("leb")
            .integer()
            .is_some_and(|leb| leb.variable_length && leb.signed)
    );
    assert!(
        ty("reversed")
            .integer()
            .is_some_and(|bits| bits.reversed_bits && bits.byte_order == Some(ByteOrder::Big))
    );
    assert_eq!(
        *ty("wide"),
        FieldType::String(Encoding::Utf16(ByteOrder::Big))
    );
    assert_eq!(
        (ty("aligned").alignment(), payload(&metadata).alignment()),
        (64, 64)
    );
    assert!(matches!(ty("text"), FieldType::Array(text) if text.is_text()));
    assert_eq!(
        (ty("leb").fixed_bits(), ty("quad").fixed_bits()),
        (None, Some(128))
    );
    let FieldType::Struct(inner) = ty("inner") else {
        panic!()
    };
    let tag = Location {
        origin: Origin::Enclosing(1),
        path: vec!["tag".into()],
    };
    assert!(
        matches!(&inner.fields()[0].ty, FieldType::Array(blob) if blob.length == Length::Field(tag))
    );
    assert_eq!(read(&metadata.to_ctf2().unwrap()), metadata);
}

#[test]
fn clocks_names_roles_and_log_levels_reach_the_model_and_are_written_back() {
    let time = structure(&[("t", r#""time""#)]);
    let metadata = read(&fragments(&format!(
        r#"|{{"type": "field-class-alias", "name": "time", "field-class": {{"type": "variable-length-unsigned-integer", "roles": ["default-clock-timestamp"]}}}}
        |{{"type": "trace-class", "namespace": "n", "name": "t", "uid": "u", "environment": {{"b-b": -1, "a": "\u00e9\""}}, "attributes": {{"x": [1.5e3, true]}}}}
        |{{"type": "clock-class", "id": "c", "name": "pll", "frequency": 48, "accuracy": 2, "origin": {{"name": "boot", "uid": "7"}}, "offset-from-origin": {{"seconds": -3, "cycles": 24}}}}
        |{{"type": "data-stream-class", "id": 4, "name": "s", "default-clock-class-id": "c", "packet-context-field-class": {time}, "event-record-header-field-class": {time}}}
        |{{"type": "event-record-class", "data-stream-class-id": 4, "namespace": "n", "attributes": {{"lttng.org,2009": {{"log-level": "warning"}}}}}}"#
    )));
    let (clock, stream) = (&metadata.clocks[0], &metadata.streams[0]);
    assert_eq!(
        metadata.env,
        [("b-b".into(), (-1).into()), ("a".into(), "é\"".into())]
    );
    assert_eq!(
        (clock.nanoseconds(0), clock.absolute),
        (-2_500_000_000, false)
    );
    assert_eq!(clock.origin.as_ref().unwrap().name.as_deref(), Some("boot"));
    let roles = [&stream.packet_context, &stream.event_header]
        .map(|root| root.as_ref().unwrap().fields()[0].role);
    assert_eq!(roles, [Some(Role::TimestampBegin), Some(Role::Timestamp)]);
    assert_eq!(stream.events[0].log_level, Some(4));
    assert_eq!(read(&metadata.to_ctf2().unwrap()), metadata);
}

#[test]
fn a_fault_is_shown_at_its_line_and_column() {
    let good = event(&[("tag", U8), ("v", BY_TAG), ("map", BIT_MAP), ("blob", BLOB)]);
    for (right, wrong, place, cause) in [
        (r#""length": 2,"#, r#""length": 2;"#, ";", "not JSON"),
        (r#""length": 2,"#, r#""length": -2,"#, "-2", "out of range"),
        (
            r#""length": 2,"#,
            r#""length": 2.0,"#,
            "2.0",
            "expected an integer",
        ),
        (
            r#""length": 2,"#,
            "",
            r#"{"type": "static"#,
            "`length` is missing",
        ),
        (
            "media-type",
            "mediatype",
            r#""mediatype"#,
            "unknown property",
        ),
        (
            "static-length-blob",
            "static-blob",
            r#""static"#,
            "unknown field class",
        ),
        ("[7, 7]", "[7, 8]", "[7, 8]", "cannot hold"),
        ("[4, 8]", "[8, 4]", "[8, 4]", "backward"),
        (
            "[4, 8]",
            "[4, 9]",
            r#"{"type": "variant"#,
            "two options take the value 9",
        ),
        (
            r#"["tag"]"#,
            r#"["map"]"#,
            r#"{"type": "variant"#,
            "not an earlier integer",
        ),
        (r#"["tag"]"#, r#"[null, "tag"]"#, "null", "steps out"),
        (r#""name": "map""#, r#""name": "v""#, r#""v""#, "two fields"),
        (
            r#""name": "u8""#,
            r#""name": "u9""#,
            r#""u8""#,
            "no earlier alias",
        ),
        (r#""version": 2"#, r#""version": 3"#, "3", "only version 2"),
        (
            r#""version": 2"#,
            r#""version": 2, "extensions": {"ns": {}}"#,
            r#""ns"#,
            "extension",
        ),
        (
            r#""alignment": 8"#,
            r#""alignment": 12"#,
            "12",
            "power of two",
        ),
        (
            r#""alignment": 8"#,
            r#""roles": ["data-stream-id"]"#,
            r#"{"type": "structure"#,
            "role",
        ),
    ] {
        let text = good.replacen(right, wrong, 1);
        let error = Metadata::from_bytes(text.as_bytes()).unwrap_err();
        let position = error.position().unwrap();
        let line = text.lines().nth(position.line - 1).unwrap();
        assert!(
            error.message().contains(cause) && !error.is_incomplete(),
            "{wrong}: {error}"
        );
        assert!(
            line[position.column - 1..].starts_with(place),
            "{wrong}: {error}"
        );
    }
}

#[test]
fn text_that_is_cut_short_is_incomplete_and_never_wrong() {
    let text = event(&[("tag", U8), ("v", BY_TAG), ("leb", LEB128)]);
    for length in 0..text.len() {
        if let Err(error) = Metadata::from_bytes(&text.as_bytes()[..length]) {
            assert!(error.is_incomplete(), "{length}: {error}");
        }
    }
}

#[test]
fn text_reads_the_same_as_an_editor_saves_it_and_in_packets() {
    let text = event(&[("tag", U8)]);
    assert_eq!(
        read(&format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"))),
        read(&text)
    );
    let packet = |piece: &[u8]| {
        let bits = (8 * (44 + piece.len()) as u32).to_be_bytes();
        let rest = [0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 1, 96];
        [
            &0x75D1_1D57_u32.to_be_bytes()[..],
            &[0; 20],
            &bits,
            &bits,
            &rest,
            piece,
        ]
        .concat()
    };
    let file: Vec<u8> = text.as_bytes().chunks(100).flat_map(packet).collect();
    assert_eq!(Metadata::from_bytes(&file), Ok(read(&text)));
}

#[test]
fn what_ctf_1_8_can_say_is_written_so_that_both_babeltraces_read_it() {
    let members = [
        ("flag", r#""bool""#),
        ("maybe", FLAGGED),
        ("tag", U8),
        ("v", BY_TAG),
        ("blob", BLOB),
        ("map", BIT_MAP),
    ];
    let text = read(&event(&members)).to_tsdl().unwrap();
    let stream = [2, 50, 200, 60, 1, 2, 0x81, 0, 4, 70, 3, 4, 0x0F];
    assert_eq!(
        babeltrace("babeltrace2", &text, &stream),
        r#"e: { flag = ( "some" : container = 2 ), maybe = { 50 }, tag = ( "option_0" : container = 200 ), v = { 60 }, blob = [ [0] = 1, [1] = 2 ], map = 0x81 }
e: { flag = ( "none" : container = 0 ), maybe = { { } }, tag = ( "_struct" : container = 4 ), v = { 70 }, blob = [ [0] = 3, [1] = 4 ], map = 0xF }
"#
    );
    let old = babeltrace("babeltrace", &text, &stream);
    assert!(
        old.contains("50") && old.contains("70") && old.lines().count() == 2,
        "{old}"
    );
}

#[test]
fn what_ctf_1_8_cannot_say_is_named() {
    for (class, cause) in [
        (LEB128, "variable-length"),
        (REVERSED, "reversed bits"),
        (UTF16, "UTF-16"),
        (ALIGNED, "aligned beyond"),
        (IN_VARIANT, "lie in a variant"),
        (&FLAGGED.replace("flag", "tag"), "share a selector"),
    ] {
        let error = read(&event(&[("tag", U8), ("v", BY_TAG), ("x", class)]))
            .to_tsdl()
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(cause) && error.contains("field `x`"),
            "{error}"
        );
    }
}

#[test]
fn random_layouts_pass_through_ctf_2_and_still_print_the_same_in_babeltrace() {
    for seed in 1000..1040 {
        let mut random = Random(seed);
        let original = random_trace(&mut random);
        let stream = Producer::new(&original, &mut random).packet(30);
        let converted = read(&original.to_ctf2().unwrap());
        let theirs = babeltrace("babeltrace2", &original.to_tsdl().unwrap(), &stream);
        assert_eq!(
            babeltrace("babeltrace2", &converted.to_tsdl().unwrap(), &stream),
            theirs,
            "seed {seed}"
        );
        let ours = judge::print_stream(&Decoder::new(converted.into()).unwrap(), &stream).unwrap();
        assert_eq!(ours, theirs.lines().collect::<Vec<_>>(), "seed {seed}");
    }
}

fn events(metadata: Metadata, trace: &Path) -> Vec<Vec<String>> {
    let decoder = Decoder::new(metadata.into()).unwrap();
    let print = |file| judge::print_stream(&decoder, &fs::read(file).unwrap()).unwrap();
    judge::stream_files(trace).into_iter().map(print).collect()
}

#[test]
fn the_corpus_has_the_same_events_under_metadata_rewritten_in_the_other_dialect() {
    let Some(corpus) = judge::corpus() else {
        return;
    };
    let groups = ["ctf1/succeed", "barectf", "ctf2/succeed"];
    let traces: Vec<_> = groups
        .iter()
        .flat_map(|group| judge::traces(&corpus.join(group)))
        .collect();
    assert!(traces.len() > 110);
    for trace in traces {
        eprintln!("{}", trace.display());
        let metadata = Metadata::from_bytes(&fs::read(trace.join("metadata")).unwrap()).unwrap();
        let rewritten = read(&metadata.to_ctf2().unwrap());
        if metadata.dialect == Dialect::Ctf2 {
            assert!(rewritten.streams == metadata.streams);
            Decoder::new(read(&metadata.to_tsdl().unwrap()).into()).unwrap();
        } else {
            assert!(events(rewritten, &trace) == events(metadata, &trace));
        }
    }
}

#[test]
fn a_location_may_name_a_field_of_an_earlier_scope() {
    let length = r#"{"type": "dynamic-length-array", "element-field-class": "u8", "length-field-location": {"origin": "event-record-common-context", "path": ["n"]}}"#;
    let context = format!(
        r#""data-stream-class", "event-record-common-context-field-class": {}"#,
        structure(&[("n", U8)])
    );
    let metadata = read(&event(&[("x", length)]).replace(r#""data-stream-class""#, &context));
    let FieldType::Array(array) = &payload(&metadata).fields()[0].ty else {
        panic!()
    };
    assert!(
        matches!(&array.length, Length::Field(at) if at.origin == Origin::Scope(Scope::StreamEventContext))
    );
    let printed = babeltrace("babeltrace2", &metadata.to_tsdl().unwrap(), &[1, 7]);
    assert_eq!(printed, "e: { n = 1 }, { x = [ [0] = 7 ] }\n");
}
