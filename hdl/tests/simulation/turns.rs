//! Streams with `at_once`, wide links, and what an event costs.

use crate::bench::Phase::{Paced, Run};
use crate::bench::simulate;
use crate::design::{Design, Link, Source};
use crate::{ALWAYS, AXIS_8, AXIS_32, AXIS_64, AXIS_128, drained, judge};

/// The bench's `Paced` fires every source together, so the others are samples that never come.
fn among_others(source: Source, link: Link) -> Design {
    let silent = Source::Counter {
        step: 1,
        period: 1 << 30,
    };
    Design {
        at_once: Some(1),
        buffer: 1,
        streams: vec![vec![source, silent]],
        ..Design::basic(link)
    }
}

/// The budget's burst for the first event, and how many cycles apart its events are.
fn burst_of(design: &Design) -> [u32; 2] {
    let budget = design.generate().budget.to_string().replace(',', "");
    let line = budget
        .lines()
        .find(|line| line.starts_with("s0_0 "))
        .unwrap();
    let mut numbers = line.split_whitespace().rev().map(|it| it.parse().unwrap());
    [numbers.next(), numbers.next()].map(Option::unwrap)
}

#[test]
fn a_lone_narrow_source_fires_in_every_cycle_of_its_burst_while_the_link_stalls() {
    for link in [AXIS_8, AXIS_32, AXIS_128] {
        for widths in [vec![], vec![8], vec![32]] {
            let design = among_others(Source::Event(widths), link);
            let [apart, burst] = burst_of(&design);
            assert!(apart == 1 && burst >= 256, "{burst} of {design:?}");
            let outcome = drained(&design, &[Run(burst, ALWAYS, 0), Run(4000, 0, ALWAYS)]);
            assert_eq!(
                (outcome.kept.len(), outcome.dropped.len()),
                (burst as usize, 0),
                "{design:?}"
            );
        }
    }
}

#[test]
fn a_wider_source_needs_the_cycles_that_are_printed_and_no_more() {
    for (link, widths) in [
        (AXIS_8, vec![33]),
        (AXIS_8, vec![64, 64]),
        (AXIS_64, vec![64, 64]),
    ] {
        let design = Design {
            buffer: 4096,
            ..among_others(Source::Event(widths), link)
        };
        let [apart, _] = burst_of(&design);
        let drops = [apart, apart - 1].map(|cycles| {
            let round = [Run(1, ALWAYS, ALWAYS), Run(cycles - 1, 0, ALWAYS)];
            let phases = [&round.repeat(60)[..], &[Run(2500, 0, ALWAYS)]].concat();
            drained(&design, &phases).dropped.len()
        });
        assert!(drops[0] == 0 && drops[1] > 0, "{drops:?} of {design:?}");
    }
}

#[test]
fn any_number_may_fire_in_one_cycle_and_keep_that_cycle() {
    let design = Design {
        at_once: Some(1),
        streams: vec![
            (0..40)
                .map(|bits| Source::Event(vec![1 + 2 * bits]))
                .collect(),
        ],
        ..Design::basic(AXIS_8)
    };
    let round = [Run(1, ALWAYS, ALWAYS), Run(1200, 0, ALWAYS)];
    let outcome = drained(
        &design,
        &[&round.repeat(3)[..], &[Run(600, 0, ALWAYS)]].concat(),
    );
    assert_eq!((outcome.kept.len(), outcome.dropped.len()), (120, 0));
}

#[test]
fn so_many_narrow_sources_as_at_once_says_fire_together_in_every_cycle() {
    let drops = [3, 2].map(|at_once| {
        let mut sources = vec![Source::Event(vec![12]); 3];
        sources.push(Source::Counter {
            step: 1,
            period: 1 << 30,
        });
        let design = Design {
            at_once: Some(at_once),
            streams: vec![sources],
            ..Design::basic(AXIS_8)
        };
        drained(&design, &[Run(200, ALWAYS, 0), Run(4000, 0, ALWAYS)])
            .dropped
            .len()
    });
    assert!(drops[0] == 0 && drops[1] > 0, "{drops:?}");
}

#[test]
fn a_collision_costs_only_its_own_event_and_a_state_is_then_said_again() {
    let design = Design {
        at_once: Some(1),
        streams: vec![vec![
            Source::Event(vec![64]),
            Source::State {
                width: 4,
                period: 1 << 30,
            },
        ]],
        ..Design::basic(AXIS_8)
    };
    let outcome = drained(
        &design,
        &[
            Run(100, 0, ALWAYS),
            Run(2, ALWAYS, ALWAYS),
            Run(2000, 0, ALWAYS),
        ],
    );
    let dropped = Vec::from_iter(
        outcome
            .dropped
            .iter()
            .map(|it| (it.name.as_str(), it.cycle)),
    );
    assert_eq!(dropped, [("s0_0", 101)]);
    let counting = outcome
        .packets
        .iter()
        .find(|packet| packet.discarded == 1)
        .unwrap();
    let last = outcome.kept.last().unwrap();
    assert_eq!((last.name.as_str(), last.cycle), ("s0_1", counting.end + 1));
}

#[test]
fn the_buffer_holds_its_bytes_of_events_whatever_their_sizes() {
    let design = Design {
        at_once: Some(1),
        buffer: 2048,
        streams: vec![vec![Source::Event(vec![8]), Source::Event(vec![64; 3])]],
        ..Design::basic(AXIS_8)
    };
    let round = [Run(1, ALWAYS, 0), Run(39, 0, 0)];
    let outcome = drained(
        &design,
        &[&round.repeat(90)[..], &[Run(4000, 0, ALWAYS)]].concat(),
    );
    let first_drop = outcome.dropped[0].cycle;
    assert!(first_drop / 40 * (3 + 26) >= 2048, "{first_drop}");
    // A full buffer has a gap of its own, which begins at its first drop.
    let gap = outcome
        .packets
        .iter()
        .find(|packet| packet.discarded > 0)
        .unwrap();
    assert!(gap.is_empty() && gap.begin == first_drop);
}

#[test]
fn samples_that_wait_their_turn_unasked_are_kept_as_long_as_in_rows() {
    let (period, timeout) = (400, 400);
    let sources = vec![
        Source::Counter { step: 3, period },
        Source::Gauge { width: 13, period },
        Source::Handshake { period, timeout },
    ];
    let design = Design {
        buffer: 256,
        streams: vec![sources],
        ..Design::basic(AXIS_8)
    };
    assert!(design.generate().budget.to_string().contains("s0 beats"));
    // Rows kept 14 packets of two such rounds.
    let phases = [Run(30 * 400, 500, 0), Run(3000, 0, ALWAYS)];
    assert_eq!(crate::run(&design, &[], &phases).streams[0].dropped, []);
}

#[test]
fn at_128_bits_a_word_in_every_cycle_is_sustained() {
    let design = Design {
        announce: Some(5000),
        ..Design::basic(AXIS_128)
    };
    let outcome = drained(
        &design,
        &[Run(12_000, ALWAYS, ALWAYS), Run(1200, 0, ALWAYS)],
    );
    assert_eq!((outcome.kept.len(), outcome.dropped.len()), (12_000, 0));
}

#[test]
fn at_64_bits_nine_words_in_ten_cycles_are_sustained() {
    let outcome = drained(
        &Design::basic(AXIS_64),
        &[Paced(12_000, 0.9), Run(1200, 0, ALWAYS)],
    );
    assert_eq!(outcome.dropped, []);
}

#[test]
fn a_byte_every_500_cycles_or_so_costs_at_most_four_and_a_half_on_the_link() {
    let design = Design {
        flush: 100_000,
        streams: vec![vec![Source::Event(vec![8])]],
        ..Design::basic(AXIS_8)
    };

    let record = simulate(&design, &[], &[Run(135_000, 2, ALWAYS)]);
    let outcome = judge::judge(&design, &record).streams.remove(0);
    // The first packet is the empty one that follows the reset.
    let sent: usize = outcome.packets[1..].iter().map(|it| it.bytes.len()).sum();
    let cost = sent as f64 / outcome.kept.len() as f64;
    println!("{cost:.2} bytes an event");
    assert!(outcome.kept.len() > 100 && cost <= 4.5, "{cost}");
}

#[test]
fn a_header_is_long_enough_after_a_silence_of_any_length() {
    for link in [AXIS_8, AXIS_64] {
        // A short header holds 2,048 cycles, and the emitter looks at the time every 512.
        let silences = [1020, 1100, 1530, 1545, 2040, 2046, 2047, 2048, 3, 4100];
        let round = |silence| [Run(1, ALWAYS, ALWAYS), Run(silence, 0, ALWAYS)];
        let design = Design {
            flush: 1 << 20,
            ..Design::basic(link)
        };
        // The burst fills the packet, which would otherwise stay open.
        let ending = [Run(300, ALWAYS, ALWAYS), Run(2500, 0, ALWAYS)];
        let phases = Vec::from_iter(silences.into_iter().flat_map(round).chain(ending));
        let kept = crate::run(&design, &[], &phases).streams.remove(0).kept;
        let gaps = kept
            .windows(2)
            .map(|pair| pair[1].cycle - pair[0].cycle - 1);
        assert_eq!(Vec::from_iter(gaps.take(10)), silences.map(u64::from));
    }
}
