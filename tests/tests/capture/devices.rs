//! Several devices in one capture, and several senders on one port.

use std::time::Duration;

use hwtrace_analysis::Flaw;
use hwtrace_capture::{Amount, Ending, Input};
use hwtrace_tests::producer::Packet;
use hwtrace_tests::{babeltrace, program};

use crate::bench::{Arrival, Board, MS, SECOND, capture, errors_ns, worst};
use crate::recording::{Recording, STANDARD, Stored, after};

pub const LEFT: Board = Board {
    name: "left",
    ppm: 400,
    start_cycle: 77 * SECOND,
    delay: (0, 16 * MS),
    ..Board::EXACT
};
pub const RIGHT: Board = Board {
    name: "right",
    ppm: -400,
    start_cycle: 0,
    ..LEFT
};

pub fn both(boards: [Board; 2], length: u64) -> Vec<Arrival> {
    [0, 1]
        .map(|link| boards[link].send(link, boards[link].packets(length)))
        .concat()
}

/// The most by which the two differ on when their samples were, in microseconds.
pub fn disagreement(stored: &Stored) -> u64 {
    let [left, right] = ["left", "right"].map(|it| errors_ns(stored, it, true));
    worst(left.iter().zip(right).map(|(left, right)| left - right))
}

#[test]
fn two_drifting_devices_behind_jittery_links_agree_within_a_millisecond() {
    let stored = capture(&[LEFT, RIGHT], both([LEFT, RIGHT], 60 * SECOND), |_| {});
    println!("they agree within {} us", disagreement(&stored));
    assert!(disagreement(&stored) < MS);
    assert_eq!(
        (stored.flaws(), babeltrace::read(&stored.dir).events.len()),
        (vec![], 6000)
    );
}

#[test]
fn one_devices_stall_and_reset_leave_the_other_whole() {
    let again = RIGHT
        .packets(5 * SECOND)
        .map(|(time, it)| (time + 15 * SECOND, it));
    let right = RIGHT
        .packets(5 * SECOND)
        .filter(|(_, it)| it.seq != 9)
        .chain(again);
    let stored = capture(
        &[LEFT, RIGHT],
        [
            LEFT.send(0, LEFT.packets(20 * SECOND)),
            RIGHT.send(1, right),
        ]
        .concat(),
        |_| {},
    );
    let devices = stored.summary.devices.iter().map(|it| {
        (
            &*it.name,
            it.totals.runs,
            it.totals.counts.events,
            it.completeness.verdict(),
        )
    });
    assert_eq!(
        Vec::from_iter(devices),
        [
            ("left", 1, 1000, Some(true)),
            ("right", 2, 499, Some(false))
        ]
    );
    assert_eq!(stored.flaws(), [Flaw::PacketsLost]);
    assert!(worst(errors_ns(&stored, "left", true)) < 2 * MS);
}

#[test]
fn a_condition_across_two_devices_saves_the_same_stretch_of_both() {
    let (boards, time) = ([LEFT, RIGHT], |ms| Amount {
        time: Some(Duration::from_millis(ms)),
        bytes: None,
    });
    let ask = LEFT.packets(30 * SECOND).map(|(time, it)| {
        (
            time,
            Packet {
                blob: (it.seq % 100 == 0).then(Vec::new),
                ..it
            },
        )
    });
    let answer = RIGHT.packets(30 * SECOND).map(|(time, it)| {
        (
            time,
            Packet {
                blob: (it.seq % 100 == 2 && it.seq != 902).then(Vec::new),
                ..it
            },
        )
    });
    let stored = capture(
        &boards,
        [LEFT.send(0, ask), RIGHT.send(1, answer)].concat(),
        |options| {
            options.triggers = vec!["left.blob then no right.blob within 100ms".parse().unwrap()];
            (options.before, options.after) = (Some(time(500)), time(500));
        },
    );
    assert_eq!(stored.summary.flight_recorder.unwrap().triggers, 1);
    for board in boards {
        let events = babeltrace::read(stored.dir.join(board.name)).events;
        let times = Vec::from_iter(
            events
                .iter()
                .filter(|it| it.name == "sample")
                .map(|it| it.integer("value")),
        );
        let (first, last) = (times[0], times[times.len() - 1]);
        assert!(
            (17_400..=17_640).contains(&first) && (18_600..18_800).contains(&last),
            "{}: {first} to {last}",
            board.name
        );
    }
}

#[test]
fn two_senders_on_one_port_are_stored_apart_even_if_they_send_the_same() {
    let mut recording = Recording::start_with(Some(&STANDARD.metadata()), |it| {
        it.devices[0].is_timed = true
    });
    for (seq, sender) in (0..100).flat_map(|seq| ["127.0.0.2:9", "127.0.0.3:9"].map(|it| (seq, it)))
    {
        let bytes = STANDARD.encode(&Packet::nth(0, seq));
        recording.give(
            Input::Datagram(&bytes, sender.parse().unwrap()),
            after(Duration::from_millis(seq)),
        );
    }
    let stored = recording.finish(Ending::Stopped);
    assert_eq!(
        (stored.flaws(), stored.totals.packets_duplicate),
        (vec![], 0)
    );
    for folder in ["run-00000", "sender2"] {
        assert_eq!(babeltrace::read(stored.dir.join(folder)).events.len(), 200);
    }
}

#[test]
fn datagrams_that_come_again_much_later_are_repeats_and_no_reset() {
    let mut recording = Recording::start_with(Some(&STANDARD.metadata()), |it| {
        it.devices[0].is_timed = true
    });
    for (seq, ms) in (0..200).chain([0, 1, 2]).chain(200..300).zip(0..) {
        let bytes = STANDARD.encode(&Packet::nth(0, seq));
        recording.give(
            Input::Datagram(&bytes, "127.0.0.2:9".parse().unwrap()),
            after(Duration::from_millis(ms)),
        );
    }
    let stored = recording.finish(Ending::Stopped);
    assert_eq!(
        (
            stored.totals.runs,
            stored.totals.counts.packets,
            stored.faults()
        ),
        (1, 300, (Some(0), 0, 3))
    );
}

#[test]
fn slow_senders_at_one_address_are_stored_apart() {
    let mut recording = Recording::start(Some(&STANDARD.metadata()));
    for (turn, port) in (0..10).zip([9, 10].into_iter().cycle()) {
        let bytes = STANDARD.encode(&Packet::nth(0, turn / 2));
        recording.give(
            Input::Datagram(&bytes, ([127, 0, 0, 2], port).into()),
            after(Duration::from_secs(3 * turn)),
        );
    }
    let stored = recording.finish(Ending::Stopped);
    for folder in ["run-00000", "sender2"] {
        assert_eq!(babeltrace::read(stored.dir.join(folder)).events.len(), 10);
    }
}

#[test]
fn a_device_is_missed_after_it_dies_and_not_before_it_is_joined() {
    for (heard, silences) in [(0..150, 1), (150..500, 0)] {
        let right = RIGHT.packets(10 * SECOND);
        let right = RIGHT.send(1, right.filter(|(_, it)| heard.contains(&it.seq)));
        let arrivals = [LEFT.send(0, LEFT.packets(10 * SECOND)), right].concat();
        let stored = capture(&[LEFT, RIGHT], arrivals, |_| {});
        let mut check = program::hwtrace();
        check.args([
            "check",
            "--json",
            "--require",
            "count(silent(right.sample) > 1s) >= 0",
        ]);
        let report = program::summary(&check.arg(&stored.dir).output().unwrap());
        assert_eq!(report["requirements"][0]["value"], silences, "{heard:?}");
    }
}
