//! The trigger and its history. `judge` checks that a history loses only its beginning, and that
//! this is not counted as a loss.

use std::collections::{BTreeMap, BTreeSet};

use crate::bench::Phase::{Reset, Run, Skip, TriggerIn};
use crate::bench::{Offer, Phase, simulate};
use crate::clocks::stamped;
use crate::design::{Design, Source, Trigger};
use crate::judge::judge;
use crate::status::State;
use crate::{ALWAYS, AXIS_32, run};

const PULSE: [Phase; 3] = [TriggerIn(true), Run(1, 0, ALWAYS), TriggerIn(false)];

fn triggered(when: &[&str], after: Option<u64>) -> Design {
    let when = when.iter().map(|&text| text.into()).collect();
    Design {
        trigger: Some(Trigger {
            when,
            after,
            live: Vec::new(),
        }),
        flush: 100,
        ..Design::basic(AXIS_32)
    }
}

#[test]
fn half_a_buffer_comes_before_the_trigger_and_all_that_follows_after_it() {
    let design = triggered(&[], None);
    for (cycles, load) in [(3001, ALWAYS), (3007, 990), (12_000, 100)] {
        let after = [Run(2000, 100, ALWAYS), Run(500, 0, ALWAYS)];
        let phases = [&[Run(cycles, load, ALWAYS)], &PULSE[..], &after].concat();
        let record = simulate(&design, &[], &phases);
        let verdict = judge(&design, &record);
        let (outcome, firings) = (&verdict.streams[0], verdict.status.firings());
        let cause = u64::from(cycles);
        assert!(matches!(firings[..], [only] if (only.cycle, only.cause) == (cause + 2, 1)));
        assert_eq!(record.triggered[0], cause + 3);

        let history = outcome.kept.iter().filter(|event| event.cycle < cause);
        assert!(8 * history.count() >= 4096 / 2);
        assert!(outcome.forgotten.len() > 500);
        assert!(outcome.dropped.is_empty() && outcome.unsent.is_empty());
        assert_eq!(outcome.packets[0].sequence, 0);
    }
}

#[test]
fn until_it_fires_only_the_streams_without_a_history_send() {
    let mut design = triggered(&[], None);
    design.streams.push(vec![Source::Event(vec![8])]);
    design.trigger.as_mut().unwrap().live.push(1);
    let verdict = run(&design, &[], &[Run(3000, 200, ALWAYS), Run(300, 0, ALWAYS)]);
    let [waiting, live] = &verdict.streams[..] else {
        panic!()
    };
    assert!(waiting.packets.is_empty());
    assert!(live.kept.len() > 500 && live.unsent.is_empty());
}

#[test]
fn a_history_of_rare_events_waits_for_ever_without_a_drop() {
    let mut rare = vec![Run(1, ALWAYS, ALWAYS)];
    rare.extend([Skip(1 << 25); 4]);
    let phases = [&rare.repeat(100), &PULSE[..], &[Run(3000, 0, ALWAYS)]].concat();
    let outcome = run(&triggered(&[], None), &[], &phases).streams.remove(0);
    assert!(
        outcome.kept.len() >= 4096 / 2 / 64,
        "{}",
        outcome.kept.len()
    );
    assert_eq!(outcome.kept.len() + outcome.forgotten.len(), 100);
    assert!(!outcome.forgotten.is_empty());
}

#[test]
fn each_condition_fires_at_the_first_event_that_meets_it() {
    type Test = fn(&Offer) -> bool;
    let conditions: [(&str, Test); 5] = [
        ("s0_0.f0 == 0x15", |e| e.name == "s0_0" && e.values[0] == 21),
        ("s0_0.f1 < -120 && s0_0.f2 != 0", |e| {
            e.name == "s0_0" && e.values[1] < -120 && e.values[2] != 0
        }),
        ("s0_0.f3 & 0xF000000000000003 == 0x8000000000000001", |e| {
            e.name == "s0_0" && e.values[3] & 0xF000_0000_0000_0003 == 0x8000_0000_0000_0001
        }),
        ("s0_1_stuck", |e| e.name == "s0_1_stuck"),
        ("s0_2_end >= 62", |e| {
            e.name == "s0_2_end" && e.values[0] >= 62
        }),
    ];
    let design = Design {
        streams: vec![vec![
            Source::Event(vec![6, -8, 1, 64]),
            Source::Handshake {
                period: 4000,
                timeout: 25,
            },
            Source::Span {
                tag: Some(6),
                full: false,
            },
        ]],
        ..triggered(&conditions.map(|(text, _)| text), Some(40))
    };
    let record = simulate(
        &design,
        &[],
        &[Run(15_000, 80, ALWAYS), Run(900, 0, ALWAYS)],
    );
    let status = judge(&design, &record).status;
    for [armed, fired, draining] in status.changes.as_chunks().0 {
        let offers = record.offers.iter().filter(|o| o.cycle >= armed.cycle);
        let causes = offers.filter_map(|offer| {
            let index = conditions.iter().position(|(_, holds)| holds(offer))?;
            Some((offer.cycle + 2, 3 + index as i128))
        });
        assert_eq!(Some((fired.cycle, fired.cause)), causes.min());
        assert_eq!(fired.count, armed.count + 1);
        assert_eq!(
            (draining.state, draining.cycle),
            (State::Draining, fired.cycle + 40)
        );
    }
    let firings = status.firings();
    assert!((3..8).all(|cause| firings.iter().any(|firing| firing.cause == cause)));
    let high = firings.iter().flat_map(|f| f.cycle + 1..f.cycle + 41);
    assert_eq!(record.triggered, Vec::from_iter(high));
}

/// A condition, and whether it holds for an offer while the state has some value.
type Judged = (&'static str, fn(&Offer, i128) -> bool);

/// Each firing must be for the first offer since the arming that meets a condition, and each
/// condition must fire. The state is `s0_1`. A stream with its own clock is the only one.
fn assert_first_causes_fire(mut design: Design, conditions: &[Judged]) {
    let texts: Vec<_> = conditions.iter().map(|(text, _)| *text).collect();
    design.trigger = triggered(&texts, Some(20)).trigger;
    design.buffer = 256;
    let phases = [Run(15_000, 150, ALWAYS), Run(900, 0, ALWAYS)];
    let record = simulate(&design, &[], &phases);
    let status = judge(&design, &record).status;

    let mut offers = record.offers.clone();
    offers.sort_by_key(|offer| (offer.cycle, offer.source()));
    offers.dedup();
    let changes = offers.iter().filter(|offer| offer.name == "s0_1");
    let states: BTreeMap<_, _> = changes.map(|it| (it.cycle, it.values[0])).collect();
    let on_clk = match design.clocks.is_empty() {
        true => offers.clone(),
        false => stamped(&record, 0, offers.clone()),
    };
    let cause = |(offer, on_clk): (&Offer, &Offer)| {
        let (_, &state) = states.range(..=offer.cycle).next_back()?;
        let index = (conditions.iter()).position(|(_, holds)| holds(offer, state))?;
        Some((on_clk.cycle + 2, 3 + index as i128))
    };
    let causes: BTreeSet<_> = offers.iter().zip(&on_clk).filter_map(cause).collect();
    for [armed, fired, _] in status.changes.as_chunks().0 {
        let first = causes.range((armed.cycle + 2, 0)..).next();
        assert_eq!(Some(&(fired.cycle, fired.cause)), first);
    }
    let fired: BTreeSet<_> = status.firings().iter().map(|it| it.cause).collect();
    assert_eq!(fired, (3..).take(conditions.len()).collect());
}

fn with_a_state(event: &[i32]) -> Design {
    let state = Source::State {
        width: 3,
        period: 900,
    };
    Design {
        streams: vec![vec![Source::Event(event.into()), state]],
        ..triggered(&[], None)
    }
}

#[test]
fn logic_masks_and_wide_fields_fire_at_the_first_event_that_meets_them() {
    // The values are f0, f1, and the three words of f2.
    assert_first_causes_fire(
        with_a_state(&[4, -6, 80]),
        &[
            (
                "(s0_0.f0 == 1 || s0_0.f0 == 14) && !(s0_0.f1 >= -20 || s0_0.f1 & 1)",
                |e, _| {
                    e.name == "s0_0"
                        && [1, 14].contains(&e.values[0])
                        && e.values[1] < -20
                        && e.values[1] & 1 == 0
                },
            ),
            ("s0_0.f1 & 0x35 > 0x34 && f0 & 8", |e, _| {
                e.name == "s0_0" && e.values[1] & 0x35 > 0x34 && e.values[0] & 8 != 0
            }),
            (
                "s0_0.f2 & 0xC000_00000003_00000001 == 0x4000_00000002_00000001",
                |e, _| {
                    e.name == "s0_0"
                        && (e.values[4] >> 14, e.values[3] & 3, e.values[2] & 1) == (1, 2, 1)
                },
            ),
            ("s0_0.f2 >= 0xF800_00000000_00000000", |e, _| {
                e.name == "s0_0" && e.values[4] >= 0xF800
            }),
        ],
    );
}

#[test]
fn a_span_fires_at_its_end_and_a_state_is_read_in_the_same_cycle_from_any_stream() {
    let mut design = with_a_state(&[4]);
    design.streams.push(vec![Source::Span {
        tag: Some(3),
        full: true,
    }]);
    assert_first_causes_fire(
        design,
        &[
            ("s0_0 < 4 && s0_1 == 5", |e, state| {
                e.name == "s0_0" && e.values[0] < 4 && state == 5
            }),
            ("s1_0.tag == 2 && s1_0.last < -2", |e, _| {
                e.name == "s1_0_end" && e.values[0] == 2 && e.values[1] < -2
            }),
            ("(s1_0_cancel == 7 || s1_0) && s0_1 == 0", |e, state| {
                (e.name == "s1_0_cancel" && e.values[0] == 7 || e.name == "s1_0_end") && state == 0
            }),
            ("!s1_0 && !s0_1 && s0_1 == 7", |e, state| {
                e.name == "s0_0" && state == 7
            }),
        ],
    );
}

#[test]
fn a_state_on_a_faster_clock_is_read_in_its_events_own_cycle() {
    let mut design = with_a_state(&[4]);
    design.clocks.insert(0, 3_300_000);
    assert_first_causes_fire(
        design,
        &[("s0_0 < 8 && s0_1 == 5", |e, state| {
            e.name == "s0_0" && e.values[0] < 8 && state == 5
        })],
    );
}

#[test]
fn it_arms_again_whatever_the_link_and_the_load_are_doing() {
    let design = Design {
        streams: vec![vec![
            Source::Event(vec![9]),
            Source::State {
                width: 4,
                period: 700,
            },
            Source::Gauge {
                width: 12,
                period: 41,
            },
        ]],
        buffer: 64,
        ..triggered(&[], Some(300))
    };
    let mut phases = Vec::new();
    for round in 0..8 {
        phases.push(Run(401 + round, [ALWAYS, 30][round as usize % 2], 500));
        phases.extend(PULSE);
        phases.extend([Run(250 + 20 * round, 900, 50), Run(1400, 10, ALWAYS)]);
    }
    let verdict = run(&design, &[], &phases);
    let outcome = &verdict.streams[0];
    assert_eq!(verdict.status.firings().len(), 8);
    for left_out in [&outcome.dropped, &outcome.forgotten, &outcome.unheard] {
        assert!(!left_out.is_empty());
    }
}

#[test]
fn a_reset_forgets_the_history_and_arms_the_trigger() {
    let before = [Run(700, 900, ALWAYS), TriggerIn(true), Run(90, 900, 500)];
    let after = [TriggerIn(false), Reset, Run(50, 900, ALWAYS)];
    let phases = [before, after, PULSE, [Run(200, 0, ALWAYS); 3]].concat();
    let verdict = run(&triggered(&[], None), &[], &phases);
    assert!(matches!(verdict.status.firings()[..], [only] if (only.cycle, only.count) == (52, 1)));
    assert!(verdict.streams[0].forgotten.is_empty() && verdict.streams[0].unsent.is_empty());
}
