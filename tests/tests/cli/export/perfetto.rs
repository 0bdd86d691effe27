//! Perfetto's format, as its own schema decodes it.

use hwtrace_tests::babeltrace;
use serde_json::{Value, json};

use super::sample::{self, Sample};
use super::{assert_is_printed, times};
use crate::scratch::Scratch;

/// Exports, and gives a line for each slice, instant and counter value, with times in microseconds.
/// Those are also the cycles, which all have but for what follows from samples.
fn drawn(scratch: &Scratch, options: &str) -> Vec<String> {
    let items = scratch.export(options).judge("perfetto", &[]);
    let line = |item: &Value| {
        let time = |key| item[key].as_u64().map(|time| time / 1000);
        let is_derived = item["value"].is_f64() && item["args"] == json!({});
        assert!(
            is_derived || item["args"]["cycle"].as_u64() == time("time"),
            "{item}"
        );
        let end = time("end").map(|end| format!("-{end}")).unwrap_or_default();
        let args = item["args"].as_object().unwrap().iter();
        let args = args.filter(|(key, _)| !key.ends_with("cycle"));
        let mut args: Vec<_> = args.map(|(key, value)| format!(" {key}={value}")).collect();
        args.sort();
        let name = item["name"].as_str().map(str::to_owned);
        let what =
            name.unwrap_or_else(|| item["value"].to_string()) + &args.concat().replace('"', "");
        let track = item["track"].as_str().unwrap();
        format!("{}{end} {track}: {what}", time("time").unwrap())
    };
    items.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn instants_and_counters_have_the_values_that_babeltrace_prints() {
    let scratch = Scratch::with_fixture("trace-1-emitter");
    let mut items = scratch.export("perfetto").judge("perfetto", &[]);
    let (items, trace) = (items.as_array_mut().unwrap(), scratch.path("trace"));
    items.retain(|item| item["end"].is_null() && !item["value"].is_f64());
    let events = babeltrace::read(&trace).events;
    assert_eq!(items.len(), events.len());
    for ((item, event), time) in items.iter().zip(&events).zip(times(&trace)) {
        let track = item["track"].as_str().unwrap();
        assert_eq!(track.split(['/', '.']).nth(1).unwrap(), event.name);
        assert_eq!(item["time"], time);
        assert_eq!(item["args"]["cycle"], event.cycle);
        for (field, text) in &event.fields {
            match field.as_str() {
                "total" => assert_is_printed(&item["value"], text),
                _ => assert_is_printed(&item["args"][field], text),
            }
        }
    }
}

#[test]
fn spans_and_states_are_slices_that_never_reach_across_a_loss() {
    assert_eq!(
        drawn(&sample::sources().scratch(), "perfetto"),
        [
            "2-20 main/mode: idle value=0 value_label=idle",
            "10-14 main/dma: dma status=5 tag=1",
            "12-16 main/dma: dma status=6 tag=2",
            "20-40 main/mode: busy cut_short_by=a loss value=1 value_label=busy",
            "22 main/depth.min: -3",
            "22 main/depth.max: 9",
            "22 main/depth.last: 4",
            "30-40 main/dma: dma (cut_short) cut_short_by=a loss tag=3",
            "32 main/fault: fault code=1",
            "33 main/fault: fault code=2",
            "40 main/bytes.total: 9223372036854775806 total=9223372036854775806",
            "40-50 main/events discarded: 7 events discarded count=7",
            "52-52 main/dma: dma (unknown) status=7 tag=3",
            "60-70 main/mode: busy cut_short_by=a loss value=1 value_label=busy",
            "70-80 main/packets lost: 2 packets lost count=2",
            "90 main/fault: fault code=3",
            "95-100 main/mode: 9 cut_short_by=the end of what was observed value=9",
        ]
    );
}

#[test]
fn half_a_span_is_an_instant_and_a_loss_is_clipped_to_the_period() {
    let options = "perfetto --event dma_begin --begin 0.00002 --end 0.000045";
    assert_eq!(
        drawn(&sample::sources().scratch(), options),
        [
            "30 main/dma_begin: dma_begin tag=3",
            "40-45 main/events discarded: 7 events discarded count=7",
        ]
    );
}

#[test]
fn extreme_values_survive() {
    let scratch = sample::extremes().scratch();
    assert_eq!(
        scratch.export("perfetto").judge("perfetto", &[])[0]["args"],
        json!({
            "big": u64::MAX.to_string(), "small": i64::MIN, "word": u32::MAX, "single": 0.5, "low": "-inf",
            "text": sample::TEXT, "cycle": 5, "cycle_2": 3, "outer.a": 4, "outer.inner.b": -5, "n": 2,
            "list": [(u64::MAX - 1).to_string(), 1], "none": [], "tag": 1, "tag_label": "two",
            "choice": { "two": "hi" },
        })
    );
}

#[test]
fn zephyrs_threads_and_interrupts_have_their_own_tracks() {
    let fields = "u32 thread_id; integer { size = 8; encoding = ASCII; } name[20];";
    let thread =
        |id: u32, name: &str| [&id.to_le_bytes(), format!("{name:\0<20}").as_bytes()].concat();
    let (main, nameless) = (&*thread(0x10, "main"), &*thread(0x20, "unknown"));
    let (switch_in, switch_out) = ("thread_switched_in", "thread_switched_out");
    let sample = Sample::new([
        (switch_out, fields),
        (switch_in, fields),
        ("isr_enter", ""),
        ("isr_exit", ""),
        ("isr_exit_to_scheduler", ""),
    ]);
    let events: [(_, _, &[u8]); _] = [
        (1, "isr_exit", &[]),
        (2, switch_in, main),
        (3, "isr_enter", &[]),
        (4, "isr_enter", &[]),
        (5, "isr_exit", &[]),
        (6, "isr_exit_to_scheduler", &[]),
        (7, switch_out, main),
        (8, switch_in, nameless),
        (9, switch_in, main),
        (10, switch_out, main),
    ];
    let mut slices = drawn(&sample.packet([0, 20], &events).scratch(), "perfetto");
    let switches = slices.extract_if(.., |line| line.contains("thread_switched"));
    assert_eq!(switches.count(), 5);
    assert_eq!(
        slices,
        [
            "1-1 main/isr: isr (stray_end)",
            "2-7 main/threads/main 0x10: main thread_id=16",
            "3-6 main/isr: isr",
            "4-5 main/isr: isr",
            "8-9 main/threads/0x20: 0x20 cut_short_by=a missing event thread_id=32",
            "9-10 main/threads/main 0x10: main thread_id=16",
        ]
    );
}

#[test]
fn each_processor_has_its_own_threads_and_interrupts() {
    let sample = Sample::new([
        (
            "sched_switch",
            "string prev_comm; u8 prev_tid; string next_comm; u8 next_tid;",
        ),
        ("irq_handler_entry", "u8 irq;"),
        ("irq_handler_exit", "u8 irq; u8 ret;"),
    ]);
    let sample = sample.with(
        "event.header",
        "event.context := struct { u8 cpu_id; }; event.header",
    );
    let events: [(_, _, &[u8]); _] = [
        (1, "sched_switch", b"\0idle\0\0make\0\x07"),
        (2, "sched_switch", b"\x01idle\0\0cc\0\x08"),
        (3, "irq_handler_entry", &[0, 9]),
        (4, "irq_handler_entry", &[1, 9]),
        (5, "irq_handler_exit", &[0, 9, 1]),
        (6, "irq_handler_exit", &[1, 9, 0]),
        (7, "sched_switch", b"\0make\0\x07idle\0\0"),
    ];
    let mut slices = drawn(&sample.packet([0, 9], &events).scratch(), "perfetto");
    slices.retain(|line| !line.contains("sched_switch"));
    assert_eq!(
        slices,
        [
            "1-7 main/cpu 0/threads: make thread_id=7",
            "2-9 main/cpu 1/threads: cc cut_short_by=the end of what was observed thread_id=8",
            "3-5 main/cpu 0/irq_handler: irq_handler cpu_id=0 irq=9 ret=1",
            "4-6 main/cpu 1/irq_handler: irq_handler cpu_id=1 irq=9 ret=0",
            "7-9 main/cpu 0/threads: idle cut_short_by=the end of what was observed thread_id=0",
        ]
    );
}

#[test]
fn the_declared_kind_decides_how_an_event_is_drawn() {
    let labelled = "enum : u8 { off, on } value;";
    let sample = Sample::new([
        ("key", labelled),
        ("sum", "u8 total;"),
        ("sent", "u8 total;"),
        ("pc", "integer { size = 8; base = 16; } value;"),
    ]);
    let kinds = r#"env { hwtrace_kind_key = "plain"; hwtrace_kind_sum = "plain";"#;
    let events: [(_, _, &[u8]); _] = [
        (1, "key", &[1]),
        (2, "key", &[1]),
        (3, "sum", &[4]),
        (4, "sent", &[250]),
        (6, "sent", &[4]),
        (7, "pc", &[0x2A]),
    ];
    let sample = sample.with("env {", kinds).packet([0, 9], &events);
    assert_eq!(
        drawn(&sample.scratch(), "perfetto"),
        [
            "1 main/key: key value=1 value_label=on",
            "2 main/key: key value=1 value_label=on",
            "3 main/sum: sum total=4",
            "4 main/sent.total: 250",
            "4 main/sent.per_second: 5000000.0",
            "6 main/sent.total: 4",
            "7-9 main/pc: 0x2a cut_short_by=the end of what was observed value=0x2a",
        ]
    );
}

#[test]
fn a_window_opens_with_its_states_and_what_lies_between_two_is_marked() {
    let options = "perfetto --around fault.code==1 --before 2us --after 2us";
    assert_eq!(
        drawn(&sample::reads().scratch(), options),
        [
            "12-61 main/rd: rd address=18446744073709551614 status=1 status_label=error tag=2",
            "14-62 main/rd: rd (open) address=24 cut_short_by=the end of what was observed tag=3",
            "18-22 main/mode: busy cut_short_by=the end of what was observed value=1 value_label=busy",
            "20 main/fault: fault code=1",
            "22-58 main/not recorded: not recorded",
            "58-62 main/mode: idle cut_short_by=the end of what was observed value=0 value_label=idle",
            "60 main/fault: fault code=1",
        ]
    );
}
