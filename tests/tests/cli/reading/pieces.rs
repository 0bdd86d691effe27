//! Rotated pieces, which read as one trace, and runs, which do not.

use std::fs;

use hwtrace_tests::producer::{Packet, Producer};

use super::{STORED, counts, json, judged, packets, printed, text, trace, warned};
use crate::scratch::{Scratch, assert_ends};

fn rotated(producer: Producer, pieces: &[Vec<Packet>]) -> Scratch {
    let add = |scratch: Scratch, (index, piece): (usize, &Vec<Packet>)| {
        let folder = format!("t/run-00000/part-{index:05}");
        scratch
            .with(&format!("{folder}/metadata"), producer.metadata())
            .with(&format!("{folder}/stream_0"), producer.send(piece))
    };
    pieces.iter().enumerate().fold(Scratch::new(), add)
}

/// An empty packet with the counts of `last`.
fn opener(last: &Packet) -> Packet {
    Packet {
        begin: last.end,
        samples: Vec::new(),
        ..last.clone()
    }
}

/// Three pieces, with 10 events discarded and 4 packets lost: some inside them, and some between.
fn lossy() -> Vec<Vec<Packet>> {
    let nth = |seq, discarded| Packet::nth(0, seq).discarded(discarded);
    vec![
        vec![nth(0, 0), nth(1, 3)],
        vec![opener(&nth(1, 3)), nth(5, 9), nth(7, 9)],
        vec![nth(8, 9), nth(9, 10)],
    ]
}

/// Checks that all three commands find one stream under `dir`, with these counts.
#[track_caller]
fn assert_counts(scratch: &Scratch, dir: &str, [events, discarded, lost]: [u64; 3]) {
    for command in ["check", "stats"] {
        let summary = json(&scratch.run(&format!("{command} {dir} --json")));
        assert_eq!(counts(&summary), [events, discarded, lost].map(Some));
        assert_eq!(summary["streams"].as_array().unwrap().len(), 1);
    }
    let output = scratch.run(&format!("print {dir}"));
    assert_eq!(text(&output).lines().count() as u64, events);
    let sums = [" discarded ", " lost "].map(|word| warned(&output, word));
    assert_eq!(sums, [discarded, lost]);
}

#[test]
fn a_loss_between_pieces_counts_once_and_also_in_its_piece_alone() {
    for instance_bits in [0, 64] {
        let producer = Producer {
            instance_bits,
            ..STORED
        };
        let scratch = rotated(producer, &lossy());
        assert_counts(&scratch, "t", [12, 10, 4]);
        for (part, counts) in [[4, 3, 0], [4, 6, 4], [4, 1, 0]].into_iter().enumerate() {
            assert_counts(&scratch, &format!("t/run-00000/part-{part:05}"), counts);
        }
        assert_eq!(printed(&scratch, "print t"), judged(scratch.path("t"), &[]));
    }
}

#[test]
fn an_opener_after_a_first_packet_of_no_duration_repeats_no_loss() {
    let first = Packet {
        end: 500,
        samples: vec![(500, 1)],
        ..Packet::at(0, 0, 500).discarded(3)
    };
    let second = vec![opener(&first), Packet::nth(0, 1).discarded(5)];
    assert_counts(&rotated(STORED, &[vec![first], second]), "t", [3, 5, 0]);
}

#[test]
fn a_warning_names_the_piece_that_tells_of_the_loss() {
    let output = rotated(STORED, &lossy()).run("print t --clock-seconds --begin 0.008");
    let line = "1 event discarded between [0.008999000] and [0.009999000] in t/run-00000/part-00002/stream_0";
    assert_ends(&output, 0, &[line]);
}

#[test]
fn a_missing_piece_is_a_loss_unless_it_is_the_oldest() {
    for (part, counts) in [(0, [8, 7, 4]), (1, [8, 10, 6])] {
        let scratch = rotated(STORED, &lossy());
        fs::remove_dir_all(scratch.path(&format!("t/run-00000/part-{part:05}"))).unwrap();
        assert_counts(&scratch, "t", counts);
    }
}

#[test]
fn the_pieces_after_a_torn_one_are_still_read() {
    let torn = &STORED.send(&lossy()[0])[..100];
    let scratch = rotated(STORED, &lossy()).with("t/run-00000/part-00000/stream_0", torn);
    let output = scratch.run("print t");
    assert_ends(&output, 1, &["part-00000/stream_0: byte 86", "--repair"]);
    assert_eq!(text(&output).lines().count(), 10);
    printed(&scratch, "check t --repair");
    assert_eq!(printed(&scratch, "print t"), text(&output));
}

#[test]
fn two_runs_with_one_uuid_keep_all_their_events() {
    let scratch = trace(packets(0, 0..3))
        .with("u/metadata", STORED.metadata())
        .with("u/stream_0", packets(0, 0..5));
    let summary = json(&scratch.run("check . --json"));
    assert_eq!(counts(&summary), [16, 0, 0].map(Some));
}
