//! The time, and each stream with its sources.

use super::control::Control;
use super::module::{Body, Instance, any};
use super::pipe::Pipe;
use super::row::{Feedback, Row};
use super::trigger::Trigger;
use crate::description::{Description, Header, Stream};
use crate::sizing;

/// The outputs of `hwtrace_timebase` that every stream takes as they are, and their widths.
const RHYTHM: [(&str, u32); 6] = [
    ("window_end", 1),
    ("settle", 1),
    ("step", 4),
    ("started", 1),
    ("time_slice", 16),
    ("age_tick", 1),
];

/// Adds every stream, and returns their packets, which still lack the trailer.
pub fn add_all(
    body: &mut Body,
    description: &Description,
    control: Option<&Control>,
    uuid: &str,
) -> Vec<Pipe> {
    let time = Time::add(body, description);
    let trigger = description.trigger.as_ref();
    let trigger = trigger.map(|trigger| Trigger::declare(body, trigger));
    let mut streams = Streams {
        description,
        uuid,
        time,
        control,
        trigger: trigger.as_ref(),
        drained: Vec::new(),
        outputs: Vec::new(),
    };
    let declared = description.declared_streams();
    let rows: Vec<Row> = declared
        .map(|stream| streams.add_declared(body, stream))
        .collect();
    if let Some(stream) = description.streams.iter().find(|s| s.is_status()) {
        streams.add_status(body, stream, &rows);
    }
    streams.outputs
}

/// What all streams share, and what those so far have yielded.
struct Streams<'a> {
    description: &'a Description,
    uuid: &'a str,
    time: Time,
    control: Option<&'a Control>,
    trigger: Option<&'a Trigger<'a>>,
    /// One for each stream with a history.
    drained: Vec<String>,
    outputs: Vec<Pipe>,
}

impl<'a> Streams<'a> {
    fn add_declared(&mut self, body: &mut Body, stream: &'a Stream) -> Row<'a> {
        let says = Says::declare(body, stream);
        let trigger = self.trigger.filter(|_| stream.history);
        let restate = [
            Some(&says.resumed),
            self.control.map(|control| &control.enabled),
            trigger.map(|trigger| &trigger.changed),
        ];
        let feedback = Feedback {
            accepting: says.accepting.clone(),
            restate: restate.into_iter().flatten().cloned().collect(),
        };
        let row = Row::of_sources(body, stream, &feedback, self.control);
        self.drained.extend(trigger.map(|_| says.drained.clone()));
        self.add(body, stream, &says, &row);
        row
    }

    fn add_status(&mut self, body: &mut Body, stream: &Stream, rows: &[Row]) {
        let (description, control) = (self.description, self.control);
        let mut reports = Vec::from_iter(control.map(|control| control.report.clone()));
        let add = |trigger: &Trigger| trigger.add(body, description, control, rows, &self.drained);
        reports.extend(self.trigger.map(add));
        let says = Says::declare(body, stream);
        self.add(body, stream, &says, &Row::new(stream, reports));
    }

    fn add(&mut self, body: &mut Body, stream: &Stream, says: &Says, row: &Row) {
        let buffer = sizing::Buffer::of(self.description, stream);
        let trigger = self.trigger.filter(|_| stream.history);
        let (flush_tick, idle_tick) = self.ticks_for(stream);
        body.heading(format_args!("The stream `{}`.", stream.name));
        let out = Pipe::declare(body, &format!("{}_words", stream.name), 32);
        let instance = Instance::library("stream", format!("{}_stream", stream.name))
            .parameter("UUID", self.uuid)
            .parameter("STREAM_ID", self.outputs.len())
            .parameter("ID_BITS", stream.header().id_bits)
            .parameter("STAMP_BITS", stream.header().stamp_bits)
            .parameter("IDS", stream.events().count())
            .parameter("ROWS_LOG2", buffer.rows_log2)
            .parameter("MARKS_LOG2", buffer.marks_log2)
            .parameter("PACKET_WORDS", buffer.packet_words)
            .parameter("HISTORY", u8::from(stream.history))
            .parameter("SEQUENCE_AT_RESET", "SEQUENCE_AT_RESET")
            .parameter("DISCARDED_AT_RESET", "DISCARDED_AT_RESET")
            .port("stamp", self.time.stamp_for(stream.header()))
            .ports(&self.time.rhythm)
            .port("flush_tick", flush_tick)
            .port("idle_tick", idle_tick)
            .port("armed", any(trigger.map(|trigger| &trigger.armed)))
            .port("draining", any(trigger.map(|trigger| &trigger.draining)))
            .port("drained", &says.drained)
            .port("accepting", &says.accepting)
            .port("resumed", &says.resumed);
        body.add(row.connect(instance).ports(&out.as_ports("out")));
        self.outputs.push(out);
    }

    /// The host waits for what the emitter says of itself, so that goes at once. The host's flush
    /// ends even an empty packet, as an idle tick does.
    fn ticks_for(&self, stream: &Stream) -> (&str, String) {
        let idle_tick = &self.time.idle_tick;
        if stream.is_status() {
            return ("1'b1", idle_tick.clone());
        }
        let flush = self.control.map(|control| &control.flush);
        let idle_ticks = [idle_tick].into_iter().chain(flush);
        (&self.time.flush_tick, any(idle_ticks))
    }
}

/// The outputs of `hwtrace_stream` besides its packets.
struct Says {
    accepting: String,
    resumed: String,
    drained: String,
}

impl Says {
    fn declare(body: &mut Body, stream: &Stream) -> Self {
        let name = &stream.name;
        body.heading(format_args!("What the stream `{name}` says."));
        let [accepting, resumed, drained] =
            ["accepting", "resumed", "drained"].map(|net| body.wire(format!("{name}_{net}"), 1));
        body.may_go_unused(name, &[&accepting, &resumed, &drained]);
        Self {
            accepting,
            resumed,
            drained,
        }
    }
}

/// The nets of `hwtrace_timebase`.
struct Time {
    stamp: String,
    stamp_bits: u32,
    rhythm: [(&'static str, String); 6],
    flush_tick: String,
    idle_tick: String,
}

impl Time {
    fn add(body: &mut Body, description: &Description) -> Self {
        let widths = description.streams.iter().map(|s| s.header().stamp_bits);
        let stamp_bits = widths.max().expect("there is a stream");
        body.heading("The time.");
        let stamp = body.wire("stamp", stamp_bits);
        let rhythm = RHYTHM.map(|(port, bits)| (port, body.wire(port, bits)));
        let (flush_tick, idle_tick) = (body.wire("flush_tick", 1), body.wire("idle_tick", 1));
        body.add(
            Instance::library("timebase", "timebase")
                .parameter("STAMP_BITS", stamp_bits)
                .parameter("FLUSH_LOG2", sizing::flush_log2(description))
                .parameter("IDLE_LOG2", sizing::idle_log2(description))
                .parameter("CYCLE_AT_RESET", "CYCLE_AT_RESET")
                .port("stamp", &stamp)
                .port("flush_tick", &flush_tick)
                .port("idle_tick", &idle_tick)
                .ports(&rhythm),
        );
        Self {
            stamp,
            stamp_bits,
            rhythm,
            flush_tick,
            idle_tick,
        }
    }

    fn stamp_for(&self, header: Header) -> String {
        match header.stamp_bits {
            bits if bits == self.stamp_bits => self.stamp.clone(),
            bits => format!("{}[{}:0]", self.stamp, bits - 1),
        }
    }
}
