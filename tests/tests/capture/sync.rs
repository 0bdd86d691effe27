//! Devices that share a pulse.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use hwtrace_capture::Amount;
use hwtrace_ctf::{Dialect, Item, OpenOptions, SaveOptions};
use hwtrace_tests::producer::Packet;
use hwtrace_tests::program;
use serde_json::Value;

use crate::bench::{Board, MS, SECOND, capture, errors_ns, worst};
use crate::devices::{LEFT, RIGHT, both, disagreement};
use crate::recording::Stored;

/// Two boards, of which the second has the slower link and a clock that has run for longer.
#[derive(Clone, Copy, Debug)]
struct Scene {
    length: u64,
    /// Whether a pulse ends the packet with this number. There are 50 packets a second.
    has_pulse: fn(u64) -> bool,
    /// When the first board is reset. It is back a second later.
    reset: Option<u64>,
    /// Whether its packet with this number is missing.
    is_missing: fn(u64) -> bool,
    /// Whether the packets come from files, with no arrival times.
    is_replayed: bool,
    piece: Option<Duration>,
}

impl Scene {
    const PLAIN: Self = Self {
        length: 30 * SECOND,
        has_pulse: |number| number % 50 == 20,
        reset: None,
        is_missing: |_| false,
        is_replayed: false,
        piece: None,
    };

    fn capture(self) -> Stored {
        let board = |name, ppm, start_cycle, least| Board {
            name,
            ppm,
            start_cycle,
            delay: (least, least + MS / 4),
            ..Board::EXACT
        };
        let boards = [board("left", 37, 0, 0), board("right", -43, 44_444, 7 * MS)];
        let packets = |board: Board, since: u64, until: u64| {
            board.packets(until - since).map(move |(time, mut packet)| {
                let number = (since + time) / board.period - 1;
                packet.blob = (self.has_pulse)(number).then(Vec::new);
                packet.samples[0].1 += (since / MS) as u32;
                (since + time, packet)
            })
        };
        let reset = self.reset.unwrap_or(self.length);
        let left = packets(boards[0], 0, reset).filter(|it| !(self.is_missing)(it.1.seq));
        let again = packets(boards[0], self.length.min(reset + SECOND), self.length);
        let mut arrivals = boards[0].send(0, left.chain(again));
        arrivals.extend(boards[1].send(1, packets(boards[1], 0, self.length)));
        for arrival in arrivals.iter_mut().filter(|_| self.is_replayed) {
            arrival.0 = 1 - arrival.1 as u64;
        }
        capture(&boards, arrivals, |options| {
            options.sync = Some("blob".into());
            options.rotation = Amount {
                time: self.piece,
                bytes: None,
            };
            for device in &mut options.devices {
                device.is_timed = !self.is_replayed;
            }
        })
    }
}

/// Each scene, with the least share in percent that must be synced when it is live, and from files.
fn scenes() -> impl Iterator<Item = (Scene, usize)> {
    let plain = Scene::PLAIN;
    let pulsed = |has_pulse| Scene { has_pulse, ..plain };
    let (length, reset, piece) = (8 * SECOND, Some(12 * SECOND), Some(Duration::from_secs(2)));
    let uneven = pulsed(|it| it * it * it % 9973 < 300);
    let without = |is_missing, scene| Scene {
        is_missing,
        ..scene
    };
    let scenes = [
        (plain, [100, 100]),
        (Scene { length, ..plain }, [100, 100]),
        (Scene { piece, ..plain }, [100, 100]),
        (Scene { reset, ..plain }, [99, 40]),
        (Scene { reset, ..uneven }, [99, 99]),
        (without(|it| it < 130, plain), [100, 0]),
        (without(|it| it == 20, plain), [100, 0]),
        (without(|it| it < 130, uneven), [100, 100]),
        (pulsed(|it| it == 700), [0, 0]),
        (pulsed(|it| [700, 701, 703].contains(&it)), [0, 0]),
        (
            pulsed(|it| it % 50 == 20 && it < 500 || it == 471),
            [40, 40],
        ),
        (
            pulsed(|it| it % 50 == 20 && !(250..1250).contains(&it)),
            [40, 40],
        ),
    ];
    scenes.into_iter().flat_map(|(scene, shares)| {
        [false, true].map(|is_replayed| {
            let scene = Scene {
                is_replayed,
                ..scene
            };
            (scene, shares[usize::from(is_replayed)])
        })
    })
}

/// The date of each of a device's samples, and whether that is synced, by its true time.
fn samples(folder: &Path, device: &str) -> BTreeMap<i128, (i64, bool)> {
    let trace = OpenOptions::default().dates(true).open(folder).unwrap();
    let (mut reader, mut samples) = (trace.reader(), BTreeMap::new());
    while let Some(item) = reader.read().unwrap() {
        if let Item::Event(record) = item
            && record.stream.path().starts_with(folder.join(device))
            && let Some(value) = record.event.field("value").unwrap()
        {
            let date = record.time.unwrap();
            let is_synced = record.stream.dates().unwrap().is_synced_at(date);
            samples.insert(value.integer().unwrap(), (date, is_synced));
        }
    }
    samples
}

#[test]
fn dates_that_are_called_synced_agree_to_three_cycles_and_the_others_to_a_millisecond() {
    for (scene, share) in scenes() {
        let stored = scene.capture();
        let [left, right] = ["left", "right"].map(|it| samples(&stored.dir, it));
        let mut synced = 0;
        for (time, (date, is_synced)) in &left {
            let (error_ns, is_synced) = (date.abs_diff(right[time].0), *is_synced && right[time].1);
            let most_ns = match (is_synced, scene.is_replayed) {
                (true, _) => 3000,
                (false, false) => 1_000_000,
                (false, true) => continue,
            };
            assert!(error_ns <= most_ns, "{error_ns} ns at {time} in {scene:?}");
            synced += usize::from(is_synced);
        }
        assert!(100 * synced >= share * left.len(), "{synced} in {scene:?}");
    }
}

#[test]
fn a_copy_and_a_copy_of_that_have_the_same_dates() {
    for (scene, _) in scenes() {
        let (stored, scratch) = (scene.capture(), tempfile::tempdir().unwrap());
        let folders = [
            &stored.dir,
            &scratch.path().join("a"),
            &scratch.path().join("b"),
        ];
        for [from, to] in folders.array_windows() {
            let trace = OpenOptions::default().dates(true).open(from).unwrap();
            SaveOptions::default()
                .save(&trace, to, Dialect::Ctf1)
                .unwrap();
            for device in ["left", "right"] {
                assert!(samples(from, device) == samples(to, device), "{scene:?}");
            }
        }
    }
}

#[test]
fn an_excerpt_has_the_same_dates_and_stores_no_others() {
    for (scene, _) in scenes() {
        let (stored, scratch) = (scene.capture(), tempfile::tempdir().unwrap());
        let trace = OpenOptions::default()
            .dates(true)
            .open(&stored.dir)
            .unwrap();
        let since = trace.begin().unwrap() + 5_000_000_000;
        let periods = [since..=since + 2_500_000_000];
        let options = SaveOptions::default().periods(&periods);
        options.save(&trace, &scratch, Dialect::Ctf1).unwrap();
        let excerpt = OpenOptions::default().dates(true).open(&scratch).unwrap();
        for dates in excerpt.streams().iter().map(|it| it.dates().unwrap()) {
            let outside = dates
                .knots()
                .iter()
                .filter(|it| !periods[0].contains(&it.1));
            assert!(outside.count() <= 2, "{scene:?}");
        }
        for device in ["left", "right"] {
            let mut all = samples(&stored.dir, device);
            all.retain(|_, (date, _)| periods[0].contains(date));
            assert!(
                all.len() > 100 && all == samples(scratch.path(), device),
                "{scene:?}"
            );
        }
    }
}

#[test]
fn files_have_no_order_between_them_but_where_they_are_synced() {
    let verdict = |scene: Scene, requirement: &str| {
        let (stored, mut check) = (scene.capture(), program::hwtrace());
        check.args(["check", "--json", "--require", requirement]);
        let output = check.arg(&stored.dir).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        report["requirements"][0]["verdict"].as_bool()
    };
    let across =
        "count(left.sample.value == 1010 then right.sample.value == 1050 within 50ms) == 1";
    let within = across.replace("right", "left");
    let synced = Scene {
        is_replayed: true,
        ..Scene::PLAIN
    };
    let unsynced = Scene {
        has_pulse: |_| false,
        ..synced
    };
    assert_eq!(verdict(synced, across), Some(true));
    assert_eq!(verdict(unsynced, across), None);
    assert_eq!(verdict(unsynced, &within), Some(true));
}

#[test]
fn a_shared_pulse_removes_a_links_least_delay_too() {
    let boards = [
        LEFT,
        Board {
            delay: (7 * MS, 16 * MS),
            ..RIGHT
        },
    ];
    let plain = capture(&boards, both(boards, 60 * SECOND), |_| {});
    assert!(disagreement(&plain) > 6 * MS);
    let pulsed = |link: usize| {
        let pulse = |(time, it): (u64, Packet)| {
            (
                time,
                Packet {
                    blob: (it.seq % 50 == 20).then(Vec::new),
                    ..it
                },
            )
        };
        boards[link].send(link, boards[link].packets(60 * SECOND).map(pulse))
    };
    let synced = capture(&boards, [0, 1].map(pulsed).concat(), |it| {
        it.sync = Some("blob".into())
    });
    println!("they agree within {} cycles", disagreement(&synced));
    assert!(disagreement(&synced) <= 3);
}

#[test]
fn pulses_are_paired_rightly_after_a_late_join_an_early_loss_and_a_long_absence() {
    for (period, missing) in [(10 * MS, 0..30), (200 * MS, 4..5), (100 * MS, 50..650)] {
        let boards = [LEFT, RIGHT].map(|it| Board {
            period,
            delay: (0, 2 * MS),
            ..it
        });
        let pulsed = |link: usize| {
            let packets = boards[link].packets(800 * period);
            let packets = packets.filter(|(_, it)| link == 0 || !missing.contains(&it.seq));
            boards[link].send(link, packets)
        };
        let stored = capture(&boards, [0, 1].map(pulsed).concat(), |it| {
            it.sync = Some("sample".into())
        });
        let error = worst(errors_ns(&stored, "right", true));
        assert!(error < 2 * MS, "without {missing:?}: {error} us");
    }
}
