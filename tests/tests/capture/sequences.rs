//! Gaps, wraps, repeats and resets.

use hwtrace_capture::Ending;
use hwtrace_tests::producer::{Packet, Producer};

use crate::recording::{Recording, STANDARD, numbered, record, record_in_band, record_packets};

fn two_streams(rounds: u64) -> Vec<Packet> {
    (0..rounds)
        .flat_map(|seq| [Packet::nth(0, seq), Packet::nth(1, seq)])
        .collect()
}

#[test]
fn a_recording_concatenated_with_itself_gives_two_runs() {
    let lone_first = [vec![Packet::nth(2, 0)], two_streams(3)].concat();
    for packets in [
        numbered(0..2),
        numbered(0..9),
        numbered(5..7),
        numbered(5..9),
        two_streams(2),
        two_streams(5),
        lone_first,
    ] {
        let once = [STANDARD.announcement(), STANDARD.send(&packets)].concat();
        let stored = record_in_band(&once.repeat(2));
        stored.holds(&[&packets, &packets]);
        assert_eq!(stored.faults(), (Some(0), 0, 0));
        assert_eq!(stored.logged("reset")[0]["run"], 1);
    }
}

#[test]
fn reset_replaying_same_bytes_starts_a_new_run_that_goes_on() {
    let (short, long) = (numbered(0..2), numbered(0..5));
    record_packets(&STANDARD, &[&short[..], &long].concat()).holds(&[&short, &long]);
}

#[test]
fn a_first_packet_with_other_bytes_is_a_reset() {
    let again = [
        Packet::nth(0, 0).discarded(3),
        Packet::nth(0, 1).discarded(3),
    ];
    record_packets(&STANDARD, &[&numbered([0])[..], &again].concat())
        .holds(&[&numbered([0]), &again]);
}

#[test]
fn a_stream_that_speaks_first_after_a_reset_joins_the_new_run() {
    let (before, after) = (
        numbered(500..503),
        [vec![Packet::nth(2, 0)], numbered(0..2)].concat(),
    );
    record_packets(&STANDARD, &[&before[..], &after].concat()).holds(&[&before, &after]);
}

#[test]
fn without_a_sequence_count_time_shows_the_reset_and_loss_is_unknown() {
    let producer = Producer {
        seq_bits: 0,
        discard_bits: 0,
        ..STANDARD
    };
    let packets = numbered(0..3);
    let stored = record(&producer, &producer.send(&packets).repeat(2));
    stored.holds(&[&packets, &packets]);
    assert_eq!(
        (
            stored.totals.counts.packets_lost,
            stored.totals.counts.events_discarded
        ),
        (None, None)
    );
    assert!(!stored.summary.completeness.is_complete());
}

#[test]
fn repeats_are_left_out_and_start_no_run() {
    for (sent, duplicates) in [
        (&[0, 1, 1, 1, 2, 3][..], 2),
        (&[0, 1, 2, 0, 3], 1),
        (&[0, 1, 2, 1, 2, 3], 2),
        (&[0, 0, 1, 2, 3], 1),
    ] {
        let stored = record_packets(&STANDARD, &numbered(sent.iter().copied()));
        stored.holds(&[&numbered(0..4)]);
        assert_eq!(
            (stored.faults(), stored.totals.bytes_skipped),
            ((Some(0), 0, duplicates), 0)
        );
    }
}

#[test]
fn a_stale_repeat_is_known_by_the_other_streams_when_its_own_says_no_more() {
    let sent = [two_streams(3), numbered([1]), vec![Packet::nth(1, 3)]].concat();
    let recording = Recording::start(Some(&STANDARD.metadata())).feed(&STANDARD.send(&sent));
    assert_eq!(recording.totals().counts.packets, 6);
    let totals = recording.wait().totals();
    assert_eq!(
        (totals.counts.packets, totals.packets_duplicate, totals.runs),
        (7, 1, 1)
    );
}

#[test]
fn a_lone_step_back_waits_for_its_next_packet_and_is_kept_if_none_comes() {
    let recording =
        Recording::start(Some(&STANDARD.metadata())).feed(&STANDARD.send(&numbered([4, 5, 6, 2])));
    let recording = recording.wait();
    assert_eq!(recording.totals().runs, 1);
    recording
        .finish(Ending::Stopped)
        .holds(&[&numbered(4..7), &numbered([2])]);
}

#[test]
fn packets_that_nothing_tells_apart_are_all_stored() {
    let producer = Producer {
        seq_bits: 0,
        time_bits: 0,
        has_clock: false,
        ..STANDARD
    };
    let stored = record_packets(&producer, &numbered([0, 0, 0]));
    assert_eq!(hwtrace_tests::babeltrace::read(&stored.dir).events.len(), 6);
}

#[test]
fn counts_and_clocks_that_wrap_are_widened() {
    let producer = Producer {
        seq_bits: 8,
        discard_bits: 8,
        time_bits: 16,
        ..STANDARD
    };
    let kept = (0..700).filter(|seq| !(250..260).contains(seq));
    let packets: Vec<_> = kept
        .map(|seq| Packet::nth(0, seq).discarded(seq * 7))
        .collect();
    let stored = record_packets(&producer, &packets);
    let reading = stored.holds(&[&packets]);
    assert_eq!(
        (reading.packets_lost(), reading.events_discarded()),
        (10, 699 * 7)
    );
    assert_eq!(
        (stored.faults(), stored.totals.counts.events_discarded),
        ((Some(10), 0, 0), Some(699 * 7))
    );
}

#[test]
fn a_narrow_clock_that_wrapped_unseen_is_set_by_the_other_streams() {
    let producer = Producer {
        time_bits: 16,
        ..STANDARD
    };
    let mut packets = numbered(0..400);
    packets.insert(200, Packet::at(1, 0, 200_000));
    packets.push(Packet::at(1, 9, 400_000));
    record_packets(&producer, &packets).holds(&[&packets]);
}

#[test]
fn joining_a_running_device_counts_from_its_first_packet() {
    let packets = [
        Packet::nth(0, 70).discarded(500),
        Packet::nth(0, 71).discarded(520),
    ];
    let stored = record_packets(&STANDARD, &packets);
    assert_eq!(stored.holds(&[&packets]).events_discarded(), 20);
    assert_eq!(
        (stored.totals.counts.events_discarded, stored.faults()),
        (Some(20), (Some(0), 0, 0))
    );
    assert_eq!(stored.logged("joined")[0]["packet_seq_num"], 70);
}

#[test]
fn the_log_gives_each_loss_with_its_cycles() {
    let stored = record_packets(
        &STANDARD,
        &[Packet::nth(1, 0), Packet::nth(1, 3).discarded(5)],
    );
    let gap = |kind| {
        ["stream_id", "count", "begin_cycle", "end_cycle"]
            .map(|key| stored.logged(kind)[0][key].as_u64().unwrap())
    };
    assert_eq!(gap("packets_lost"), [1, 2, 999, 3000]);
    assert_eq!(gap("events_discarded"), [1, 5, 999, 3999]);
    let pair = &stored.logged("time")[0];
    assert_eq!(
        (&pair["time"], &pair["cycle"]),
        (&"2027-01-15T08:00:00.000000Z".into(), &999.into())
    );
}

#[test]
fn a_count_that_comes_round_to_itself_has_lost_a_whole_lap() {
    let producer = Producer {
        seq_bits: 8,
        ..STANDARD
    };
    let packets = numbered([0, 1, 257, 258]);
    let stored = record_packets(&producer, &packets);
    assert_eq!(stored.holds(&[&packets]).packets_lost(), 255);
    assert_eq!(stored.faults(), (Some(255), 0, 0));
}

#[test]
fn a_count_that_never_moves_leaves_the_loss_unknown() {
    for seq_bits in [8, 32, 64] {
        let packets: Vec<_> = (0..4).map(|nth| Packet::at(0, 0, nth * 1000)).collect();
        let stored = record_packets(
            &Producer {
                seq_bits,
                ..STANDARD
            },
            &packets,
        );
        stored.holds(&[&packets]);
        assert_eq!(stored.faults(), (None, 0, 0));
        assert_eq!(stored.logged("warning").len(), 1);
    }
}

#[test]
fn without_a_count_a_reset_within_the_first_packet_is_known_by_its_events() {
    let producer = Producer {
        seq_bits: 0,
        ..STANDARD
    };
    let (before, after) = (
        [Packet::at(0, 0, 0)],
        [Packet::at(0, 1, 3), Packet::at(0, 2, 1003)],
    );
    record_packets(&producer, &[&before[..], &after].concat()).holds(&[&before, &after]);
}

#[test]
fn a_first_packet_that_was_never_seen_is_no_repeat_whatever_the_other_streams_do() {
    let before = [numbered(0..3), vec![Packet::nth(1, 0)]].concat();
    let after = [Packet::at(0, 0, 7), Packet::nth(1, 1)];
    record_packets(&STANDARD, &[&before[..], &after].concat()).holds(&[&before, &after]);
}

#[test]
fn a_pause_after_a_repeated_first_packet_changes_nothing() {
    for (rest, runs) in [
        (3..5, vec![numbered(0..5)]),
        (1..3, vec![numbered(0..3); 2]),
    ] {
        let stored = Recording::start(Some(&STANDARD.metadata()))
            .feed(&STANDARD.send(&numbered([0, 1, 2, 0])))
            .wait()
            .feed(&STANDARD.send(&numbered(rest)))
            .finish(Ending::Link);
        stored.holds(&runs.iter().map(Vec::as_slice).collect::<Vec<_>>());
        assert_eq!(stored.totals.counts.packets_lost, Some(0));
    }
}

#[test]
fn a_narrow_time_that_is_a_tick_early_has_not_wrapped() {
    let producer = Producer {
        time_bits: 32,
        ..STANDARD
    };
    let mut packets = numbered(0..4);
    packets[0].end = 199;
    packets[2].end = 3001;
    record_packets(&producer, &packets).holds(&[&packets]);
}
