//! Generated emitters in Icarus, judged by Babeltrace and the simulator's own record.
//! Every design is linted by Verilator on the way.

mod account;
mod bench;
mod budget;
mod capture;
mod clocks;
mod control;
mod design;
mod file;
mod ft245;
mod judge;
mod names;
mod padding;
mod random;
mod session;
mod sources;
mod status;
mod stimulus;
mod synthesis;
mod together;
mod trigger;
mod turns;

use bench::Phase::{self, Reset, Run, Skip};
use design::{Design, Link, Source};
use judge::{Outcome, Verdict};

const AXIS_8: Link = Link::Axis { width: 8 };
const AXIS_32: Link = Link::Axis { width: 32 };
const AXIS_64: Link = Link::Axis { width: 64 };
const AXIS_128: Link = Link::Axis { width: 128 };
const ALWAYS: u32 = 1000;

fn run(design: &Design, parameters: &[(&str, u64)], phases: &[Phase]) -> Verdict {
    judge::judge(design, &bench::simulate(design, parameters, phases))
}

/// The outcome for a design's one stream, which must have sent or counted everything.
fn drained(design: &Design, phases: &[Phase]) -> Outcome {
    let outcome = run(design, &[], phases).streams.remove(0);
    assert_eq!(outcome.unsent, []);
    outcome
}

/// Quiet, overload, a stall, and back-pressure, on designs of random shape.
fn random_designs_account_for_everything(link: Link, seeds: std::ops::Range<u64>, drain: u32) {
    let phases = [
        Run(1500, 5, 900),
        Run(1200, 700, 800),
        Run(800, 300, 0),
        Run(2500, 40, 500),
        Run(drain, 0, ALWAYS),
    ];
    for seed in seeds {
        let design = Design {
            at_once: [None, Some(1), Some(2)][seed as usize % 3],
            ..Design::random(seed, link)
        };
        println!("{design:?}");
        let verdict = run(&design, &[], &phases);
        for stream in &verdict.streams {
            assert!(!stream.kept.is_empty());
            assert!(stream.unsent.iter().all(|offer| offer.cycle >= 6000));
        }
    }
}

#[test]
fn every_event_is_sent_or_counted_on_axis_8() {
    random_designs_account_for_everything(AXIS_8, 0..3, 14_000);
}

#[test]
fn every_event_is_sent_or_counted_on_axis_32() {
    random_designs_account_for_everything(AXIS_32, 10..14, 6000);
}

#[test]
fn every_event_is_sent_or_counted_on_axis_64() {
    random_designs_account_for_everything(AXIS_64, 20..24, 6000);
}

#[test]
fn every_event_is_sent_or_counted_on_axis_128() {
    random_designs_account_for_everything(AXIS_128, 30..33, 6000);
}

#[test]
fn every_event_is_sent_or_counted_on_a_uart() {
    for (bit_cycles, announce) in [(1, Some(1_000_000)), (5, None)] {
        let design = Design {
            buffer: 256,
            announce,
            ..Design::basic(Link::Uart { bit_cycles })
        };
        let phases = [Run(3000, 5, 0), Run(9000, 200, 0), Run(55_000, 0, 0)];
        assert!(!drained(&design, &phases).dropped.is_empty());
    }
}

#[test]
fn thirty_sources_and_the_widest_event_may_all_fire_in_every_cycle() {
    let mut sources = vec![Source::Event(vec![]); 28];
    sources.extend([Source::Event(vec![-64; 32]), Source::Event(vec![1])]);
    let design = Design {
        streams: vec![sources],
        buffer: 256,
        ..Design::basic(AXIS_32)
    };
    let outcome = drained(&design, &[Run(90, ALWAYS, 0), Run(7500, 0, ALWAYS)]);
    assert!(outcome.kept.len() >= 30 * 64 && !outcome.dropped.is_empty());
}

#[test]
fn a_stalled_link_leaves_the_whole_buffer_usable_at_any_rate() {
    for (cycles, load) in [(600, ALWAYS), (20_000, 30)] {
        let design = Design {
            flush: 100,
            ..Design::basic(AXIS_32)
        };
        let outcome = drained(&design, &[Run(cycles, load, 0), Run(2000, 0, ALWAYS)]);
        let first_drop = outcome.dropped[0].cycle;
        let held = outcome.kept.iter().filter(|kept| kept.cycle < first_drop);
        assert!(8 * held.count() >= 4096);
    }
}

#[test]
fn a_gap_begins_at_the_first_drop_in_whichever_cycle_that_falls() {
    let design = Design {
        buffer: 256,
        ..Design::basic(AXIS_32)
    };
    // Each round begins one cycle later in the window than the last.
    let round = [Run(90, ALWAYS, 0), Run(16 * 30 + 7, 0, ALWAYS)];
    let outcome = drained(&design, &round.repeat(16));
    let mut phases = Vec::new();
    for [before, gap] in outcome.packets.array_windows() {
        if gap.discarded > before.discarded {
            let first_drop = outcome.dropped[before.discarded as usize].cycle;
            assert_eq!((before.end, gap.begin), (first_drop, first_drop));
            phases.push(first_drop % 16);
        }
    }
    assert!((0..16).all(|phase| phases.contains(&phase)), "{phases:?}");
}

#[test]
fn an_overloaded_link_carries_mostly_events() {
    let design = Design::basic(AXIS_8);
    let record = bench::simulate(&design, &[], &[Run(20_000, ALWAYS, ALWAYS)]);
    assert!(record.bytes.len() > 19_500, "a byte in nearly every cycle");
    let outcome = judge::judge(&design, &record).streams.remove(0);
    let sent: usize = outcome.packets.iter().map(|p| p.bytes.len()).sum();
    assert!(100 * 6 * outcome.kept.len() > 88 * sent);
}

#[test]
fn no_packet_stays_open_past_the_flush_time() {
    let design = Design {
        flush: 256 + 32,
        ..Design::basic(AXIS_8)
    };
    let outcome = drained(&design, &[Run(12_000, 20, ALWAYS), Run(500, 0, ALWAYS)]);
    let longest = outcome.packets.iter().map(|p| p.end - p.begin).max();
    assert!(longest.is_some_and(|cycles| (250..=design.flush).contains(&cycles)));
    assert_eq!(outcome.dropped, []);
}

#[test]
fn a_quiet_stream_shows_itself_at_once_and_then_now_and_then() {
    // Idle ticks come every 2^17 cycles of this clock.
    let second = [Run(200, 0, ALWAYS), Skip(1 << 17), Run(200, 0, ALWAYS)];
    let outcome = drained(&Design::basic(AXIS_8), &second.repeat(3));
    assert_eq!(outcome.packets.len(), 4);
    assert!(outcome.packets.iter().all(|packet| packet.is_empty()));
    assert_eq!(outcome.packets[0].sequence, 0);
    assert!(outcome.packets[0].end < 32);
}

#[test]
fn silences_of_any_length_on_a_stalled_link_keep_time_exact() {
    let mut phases = Vec::new();
    for quarters in (1..=9).cycle().take(30) {
        phases.push(Run(3, ALWAYS, 0));
        phases.extend(vec![Skip(1 << 25); quarters]);
        phases.push(Run(40, 0, 0));
    }
    phases.push(Run(3000, 0, ALWAYS));
    let outcome = drained(&Design::basic(AXIS_32), &phases);
    // In the end the marks run out, and that loss is counted too.
    assert!(outcome.kept.len() >= 3 * 14 && !outcome.dropped.is_empty());
}

#[test]
fn counts_carry_across_every_slice() {
    let counters = [1, 7, 64].map(|step| Source::Counter { step, period: 1 });
    let design = Design {
        streams: counters.map(|counter| vec![counter]).into(),
        buffer: 1024,
        ..Design::basic(AXIS_32)
    };
    for (bits, total_bits) in [(16, 18), (27, 34), (32, 50), (48, 64)] {
        let parameters = [
            ("CYCLE_AT_RESET", (1 << bits) - 48),
            ("DISCARDED_AT_RESET", (1 << bits) - 300),
            ("SEQUENCE_AT_RESET", (1 << bits.min(32)) - 2),
            ("TOTAL_AT_RESET", (u64::MAX >> (64 - total_bits)) - 20),
        ];
        for stream in run(&design, &parameters, &[Run(4500, 0, ALWAYS)]).streams {
            assert!(stream.dropped.len() > 300);
            assert_eq!(stream.packets[0].discarded, parameters[1].1);
            assert_eq!(stream.packets[0].sequence, parameters[2].1);
        }
    }
}

#[test]
fn a_reset_in_mid_packet_starts_everything_afresh() {
    let design = Design {
        announce: Some(1000),
        ..Design::random(1, AXIS_64)
    };
    for cut in [1, 77, 403, 611] {
        let phases = [Run(cut, 500, 800), Reset, Run(2500, 10, ALWAYS)];
        for stream in run(&design, &[], &phases).streams {
            assert_eq!(stream.packets[0].sequence, 0);
            assert_eq!(stream.packets[0].discarded, 0);
        }
    }
}

#[test]
fn metadata_goes_first_and_then_once_a_period() {
    let design = Design {
        announce: Some(2000),
        ..Design::basic(AXIS_8)
    };
    assert_eq!(run(&design, &[], &[Run(7900, 10, ALWAYS)]).announcements, 4);
}
