//! Every latency, share, rate and verdict equals the simulator's own record, or is unknown.
//!
//! Seeded random work drives `spans.toml` in Verilator, and the `hwtrace` program captures it and
//! answers. `HWTRACE_SEEDS=N` tries N seeds of each test.
//!
//! | Module | Its job |
//! |---|---|
//! | `spans`, `workload` | drive the pins, and keep the record |
//! | `trace` | loses packets, captures the rest, and says which cycles they cover |
//! | `latencies`, `figures` | judge `stats` |
//! | `verdicts` | judges `check --require` |

mod figures;
mod latencies;
mod spans;
mod trace;
mod verdicts;
mod workload;

use std::env;

use fastrand::Rng;
use hwtrace_sim::Stalls;

use crate::pressure::JITTER;
use figures::{Figures, entry};
use latencies::{Resumed, Spans};
use spans::{Resumes, SHAPES};
use trace::{Damage, Sight, Trace};
use workload::{Record, Steering};

const CALM: Steering = Steering {
    stalls: Stalls {
        chance: 0.1,
        ..JITTER
    },
    rearms: false,
    switches_sources: false,
};
/// Long enough to fill some streams' buffers, and not always all.
const OUTAGES: Stalls = Stalls {
    chance: 0.0002,
    longest_cycles: 6000,
};
const INTACT: Damage = Damage {
    loses_packets: false,
    joins_late: false,
};

fn seeds() -> std::ops::Range<u64> {
    0..env::var("HWTRACE_SEEDS").map_or(8, |count| count.parse().unwrap())
}

fn capture(seed: u64, steering: Steering, damage: Damage) -> (Record, Trace) {
    println!("seed {seed}");
    let random = &mut Rng::with_seed(seed);
    let record = workload::simulate(steering, random);
    let trace = Trace::capture(&record, damage, random);
    (record, trace)
}

/// What a test's seeds have shown together.
#[derive(Debug, Default)]
struct Shown {
    resumed: [Resumed; SHAPES.len()],
    verdicts: verdicts::Tally,
    has_loss: bool,
}

/// Judges all the answers for each seed. `is_whole` says that nothing at all is missing.
fn judge(steering: Steering, damage: Damage, is_whole: bool) -> Shown {
    let mut shown = Shown::default();
    for seed in seeds() {
        let (record, trace) = capture(seed, steering, damage);
        let (stats, _) = trace.ask("stats", &["--slowest", "100000"]);
        let mut requirements = Vec::new();
        for ((shape, lives), total) in SHAPES.iter().zip(&record.lives).zip(&mut shown.resumed) {
            let (spans, said) = (
                Spans::new(shape, lives, &trace),
                entry(&stats, "spans", shape.name),
            );
            let resumed = spans.check_resumed(&spans.check_listed(said));
            (total.whole, total.known) = (total.whole + resumed.whole, total.known + resumed.known);
            shown.has_loss |= spans.sight.contains(&Sight::Lost);
            if is_whole {
                spans.check_whole(said);
            }
            requirements.extend(verdicts::of_spans(&spans, is_whole));
        }
        for signals in &record.signals {
            let figures = Figures {
                signals,
                trace: &trace,
            };
            figures.check(&stats);
            requirements.extend(verdicts::of_figures(&figures));
        }
        let tally = verdicts::check(&trace, &requirements);
        shown.verdicts = std::array::from_fn(|kind| shown.verdicts[kind] + tally[kind]);
    }
    println!("{shown:?}");
    shown
}

/// Most spans that lie between gaps are known, of each shape that met a gap, and `shapes` did.
fn assert_resumes(shown: &Shown, shapes: usize) {
    let met = SHAPES
        .iter()
        .zip(shown.resumed)
        .filter(|(_, it)| it.whole >= 50);
    assert!(met.clone().count() >= shapes, "{shown:?}");
    for (shape, Resumed { whole, known }) in met.filter(|it| it.0.resumes != Resumes::Never) {
        assert!(2 * known > whole, "{}: {known} of {whole}", shape.name);
    }
}

#[test]
fn with_no_loss_every_answer_is_known_and_right() {
    let shown = judge(CALM, INTACT, true);
    assert!(!shown.has_loss && shown.verdicts[0] > 100 && shown.verdicts[1] > 100);
}

#[test]
fn across_drops_every_answer_is_right_or_unknown() {
    let shown = judge(
        Steering {
            stalls: OUTAGES,
            ..CALM
        },
        INTACT,
        false,
    );
    assert!(shown.has_loss && !shown.verdicts.contains(&0));
    assert_resumes(&shown, 10);
}

#[test]
fn across_lost_packets_every_answer_is_right_or_unknown() {
    let shown = judge(
        CALM,
        Damage {
            loses_packets: true,
            ..INTACT
        },
        false,
    );
    assert!(shown.has_loss && !shown.verdicts.contains(&0));
    assert_resumes(&shown, 10);
}

#[test]
fn after_a_late_join_every_answer_is_right_or_unknown() {
    assert_resumes(
        &judge(
            CALM,
            Damage {
                joins_late: true,
                ..INTACT
            },
            false,
        ),
        12,
    );
}

#[test]
fn across_overwritten_histories_every_answer_is_right_or_unknown() {
    assert_resumes(
        &judge(
            Steering {
                rearms: true,
                ..CALM
            },
            INTACT,
            false,
        ),
        1,
    );
}

#[test]
fn across_sources_that_were_off_every_answer_is_right_or_unknown() {
    assert_resumes(
        &judge(
            Steering {
                switches_sources: true,
                ..CALM
            },
            INTACT,
            false,
        ),
        10,
    );
}

#[test]
fn with_every_trouble_at_once_every_answer_is_right_or_unknown() {
    let steering = Steering {
        stalls: OUTAGES,
        rearms: true,
        switches_sources: true,
    };
    let damage = Damage {
        loses_packets: true,
        joins_late: true,
    };
    assert!(judge(steering, damage, false).has_loss);
}

/// Babeltrace reads the counts, and no analysis takes part.
#[test]
fn each_end_of_a_span_carries_its_count_whatever_was_dropped() {
    let steering = Steering {
        stalls: OUTAGES,
        switches_sources: true,
        ..CALM
    };
    let (record, trace) = capture(0, steering, INTACT);
    for (shape, lives) in SHAPES
        .iter()
        .zip(&record.lives)
        .filter(|it| it.0.name != "plain")
    {
        let field = if shape.is_on_one_clock() {
            "open"
        } else {
            "serial"
        };
        let begins = Vec::from_iter(
            trace
                .events
                .iter()
                .filter(|it| it.name == format!("{}_begin", shape.name)),
        );
        assert!(
            (20..lives.spans.len()).contains(&begins.len()),
            "{}",
            shape.name
        );
        // Only the count of `deep` has so few bits.
        let overflow = lives
            .spans
            .iter()
            .position(|it| shape.name == "deep" && it.counts[0] >= 14);
        assert_eq!(overflow.is_some(), shape.name == "deep");
        for begin in begins {
            let id = begin.integer("id") as usize;
            let count = if overflow.is_some_and(|from| id > from) {
                15
            } else {
                lives.spans[id].counts[0]
            };
            assert_eq!(begin.integer(field), count.into(), "{begin:?}");
        }
        let end = format!("{}_end", shape.name);
        for end in trace.named(&end).filter(|_| field == "serial") {
            let life = &lives.spans[end.integer("closes") as usize];
            assert_eq!(end.integer(field), life.counts[1].into(), "{end:?}");
        }
    }
}
