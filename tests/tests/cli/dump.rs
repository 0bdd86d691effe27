//! `capture --dump`, on rings that are laid out by hand.

use hwtrace_tests::producer::{Integrity, Packet, Producer};
use hwtrace_tests::{babeltrace, program};
use serde_json::Value;

use crate::scratch::{STANDARD, Scratch, assert_ends};

/// Two streams in turn, whose 8-bit counts wrap among the last packets.
fn packets() -> Vec<Packet> {
    (200..265)
        .flat_map(|seq| [Packet::nth(0, seq), Packet::nth(1, seq)])
        .collect()
}

/// What a ring of this size holds once `bytes` have gone through it.
fn ring(bytes: &[u8], size: usize) -> Vec<u8> {
    let mut ring = bytes[bytes.len() - size..].to_vec();
    ring.rotate_right(bytes.len() % size);
    ring
}

/// Captures the image, checks that it gives exactly these packets, and gives the summary.
#[track_caller]
fn assert_recovers(producer: Producer, image: &[u8], packets: &[Packet]) -> Value {
    let scratch = Scratch::new()
        .with("ram", image)
        .with("m", producer.metadata());
    let summary = program::summary(&scratch.run("capture --dump ram --metadata m -o t --json"));
    let reading = babeltrace::Reader::Two.read(scratch.path("t"));
    let shown: Vec<_> = reading
        .events
        .iter()
        .map(|it| it.integer("value") as u32)
        .collect();
    let mut sent: Vec<_> = packets.iter().flat_map(|it| it.samples.clone()).collect();
    sent.sort_unstable();
    assert_eq!(shown, sent.iter().map(|it| it.1).collect::<Vec<_>>());
    assert_eq!([&summary["runs"], &summary["packets_lost"]], [1, 0]);
    let used = producer.send(packets).len();
    assert_eq!(
        [&summary["bytes"], &summary["bytes_skipped"]],
        [image.len(), image.len() - used]
    );
    summary
}

#[test]
fn a_ring_comes_out_in_order_wherever_it_wraps_within_other_memory() {
    let (packets, mut random) = (packets(), fastrand::Rng::with_seed(8));
    for case in 0..12 {
        let producer = Producer {
            seq_bits: 8,
            time_bits: [64, 32][case % 2],
            ..STANDARD
        };
        let (whole, last) = packets.split_at(packets.len() - 1);
        let length = producer.encode(&last[0]).len();
        let bytes = [
            &producer.send(whole)[..],
            &producer.send(last)[..length / 2],
        ]
        .concat();
        // Each size puts the ring's end elsewhere in a packet, the first in its magic number.
        let cut = [2, length - 1]
            .get(case)
            .copied()
            .unwrap_or(random.usize(1..length));
        let size = (30 * length..).find(|size| (bytes.len() / size * size) % length == cut);
        let size = size.unwrap();
        let mut noise = |count| {
            std::iter::repeat_with(|| random.u8(..))
                .take(count)
                .collect()
        };
        let image: [Vec<u8>; 3] = [noise(case * 90), ring(&bytes, size), noise(case * 70)];
        let survivors = (size - length / 2) / length;
        assert_recovers(producer, &image.concat(), &whole[whole.len() - survivors..]);
    }
}

#[test]
fn without_a_crc_the_open_packet_is_known_by_its_end() {
    let producer = Producer {
        integrity: Integrity::None,
        ..STANDARD
    };
    let mut packets = packets();
    let open = packets.len() - 1;
    packets[open].end = packets[open - 20].end;
    let length = producer.encode(&packets[0]).len();
    let image = ring(&producer.send(&packets), 20 * length);
    let summary = assert_recovers(producer, &image, &packets[open - 19..open]);
    assert_eq!(summary["packets_corrupt"], 1);
}

#[test]
fn an_image_may_hold_its_metadata_anywhere() {
    let packets = [Packet::nth(0, 8), Packet::nth(0, 7)];
    let image = [
        STANDARD.send(&packets),
        vec![0; 300_000],
        STANDARD.announcement(),
    ]
    .concat();
    let scratch = Scratch::new().with("ram", image);
    assert_ends(&scratch.run("capture --dump ram -o t --strict"), 0, &[]);
    assert_eq!(babeltrace::read(scratch.path("t")).events[0].cycle, 7100);
}

#[test]
fn an_image_that_gives_nothing_says_why() {
    let scratch = Scratch::new()
        .with("bare", STANDARD.send(&packets()))
        .with("hex", ":10010000214601360121470136007EFE09D2190140\n")
        .with("empty", "");
    for (image, phrase) in [
        ("bare", "--metadata"),
        ("hex", "raw memory"),
        ("empty", "raw memory"),
        ("absent", "cannot read absent"),
        (".", "cannot read ."),
    ] {
        assert_ends(
            &scratch.run(&format!("capture -o t --dump {image}")),
            1,
            &[phrase],
        );
        assert!(!scratch.path("t").exists());
    }
}
