//! A platform that keeps its packets, and the readers that judge them.

use std::fs;
use std::process::Command;

use hwtrace_firmware::{Metadata, Packet, Platform, Stream, StreamClass};

pub struct Recorder {
    pub cycles: u64,
    /// How many more packets the back end takes.
    pub places: usize,
    /// A buffer to swap in at the next close.
    pub spare: Option<Vec<u8>>,
    pub packets: Vec<Vec<u8>>,
}

impl Platform for Recorder {
    type Buffer = Vec<u8>;

    fn clock(&mut self) -> u64 {
        self.cycles
    }

    fn is_backend_full(&mut self) -> bool {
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
pub fn stream<S: StreamClass>(buffer_bytes: usize) -> Stream<S, Recorder> {
    let recorder = Recorder {
        cycles: 0,
        places: usize::MAX,
        spare: None,
        packets: Vec::new(),
    };
    Stream::new(recorder, vec![0xff; buffer_bytes])
}

pub fn at<S: StreamClass>(
    stream: &mut Stream<S, Recorder>,
    cycles: u64,
) -> &mut Stream<S, Recorder> {
    stream.platform_mut().cycles = cycles;
    stream
}

pub fn finish<S: StreamClass>(mut stream: Stream<S, Recorder>) -> Vec<Vec<u8>> {
    stream.platform_mut().places = usize::MAX;
    assert!(stream.flush());
    stream.platform().packets.clone()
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

/// What both Babeltraces read. They must agree.
pub fn read(metadata: Metadata, streams: &[&[Vec<u8>]]) -> Reading {
    let trace = tempfile::tempdir().unwrap();
    fs::write(trace.path().join("metadata"), metadata.text()).unwrap();
    for (id, packets) in streams.iter().enumerate() {
        fs::write(trace.path().join(format!("stream_{id}")), packets.concat()).unwrap();
    }
    let [new, old] = ["babeltrace2", "babeltrace"].map(|reader| {
        let output = Command::new(reader)
            .args(["--clock-cycles", "--no-delta"])
            .arg(trace.path())
            .output()
            .unwrap_or_else(|error| panic!("cannot run {reader}: {error}"));
        let warnings = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{reader}: {warnings}");
        Reading {
            events: String::from_utf8_lossy(&output.stdout)
                .lines()
                .map(event)
                .collect(),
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
    // Babeltrace 1.5 prints the packet context too.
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
