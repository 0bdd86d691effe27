//! `print`, `check` and `stats`, on traces that are built by hand or come from the public corpus.

mod corpus;
mod damage;
mod follow;
mod limits;
mod pieces;
mod progress;
mod selection;
mod stats;
mod torn;

use std::path::Path;
use std::process::Output;

use hwtrace_tests::babeltrace::Reader;
use hwtrace_tests::producer::{Packet, Producer};
use serde_json::Value;

use crate::scratch::{Scratch, assert_ends};

/// The envelope that a capture stores, which Babeltrace reads too.
const STORED: Producer = Producer {
    seq_bits: 64,
    ..Producer::STANDARD
};

/// A scratch folder with the trace `t`, whose file `stream_0` holds `bytes`.
fn trace(bytes: impl AsRef<[u8]>) -> Scratch {
    Scratch::new()
        .with("t/metadata", STORED.metadata())
        .with("t/stream_0", bytes)
}

/// The packets of a stream that have these counts.
fn packets(stream: u64, counts: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let encode = |seq| STORED.encode(&Packet::nth(stream, seq));
    counts.into_iter().flat_map(encode).collect()
}

fn text(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn warnings(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// The standard output of a command that must succeed.
#[track_caller]
fn printed(scratch: &Scratch, arguments: &str) -> String {
    let output = scratch.run(arguments);
    assert_ends(&output, 0, &[]);
    text(&output)
}

fn json(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).expect("standard output holds only JSON")
}

/// The events, the discarded events and the lost packets in a summary.
fn counts(summary: &Value) -> [Option<u64>; 3] {
    ["events", "events_discarded", "packets_lost"].map(|key| summary[key].as_u64())
}

/// The sum of the numbers in the warnings that have `word`.
fn warned(output: &Output, word: &str) -> u64 {
    let count = |line: &str| line.split(' ').nth(1).unwrap().parse::<u64>().unwrap();
    let warnings = warnings(output);
    let lines = warnings.lines().filter(|line| line.contains(word));
    lines.map(count).sum()
}

/// What `babeltrace2` prints.
#[track_caller]
fn judged(dir: impl AsRef<Path>, options: &[&str]) -> String {
    Reader::Two.run(dir, options).0
}
