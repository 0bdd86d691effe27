//! The figures that `gen` prints, held against what the emitter does.

use hwtrace_hdl::Description;

use crate::bench::Phase::{Paced, Run};
use crate::bench::simulate;
use crate::design::{Design, Link, Source};
use crate::{ALWAYS, AXIS_8, AXIS_32, AXIS_64, drained, run};

/// The budget's line on the event `s0_0`.
struct Figures {
    bytes: u32,
    per_cycle: f64,
    burst: u32,
}

impl Figures {
    fn of(design: &Design) -> Self {
        let budget = design.generate().budget.to_string().replace(',', "");
        println!("{budget}");
        let line = budget.lines().find(|line| line.starts_with("s0_0 "));
        let words = line.unwrap().split(' ');
        let numbers: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
        Self {
            bytes: numbers[0] as u32,
            per_cycle: numbers[1] / design.link.clock_hz() as f64,
            burst: numbers[2] as u32,
        }
    }
}

/// `s0_0` must be kept at its rate and dropped at `excess` more, in a run in which that excess would
/// more than fill the buffer.
fn check_rate(design: &Design, excess: f64) {
    let figures = Figures::of(design);
    let cycles = f64::from(figures.burst) * (2.5 / excess).min(12.0) / figures.per_cycle;
    let drops = [1.0, 1.0 + excess].map(|factor| {
        let phases = [Paced(cycles as u32, factor * figures.per_cycle)];
        let outcome = run(design, &[], &phases).streams.remove(0);
        assert!(outcome.kept.len() > figures.burst as usize);
        outcome.dropped.len()
    });
    assert!(drops[0] == 0 && drops[1] > 0, "{drops:?} of {design:?}");
}

fn small(link: Link, buffer: u64) -> Design {
    Design {
        buffer,
        ..Design::basic(link)
    }
}

#[test]
fn each_link_carries_the_bytes_that_are_printed() {
    for link in [
        Link::Uart { bit_cycles: 1 },
        Link::Ft245Sync { mhz: 100 },
        Link::Ft245Async { mhz: 100 },
    ] {
        let design = small(link, 512);
        let budget = design.generate().budget.to_string().replace(',', "");
        let printed: f64 = budget.split(' ').nth(3).unwrap().parse().unwrap();
        let record = simulate(&design, &[], &[Run(2000, 500, ALWAYS)]);
        let measured = record.bytes.len() as f64 / 2000.0 * link.clock_hz() as f64;
        let ratio = measured / printed;
        assert!((0.96..=1.0).contains(&ratio), "{ratio} on {link:?}");
    }
}

#[test]
fn an_event_is_sustained_at_its_rate_and_not_at_a_tenth_more() {
    check_rate(&small(AXIS_8, 512), 0.1);
    check_rate(&small(AXIS_64, 1024), 0.1);
}

#[test]
fn the_rate_allows_for_samples_and_padding() {
    let counter = Source::Counter {
        step: 4,
        period: 30,
    };
    let shared = Design {
        flush: 200,
        streams: vec![vec![Source::Event(vec![32])], vec![counter]],
        ..small(AXIS_32, 1024)
    };
    let padded = Design {
        packet: Some(512),
        ..small(AXIS_32, 1024)
    };
    check_rate(&shared, 0.33);
    check_rate(&padded, 0.25);
}

#[test]
fn the_rate_allows_for_the_metadata_whether_link_or_buffer_is_the_limit() {
    for (buffer, excess) in [(2048, 0.25), (512, 0.6)] {
        let design = Design {
            announce: Some(800),
            ..small(AXIS_32, buffer)
        };
        check_rate(&design, excess);
    }
}

#[test]
fn a_stalled_link_takes_the_burst_and_each_event_has_its_size() {
    for (widths, buffer) in [(vec![], 300), (vec![32], 4096), (vec![64, 64, 1], 1000)] {
        let design = Design {
            streams: vec![vec![Source::Event(widths)]],
            ..small(AXIS_32, buffer)
        };
        let Figures { bytes, burst, .. } = Figures::of(&design);
        let outcome = drained(&design, &[Run(burst + 19, ALWAYS, 0), Run(1500, 0, ALWAYS)]);
        let kept = outcome.kept.len() as u32;
        assert!((burst..=burst + 16).contains(&kept), "{kept} of {burst}");
        let sent: u64 = outcome.packets.iter().map(|p| p.event_bytes).sum();
        assert_eq!(sent as u32, kept * bytes);
    }
}

#[test]
fn the_densest_samples_that_are_accepted_nearly_fill_the_link() {
    let every = |period| Design {
        streams: vec![vec![Source::Counter { step: 4, period }; 2]],
        ..small(AXIS_8, 1024)
    };
    let is_accepted = |period: &u64| Description::parse(&every(*period).toml()).is_ok();
    let least = (20..).find(is_accepted).unwrap();
    let outcome = &run(&every(least), &[], &[Run(5000, 0, ALWAYS)]).streams[0];
    assert_eq!(outcome.dropped, []);
    // A packet holds this link for 16 cycles more than it has bytes.
    let (first, last) = (&outcome.packets[1], outcome.packets.last().unwrap());
    let busy: usize = outcome.packets[1..]
        .iter()
        .map(|p| p.bytes.len() + 16)
        .sum();
    assert!(10 * busy as u64 > 9 * (last.end - first.begin), "{busy}");

    let refusal = Description::parse(&every(least - 1).toml());
    let refusal = refusal.unwrap_err().to_string();
    let line = format!("period = '{} cycles'", least - 1);
    assert!(refusal.contains(&line), "{refusal}");
    assert!(refusal.contains("periodic samples alone need"), "{refusal}");
}
