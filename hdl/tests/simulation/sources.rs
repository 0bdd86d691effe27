//! What each kind of source promises. `stimulus` and `judge` hold the expected values.

use crate::bench::Phase::{Run, Skip};
use crate::design::{Design, Source};
use crate::judge::Outcome;
use crate::{ALWAYS, AXIS_32, drained, run};

/// The sources, beside an event that floods their stream several times.
fn through_gaps(sources: &[Source]) -> Outcome {
    let design = Design {
        streams: vec![[&[Source::Event(vec![])], sources].concat()],
        buffer: 64,
        flush: 100,
        ..Design::basic(AXIS_32)
    };
    let round = [Run(201, 500, 0), Run(500, 10, ALWAYS)];
    let outcome = run(&design, &[], &round.repeat(4)).streams.remove(0);
    for id in 1..=sources.len() {
        for events in [&outcome.kept, &outcome.dropped] {
            assert!(
                events
                    .iter()
                    .any(|e| e.name.starts_with(&format!("s0_{id}")))
            );
        }
    }
    outcome
}

#[test]
fn a_dropped_sample_loses_no_extreme_of_a_gauge() {
    through_gaps(
        &[(-13, 41), (64, 43), (-1, 61)].map(|(width, period)| Source::Gauge { width, period }),
    );
    through_gaps(&[Source::Gauge {
        width: 9,
        period: 1,
    }]);
}

#[test]
fn a_state_is_stated_again_in_the_first_cycle_after_each_gap() {
    let outcome = through_gaps(
        &[(2, 300), (-9, 77), (70, 10_000)].map(|(width, period)| Source::State { width, period }),
    );
    let gap = outcome.packets.iter().find(|p| p.discarded > 0).unwrap();
    let restated = outcome
        .kept
        .iter()
        .filter(|e| e.cycle == gap.end + 1 && e.name != "s0_0");
    assert_eq!(restated.count(), 3);
}

#[test]
fn a_handshake_counts_beats_and_stalls_and_reports_each_long_stall_once() {
    let outcome = through_gaps(
        &[(128, 1), (127, 2), (150, 25)]
            .map(|(period, timeout)| Source::Handshake { period, timeout }),
    );
    for name in ["s0_1_stuck", "s0_2_stuck", "s0_3_stuck"] {
        assert!(outcome.kept.iter().any(|event| event.name == name));
    }
}

#[test]
fn spans_and_wide_fields_arrive_whole() {
    through_gaps(&[
        Source::Span {
            tag: None,
            full: false,
        },
        Source::Span {
            tag: Some(5),
            full: false,
        },
        Source::Event(vec![3, 65, 128, -2]),
    ]);
}

#[test]
fn a_begin_counts_the_open_spans_whatever_is_dropped() {
    let tags = [None, Some(1), Some(-4), Some(6), Some(7)];
    let outcome = through_gaps(&tags.map(|tag| Source::Span { tag, full: true }));
    for id in 1..=tags.len() {
        let name = format!("s0_{id}_begin");
        let mut begins = outcome.kept.iter().filter(|event| event.name == name);
        assert!(begins.any(|begin| begin.values.last() > Some(&0)), "{name}");
    }
}

#[test]
fn wider_ids_serve_many_events_across_the_wrap_of_their_stamps() {
    let widths = [vec![], vec![16], vec![-17], vec![48, 1]]
        .into_iter()
        .cycle();
    let design = Design {
        streams: vec![
            widths.take(35).map(Source::Event).collect(),
            vec![Source::Event(vec![32])],
        ],
        buffer: 256,
        flush: 300,
        ..Design::basic(AXIS_32)
    };
    let phases = [Run(300, 5, ALWAYS), Run(100, 60, 0), Run(1500, 0, ALWAYS)];
    let verdict = run(&design, &[("CYCLE_AT_RESET", (1 << 32) - 160)], &phases);
    assert!(
        verdict
            .streams
            .iter()
            .all(|stream| stream.unsent.is_empty())
    );
    let many = &verdict.streams[0];
    assert!(many.kept.iter().any(|event| event.name == "s0_34") && !many.dropped.is_empty());
}

#[test]
fn the_shorter_stamps_beside_wider_ids_stay_exact_through_long_silences() {
    let design = Design {
        streams: vec![vec![Source::Event(vec![]); 31]],
        flush: 100,
        ..Design::basic(AXIS_32)
    };
    let round = [
        &[Run(5, 100, ALWAYS), Run(250, 0, ALWAYS)][..],
        &[Skip(1 << 24); 5],
    ]
    .concat();
    let outcome = drained(&design, &round.repeat(4));
    assert!(outcome.kept.last().unwrap().cycle > 15 << 24);
}
