//! Datagrams on the loopback interface: late, lost, repeated, and too many.

use std::fs;
use std::net::UdpSocket;

use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::program;
use rustix::process::Signal;

use crate::running::{Running, announced, packets, wait_until};

const PRODUCER: Producer = Producer::STANDARD;
const COUNTS: [&str; 4] = [
    "packets_lost",
    "packets_duplicate",
    "packets_corrupt",
    "runs",
];

/// A capture at a free port, and a socket that sends to it.
fn listen(flags: &[&str]) -> (Running, UdpSocket) {
    let capture = Running::without_greeting(&[&["--udp", "127.0.0.1:0"], flags].concat());
    capture.wait_to_hear(" into ");
    let said = capture.stderr();
    let address = said.split(' ').find(|word| word.starts_with("127.0.0.1:"));
    let device = UdpSocket::bind("127.0.0.1:0").unwrap();
    device.connect(address.unwrap()).unwrap();
    (capture, device)
}

/// A whole capture of `datagrams`. It is stopped meanwhile, so that no delay of ours makes one late.
fn capture_of(flags: &[&str], datagrams: impl IntoIterator<Item = Vec<u8>>) -> Running {
    let (mut capture, device) = listen(flags);
    capture.signal(Signal::STOP);
    for datagram in datagrams {
        device.send(&datagram).unwrap();
    }
    capture.signal(Signal::CONT);
    assert!(capture.interrupt().success());
    capture
}

/// The metadata, then one datagram for each of these packets.
fn one_each(seqs: &[u64]) -> Vec<Vec<u8>> {
    let data = seqs.iter().map(|&seq| PRODUCER.send(&packets([seq])));
    [PRODUCER.announcement()].into_iter().chain(data).collect()
}

fn counts(capture: &Running) -> [u64; 4] {
    COUNTS.map(|key| capture.count(key).unwrap())
}

#[test]
fn late_datagrams_are_put_in_order_and_lost_and_repeated_ones_are_counted() {
    let scratch = tempfile::tempdir().unwrap();
    let raw = scratch.path().join("raw");
    let arrivals = one_each(&[1, 0, 2, 5, 4, 3, 6, 4, 5, 9, 9, 11, 10]);
    let capture = capture_of(&["--raw", raw.to_str().unwrap()], arrivals);
    capture.assert_holds(0, &packets((0..7).chain(9..12)));
    assert_eq!(counts(&capture), [2, 3, 0, 1]);
    assert_eq!(capture.count("overruns"), Some(0));

    let replayed = program::capture_file(&raw, &scratch.path().join("replay"), &[]);
    assert_eq!(COUNTS.map(|key| replayed[key].clone()), [2, 3, 0, 1]);
}

#[test]
fn datagrams_that_miss_the_window_stay_lost_and_are_no_reset() {
    let (mut capture, device) = listen(&[]);
    let early = announced(PRODUCER, &packets([0, 1, 4]));
    device.send(&early).unwrap();
    capture.wait_for_bytes(early.len());
    device.send(&PRODUCER.send(&packets([2, 3, 5]))).unwrap();
    assert!(capture.interrupt().success());
    capture.assert_holds(0, &packets([0, 1, 4, 5]));
    assert_eq!(counts(&capture), [2, 0, 0, 1]);
    assert_eq!(capture.stderr().matches("the network delays").count(), 1);
}

#[test]
fn datagrams_of_several_packets_are_put_in_order_by_metadata_from_a_file() {
    let metadata = tempfile::NamedTempFile::new().unwrap();
    fs::write(&metadata, PRODUCER.metadata()).unwrap();
    let datagrams = [0..3, 6..9, 3..6].map(|seqs| PRODUCER.send(&packets(seqs)));
    let path = metadata.path().to_str().unwrap();
    let capture = capture_of(&["--metadata", path], datagrams);
    capture.assert_holds(0, &packets(0..9));
    assert_eq!(counts(&capture), [0, 0, 0, 1]);
}

#[test]
fn packets_may_span_datagrams_and_a_lost_one_costs_only_its_own_packet() {
    let bytes = announced(PRODUCER, &packets(0..10));
    let end_of_fifth = announced(PRODUCER, &packets(0..5)).len();
    let (before, after) = (&bytes[..end_of_fifth - 10], &bytes[end_of_fifth..]);
    let datagrams = before.chunks(150).chain(after.chunks(150));
    let capture = capture_of(&[], datagrams.map(<[u8]>::to_vec));
    capture.assert_holds(0, &packets((0..4).chain(5..10)));
    assert_eq!(counts(&capture), [1, 0, 1, 1]);
}

#[test]
fn a_reset_that_sends_the_same_datagrams_again_starts_a_new_run() {
    let capture = capture_of(&[], one_each(&[0, 1, 2, 3, 0, 2, 1]));
    capture.assert_holds(0, &packets(0..4));
    capture.assert_holds(1, &packets(0..3));
    assert_eq!(counts(&capture), [0, 0, 0, 2]);
}

#[test]
fn what_the_host_had_no_room_for_is_counted_and_blamed_on_the_host() {
    // Linux grants twice what is asked for and allowed.
    let allowed = fs::read_to_string("/proc/sys/net/core/rmem_max").unwrap();
    let buffer_bytes = 2 * allowed.trim().parse::<u64>().unwrap().min(32 << 20);
    let flood = buffer_bytes / 60_000 + 20;
    let large = |seq| Packet {
        blob: Some(vec![0; 60_000]),
        ..Packet::nth(0, seq)
    };
    let (mut capture, device) = listen(&[]);
    let first = announced(PRODUCER, &[Packet::nth(0, 0)]);
    device.send(&first).unwrap();
    capture.wait_for_bytes(first.len());

    let mut bytes = first.len();
    capture.signal(Signal::STOP);
    for seq in 1..=flood {
        bytes += device.send(&PRODUCER.encode(&large(seq))).unwrap();
    }
    capture.signal(Signal::CONT);
    capture.wait_to_hear("this machine dropped datagrams");
    let datagram_bytes = (bytes - first.len()) / flood as usize;
    wait_until("each datagram to be read or counted", || {
        let [read, dropped] = ["bytes", "overruns"].map(|key| capture.count(key).unwrap() as usize);
        read + dropped * datagram_bytes == bytes
    });
    device.send(&PRODUCER.encode(&large(flood + 1))).unwrap();
    assert!(capture.interrupt().success());
    assert_ne!(capture.count("overruns"), Some(0));
    assert_eq!(capture.count("packets_lost"), capture.count("overruns"));
}

#[test]
fn a_port_in_use_a_bad_address_and_silence_are_explained_and_leave_no_folder() {
    let owner = UdpSocket::bind("127.0.0.1:0").unwrap();
    for (address, advice) in [
        (&*owner.local_addr().unwrap().to_string(), "has this port"),
        ("9000", "such as 0.0.0.0:9000"),
        ("127.0.0.1:0", "firewall"),
    ] {
        let mut capture = Running::without_greeting(&["--udp", address, "--duration", "0.1"]);
        assert_eq!(capture.wait().code(), Some(1));
        assert!(capture.stderr().contains(advice));
        assert!(!capture.dir().exists());
    }
}
