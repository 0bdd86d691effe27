//! The conditions of a trigger: how the trace names them, and which the chip refuses.

use std::fs;

use hwtrace_hdl::{Description, Error, generate};

const SOURCES: &str = r#"
[link]
type = "axis"

[[stream]]
name = "dma"
clock = "150MHz"

[[stream.event]]
name = "descriptor"
fields = [
  { name = "queue", type = "u4" },
  { name = "credit", type = "i12" },
  { name = "address", type = "u16", base = "hex" },
  { name = "status", type = "u3", labels = ["ok", "crc_error", "a->b", "spare", "spare"] },
  { name = "mac", type = "u8[6]" },
]

[[stream]]
name = "main"

[[stream.event]]
name = "drop"

[[stream.state]]
name = "phase"
type = "u2"
labels = ["idle", "busy"]

[[stream.span]]
name = "rd"
tag = "u2"
begin_fields = [{ name = "address", type = "u32" }]
"#;

fn describe(condition: &str) -> Result<Description, Error> {
    Description::parse(&format!(
        "name = 'e'\nclock = '100MHz'\n[trigger]\nwhen = \"{condition}\"\n{SOURCES}"
    ))
}

/// The text of one generated file.
fn generated(condition: &str, file: &str) -> String {
    let dir = tempfile::tempdir().unwrap();
    generate(&describe(condition).unwrap())
        .write_to(dir.path())
        .unwrap();
    fs::read_to_string(dir.path().join(file)).unwrap()
}

/// `marked` has « and » around what the carets must lie under.
#[track_caller]
fn assert_refused(marked: &str, cause: &str, help: &str) {
    let (before, rest) = marked.split_once('«').unwrap();
    let (at, after) = rest.split_once('»').unwrap();
    let message = describe(&format!("{before}{at}{after}"))
        .unwrap_err()
        .to_string();
    let (indent, carets) = (
        " ".repeat("when = '".len() + before.len()),
        "^".repeat(at.len().max(1)),
    );
    for part in [cause, help, &format!("| {indent}{carets}\n")] {
        assert!(message.contains(part), "no {part:?} in\n{message}");
    }
}

#[test]
fn the_trace_names_the_tests_of_one_event_in_one_spelling_and_the_rest_as_written() {
    for (condition, label) in [
        (" drop ", "drop"),
        ("phase=1", "phase.value == busy"),
        ("rd_end>=0b10", "rd_end.tag >= 2"),
        ("descriptor.status == a->b", "descriptor.status == a->b"),
        ("descriptor.status == 3", "descriptor.status == 3"),
        ("descriptor . address==16", "descriptor.address == 0x10"),
        (
            "descriptor.queue&12==4&&descriptor&&descriptor.credit< -3",
            "descriptor.queue & 0xc == 0x4 && descriptor.credit < -3",
        ),
        ("queue & 6", "descriptor.queue & 0x6 != 0x0"),
        (
            "drop  && phase == busy ||\\n rd",
            "drop && phase == busy || rd",
        ),
    ] {
        let metadata = generated(condition, "metadata");
        assert!(metadata.contains(&format!("\"{label}\" = 3")), "{label}");
    }
}

#[test]
fn a_label_stands_for_each_of_its_values() {
    let logic = |condition| {
        let verilog = generated(condition, "e.v");
        let (_, rest) = verilog.split_once("wire condition_0").unwrap();
        rest.split_once(';').unwrap().0.to_owned()
    };
    assert_eq!(
        logic("status == spare"),
        logic("status == 3 || status == 4")
    );
    assert_eq!(
        logic("status != spare"),
        logic("status != 3 && status != 4")
    );
}

#[test]
fn a_wrong_condition_is_refused_with_what_to_try() {
    for (marked, cause, help) in [
        ("  «descripter»", "no event `descripter`", "`descriptor`?"),
        ("«»", "a name is missing", "EVENT.FIELD"),
        ("drop || «trigger_in»", "always fires", "leave it out"),
        ("«descriptor» == 1", "several fields", "descriptor.queue"),
        ("«drop» > 1", "has no fields", "only be named"),
        ("descriptor.«stats» == 1", "no field `stats`", "`status`?"),
        ("«descriptor.status»", "not compared", "!= 0"),
        (
            "descriptor.status == «crc»",
            "no label `crc`",
            "`crc_error`?",
        ),
        ("descriptor.queue == «16»", "cannot hold 16", "from 0 to 15"),
        ("«descriptor.queue >= 0»", "always holds", "type"),
        ("«descriptor.queue & 3 != 4»", "always holds", "mask"),
        ("«descriptor.credit < -2048»", "never holds", "type"),
        ("«descriptor.queue & 3 == 4»", "never holds", "mask"),
        (
            "descriptor.queue == «1); $finish»",
            "not a number",
            "whole numbers",
        ),
        ("descriptor.queue == 1 && «drop»", "one event", "then"),
    ] {
        assert_refused(marked, cause, help);
    }
    let sixteen = "credit != 1 && ".repeat(16);
    assert!(describe(&format!("{sixteen}descriptor")).is_ok());
    let error = describe(&format!("{sixteen}queue == 1")).unwrap_err();
    assert!(error.to_string().contains("at most 16 tests"), "{error}");
}

#[test]
fn what_only_the_host_can_evaluate_is_refused_by_name() {
    for (marked, cause) in [
        ("drop «then rd within 1us»", "`then`"),
        ("drop || «silent(rd) > 1ms»", "`silent`"),
        ("«open(rd) > 1ms»", "`open`"),
        ("rd.tag == 1 && «rd > 1us»", "`duration`"),
        ("«rd.address == 4»", "`rd_begin.address`"),
        ("«descriptor.mac == 1»", "an array"),
        ("descriptor && «phase == busy»", "another clock"),
    ] {
        assert_refused(marked, cause, "--trigger");
    }
}

#[test]
fn a_condition_written_with_escapes_is_marked_whole() {
    let message = describe("\\u0064orp").unwrap_err().to_string();
    assert!(message.contains("|        ^^^^^^^^^^^\n"), "{message}");
}

#[test]
fn an_edge_or_a_count_needs_a_programmable_trigger() {
    assert_refused(
        "changes(«phase»)",
        "cannot tell an edge",
        "programmable = true",
    );
    assert_refused("«3 times drop»", "cannot count", "programmable = true");
}

#[test]
fn what_cannot_be_chosen_at_run_time_is_refused_with_its_key() {
    let wave = "[[stream.wave]]\nname = 'w'\nfields = [{ name = 'a', type = 'u8' }, { name = 'b', type = 'u8' }]\n";
    for (top, trigger, width, cause) in [
        (
            "control = false",
            "programmable = true",
            "",
            "`programmable` needs the control channel",
        ),
        (
            "control = false",
            "",
            "width = 8",
            "`width` needs the control channel",
        ),
        (
            "",
            "steps = 8",
            "",
            "only a programmable trigger has `steps`",
        ),
        ("", "programmable = true\ncomparators = 17", "", "16"),
        (
            "",
            "programmable = true\nsees = ['descriptor']",
            "",
            "phase",
        ),
        ("", "", "width = 4", "`w.b` has 8 bits"),
        (
            "",
            "when = 'w.b == 1'",
            "width = 8",
            "`w.b` is there only while a capture watches it",
        ),
    ] {
        let text = format!(
            "name = 'e'\nclock = '100MHz'\n{top}\n[trigger]\n{trigger}\n{SOURCES}{wave}{width}"
        );
        let message = Description::parse(&text).unwrap_err().to_string();
        assert!(message.contains(cause), "no {cause:?} in\n{message}");
    }
}
