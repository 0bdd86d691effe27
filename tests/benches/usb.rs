//! `capture --usb` from an FT232H model that is never short of data, with the usual ring of
//! transfers and with one read at a time. Everything in the guest is emulated, so this is a floor.

use std::time::{Duration, Instant};

use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::program;
use hwtrace_tests::usb_rig::{Guest, Model, Wiring};

const ROUNDS: usize = 3;
const INPUT_BYTES: usize = 300_000_000;
const EVENTS_PER_PACKET: u32 = 450;

/// The most that users report from a real FT232H.
const CHIP_BYTES_PER_SECOND: f64 = 42e6;

fn main() {
    let (bytes, packets) = stream();
    let guest = Guest::take();
    println!(
        "| Reads in flight | MB/s, by round | Median, against the chip's 42 MB/s | MB per CPU second |"
    );
    println!("|---|---|---|---|");
    let [queued, _] = ["", "--usb-transfers 1"].map(|options| {
        let rounds = [(); ROUNDS].map(|()| measure(&guest, options, &bytes, packets));
        let mut rates = rounds.map(|round| round.bytes_per_second);
        let shown = rates.map(|rate| format!("{:.0}", rate / 1e6)).join(", ");
        rates.sort_by(f64::total_cmp);
        let ratio = rates[ROUNDS / 2] / CHIP_BYTES_PER_SECOND;
        let work: Duration = rounds.iter().map(|round| round.processor_time).sum();
        let thrift = (ROUNDS * bytes.len()) as f64 / 1e6 / work.as_secs_f64();
        let reads = rounds[0].reads_in_flight;
        println!("| {reads} | {shown} | {ratio:.2} | {thrift:.0} |");
        ratio
    });
    assert!(queued >= 1.0, "the capture does not keep up with the chip");
}

/// Three interleaved streams of 9-byte events in packets of about 4 KiB, and how many packets.
fn stream() -> (Vec<u8>, u64) {
    let producer = Producer::STANDARD;
    let (mut bytes, mut packets) = (producer.announcement(), 0);
    while bytes.len() < INPUT_BYTES {
        let mut packet = Packet::nth(packets % 3, packets / 3);
        let sample = |index| (packet.begin + u64::from(index), index);
        packet.samples = (0..EVENTS_PER_PACKET).map(sample).collect();
        bytes.extend(producer.encode(&packet));
        packets += 1;
    }
    (bytes, packets)
}

#[derive(Clone, Copy)]
struct Round {
    bytes_per_second: f64,
    processor_time: Duration,
    reads_in_flight: usize,
}

/// Times a capture into the guest's memory, from the first byte until the program has ended.
fn measure(guest: &Guest, options: &str, bytes: &[u8], packets: u64) -> Round {
    let chip = guest.plug(Model::ft232h(Wiring::SyncFifo));
    let capture = guest.spawn(&format!(
        "exec hwtrace capture --json --strict -o /tmp/capture --usb --usb-mode sync-fifo {options}"
    ));
    capture.wait_until("the set-up", || chip.is_streaming());
    chip.send(bytes);
    let (started, worked) = (Instant::now(), guest.processor_time());
    capture.wait_until("the last read", || chip.bytes_waiting() == 0);
    // QEMU drops an answer whose read is cancelled while it is on its way. Once more reads have been
    // answered than fit in flight, the last with data has arrived.
    let traffic = chip.traffic();
    let settled = traffic.empty_packets + traffic.most_reads_queued;
    capture.wait_until("idle reads", || chip.traffic().empty_packets > settled);
    let output = capture.interrupt();
    let seconds = started.elapsed().as_secs_f64();
    let processor_time = guest.processor_time() - worked;

    let summary = program::summary(&output);
    assert_eq!(summary["bytes"], bytes.len());
    assert_eq!(summary["events"], packets * u64::from(EVENTS_PER_PACKET));
    guest.run("rm -r /tmp/capture");
    Round {
        bytes_per_second: bytes.len() as f64 / seconds,
        processor_time,
        reads_in_flight: traffic.most_reads_queued,
    }
}
