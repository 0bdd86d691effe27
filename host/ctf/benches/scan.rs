//! How fast packets are framed and their events counted, beside Babeltrace 2 on the same bytes.

#[path = "../tests/producer/mod.rs"]
mod producer;

use std::fs;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use hwtrace_ctf::Decoder;
use producer::{PLAIN, Producer, Random, TYPE_1};

const EVENTS: u64 = 2_000_000;

const BIT_PACKED: &str = "
    event { name = a; id = 0; fields := struct { integer { size = 4; } x; integer { size = 12; } y; }; };
    event { name = b; id = 1; fields := struct { integer { size = 45; } x; }; };
    event { name = c; id = 2; fields := struct { integer { size = 9; } x; }; };";
const ALIGNED: &str = "
    event { name = a; id = 0; fields := struct { u32 x; integer { size = 64; align = 64; } y; }; };
    event { name = b; id = 1; fields := struct { u32 x; }; };";
const STRINGS: &str = "event { name = a; fields := struct { u32 x; string s; }; };";

fn main() {
    println!("layout               events/packet  ns/envelope  M events/s    MB/s  x babeltrace2");
    measure("type 1, bit-packed", TYPE_1, BIT_PACKED, 20);
    measure("type 1, bit-packed", TYPE_1, BIT_PACKED, 500);
    measure("plain, aligned", PLAIN, ALIGNED, 500);
    measure("type 1, strings", TYPE_1, STRINGS, 500);
}

fn best_seconds(rounds: u32, mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..rounds).map(time).fold(f64::INFINITY, f64::min)
}

fn measure(name: &str, header: &str, events: &str, per_packet: u64) {
    let metadata = producer::trace("le", header, events);
    let mut random = Random(0);
    let mut producer = Producer::new(&metadata, &mut random);
    let packets: Vec<_> = (0..EVENTS / per_packet)
        .map(|_| producer.packet(per_packet))
        .collect();
    let stream = packets.concat();
    let decoder = Decoder::new(metadata.clone().into()).unwrap();

    let envelope = best_seconds(30, || {
        for _ in 0..10_000 {
            black_box(&decoder.envelope(black_box(&stream)));
        }
    });
    let ours = best_seconds(30, || {
        let (mut rest, mut counts) = (&stream[..], [0; 3]);
        while let Ok(envelope) = decoder.envelope(rest) {
            let packet;
            (packet, rest) = rest.split_at(envelope.packet_bits.unwrap() as usize / 8);
            let clock = envelope.timestamp_begin.unwrap().raw;
            black_box(decoder.scan(packet, &envelope, clock, &mut counts).unwrap());
        }
        assert_eq!(counts.iter().sum::<u64>(), EVENTS);
    });

    let trace = tempfile::tempdir().unwrap();
    fs::write(trace.path().join("metadata"), metadata.to_tsdl().unwrap()).unwrap();
    fs::write(trace.path().join("stream"), &stream).unwrap();
    let mut peer = Command::new("babeltrace2");
    peer.arg(trace.path()).args(["-c", "sink.utils.dummy"]);
    let theirs = best_seconds(2, || assert!(peer.status().unwrap().success()));

    println!(
        "{name:20} {per_packet:13} {:12.0} {:11.0} {:7.0} {:14.0}",
        envelope * 1e5,
        EVENTS as f64 / ours / 1e6,
        stream.len() as f64 / ours / 1e6,
        theirs / ours
    );
}
