//! A back end that keeps its packets, and the readers that judge them.

use std::fs;
use std::process::{Command, Output};

use hwtrace_firmware::{Backend, Metadata, Packet, Platform, Stream, StreamClass};
use tempfile::TempDir;

/// A clock that the test sets.
pub struct Clock(pub u64);

impl Platform for Clock {
    fn clock(&mut self) -> u64 {
        self.0
    }
}

pub struct Recorder {
    /// How many more packets the back end takes.
    pub places: usize,
    /// A buffer to swap in at the next close.
    pub spare: Option<Vec<u8>>,
    pub packets: Vec<Vec<u8>>,
}

impl Recorder {
    pub fn new() -> Self {
        Self {
            places: usize::MAX,
            spare: None,
            packets: Vec::new(),
        }
    }
}

impl Backend for Recorder {
    type Buffer = Vec<u8>;

    fn announce(&mut self, _: Metadata) {}

    fn is_full(&mut self) -> bool {
        self.places == 0
    }

    fn open_packet(&mut self) {
        self.places -= 1;
    }

    fn close_packet(&mut self, packet: Packet<'_, Vec<u8>>) {
        self.packets.push(match self.spare.take() {
            Some(spare) => {
                let (buffer, len) = packet.swap(spare);
                buffer[..len].to_vec()
            }
            None => packet.bytes().to_vec(),
        });
    }
}

/// A stream whose buffer starts out dirty, as reused memory is.
pub fn stream<S: StreamClass<Clock>>(buffer_bytes: usize) -> Stream<S, Clock, Recorder> {
    Stream::new(Clock(0), Recorder::new(), vec![0xff; buffer_bytes])
}

pub fn at<S: StreamClass<Clock>, B: Backend>(
    stream: &mut Stream<S, Clock, B>,
    cycles: u64,
) -> &mut Stream<S, Clock, B> {
    stream.platform_mut().0 = cycles;
    stream
}

pub fn finish<S: StreamClass<P>, P: Platform>(mut stream: Stream<S, P, Recorder>) -> Vec<Vec<u8>> {
    stream.backend_mut().places = usize::MAX;
    assert!(stream.flush());
    stream.backend().packets.clone()
}

pub fn le(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

#[derive(Debug, PartialEq)]
pub struct Reading {
    /// Each event's cycle, and its text: `name { field = value }`.
    pub events: Vec<(u64, String)>,
    /// The size of each reported gap.
    pub discards: Vec<u64>,
}

pub fn write(metadata: &str, streams: &[&[Vec<u8>]]) -> TempDir {
    let trace = tempfile::tempdir().unwrap();
    fs::write(trace.path().join("metadata"), metadata).unwrap();
    for (id, packets) in streams.iter().enumerate() {
        fs::write(trace.path().join(format!("stream_{id}")), packets.concat()).unwrap();
    }
    trace
}

/// Runs a program that must succeed.
pub fn output(command: &mut Command) -> Output {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {errors}");
    output
}

/// A reader's text and its warnings.
pub fn run(reader: &str, options: &[&str], trace: &TempDir) -> (String, String) {
    let output = output(Command::new(reader).arg(trace.path()).args(options));
    [output.stdout, output.stderr]
        .map(|bytes| String::from_utf8(bytes).unwrap())
        .into()
}

/// What both Babeltraces read. They must agree.
pub fn read(metadata: Metadata, streams: &[&[Vec<u8>]]) -> Reading {
    let trace = write(metadata.text(), streams);
    let [new, old] = ["babeltrace2", "babeltrace"].map(|reader| {
        let (text, warnings) = run(reader, &["--clock-cycles", "--no-delta"], &trace);
        Reading {
            events: text.lines().map(event).collect(),
            discards: warnings
                .lines()
                .filter(|line| !line.is_empty())
                .map(discard)
                .collect(),
        }
    });
    assert_eq!(new, old, "the Babeltraces disagree");
    new
}

fn event(line: &str) -> (u64, String) {
    let (cycles, rest) = line[1..].split_once("] ").unwrap();
    let (name, mut fields) = rest.split_once(": ").unwrap();
    // Babeltrace 1.5 prints the packet context's own members too.
    if let Some((_, payload)) = fields
        .split_once(" }, { ")
        .filter(|(context, _)| context.starts_with("{ packet_seq_num") || *context == "{")
    {
        fields = &fields[fields.len() - payload.len() - 2..];
    }
    (cycles.parse().unwrap(), format!("{name} {fields}"))
}

fn discard(warning: &str) -> u64 {
    let words: Vec<_> = warning.split(' ').collect();
    match words[1..] {
        ["Tracer", "discarded", count, "event" | "events", ..] => count.parse().unwrap(),
        _ => panic!("unexpected warning: {warning}"),
    }
}
