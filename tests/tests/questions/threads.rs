//! Threads, calls and interrupts, as Zephyr and LTTng trace them.

use std::fs;

use hwtrace_tests::script::{Cue, Script};
use serde_json::{Value, json};

use crate::asking::{Asking, GHZ, ask, named};

const ZEPHYR: &[(&str, &str)] = &[
    ("thread_switched_in", "u32 thread_id;"),
    ("thread_switched_out", "u32 thread_id;"),
    ("take_enter", "u32 id;"),
    ("take_exit", "u32 id; i32 ret;"),
    ("isr_enter", ""),
    ("isr_exit", ""),
    ("isr_exit_to_scheduler", ""),
    ("job_start", "u32 id;"),
    ("job_end", "u32 id;"),
];

fn running(stats: &Value) -> Value {
    let threads = stats["threads"].as_array().unwrap().iter();
    threads
        .map(|thread| json!([thread["name"], thread["running_ns"]]))
        .collect()
}

fn extremes(stats: &Value, span: &str) -> Value {
    json!(["count", "min_ns", "max_ns"].map(|key| &named(stats, "spans", span)[key]))
}

/// Each stream is a processor, whose `cpu_id` comes first in every event.
fn on_processors(events: &[(&str, &str)], streams: &[&[Cue]]) -> Asking {
    let mut script = Script::new(GHZ, &vec![events; streams.len()]);
    for (stream, cues) in streams.iter().enumerate() {
        script.packet(stream, 0..=1000, cues);
    }
    let asking = ask(&script);
    let metadata = script.metadata().replace(
        "stamp timestamp; };",
        "stamp timestamp; }; event.context := struct { u32 cpu_id; };",
    );
    fs::write(asking.0.path().join("t/metadata"), metadata).unwrap();
    asking
}

#[test]
fn a_call_that_blocks_ends_in_its_own_thread_and_a_job_in_any() {
    let (on, off) = (ZEPHYR[0].0, ZEPHYR[1].0);
    let cues: &[Cue] = &[
        (10, "take_enter", &[7]),
        (15, "job_start", &[1]),
        (20, off, &[1]),
        (20, on, &[2]),
        (30, "take_enter", &[7]),
        (35, "job_end", &[1]),
        (40, "isr_enter", &[]),
        (45, "isr_exit_to_scheduler", &[]),
        (50, off, &[2]),
        (50, on, &[1]),
        (110, "take_exit", &[7, 0]),
        (120, off, &[1]),
        (120, on, &[2]),
        (130, "take_exit", &[7, 0]),
    ];
    let stats = ask(Script::new(GHZ, &[ZEPHYR]).packet(0, 0..=200, cues)).stats(&[]);
    assert_eq!(extremes(&stats, "take"), json!([2, 100, 100]));
    assert_eq!(extremes(&stats, "job"), json!([1, 20, 20]));
    assert_eq!(extremes(&stats, "isr"), json!([1, 5, 5]));
    assert_eq!(running(&stats), json!([["0x2", 110], ["0x1", 70]]));
}

#[test]
fn a_thread_whose_switch_is_missing_gains_no_time() {
    let cues: &[Cue] = &[
        (0, ZEPHYR[0].0, &[1]),
        (500, ZEPHYR[0].0, &[2]),
        (510, ZEPHYR[1].0, &[2]),
    ];
    let stats = ask(Script::new(GHZ, &[ZEPHYR]).packet(0, 0..=600, cues)).stats(&[]);
    assert_eq!(running(&stats), json!([["0x2", 10], ["0x1", 0]]));
}

#[test]
fn each_processor_has_its_own_thread_and_interrupts_and_a_call_follows_its_thread() {
    let events = [
        ("sched_switch", "u32 prev_tid; u32 next_tid;"),
        ("syscall_entry_read", "u32 buf;"),
        ("syscall_exit_read", "u32 buf;"),
        ("irq_handler_entry", ""),
        ("irq_handler_exit", ""),
    ];
    let [switch, entry, exit, interrupt, handled] = events.map(|(name, _)| name);
    let first: &[Cue] = &[
        (0, switch, &[0, 9, 1]),
        (10, entry, &[0, 5]),
        (20, interrupt, &[0]),
        (40, handled, &[0]),
        (100, switch, &[0, 1, 9]),
    ];
    let second: &[Cue] = &[
        (0, switch, &[1, 8, 2]),
        (30, interrupt, &[1]),
        (50, handled, &[1]),
        (200, switch, &[1, 2, 1]),
        (310, exit, &[1, 6]),
    ];
    let stats = on_processors(&events, &[first, second]).stats(&[]);
    assert_eq!(extremes(&stats, "read"), json!([1, 300, 300]));
    assert_eq!(extremes(&stats, "irq_handler"), json!([2, 20, 20]));
    assert_eq!(
        running(&stats),
        json!([["0x1", 900], ["0x9", 900], ["0x2", 200]])
    );
}
