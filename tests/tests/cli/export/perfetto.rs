//! Perfetto's format, as its own schema decodes it.

use hwtrace_tests::babeltrace;
use serde_json::{Value, json};

use super::sample::{self, Sample};
use super::{assert_is_printed, times};
use crate::scratch::Scratch;

/// Exports, and gives a line for each slice, instant and counter value, with times in microseconds.
fn drawn(scratch: &Scratch, options: &str) -> Vec<String> {
    let items = scratch.export(options).judge("perfetto", &[]);
    let line = |item: &Value| {
        let time = |key| item[key].as_u64().map(|time| time / 1000);
        let end = time("end").map(|end| format!("-{end}")).unwrap_or_default();
        let what = match (item["name"].as_str(), item["args"].as_object()) {
            (Some(name), Some(args)) => {
                let args = args.iter().map(|(key, value)| format!(" {key}={value}"));
                let mut args: Vec<_> = args.collect();
                args.sort();
                name.to_owned() + &args.concat().replace('"', "")
            }
            _ => item["value"].to_string(),
        };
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
    items.retain(|item| item["end"].is_null());
    let events = babeltrace::read(&trace).events;
    assert_eq!(items.len(), events.len());
    for ((item, event), time) in items.iter().zip(&events).zip(times(&trace)) {
        let track = item["track"].as_str().unwrap();
        assert_eq!(track.split_once('/').unwrap().1, event.name);
        assert_eq!(item["time"], time);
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
            "30-40 main/dma: dma cut_short_by=a loss tag=3",
            "32 main/fault: fault code=1",
            "33 main/fault: fault code=2",
            "40 main/bytes: 9223372036854775806",
            "40-50 main/events discarded: 7 events discarded count=7",
            "52 main/dma_end: dma_end status=7 tag=3",
            "60-70 main/mode: busy cut_short_by=a loss value=1 value_label=busy",
            "70-80 main/packets lost: 2 packets lost count=2",
            "90 main/fault: fault code=3",
            "95-100 main/mode: 9 cut_short_by=the end of the stream value=9",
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
            "big": u64::MAX, "small": i64::MIN, "word": u32::MAX, "single": 0.5, "low": "-inf",
            "text": sample::TEXT, "cycle": 3, "outer.a": 4, "outer.inner.b": -5, "n": 2,
            "list": [u64::MAX - 1, 1], "none": [], "tag": 1, "tag_label": "two",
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
    assert_eq!(
        drawn(&sample.packet([0, 20], &events).scratch(), "perfetto"),
        [
            "1 main/isr_exit: isr_exit",
            "2-7 main/threads/main 0x10: main name=main thread_id=16",
            "3-6 main/interrupts: interrupt",
            "4-5 main/interrupts: interrupt",
            "8-9 main/threads/0x20: 0x20 cut_short_by=a missing event name=unknown thread_id=32",
            "9-10 main/threads/main 0x10: main name=main thread_id=16",
        ]
    );
}
