use hwtrace_firmware::{Bits, Hex, Stream, labels, trace};

use crate::rig::{self, Clock, Recorder};

labels! {
    pub enum Status { Done => "ok", Odd => "naïve \"a\\b\"; }", Timeout = 5 => "timeout" }
}

trace! {
    clock event = 1_000_000_000;

    stream all {
        event narrow(a: bool, b: Bits<u8, 3>, c: Bits<i16, 12>, d: Bits<u64, 47>, e: Bits<i64, 63>);
        event whole(skew: bool, a: u8, b: i8, c: u16, d: i16, e: u32, f: i32, g: u64, h: i64);
        event shown(address: Hex<u32>, id: Hex<Bits<u16, 11>>, status: Status);
        event floats(skew: bool, single: f32, double: f64);
        event text(skew: bool, first: str, between: Bits<u8, 5>, second: str);
        event lists(skew: bool, array: [Bits<i8, 5>; 3], sequence: [u8], wide: [Bits<u64, 33>]);
        event r#loop(r#type: u8, stream: u8, align: u8, bits: u8);
        event bare();
    }
}

fn read(trace: impl FnOnce(&mut Stream<all::Class, Clock, Recorder>)) -> Vec<String> {
    let mut stream = rig::stream(4096);
    trace(&mut stream);
    let reading = rig::read(METADATA, &[&rig::finish(stream)]);
    reading.events.into_iter().map(|(_, text)| text).collect()
}

#[test]
fn integers_of_any_width_keep_their_extremes() {
    let events = read(|s| {
        s.trace(all::narrow(true, 7, -2048, (1 << 47) - 1, -(1 << 62)));
        s.trace(all::whole(
            true,
            255,
            -128,
            65535,
            -32768,
            u32::MAX,
            i32::MIN,
            u64::MAX,
            i64::MIN,
        ));
    });
    assert_eq!(
        events,
        [
            "narrow { a = 1, b = 7, c = -2048, d = 140737488355327, e = -4611686018427387904 }",
            "whole { skew = 1, a = 255, b = -128, c = 65535, d = -32768, e = 4294967295, \
         f = -2147483648, g = 18446744073709551615, h = -9223372036854775808 }",
        ]
    );
}

#[test]
fn value_too_wide_for_its_field_leaves_its_neighbours_alone() {
    let events = read(|s| s.trace(all::narrow(false, 0xf9, 0, u64::MAX << 47, 0)));
    assert_eq!(events, ["narrow { a = 0, b = 1, c = 0, d = 0, e = 0 }"]);
}

#[test]
fn hexadecimal_and_labels_are_shown() {
    let events = read(|s| {
        s.trace(all::shown(0xdead_beef, 0x7ff, Status::Timeout));
        s.trace(all::shown(1, 2, Status::Done));
    });
    assert_eq!(
        events,
        [
            r#"shown { address = 0xDEADBEEF, id = 0x7FF, status = ( "timeout" : container = 5 ) }"#,
            r#"shown { address = 0x1, id = 0x2, status = ( "ok" : container = 0 ) }"#,
        ]
    );
}

#[test]
fn label_stays_text_in_the_metadata() {
    assert!(METADATA.text().contains(r#""naïve \"a\\b\"; }" = 1, "#));
}

#[test]
fn floats_need_no_alignment() {
    let events = read(|s| s.trace(all::floats(true, -1.5, 2.25e100)));
    assert_eq!(
        events,
        ["floats { skew = 1, single = -1.5, double = 2.25e+100 }"]
    );
}

#[test]
fn strings_of_every_length_leave_the_next_field_in_place() {
    let texts: Vec<_> = (1..10).map(|len| "x".repeat(len)).collect();
    let events = read(|s| {
        texts
            .iter()
            .for_each(|text| s.trace(all::text(true, text, 21, text)))
    });
    let expected: Vec<_> = texts
        .iter()
        .map(|text| {
            format!(r#"text {{ skew = 1, first = "{text}", between = 21, second = "{text}" }}"#)
        })
        .collect();
    assert_eq!(events, expected);
}

#[test]
fn nul_ends_a_string_early() {
    let events = read(|s| s.trace(all::text(false, "\0hidden", 3, "é\0hidden")));
    assert_eq!(
        events,
        [r#"text { skew = 0, first = "", between = 3, second = "é" }"#]
    );
}

#[test]
fn arrays_and_sequences_are_bit_packed() {
    let events = read(|s| s.trace(all::lists(true, &[-16, 0, 15], &[], &[1 << 32, 5])));
    assert_eq!(
        events,
        [
            "lists { skew = 1, array = [ [0] = -16, [1] = 0, [2] = 15 ], _sequence_len = 0, \
         sequence = [ ], _wide_len = 2, wide = [ [0] = 4294967296, [1] = 5 ] }"
        ]
    );
}

#[test]
fn keywords_serve_as_names_and_fields_are_optional() {
    let events = read(|s| {
        s.trace(all::r#loop(1, 2, 3, 4));
        s.trace(all::bare());
    });
    assert_eq!(
        events,
        [
            "loop { type = 1, stream = 2, align = 3, bits = 4 }",
            "bare { }"
        ]
    );
}
