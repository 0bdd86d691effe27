//! `capture --ethernet` from a stand-in for an emitter, which sends a gigabit's packets on loopback.

use std::net::UdpSocket;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::program;

const BYTES_PER_SECOND: f64 = 119e6;
const SECONDS: f64 = 5.0;
const DATAGRAM_BYTES: usize = 1472;
const ACCEPTED: &[u8] = b"hwt1\0\0\0\0\x01";

fn main() {
    let producer = Producer::STANDARD;
    let room = DATAGRAM_BYTES - producer.encode(&Packet::default()).len();
    let packet = |seq| {
        let packet = Packet::nth(0, seq);
        let event = [&[0][..], &(packet.begin as u32).to_le_bytes(), &[7; 4]].concat();
        producer.wrap(&packet, event.repeat(room / event.len()))
    };
    let count = (BYTES_PER_SECOND * SECONDS) as usize / DATAGRAM_BYTES;
    let packets = Vec::from_iter((0..count as u64).map(packet));

    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::write(dir.path().join("metadata"), producer.metadata()).unwrap();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let flags = format!(
        "capture --ethernet {} --metadata metadata --duration {} --json -o trace",
        socket.local_addr().unwrap(),
        SECONDS + 2.0
    );
    let mut capture = Command::new(program::path("hwtrace"));
    let capture = capture.args(flags.split(' ')).current_dir(&dir);
    let capture = capture.stdout(Stdio::piped()).spawn().unwrap();
    let (_, host) = socket.recv_from(&mut [0; 64]).unwrap();
    socket.send_to(ACCEPTED, host).unwrap();

    let (started, mut bytes) = (Instant::now(), 0);
    for burst in packets.chunks(16) {
        let due = Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND);
        thread::sleep(due.saturating_sub(started.elapsed()));
        bytes += (burst.iter().map(|it| socket.send_to(it, host).unwrap())).sum::<usize>();
    }
    let rate = bytes as f64 / started.elapsed().as_secs_f64() / 1e6;
    let summary = program::summary(&capture.wait_with_output().unwrap());
    let most = fs::read_to_string("/proc/sys/net/core/rmem_max").unwrap();
    println!(
        "Ethernet on loopback: {rate:.0} MB/s, {} of {count} packets lost, with net.core.rmem_max={}",
        summary["packets_lost"],
        most.trim()
    );
    assert!(rate >= 110.0 && summary["packets"] == count, "{summary:#}");
}
