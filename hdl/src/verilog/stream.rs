//! The time, and each stream with its sources.

use super::module::{Body, Instance, concatenation, concatenation_or_zero};
use super::pipe::Pipe;
use super::source::{self, Feedback};
use crate::description::{Description, Event, Header, Stream};
use crate::sizing;

/// The outputs of `hwtrace_timebase` besides `stamp`, and their widths.
const RHYTHM: [(&str, u32); 8] = [
    ("window_end", 1),
    ("settle", 1),
    ("step", 4),
    ("started", 1),
    ("time_slice", 16),
    ("flush_tick", 1),
    ("idle_tick", 1),
    ("age_tick", 1),
];

/// Adds every stream, and returns their packets, which still lack the trailer.
pub fn add_all(body: &mut Body, description: &Description, uuid: &str) -> Vec<Pipe> {
    let time = Time::add(body, description);
    let mut outputs = Vec::new();
    for (id, stream) in description.streams.iter().enumerate() {
        let (feedback, row) = sources(body, stream);
        let out = Pipe::declare(body, &format!("{}_words", stream.name), 32);
        body.add(
            instance(stream, &sizing::Buffer::of(description, stream))
                .parameter("UUID", uuid)
                .parameter("STREAM_ID", id)
                .port("stamp", time.stamp_for(stream.header()))
                .ports(&time.rhythm)
                .ports(&row)
                .port("accepting", feedback.accepting)
                .port("resumed", feedback.resumed)
                .ports(&out.as_ports("out")),
        );
        outputs.push(out);
    }
    outputs
}

/// The nets of `hwtrace_timebase`.
struct Time {
    stamp: String,
    stamp_bits: u32,
    rhythm: [(&'static str, String); 8],
}

impl Time {
    fn add(body: &mut Body, description: &Description) -> Self {
        let widths = description.streams.iter().map(|s| s.header().stamp_bits);
        let stamp_bits = widths.max().expect("there is a stream");
        body.heading("The time.");
        let stamp = body.wire("stamp", stamp_bits);
        let rhythm = RHYTHM.map(|(port, bits)| (port, body.wire(port, bits)));
        body.add(
            Instance::library("timebase", "timebase")
                .parameter("STAMP_BITS", stamp_bits)
                .parameter("FLUSH_LOG2", sizing::flush_log2(description))
                .parameter("IDLE_LOG2", sizing::idle_log2(description))
                .parameter("CYCLE_AT_RESET", "CYCLE_AT_RESET")
                .port("stamp", &stamp)
                .ports(&rhythm),
        );
        Self {
            stamp,
            stamp_bits,
            rhythm,
        }
    }

    fn stamp_for(&self, header: Header) -> String {
        match header.stamp_bits {
            bits if bits == self.stamp_bits => self.stamp.clone(),
            bits => format!("{}[{}:0]", self.stamp, bits - 1),
        }
    }
}

/// Adds a stream's sources, and returns what they hear from it and the connections to it.
fn sources(body: &mut Body, stream: &Stream) -> (Feedback, Vec<(&'static str, String)>) {
    body.heading(format_args!("What the stream `{}` says.", stream.name));
    let feedback = Feedback::declare(body, &stream.name, &stream.sources);
    let sources = stream.sources.iter();
    let nets = sources.flat_map(|each| source::add(body, each, &feedback));
    let (fired, payloads): (Vec<_>, Vec<_>) = nets.map(|n| (n.fired, n.payload)).unzip();
    let payloads = payloads.into_iter().flatten().collect();
    body.heading(format_args!("The stream `{}`.", stream.name));
    let row = vec![
        ("fired", concatenation(fired.iter())),
        ("payloads", concatenation_or_zero(payloads)),
    ];
    (feedback, row)
}

fn instance(stream: &Stream, buffer: &sizing::Buffer) -> Instance {
    let widths = || stream.events().map(Event::payload_bits);
    let payload_bits = concatenation(widths().map(|bits| format!("16'd{bits}")));
    Instance::library("stream", format!("{}_stream", stream.name))
        .parameter("ID_BITS", stream.header().id_bits)
        .parameter("STAMP_BITS", stream.header().stamp_bits)
        .parameter("SOURCES", widths().count())
        .parameter("PAYLOAD_BITS", payload_bits)
        .parameter("PAYLOADS_WIDTH", widths().sum::<u32>().max(1))
        .parameter("ROWS_LOG2", buffer.rows_log2)
        .parameter("MARKS_LOG2", buffer.marks_log2)
        .parameter("PACKET_WORDS", buffer.packet_words)
        .parameter("SEQUENCE_AT_RESET", "SEQUENCE_AT_RESET")
        .parameter("DISCARDED_AT_RESET", "DISCARDED_AT_RESET")
}
