//! Fields whose names differ only in their leading underscores.

mod judge;
mod stored;

use hwtrace_ctf::{Dialect, Metadata};
use stored::{assert_prints_and_saves, event, saved, trace, tsdl};

#[test]
fn a_field_keeps_the_underscore_that_tells_it_from_another() {
    for (fields, expected) in [
        ("u8 _a, a, _b;", "_a = 1, a = 2, b = 3"),
        ("u8 a, _a, __b;", "a = 1, _a = 2, _b = 3"),
        ("u8 __a, a, _a;", "__a = 1, a = 2, _a = 3"),
        ("u8 _a, __a, b;", "a = 1, _a = 2, b = 3"),
        ("u8 ___a, a, _a;", "__a = 1, a = 2, _a = 3"),
        ("u8 __, _, a;", "__ = 1, _ = 2, a = 3"),
    ] {
        let text = tsdl(&event(fields));
        assert_prints_and_saves(&trace(&text, &[1, 2, 3]), &format!("e: {{ {expected} }}\n"));
        let metadata = Metadata::from_tsdl(&text).unwrap();
        let rewritten = metadata.to_tsdl().unwrap();
        assert_eq!(Metadata::from_tsdl(&rewritten), Ok(metadata));
    }
}

#[test]
fn a_length_is_the_field_that_is_spelled_as_it_is() {
    let lengths = "_n = 1, n = 2";
    let arrays = "a = [ [0] = 7 ], b = [ [0] = 8, [1] = 9 ]";
    let context = "stream { event.context := struct { u8 _n, n; }; };";
    for (blocks, expected) in [
        (
            event("u8 _n, n; u8 a[_n], b[n];"),
            format!("{lengths}, {arrays}"),
        ),
        (
            event("struct { u8 _n, n; } s; u8 a[s._n], b[s.n];"),
            format!("s = {{ {lengths} }}, {arrays}"),
        ),
        (
            event("struct { u8 __n, _n; } s; u8 a[s.__n], b[s._n];"),
            format!("s = {{ {lengths} }}, {arrays}"),
        ),
        (
            context.to_owned() + &event("u8 a[stream.event.context._n], b[n];"),
            format!("{lengths} }}, {{ {arrays}"),
        ),
    ] {
        let folder = trace(&tsdl(&blocks), &[1, 2, 7, 8, 9]);
        assert_prints_and_saves(&folder, &format!("e: {{ {expected} }}\n"));
    }
}

#[test]
fn options_that_differ_in_an_underscore_are_chosen_by_their_own_labels() {
    let header = "stream { event.header := struct {
        enum : u8 { a, _a } tag; variant <tag> { u8 a; u8 _a[2]; } v; }; };";
    let text = tsdl(&(header.to_owned() + &event("u8 n;")));
    let folder = trace(&text, &[0, 9, 5, 1, 9, 9, 6]);
    assert_prints_and_saves(&folder, "e: { n = 5 }\ne: { n = 6 }\n");
}

#[test]
fn babeltrace_reads_both_fields_once_they_are_saved() {
    let folder = trace(&tsdl(&event("u8 _field, field;")), &[1, 2]);
    let copy = saved(&folder, Dialect::Ctf1, false);
    let theirs = judge::print_with("babeltrace2", copy.path()).unwrap();
    assert_eq!(theirs, "e: { _field = 1, field = 2 }\n");
}
