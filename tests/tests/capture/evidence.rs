//! Repeats, resets and losses that only the time of their arrival tells apart.

use hwtrace_analysis::Flaw::{self, *};
use hwtrace_tests::producer::{Packet, Producer};

use crate::bench::{Arrival, Board, MS, SECOND, capture};
use crate::recording::{STANDARD, Stored, numbered, record_packets};

const BOARD: Board = Board {
    period: 100 * MS,
    ..Board::EXACT
};

/// These packets of a boot at this time. Each arrives as it ends.
fn boot(time: u64, counts: impl IntoIterator<Item = u64>) -> Vec<(u64, Packet)> {
    let nth = |count: u64| BOARD.packets(100 * SECOND).nth(count as usize).unwrap();
    let packets = counts.into_iter().map(nth);
    packets.map(|(end, it)| (time + end, it)).collect()
}

/// The same with other events.
fn other_boot(time: u64, counts: impl IntoIterator<Item = u64>) -> Vec<(u64, Packet)> {
    let mut packets = boot(time, counts);
    packets.iter_mut().for_each(|it| it.1.samples[0].1 += 7);
    packets
}

/// These packets of a boot at time 0, which all arrive at one time.
fn burst(time: u64, counts: impl IntoIterator<Item = u64>) -> Vec<(u64, Packet)> {
    let packets = boot(0, counts).into_iter();
    packets.map(|(_, it)| (time, it)).collect()
}

fn in_stream_1(mut packets: Vec<(u64, Packet)>) -> Vec<(u64, Packet)> {
    packets.iter_mut().for_each(|it| it.1.stream = 1);
    packets
}

fn arrivals(parts: &[Vec<(u64, Packet)>]) -> Vec<Arrival> {
    let packets = parts.concat().into_iter();
    let arrival = |(time, it)| (time, 0, Some(STANDARD.encode(&it)));
    packets.map(arrival).collect()
}

/// The runs, the packets that were stored, and the flaws.
fn outcome(parts: &[Vec<(u64, Packet)>]) -> (u64, u64, Vec<Flaw>) {
    let stored: Stored = capture(&[BOARD], arrivals(parts), |_| {});
    let totals = stored.totals;
    (totals.runs, totals.counts.packets, stored.flaws())
}

#[test]
fn repeats_in_a_burst_forge_no_reset() {
    let (first, rest) = (boot(0, 0..6), boot(0, 30..32));
    assert_eq!(
        outcome(&[first, burst(700 * MS, 0..2), rest]),
        (1, 8, vec![PacketsLost])
    );
    let (stale, after) = (burst(2050 * MS, [17]), other_boot(3 * SECOND, 0..20));
    assert_eq!(outcome(&[boot(0, 0..20), stale, after]), (2, 40, vec![]));
}

#[test]
fn a_reset_is_seen_although_its_first_packets_are_lost() {
    let before = || boot(0, 0..20);
    assert_eq!(
        outcome(&[before(), boot(2500 * MS, 1..40)]),
        (2, 59, vec![LostAfterReset])
    );
    assert_eq!(
        outcome(&[before(), other_boot(2500 * MS, [0, 20, 21])]),
        (2, 23, vec![PacketsLost])
    );
}

#[test]
fn what_may_be_a_repeat_or_a_reset_is_not_stored_twice_and_leaves_a_doubt() {
    let doubt = |runs, packets| (runs, packets, vec![DoubtfulRepeat]);
    assert_eq!(
        outcome(&[boot(0, 0..20), burst(2050 * MS, [0])]),
        doubt(1, 20)
    );
    assert_eq!(
        outcome(&[boot(0, 1..20), burst(450 * MS, [0])]),
        doubt(1, 19)
    );
    assert_eq!(
        outcome(&[boot(0, 0..20), boot(5 * SECOND, [0, 20, 21])]),
        doubt(1, 22)
    );
    let boot_loop = [0, 3, 6, 9].map(|seconds| boot(seconds * SECOND, [0]));
    assert_eq!(outcome(&boot_loop), doubt(3, 3));
}

#[test]
fn a_stream_that_is_heard_first_after_a_reset_is_of_the_new_run() {
    let early = || in_stream_1(boot(3 * SECOND, 0..2));
    let after = || other_boot(4 * SECOND, 0..5);
    assert_eq!(
        outcome(&[boot(0, 0..20), early(), after()]),
        (2, 27, vec![])
    );
    let before = [boot(0, 0..20), in_stream_1(boot(0, [0]))].concat();
    let same = in_stream_1(boot(3 * SECOND, [0]));
    assert_eq!(outcome(&[before, same, after()]), (2, 27, vec![]));
}

#[test]
fn a_long_loss_under_a_narrow_count_is_no_reset() {
    let producer = Producer {
        seq_bits: 8,
        ..STANDARD
    };
    for next in [250, 256] {
        let packets = numbered((0..100).chain(next..300));
        let stored = record_packets(&producer, &packets);
        assert_eq!(stored.holds(&[&packets]).packets_lost(), next - 100);
    }
}

#[test]
fn a_last_packet_that_stopped_growing_long_before_the_stop_is_missed() {
    let mut arrivals = arrivals(&[boot(0, 0..6)]);
    arrivals[5].2.as_mut().unwrap().remove(40);
    arrivals.push((5 * SECOND, 0, None));
    assert_eq!(capture(&[BOARD], arrivals, |_| {}).flaws(), [DamagedEdge]);
}
