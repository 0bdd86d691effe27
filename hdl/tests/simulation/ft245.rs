//! The FT245 links, against the chip's pins in `ft245.vh`.

use crate::bench::Phase::{FtClock, Reset, Run};
use crate::bench::simulate;
use crate::design::{Design, Link};
use crate::judge::judge;
use crate::{ALWAYS, drained};

fn small(link: Link) -> Design {
    Design {
        buffer: 256,
        flush: 200,
        ..Design::basic(link)
    }
}

#[test]
fn every_event_is_sent_or_counted_from_a_slower_or_a_faster_clock() {
    let phases = [
        Run(1000, 10, 900),
        Run(1500, 500, 400),
        Run(300, 300, 0),
        Run(4000, 0, 800),
    ];
    for mhz in [7, 59, 200] {
        let outcome = drained(&small(Link::Ft245Sync { mhz }), &phases);
        assert!(!outcome.dropped.is_empty());
    }
}

#[test]
fn asynchronous_writes_keep_the_data_sheets_times_at_any_clock() {
    for (mhz, drain) in [(12, 4000), (100, 9000), (250, 18_000)] {
        let phases = [Run(1500, 100, 300), Run(drain, 0, ALWAYS)];
        let outcome = drained(&small(Link::Ft245Async { mhz }), &phases);
        assert!(!outcome.dropped.is_empty());
    }
}

#[test]
fn a_chip_that_takes_them_gets_a_byte_in_every_clock() {
    let design = Design::basic(Link::Ft245Sync { mhz: 100 });
    let sent = |cycles| simulate(&design, &[], &[Run(cycles, ALWAYS, ALWAYS)]).bytes;
    let in_3000_clocks = sent(5500).len() - sent(500).len();
    assert!(in_3000_clocks >= 2990, "{in_3000_clocks}");
}

#[test]
fn nothing_is_lost_while_the_chips_clock_is_absent() {
    let design = Design {
        announce: Some(1_000_000),
        ..small(Link::Ft245Sync { mhz: 48 })
    };
    let pause = |cycles| [FtClock(false), Run(cycles, 30, 500), FtClock(true)];
    let mut phases = pause(900).to_vec();
    for cycles in 1..20 {
        phases.push(Run(60, 30, 700));
        phases.extend(pause(cycles));
    }
    phases.push(Run(2000, 0, ALWAYS));
    assert_eq!(drained(&design, &phases).packets[0].sequence, 0);
}

#[test]
fn one_cycle_of_reset_is_enough_at_any_moment() {
    let busy = [Run(150, 500, 700)];
    let mut cases = vec![vec![FtClock(false), Reset, Run(40, 0, 0), FtClock(true)]];
    // A second reset meets each stage of the first one's handshake.
    cases.extend(
        (0..24)
            .step_by(3)
            .map(|wait| vec![Reset, Run(wait, 0, ALWAYS), Reset]),
    );
    let links = [Link::Ft245Sync { mhz: 150 }, Link::Ft245Async { mhz: 100 }];
    for (link, cases) in links.into_iter().zip([&cases[..], &cases[1..4]]) {
        for case in cases {
            let phases = [&busy, &case[..], &[Run(5, 900, 0), Run(2000, 0, ALWAYS)]].concat();
            let outcome = drained(&small(link), &phases);
            assert_eq!(outcome.packets[0].sequence, 0);
            assert!(!outcome.kept.is_empty());
        }
    }
}

#[test]
fn siwu_pulses_once_when_the_link_falls_quiet() {
    for link in [Link::Ft245Sync { mhz: 4 }, Link::Ft245Async { mhz: 4 }] {
        let phases = [Run(2500, 20, ALWAYS), Run(5500, 0, ALWAYS)];
        let record = simulate(&small(link), &[], &phases);
        assert_eq!(record.siwu_pulses, [record.bytes.len()]);
        assert_eq!(judge(&small(link), &record).streams[0].unsent, []);
    }
}
