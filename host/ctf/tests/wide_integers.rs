//! Integers of over 64 bits.

mod stored;

use hwtrace_ctf::{Decoder, Dialect, Metadata, Value};
use stored::{assert_prints_and_saves, event, printed, saved, trace, tsdl};

/// Its bytes all differ, and its highest bit is set.
const PATTERN: u128 = 0xF1E2_D3C4_B5A6_9788_796A_5B4C_3D2E_1F01;

fn assert_shows(attributes: &str, stream: &[u8], expected: &str) {
    let text = tsdl(&event(&format!("integer {{ {attributes} }} x;")));
    assert_prints_and_saves(&trace(&text, stream), &format!("e: {{ x = {expected} }}\n"));
}

#[test]
fn the_whole_value_is_shown_in_either_byte_order() {
    for number in [PATTERN, 0, 1, 1 << 64, 1 << 127, 10_u128.pow(27), u128::MAX] {
        let (little, big) = (number.to_le_bytes(), number.to_be_bytes());
        let (unsigned, signed) = (number.to_string(), number.cast_signed().to_string());
        assert_shows("size = 128;", &little, &unsigned);
        assert_shows("size = 128; byte_order = be; signed = 1;", &big, &signed);
    }
    let mut power = [0; 128];
    power[32] = 1;
    let digits = "115792089237316195423570985008687907853269984665640564039457584007913129639936";
    assert_shows("size = 1024;", &power, digits);
}

#[test]
fn each_base_is_spelled_as_for_a_narrow_integer() {
    let number = PATTERN >> 9;
    let bytes = number.to_le_bytes();
    assert_shows("size = 128; base = 16;", &bytes, &format!("0x{number:X}"));
    assert_shows("size = 128; base = 8;", &bytes, &format!("0{number:o}"));
    assert_shows(
        "size = 128; base = 2;",
        &bytes,
        &format!("0b{number:0128b}"),
    );
    assert_shows("size = 128; base = 16;", &[0; 16], "0x0");
    let (signed, sevens) = ("size = 128; signed = 1; base = 8;", "7".repeat(43));
    assert_shows(signed, &[0xFF; 16], &format!("0{sevens}"));
}

#[test]
fn one_may_lie_off_the_byte_boundaries() {
    for (order, bits) in [("le", 65), ("be", 65), ("le", 99), ("be", 120)] {
        let (number, rest) = (PATTERN >> (128 - bits), 125 - bits);
        let stream = match order {
            "le" => (5 | number << 3 | 9 << (3 + bits)).to_le_bytes(),
            _ => (5 << 125 | number << rest | 9).to_be_bytes(),
        };
        let packed = format!("align = 1; byte_order = {order};");
        let text = tsdl(&event(&format!(
            "integer {{ size = 3; {packed} }} a;
            integer {{ size = {bits}; signed = 1; {packed} }} x;
            integer {{ size = {rest}; {packed} }} b;"
        )));
        let signed = PATTERN.cast_signed() >> (128 - bits);
        let expected = format!("e: {{ a = 5, x = {signed}, b = 9 }}\n");
        assert_prints_and_saves(&trace(&text, &stream), &expected);
    }
}

#[test]
fn arrays_and_enumerations_may_hold_them() {
    let text = tsdl(&event(
        "typedef integer { size = 128; } wide; u8 n; wide x[n]; enum : wide { one = 1 } y;",
    ));
    let numbers = [PATTERN, 7, 1].map(u128::to_le_bytes);
    let stream = [&[2], numbers.as_flattened()].concat();
    let expected = format!("e: {{ n = 2, x = [ [0] = {PATTERN}, [1] = 7 ], y = 1 }}\n");
    assert_prints_and_saves(&trace(&text, &stream), &expected);
}

#[test]
fn ctf_2_may_reverse_their_bits() {
    let text = r#"|{"type": "preamble", "version": 2} |{"type": "data-stream-class"}
        |{"type": "event-record-class", "name": "e", "payload-field-class": {"type": "structure",
          "member-classes": [{"name": "x", "field-class": {"type": "fixed-length-unsigned-integer",
            "length": 72, "byte-order": "little-endian", "bit-order": "last-to-first"}}]}}"#;
    let stream = &PATTERN.reverse_bits().to_le_bytes()[..9];
    let folder = trace(&text.replace('|', "\x1e"), stream);
    let expected = format!("e: {{ x = {} }}\n", PATTERN >> 56);
    assert_eq!(printed(&folder), expected);
    assert_eq!(printed(saved(&folder, Dialect::Ctf2, true)), expected);
}

#[test]
fn the_value_gives_its_words_and_its_sign() {
    let text = tsdl(&event("integer { size = 72; signed = 1; } x;"));
    let decoder = Decoder::new(Metadata::from_tsdl(&text).unwrap().into()).unwrap();
    let packet = &(-3_i128 << 32).to_le_bytes()[..9];
    let envelope = decoder.envelope(packet).unwrap();
    let mut events = decoder.events(packet, &envelope, 0).unwrap();
    let Ok(Some(Value::WideInteger(number))) = events.next().unwrap().unwrap().field("x") else {
        panic!()
    };
    assert!(number.is_negative());
    assert!(number.words().eq([0, 0xFFFF_FFFD, 0xFFFF_FFFF]));
    assert_eq!(number.to_string(), "-12884901888");
    assert!(decoder.scan(&packet[..8], &envelope, 0, &mut []).is_err());
}

#[test]
fn one_cannot_decide_a_layout_or_a_time() {
    let wide = "integer { size = 65; }";
    for blocks in [
        event(&format!("{wide} n; u8 x[n];")),
        event(&format!(
            "enum : {wide} {{ a }} t; variant <t> {{ u8 a; }} v;"
        )),
        event(&format!("{wide} x:3;")),
        event("integer { size = 65; map = clock.c.value; } x;") + "clock { name = c; };",
        format!("stream {{ packet.context := struct {{ {wide} packet_size; }}; }};"),
        format!("stream {{ event.header := struct {{ {wide} id; }}; }};"),
    ] {
        let error = Metadata::from_tsdl(&tsdl(&blocks)).unwrap_err();
        assert!(error.message().contains("at most 64 bits"), "{error}");
    }
}
