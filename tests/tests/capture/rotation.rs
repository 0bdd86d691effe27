//! Runs in pieces, and the deletion of the oldest.

use std::fs;
use std::path::Path;
use std::time::Duration;

use hwtrace_capture::{Ending, Options};
use hwtrace_ctf::{Metadata, Totals, Trace};
use hwtrace_tests::babeltrace::{self, Reader};
use hwtrace_tests::producer::{Packet, Producer};

use crate::recording::{Recording, STANDARD, Stored, numbered};

/// The length in the store of a [`Packet::nth`].
const STORED_BYTES: u64 = 92;

fn rotated(producer: Producer, packets: &[Packet], adjust: impl FnOnce(&mut Options)) -> Stored {
    Recording::start_with(Some(&producer.metadata()), adjust)
        .feed(&producer.send(packets))
        .finish(Ending::Link)
}

fn every(packets: u64) -> impl FnOnce(&mut Options) {
    move |options| options.rotation.bytes = Some(packets * STORED_BYTES)
}

/// The events, discards and lost packets that our own reader finds, and in how many streams.
fn own_reading(dir: &Path) -> ((u64, Option<u64>, Option<u64>), usize) {
    let mut reader = Trace::open(dir).unwrap().reader();
    while reader.read().unwrap().is_some() {}
    let total: Totals = reader.totals().sum();
    let counts = (total.events, total.events_discarded, total.packets_lost);
    (counts, reader.totals().count())
}

#[test]
fn each_piece_is_a_trace_and_all_share_their_runs_uuid() {
    let (first, second) = (numbered(0..7), numbered(0..4));
    let stored = rotated(STANDARD, &[&first[..], &second].concat(), every(3));
    stored.holds(&[&first, &second]);

    let pieces = stored.pieces();
    let events = |piece| babeltrace::read(stored.dir.join(piece)).events.len();
    assert_eq!(
        pieces.iter().map(events).collect::<Vec<_>>(),
        [6, 6, 2, 6, 2]
    );
    assert_eq!(
        pieces[2..4],
        ["run-00000/part-00002", "run-00001/part-00000"]
    );
    let uuid = |piece| {
        let text = fs::read(stored.dir.join(piece).join("metadata")).unwrap();
        Metadata::from_bytes(&text).unwrap().uuid
    };
    let uuids: Vec<_> = pieces.iter().map(uuid).collect();
    assert_eq!(
        uuids
            .chunk_by(PartialEq::eq)
            .map(<[_]>::len)
            .collect::<Vec<_>>(),
        [3, 2]
    );
    let logged = stored.logged("piece");
    assert!(
        logged
            .iter()
            .map(|line| line["path"].as_str().unwrap())
            .eq(&pieces)
    );
}

#[test]
fn time_is_the_devices() {
    let stored = rotated(STANDARD, &numbered(0..10), |options| {
        options.rotation.time = Some(Duration::from_millis(4));
    });
    let cycle = |piece| babeltrace::read(stored.dir.join(piece)).events[0].cycle;
    assert_eq!(
        stored.pieces().iter().map(cycle).collect::<Vec<_>>(),
        [100, 4100, 8100]
    );
}

#[test]
fn every_reader_counts_each_loss_once_wherever_the_pieces_end() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut packets, mut discarded) = (Vec::new(), [0; 2]);
        for (seq, stream) in (0..16).flat_map(|seq| [(seq, 0), (seq, 1)]) {
            discarded[stream] += random.u64(..9) * u64::from(random.u8(..3) == 0);
            let packet = Packet::nth(stream as u64, seq).discarded(discarded[stream]);
            packets.extend((seq == 0 || seq == 15 || random.u8(..4) > 0).then_some(packet));
        }
        let losses = (discarded.iter().sum::<u64>(), 32 - packets.len() as u64);
        let instance_bits = 8 * (seed as u32 % 2);
        let producer = Producer {
            instance_bits,
            ..STANDARD
        };
        let stored = rotated(producer, &packets, every(1 + seed / 2));
        assert!(stored.pieces().len() > 3);

        let events = 2 * packets.len() as u64;
        let counts = (events, Some(losses.0), Some(losses.1));
        assert_eq!(own_reading(&stored.dir), (counts, 2), "seed {seed}");
        // Babeltrace 1.5 never joins pieces, and those of streams with an id are made to be joined.
        let reading = match instance_bits {
            0 => stored.holds(&[&packets]),
            _ => Reader::Two.read(&stored.dir),
        };
        let shown = (reading.events_discarded(), reading.packets_lost());
        assert_eq!(
            (reading.events.len() as u64, shown),
            (events, losses),
            "seed {seed}"
        );
    }
}

#[test]
fn keep_holds_the_newest_and_deletes_only_its_own_files() {
    let (first, second, room) = (numbered(0..300), numbered(0..900), 40_000);
    let recording = Recording::start_with(Some(&STANDARD.metadata()), |options| {
        (options.rotation.bytes, options.keep_bytes) = (Some(4000), Some(room));
    });
    let recording = recording.feed(&STANDARD.send(&first[..100]));
    let foreign = recording.dir().join("run-00000/part-00001/notes.txt");
    fs::write(&foreign, "mine").unwrap();
    let stored = recording
        .feed(&STANDARD.send(first[100..].iter().chain(&second)))
        .finish(Ending::Link);

    assert_eq!(fs::read_to_string(&foreign).unwrap(), "mine");
    assert_eq!(fs::read_dir(foreign.parent().unwrap()).unwrap().count(), 1);
    let kept = &stored.pieces()[1..];
    let files = kept
        .iter()
        .flat_map(|piece| fs::read_dir(stored.dir.join(piece)).unwrap());
    let bytes: u64 = files
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum();
    assert!((room * 2 / 3..=room).contains(&bytes), "{bytes}");

    let reading = babeltrace::read(&stored.dir);
    let shown: Vec<_> = reading.events.iter().map(|event| event.cycle).collect();
    let sent: Vec<_> = second
        .iter()
        .flat_map(|it| &it.samples)
        .map(|it| it.0)
        .collect();
    assert!(shown.len() > 300 && sent.ends_with(&shown));
    let pieces = stored.summary.pieces.unwrap();
    assert_eq!(pieces.written - pieces.deleted, kept.len() as u64);
    // The log has lost its oldest lines too.
    assert!((1..pieces.deleted).contains(&(stored.logged("piece_deleted").len() as u64)));
}

#[test]
fn a_piece_may_be_moved_away_while_its_last_packet_can_still_be_shortened() {
    let mut packets = numbered(0..3);
    packets[0].end += 500;
    let other = Packet::nth(1, 0);
    let recording = Recording::start_with(Some(&STANDARD.metadata()), every(1))
        .feed(&STANDARD.send([&packets[0], &other]))
        .wait();
    fs::remove_dir_all(recording.dir().join("run-00000/part-00000")).unwrap();
    let stored = recording
        .feed(&STANDARD.send(&packets[1..]))
        .finish(Ending::Link);
    assert_eq!(babeltrace::read(&stored.dir).events.len(), 6);
}

#[test]
fn packets_that_last_no_time_stay_in_order_across_pieces() {
    // An instant, a packet that begins in it, another instant, and then discards.
    let packet = |seq: u64| {
        let (begin, length) = [(0, 0), (0, 50), (70, 0), (80, 9)][seq as usize % 4];
        let begin = 100 * (1 + seq / 4) + begin;
        Packet {
            end: begin + length,
            samples: vec![(begin + length, seq as u32)],
            ..Packet::at(0, seq, begin).discarded((seq + 1) / 4)
        }
    };
    let packets = Vec::from_iter((0..24).map(packet));
    for size in 1..5 {
        let stored = rotated(STANDARD, &packets, every(size));
        assert_eq!(stored.holds(&[&packets]).events_discarded(), 6);
        assert_eq!(own_reading(&stored.dir), ((24, Some(6), Some(0)), 1));
    }
}
