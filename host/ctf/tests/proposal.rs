//! The proposal from before CTF 1.7, section by section.

mod judge;
mod producer;

use std::fmt::Write;
use std::fs;
use std::process::Command;

use hwtrace_ctf::{ByteOrder, Decoder, Dialect, Metadata, PACKET_MAGIC, Reading, Uuid};
use producer::Random;

const UUID: Uuid = Uuid::from_u128(0x2a64_22d0_6cee_11e0_8c08_cb07_d7b3_a564);
const PRELUDE: &str = r#"
typealias integer { size = 1; } : uint1_t;
typealias integer { size = 2; } : uint2_t;
typealias integer { size = 8; } : uint8_t;
typealias integer { size = 16; } : uint16_t;
typealias integer { size = 32; } : uint32_t;
typealias integer { size = 64; } : uint64_t;
typealias integer { size = 16; align = 16; signed = true; } : short;
typealias integer { size = 8; signed = false } : unsigned int;
trace { major = 0; minor = 1; uuid = "2a6422d0-6cee-11e0-8c08-cb07d7b3a564"; word_size = 32; };
struct sizes { uint32_t content_size; uint32_t packet_size; };
"#;
const STREAM: &str = "stream { id = 0; packet.context := struct sizes; };";

/// A packet whose context begins with its sizes, and which ends with three bytes of padding.
fn packet(order: ByteOrder, stream_id: u32, content: &[u8]) -> Vec<u8> {
    let word = if order == ByteOrder::Big {
        u32::to_be_bytes
    } else {
        u32::to_le_bytes
    };
    let size = 32 + content.len() as u32;
    let sizes = [stream_id, size, size + 3].map(word).concat();
    [
        &word(PACKET_MAGIC)[..],
        UUID.as_bytes(),
        &sizes,
        content,
        &[0xEE; 3],
    ]
    .concat()
}

fn read(text: &str) -> Metadata {
    Metadata::from_bytes(format!("{PRELUDE}{text}").as_bytes())
        .unwrap_or_else(|error| panic!("{error}"))
}

fn print(mut metadata: Metadata, packets: &[u8]) -> String {
    metadata.learn_byte_order(packets);
    let decoder = Decoder::new(metadata.into()).unwrap();
    judge::print_stream(&decoder, packets).unwrap().join("\n")
}

fn event(fields: &str) -> String {
    format!("{STREAM} event {{ name = e; stream = 0; fields := struct {{ {fields} }}; }};")
}

/// What is printed between the braces for one little-endian event.
fn fields(declared: &str, content: &[u8]) -> String {
    let line = print(
        read(&event(declared)),
        &packet(ByteOrder::Little, 0, content),
    );
    line["e: { ".len()..line.len() - " }".len()].to_owned()
}

#[test]
fn integers_have_any_width_and_alignment_and_cross_units() {
    let declared = "integer { size = 5; signed = TRUE; } a; integer { size = 13; } b;
                    integer { size = 3; align = 32; } c; uint8_t d; integer { size = 72; } wide;";
    let bytes: Vec<String> = (0..9).map(|i| format!("[{i}] = 0x{i}")).collect();
    assert_eq!(
        fields(declared, &[0x3F, 0, 2, 0, 5, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8]),
        format!(
            "a = -1, b = 4097, c = 5, d = 9, wide = {{ bytes = [ {} ] }}",
            bytes.join(", ")
        )
    );
}

#[test]
fn the_magic_number_gives_the_byte_order_of_all_that_names_none() {
    let metadata = read(&event(
        "uint16_t native; integer { size = 16; byte_order = network; } net;
                                integer { size = 16; byte_order = le; } le;",
    ));
    let printed = |order| print(metadata.clone(), &packet(order, 0, &[1, 0, 1, 0, 1, 0]));
    assert_eq!(
        printed(ByteOrder::Little),
        "e: { native = 1, net = 256, le = 1 }"
    );
    assert_eq!(
        printed(ByteOrder::Big),
        "e: { native = 256, net = 256, le = 1 }"
    );
}

#[test]
fn a_bitfield_that_does_not_fit_its_unit_begins_the_next() {
    assert_eq!(
        fields("short a:12; short b:5;", &[0x01, 0xF0, 0x1F]),
        "a = 1, b = -1"
    );
    // With no alignment to stand for it, the gap is a field.
    assert_eq!(
        fields("uint16_t a:3, b:14;", &[0x09, 0, 2, 0]),
        "a = 1, _padding_0 = 1, b = 2"
    );
    assert_eq!(
        fields(
            "string s; enum <8> { on = 1 } a:1; uint8_t b:2;",
            b"x\0\x05"
        ),
        r#"s = "x", a = ( "on" : container = 1 ), b = 2"#
    );
}

/// Random members: their declarations in C and TSDL alike, their initialisers, and how they print.
fn random_members(random: &mut Random) -> (String, String, Vec<String>) {
    let (mut declared, mut initialised, mut printed) = (String::new(), String::new(), Vec::new());
    for index in 0..2 + random.below(9) {
        let (sign, unit) = (random.pick(&["", "u"]), random.pick(&[8, 16, 32, 64]));
        let (kind, width) = (
            if index == 0 { 0 } else { random.below(8) },
            1 + random.below(unit),
        );
        let (declarator, width) = match kind {
            0..5 => (format!("m{index}:{width}"), width),
            5 => (format!("m{index}"), unit),
            _ => (format!(":{}", random.pick(&[0, width])), 0),
        };
        write!(declared, "{sign}int{unit}_t {declarator}; ").unwrap();
        if width > 0 {
            let value = match sign {
                "u" => i128::from(random.word() >> (64 - width)),
                _ => i128::from(random.word() as i64 >> (64 - width)),
            };
            write!(initialised, ".m{index} = {}ULL, ", value as u64).unwrap();
            printed.push(format!("m{index} = {value}"));
        }
    }
    printed.push("end = 7".into());
    (declared + "uint8_t end;", initialised + ".end = 7", printed)
}

#[test]
fn bitfields_lie_where_gcc_puts_them_in_either_byte_order() {
    let mut random = Random(6);
    let cases: Vec<_> = (0..400).map(|_| random_members(&mut random)).collect();
    let order = |case: usize| [("little", "le"), ("big", "be")][case % 2];
    let mut program = String::from(
        "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\nint main(void) {\n",
    );
    for (case, (declared, initialised, _)) in cases.iter().enumerate() {
        writeln!(
            program,
            r#"{{ static struct __attribute__((scalar_storage_order("{}-endian"))) s {{ {declared} }} v = {{ {initialised} }};
            putchar(offsetof(struct s, end) + 1); fwrite(&v, offsetof(struct s, end) + 1, 1, stdout); }}"#,
            order(case).0
        ).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dump.c"), program + "}\n").unwrap();
    let gcc = Command::new("gcc")
        .args(["-w", "dump.c", "-o", "dump"])
        .current_dir(&folder)
        .status();
    assert!(gcc.expect("cannot run gcc").success());
    let dump = Command::new(folder.path().join("dump"))
        .output()
        .unwrap()
        .stdout;

    let mut types = String::new();
    for (unit, (sign, signed)) in [8, 16, 32, 64]
        .into_iter()
        .flat_map(|unit| [(unit, ("", 1)), (unit, ("u", 0))])
    {
        writeln!(types, "typedef integer {{ size = {unit}; align = {unit}; signed = {signed}; }} {sign}int{unit}_t;").unwrap();
    }
    let mut rest = &dump[..];
    for (case, (declared, _, expected)) in cases.iter().enumerate() {
        let bytes;
        (bytes, rest) = rest[1..].split_at(rest[0].into());
        let metadata = Metadata::from_tsdl(&format!(
            "{types} trace {{ major = 1; minor = 8; byte_order = {}; }};
            event {{ name = e; fields := struct {{ {declared} }}; }};",
            order(case).1
        ))
        .unwrap();
        let line = print(metadata.clone(), bytes);
        let members = line["e: { ".len()..line.len() - " }".len()].split(", ");
        let named: Vec<&str> = members
            .filter(|member| member.starts_with(['m', 'e']))
            .collect();
        assert_eq!(named, *expected, "{declared}");
        // Neither Babeltrace takes bitfields, but both take what we make of them.
        if case < 30 {
            let trace = tempfile::tempdir().unwrap();
            fs::write(trace.path().join("metadata"), metadata.to_tsdl().unwrap()).unwrap();
            fs::write(trace.path().join("stream"), bytes).unwrap();
            for program in ["babeltrace", "babeltrace2"] {
                let theirs = judge::print_with(program, trace.path()).unwrap();
                assert!(
                    expected.iter().all(|member| theirs.contains(member)),
                    "{program}: {declared}: {theirs}"
                );
            }
        }
    }
}

#[test]
fn floats_have_any_exponent_and_mantissa() {
    let declared = "floating_point { exp_dig = 8; mant_dig = 24; byte_order = be; } single;
                    floating_point { exp_dig = 5; mant_dig = 11; } half;";
    assert_eq!(
        fields(declared, &[0x3F, 0xC0, 0, 0, 0, 0xC0]),
        "single = 1.5, half = -2"
    );
    let long = read(&event("floating_point { exp_dig = 64; mant_dig = 64; } x;"));
    assert_eq!(
        long.streams[0].events[0]
            .payload
            .as_ref()
            .unwrap()
            .fixed_bits(),
        Some(128)
    );
}

#[test]
fn enumerations_take_a_type_or_a_size_and_ranges() {
    let declared = r#"enum level <uint8_t> { low = 1 ... 3, "so so" = 4 ... 6, high, letter = 'A', };
                      enum level a; enum level <4> b; enum <4> { zero, one } c; enum level d;"#;
    assert_eq!(
        fields(declared, &[5, 0x17, 65]),
        r#"a = ( "so so" : container = 5 ), b = ( "high" : container = 7 ), c = ( "one" : container = 1 ), d = ( "letter" : container = 65 )"#
    );
}

#[test]
fn a_structure_is_aligned_like_its_largest_member_and_has_no_padding_after() {
    let declared = "uint8_t a; struct { uint8_t b; short c; uint8_t d; } s; uint8_t e;";
    assert_eq!(
        fields(declared, &[1, 9, 2, 9, 3, 0, 4, 5]),
        "a = 1, s = { b = 2, c = 3, d = 4 }, e = 5"
    );
}

#[test]
fn a_variant_takes_the_closest_tag_around_its_declaration() {
    let declared = "enum <uint2_t> { a, b } x;
                    typedef variant <x> { uint8_t a; short b; } chosen;
                    struct { enum <uint2_t> { y, z } x; chosen v; } s[1];";
    assert_eq!(
        fields(declared, &[0b0001, 9, 7, 0]),
        r#"x = ( "b" : container = 1 ), s = [ [0] = { x = ( "y" : container = 0 ), v = { 7 } } ]"#
    );
}

#[test]
fn a_sequence_begins_with_its_own_length() {
    assert_eq!(
        fields(
            "uint8_t a; short x[unsigned int]; uint8_t fixed[1];",
            &[9, 2, 1, 0, 2, 0, 3]
        ),
        "a = 9, _x_length = 2, x = [ [0] = 1, [1] = 2 ], fixed = [ [0] = 3 ]"
    );
    assert_eq!(
        fields(
            "typedef uint8_t row[integer { size = 8; }]; row x[uint16_t]; uint8_t __x_length;",
            &[1, 0, 1, 5, 6]
        ),
        "_x_length_ = 1, x = [ [0] = { length = 1, elements = [ [0] = 5 ] } ], _x_length = 6"
    );
    assert_eq!(
        fields(
            "variant pick { uint8_t a; string b; }; enum <8> { a, b } tag; variant pick <tag> v[1][uint8_t];",
            b"\x01\x01s\0"
        ),
        r#"tag = ( "b" : container = 1 ), v = [ [0] = { length = 1, elements = [ [0] = { "s" } ] } ]"#
    );
}

#[test]
fn a_length_of_a_signed_type_is_unsigned() {
    let declared = "typealias integer { size = 8; signed = true; } : char; uint1_t x[char];";
    let content = [&[0x80][..], &[0; 16]].concat();
    assert!(fields(declared, &content).starts_with("_x_length = 128, x = [ [0] = 0, "));
}

#[test]
fn strings_end_at_a_zero() {
    let declared = "typealias string { encoding = ASCII; } : text; text a; string b;";
    assert_eq!(
        fields(declared, "a\0größer\0".as_bytes()),
        r#"a = "a", b = "größer""#
    );
}

#[test]
fn the_packet_context_counts_bytes_and_says_where_its_count_wraps() {
    let metadata = read(
        "stream { id = 7; packet.context := struct {
            uint32_t content_size, packet_size;
            uint8_t stream_packet_count, events_discarded, stream_packet_count_bits, cpu_id;
        }; };
        event { name = e; stream = 7; fields := struct { integer { size = 10; } x; }; };",
    );
    let packet = packet(ByteOrder::Little, 7, &[0x35, 2, 4, 1, 1, 8, 0]);
    assert_eq!(
        print(metadata.clone(), &packet),
        "e: { cpu_id = 1 }, { x = 1 }\ne: { cpu_id = 1 }, { x = 2 }"
    );
    assert!(metadata.to_tsdl().is_err() && metadata.to_ctf2().is_err());
    let decoder = Decoder::new(metadata.into()).unwrap();
    let envelope = decoder.envelope(&packet).unwrap();
    assert_eq!(
        (envelope.content_bits, envelope.packet_bits),
        (Some(39 * 8), Some(42 * 8))
    );
    assert_eq!(envelope.packet_seq_num, Some(Reading { raw: 5, bits: 4 }));
    let scan = decoder.scan(&packet, &envelope, 0, &mut []).unwrap();
    assert_eq!(scan.end, 36 * 8 + 20);
    let mut foreign = packet.clone();
    foreign[4] ^= 1;
    assert!(decoder.envelope(&foreign).is_err());
}

const HEADERS: &str = "
    struct event_header_1 {
        enum <integer { size = 5; align = 8; }> { compact = 0 ... 30, extended = 31 } id;
        variant <id> {
            struct { integer { size = 27; } timestamp; } compact;
            struct { uint32_t id; uint64_t timestamp; } extended;
        } v;
    };
    struct event_header_2 {
        enum <uint16_t> { compact = 0 ... 65534, extended = 65535 } id;
        variant <id> {
            struct { uint32_t timestamp; } compact;
            struct { uint32_t id; uint64_t timestamp; } extended;
        } v;
    };";

#[test]
fn both_event_headers_give_the_id_and_the_time() {
    let extended = [&99_u32.to_le_bytes()[..], &(1_u64 << 40).to_le_bytes()].concat();
    let type_1 = [&[31][..], &extended, &(5_u32 << 5 | 3).to_le_bytes()].concat();
    let type_2 = [&[255, 255][..], &extended, &[3, 0, 5, 0, 0, 0]].concat();
    for (header, content) in [
        ("event_header_1", type_1),
        ("struct event_header_2", type_2),
    ] {
        let metadata = read(&format!(
            "{HEADERS} stream {{ event.header := {header}; packet.context := struct sizes; }};
            event {{ name = near; id = 3; }}; event {{ name = far; id = 99; }};"
        ));
        let (decoder, packet) = (
            Decoder::new(metadata.into()).unwrap(),
            packet(ByteOrder::Little, 0, &content),
        );
        let events = decoder
            .events(&packet, &decoder.envelope(&packet).unwrap(), 0)
            .unwrap();
        let seen: Vec<_> = events
            .map(Result::unwrap)
            .map(|event| (event.class().id, event.clock()))
            .collect();
        assert_eq!(seen, [(99, 1 << 40), (3, (1 << 40) + 5)]);
    }
}

#[test]
fn contexts_precede_the_payload_and_may_take_a_tag_from_any_earlier_scope() {
    for tag in [
        "id",
        "header.id",
        "stream.event.header.id",
        "stream->event->header->id",
    ] {
        let metadata = read(&format!(
            "{HEADERS} stream {{
                event.header := event_header_2;
                event.context := struct {{ uint8_t pid; }};
                packet.context := struct sizes;
            }};
            event {{
                name = e; id = 1;
                context = struct {{ variant <{tag}> {{ struct {{ }} compact; struct {{ uint1_t missing_fields[1]; }} extended; }} v; }};
                fields := struct {{ uint8_t x; }};
            }};"
        ));
        let content = [&[255, 255, 1][..], &[0; 11], &[8, 1, 9]].concat();
        assert_eq!(
            print(metadata, &packet(ByteOrder::Little, 0, &content)),
            "e: { pid = 8 }, { v = { { missing_fields = [ [0] = 1 ] } } }, { x = 9 }"
        );
    }
}

#[test]
fn a_streams_event_context_may_stand_in_a_block_of_its_own() {
    let stream = |context| {
        read(&format!(
            "stream {{ packet.context := struct sizes; {context} }};"
        ))
    };
    assert_eq!(
        stream("event { context := struct { uint8_t pid; }; }"),
        stream("event.context := struct { uint8_t pid; };")
    );
}

#[test]
fn constants_and_identifiers_are_those_of_c() {
    let declared =
        r#"enum <8> { a = 010, b = 0x9u, c = +(10LL), d = '\v', L"\u00e9\x21" } caf\u00e9[5];"#;
    let printed = fields(declared, &[8, 9, 10, 11, 12]);
    let labels: Vec<&str> = printed.split('"').skip(1).step_by(2).collect();
    assert_eq!(labels, ["a", "b", "c", "d", "é!"]);
    assert!(printed.starts_with("caf_u00e9 = "), "{printed}");
}

#[test]
fn an_alias_hides_one_of_an_outer_scope_until_its_own_ends() {
    let declared = "struct { typealias uint16_t : uint8_t; uint8_t a; } s; uint8_t b;";
    assert_eq!(fields(declared, &[0, 1, 2]), "s = { a = 256 }, b = 2");
}

const DECLARATIONS: &str = "typealias uint8_t : struct page *, **, handle; // a comment
    enum kind <8> { k }; typealias enum kind : kind_t;
    uint8_t typedef pair[2]; const typedef struct { uint8_t m; } one; struct { uint8_t n; } typedef two;
    struct page *a, **b; const handle (c); kind_t d; pair e; one f; two g;";

#[test]
fn declarations_are_those_of_c() {
    assert_eq!(
        fields(DECLARATIONS, &[1, 2, 3, 0, 4, 5, 6, 7]),
        r#"a = 1, b = 2, c = 3, d = ( "k" : container = 0 ), e = [ [0] = 4, [1] = 5 ], f = { m = 6 }, g = { n = 7 }"#
    );
}

#[test]
fn metadata_comes_in_packets_of_strings_and_may_be_appended_to() {
    let entries = [
        PRELUDE,
        STREAM,
        "event { name = first; };",
        "event { name = later; id = 1; };",
    ];
    let header = [&PACKET_MAGIC.to_be_bytes()[..], UUID.as_bytes(), &[0xFF; 4]].concat();
    let mut file = [&header, entries[..3].join("\0").as_bytes(), &[0; 9]].concat();
    assert_eq!(
        Metadata::from_bytes(&file).unwrap().streams[0].events.len(),
        1
    );
    file.extend([&header, entries[3].as_bytes(), &[0]].concat());
    let mut expected = Metadata::from_tsdl(&entries.concat()).unwrap();
    expected.byte_order = ByteOrder::Big;
    assert_eq!(
        (expected.dialect, expected.streams[0].events.len()),
        (Dialect::Proposal, 2)
    );
    assert_eq!(Metadata::from_bytes(&file), Ok(expected));
    for length in 4..file.len() {
        assert!(
            Metadata::from_bytes(&file[..length])
                .err()
                .is_none_or(|error| error.is_incomplete()),
            "{length}"
        );
    }
}

#[test]
fn a_text_cut_anywhere_is_whole_or_incomplete_but_never_wrong() {
    let text = format!(
        "{PRELUDE}{HEADERS}{}",
        event(&format!("{DECLARATIONS} short h:3, :0, i[unsigned int];"))
    );
    for length in 0..=text.len() {
        if let Err(error) = Metadata::from_tsdl(&text[..length]) {
            assert!(
                error.is_incomplete() && length < text.len(),
                "{length}: {error}"
            );
        }
    }
}

#[test]
fn each_mistake_is_named() {
    let good = format!("{PRELUDE}{}", event("short x;"));
    for (right, wrong, words) in [
        ("short x", "short x:17", "1 to 16 bits"),
        ("short x", "short x:0", "1 to 16 bits"),
        ("short x", "string x:3", "must be an integer"),
        ("short x", "short x[struct sizes]", "must be an integer"),
        ("short x", "short x[]", "expected a number"),
        ("short x", "enum <65> { a } x", "1 to 64"),
        (
            "short x",
            "typedef short t; typealias short : t",
            "already defined",
        ),
        ("short x", "short x, x", "two fields"),
        ("uint32_t packet_size;", "", "`packet_size`"),
        ("stream = 0", "stream = 1", "no stream has the id 1"),
        (
            "major = 0; minor = 1",
            "major = 1; minor = 8",
            "syntax from before CTF 1.7",
        ),
        (
            "major = 0; minor = 1",
            "major = 1; minor = 7",
            "this is CTF 1.7",
        ),
    ] {
        let error = Metadata::from_tsdl(&good.replacen(right, wrong, 1)).unwrap_err();
        assert!(
            error.message().contains(words) && !error.is_incomplete(),
            "{error}"
        );
    }
}
