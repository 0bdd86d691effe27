//! Streams on their own clocks.

use std::ops::RangeInclusive;

use crate::bench::Phase::{Reset, Run};
use crate::bench::{Offer, Record, simulate};
use crate::design::{Design, Source};
use crate::judge::judge;
use crate::{ALWAYS, AXIS_32, drained};

/// What the metadata says of how late a stream's stamps are, in picoseconds.
fn stated_lateness(record: &Record, stream: usize) -> RangeInclusive<u64> {
    let metadata = record.metadata();
    let [least, most] = ["min", "max"].map(|end| {
        let key = format!("hwtrace_stream_{stream}_late_{end}_ns = ");
        let rest = metadata.split_once(&key).unwrap().1;
        1000 * rest.split_once(';').unwrap().0.parse::<u64>().unwrap()
    });
    // The bench's periods are whole picoseconds.
    least - 10..=most
}

/// The stream's offers, each with its stamp and with how late that is.
fn crossed(record: &Record, stream: usize, mut offers: Vec<Offer>) -> Vec<(Offer, u64)> {
    offers.sort_by_key(|offer| (offer.cycle, offer.source()));
    offers.dedup();
    let crossings = Vec::from_iter(record.crossings.iter().filter(|c| c.stream == stream));
    assert!(crossings.len() <= offers.len());
    if let Some((stranded, last)) = offers.get(crossings.len()).zip(crossings.last()) {
        assert!(stranded.cycle + stated_lateness(record, stream).end() > last.time);
    }
    let pairs = offers.into_iter().zip(crossings);
    let stamp = |(offer, crossing): (Offer, &crate::bench::Crossing)| {
        let (cycle, late) = (crossing.stamp, crossing.time - offer.cycle);
        (Offer { cycle, ..offer }, late)
    };
    pairs.map(stamp).collect()
}

/// Gives each offer its cycle of `clk`, which must be no further off than the metadata says.
pub fn stamped(record: &Record, stream: usize, offers: Vec<Offer>) -> Vec<Offer> {
    let stated = stated_lateness(record, stream);
    let check = |(offer, late): (Offer, u64)| {
        assert!(stated.contains(&late), "{offer:?}: {late} ps, {stated:?}");
        offer
    };
    let crossed = crossed(record, stream, offers);
    crossed.into_iter().map(check).collect()
}

fn on_own_clock(hz: u64, sources: Vec<Source>) -> Design {
    Design {
        clocks: [(0, hz)].into(),
        streams: vec![sources],
        buffer: 512,
        flush: 200,
        ..Design::basic(AXIS_32)
    }
}

#[test]
fn an_event_in_every_cycle_crosses_from_any_clock_within_the_stated_error() {
    for hz in [97_003, 989_999, 1_000_000, 1_562_500, 7_900_000] {
        let design = on_own_clock(hz, vec![Source::Event(vec![17])]);
        let phases = [
            Run(1000, ALWAYS, 0),
            Run(1500, 20, 900),
            Run(1500, 0, ALWAYS),
        ];
        let record = simulate(&design, &[], &phases);
        let outcome = judge(&design, &record).streams.remove(0);
        assert_eq!(
            outcome.kept.len() + outcome.dropped.len(),
            record.offers.len()
        );
        assert!(!outcome.dropped.is_empty());

        // The statement is no looser than the cycle that a synchronizer may take to settle, and
        // the cycle within which equal clocks keep their phase.
        let stated = stated_lateness(&record, 0);
        let lates = crossed(&record, 0, record.offers.clone());
        let lates = || lates.iter().map(|(_, late)| *late);
        let slack =
            (lates().min().unwrap() - stated.start()) + (stated.end() - lates().max().unwrap());
        assert!(slack <= 2_001_000, "{hz} Hz: {slack} ps");
    }
}

#[test]
fn every_kind_of_source_counts_its_own_clocks_cycles() {
    let sources = vec![
        Source::Counter {
            step: 5,
            period: 70,
        },
        Source::Gauge {
            width: -9,
            period: 90,
        },
        Source::State {
            width: 3,
            period: 5000,
        },
        Source::Span {
            tag: Some(4),
            full: false,
        },
        Source::Handshake {
            period: 110,
            timeout: 9,
        },
    ];
    for hz in [310_000, 2_400_000] {
        let design = on_own_clock(hz, sources.clone());
        let round = [Run(900, 600, 0), Run(1500, 0, ALWAYS)];
        let outcome = crate::run(&design, &[], &round.repeat(2)).streams.remove(0);
        let gaps = outcome.packets.array_windows();
        let gaps = gaps.filter(|[before, gap]| gap.discarded > before.discarded);
        let gaps: Vec<u64> = gaps.map(|[_, gap]| gap.end).collect();
        assert!(gaps.len() >= 2);
        for end in gaps {
            let is_restated = |e: &Offer| e.name == "s0_2" && (end..end + 30).contains(&e.cycle);
            assert!(outcome.kept.iter().any(is_restated), "after {end}");
        }
    }
}

#[test]
fn the_emitters_reset_has_a_state_on_another_clock_stated_again() {
    let state = Source::State {
        width: 6,
        period: 1 << 20,
    };
    let phases = [
        Run(300, 100, ALWAYS),
        Run(50, 0, ALWAYS),
        Reset,
        Run(500, 0, ALWAYS),
    ];
    let outcome = drained(&on_own_clock(400_000, vec![state]), &phases);
    assert!(matches!(&outcome.kept[..], [only] if only.cycle < 30));
}
