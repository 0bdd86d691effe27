//! Packets of a fixed size. `judge` checks the size, the zeros and the trailer of each.

use crate::bench::Phase::Run;
use crate::bench::simulate;
use crate::design::{Design, Source, Trigger};
use crate::status::{Host, PERIOD};
use crate::{ALWAYS, AXIS_8, AXIS_32, AXIS_64, drained, judge};

#[test]
fn every_packet_has_the_fixed_size_and_the_metadata_a_multiple_of_it() {
    for (link, packet, drain) in [(AXIS_8, 272, 4000), (AXIS_64, 1024, 2500)] {
        let design = Design {
            packet: Some(packet),
            announce: Some(100_000),
            buffer: 512,
            flush: 400,
            ..Design::basic(link)
        };
        let phases = [
            Run(1500, 10, 800),
            Run(700, 600, 800),
            Run(drain, 0, ALWAYS),
        ];
        assert!(!drained(&design, &phases).dropped.is_empty());
    }
}

#[test]
fn the_fullest_packet_just_fits_wherever_in_a_window_it_fills() {
    let design = Design {
        packet: Some(256),
        streams: vec![vec![Source::Event(vec![])]],
        flush: 1 << 20,
        ..Design::basic(AXIS_32)
    };
    let round = |pause| [Run(95, ALWAYS, ALWAYS), Run(pause, 0, ALWAYS)];
    let phases = Vec::from_iter((40..88).flat_map(round));
    let verdict = crate::run(&design, &[], &phases);
    let fullest = verdict.streams[0]
        .packets
        .iter()
        .map(|packet| packet.content_bits)
        .max();
    // The rest is the trailer, and room for a long header.
    assert_eq!(fullest, Some(8 * (256 - 4 - 2)));
}

#[test]
fn the_smallest_size_holds_all_that_another_clock_a_history_and_a_short_period_bring() {
    let counter = Source::Counter {
        step: 1,
        period: 5000,
    };
    let design = Design {
        streams: vec![vec![Source::Event(vec![7]), counter]],
        clocks: [(0, 1_970_000)].into(),
        control: true,
        trigger: Some(Trigger {
            when: vec!["s0_0 == 5".into()],
            after: Some(500),
            live: Vec::new(),
        }),
        buffer: 2048,
        ..Design::basic(AXIS_32)
    };
    let design = design.with_tightest_packets();
    let mut phases = Host::of(&design).send((PERIOD, 2, 32));
    phases.push(Run(4000, ALWAYS, ALWAYS));
    let packets = judge::read(&design, &simulate(&design, &[], &phases)).packets;
    let fullest = packets[0]
        .iter()
        .map(|packet| packet.content_bits / 8)
        .max();
    assert!(
        fullest > design.packet.map(|bytes| bytes * 2 / 3),
        "{fullest:?}"
    );
}
