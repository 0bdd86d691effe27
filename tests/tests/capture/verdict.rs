//! What keeps a capture from being complete, and what does not.

use std::time::Duration;

use hwtrace_analysis::Flaw::{self, *};
use hwtrace_capture::{Amount, Ending, Input};
use hwtrace_tests::producer::{Packet, Producer};

use crate::recording::{Recording, STANDARD, after, numbered, record, record_packets};

/// Those of all three streams, each of which sends `rounds`.
fn all_streams(rounds: u64) -> Vec<Packet> {
    (0..3 * rounds)
        .map(|it| Packet::nth(it % 3, it / 3))
        .collect()
}

/// As our emitter's, all of whose streams must speak.
fn emitter(env: &str) -> String {
    STANDARD
        .metadata()
        .replace("env {", &format!("env {{ hwtrace_emitter = \"e\"; {env}"))
}

fn flaws_of(metadata: &str, packets: &[Packet]) -> Vec<Flaw> {
    Recording::start(Some(metadata))
        .feed(&STANDARD.send(packets))
        .finish(Ending::Link)
        .flaws()
}

#[test]
fn a_clean_capture_is_complete_from_the_reset_and_after_a_late_join() {
    assert_eq!(record_packets(&STANDARD, &all_streams(5)).flaws(), []);
    assert_eq!(record_packets(&STANDARD, &all_streams(5)[4..]).flaws(), []);
}

#[test]
fn stopping_in_the_middle_of_a_packet_loses_nothing_that_is_vouched_for() {
    let bytes = STANDARD.send(&all_streams(5));
    let recording = Recording::start(Some(&STANDARD.metadata())).feed(&bytes[..bytes.len() - 9]);
    assert_eq!(recording.finish(Ending::Stopped).flaws(), []);
}

#[test]
fn no_flipped_bit_of_any_packet_leaves_it_complete_and_none_costs_another_packet() {
    let packets = all_streams(3);
    let (bytes, size) = (STANDARD.send(&packets), STANDARD.encode(&packets[0]).len());
    for (packet, byte) in
        (0..packets.len()).flat_map(|it| [0, 7, 21, 25, 50, size - 1].map(|byte| (it, byte)))
    {
        let mut bytes = bytes.clone();
        bytes[packet * size + byte] ^= 4;
        let stored = record(&STANDARD, &bytes);
        assert_ne!(stored.flaws(), [], "byte {byte} of packet {packet}");
        assert_eq!(stored.totals.counts.packets as usize, packets.len() - 1);
    }
}

#[test]
fn each_known_loss_makes_it_false_and_one_that_cannot_be_counted_unknown() {
    let discarded = [Packet::nth(0, 0), Packet::nth(0, 1).discarded(1)];
    let after_reset = numbered((0..9).chain(2..5));
    for (packets, flaw) in [
        (&discarded[..], EventsDiscarded),
        (&numbered([0, 2]), PacketsLost),
        (&after_reset, LostAfterReset),
    ] {
        let mut packets = packets.to_vec();
        // The second boot's events are others.
        packets
            .iter_mut()
            .skip(9)
            .for_each(|it| it.samples[0].1 += 7);
        let stored = record_packets(&STANDARD, &packets);
        assert_eq!(
            (stored.flaws(), stored.summary.completeness.verdict()),
            (vec![flaw], Some(false))
        );
    }
    let stored = record_packets(
        &Producer {
            discard_bits: 0,
            ..STANDARD
        },
        &numbered(0..3),
    );
    assert_eq!(
        (stored.flaws(), stored.summary.completeness.verdict()),
        (vec![Uncounted], None)
    );
}

#[test]
fn a_stream_that_should_have_spoken_is_missed_unless_its_history_is_armed() {
    let mut packets = all_streams(4000);
    assert_eq!(flaws_of(&emitter(""), &packets), []);
    packets.retain(|it| it.stream < 2 || it.seq < 10);
    assert_eq!(flaws_of(&emitter(""), &packets), [Silence]);
    packets.retain(|it| it.stream < 2);
    assert_eq!(flaws_of(&emitter(""), &packets), [Silence]);
    assert_eq!(
        flaws_of(&emitter("hwtrace_stream_2_history = 1;"), &packets),
        []
    );
}

#[test]
fn a_device_that_falls_silent_is_missed_by_the_hosts_clock() {
    let recording = Recording::start_with(Some(&emitter("")), |it| it.devices[0].is_timed = true);
    let mut recording = recording.feed(&STANDARD.send(&all_streams(3))).wait();
    recording.give(Input::Tick, after(Duration::from_secs(9)));
    assert_eq!(recording.finish(Ending::Stopped).flaws(), [Silence]);
}

#[test]
fn what_a_flight_recorder_or_a_limit_on_the_folder_leaves_out_is_no_flaw() {
    let packets = STANDARD.send(&numbered(0..2000));
    let flight = Recording::start_with(Some(&STANDARD.metadata()), |it| {
        it.triggers = vec!["sample.value == 70001".parse().unwrap()];
        it.before = Some(Amount {
            bytes: Some(1000),
            time: None,
        });
        it.after = Amount {
            bytes: Some(1000),
            time: None,
        };
    });
    let kept = Recording::start_with(Some(&STANDARD.metadata()), |it| {
        (it.rotation.bytes, it.keep_bytes) = (Some(4000), Some(40_000))
    });
    for recording in [flight, kept] {
        assert_eq!(recording.feed(&packets).finish(Ending::Link).flaws(), []);
    }
}
