//! The control channel, from the emitter's pins inwards. `judge` checks that a source is heard in
//! exactly the cycles in which the emitter says that it is on.

use crate::bench::Phase::{self, Reset, Run, Send};
use crate::bench::simulate;
use crate::design::{Design, Link, Source, Trigger};
use crate::status::{ANNOUNCE, ARM, Command, DISABLE, ENABLE, FIRE, FLUSH, Host, PERIOD};
use crate::status::{State, Status};
use crate::{ALWAYS, AXIS_32, judge, run};

fn controlled(link: Link) -> Design {
    Design {
        control: true,
        flush: 300,
        buffer: 256,
        ..Design::basic(link)
    }
}

/// Each command, followed by `pause`.
fn commanding(design: &Design, commands: &[Command], pause: Phase) -> Vec<Phase> {
    let host = Host::of(design);
    let send = |&command: &Command| host.send(command).into_iter().chain([pause]);
    commands.iter().flat_map(send).collect()
}

#[test]
fn sources_are_switched_over_every_link_while_it_is_busy() {
    // The values need escapes.
    let commands = [
        (DISABLE, 1, 0xC0DB),
        (DISABLE, 0, 0xDCDB_DDC0),
        (ENABLE, 2, 0),
        (ENABLE, 0, 0),
    ];
    let links = [
        (AXIS_32, 400, 200),
        (Link::Uart { bit_cycles: 4 }, 4000, 2),
        (Link::Ft245Sync { mhz: 25 }, 800, 100),
        (Link::Ft245Sync { mhz: 140 }, 1500, 50),
        (Link::Ft245Async { mhz: 12 }, 1500, 30),
        (Link::Ft245Async { mhz: 150 }, 2500, 5),
    ];
    for (link, cycles, load) in links {
        let mut design = controlled(link);
        design.streams[0].push(Source::State {
            width: 3,
            period: 1 << 20,
        });
        let mut phases = commanding(&design, &commands, Run(cycles, load, 800));
        phases.push(Run(2 * cycles, 0, ALWAYS));
        let verdict = run(&design, &[], &phases);
        assert_eq!(verdict.status.obeyed(), commands, "{link:?}");
        let outcome = &verdict.streams[0];
        assert!(!outcome.unheard.is_empty() && !outcome.kept.is_empty());
    }
}

#[test]
fn only_a_whole_frame_for_this_design_is_obeyed() {
    let design = controlled(AXIS_32);
    let host = Host::of(&design);
    let good = host.frame((DISABLE, 1, 7));
    let mut frames = Vec::new();
    for at in 1..good.len() - 1 {
        for bit in 0..8 {
            let mut flipped = good.clone();
            flipped[at] ^= 1 << bit;
            frames.push(flipped);
        }
        frames.push([&good[..at], &good[at + 1..]].concat());
        frames.push([&good[..at], &[0], &good[at..]].concat());
    }
    frames.push([&[0xC0], &[0; 16][..], &good[1..]].concat());
    frames.extend([0, host.key ^ 1].map(|key| Host { key }.frame((DISABLE, 1, 7))));
    let out_of_range = [
        (7, 0, 0),
        (9, 0, 0),
        (DISABLE, 2, 0),
        (DISABLE, 256, 0),
        (PERIOD, 1, 31),
    ];
    frames.extend(out_of_range.map(|command| host.frame(command)));
    // A frame that was cut after an escape does not harm the next.
    frames.extend([vec![0xC0, 1, 0xDB], host.frame((FLUSH, 0, 5))]);

    let mut phases: Vec<Phase> = frames.concat().into_iter().map(Send).collect();
    phases.push(Run(10 * phases.len() as u32 + 300, 0, ALWAYS));
    assert_eq!(run(&design, &[], &phases).status.obeyed(), [(FLUSH, 0, 5)]);
}

#[test]
fn a_host_that_does_not_know_the_design_may_ask_for_the_metadata() {
    let design = Design {
        announce: Some(1 << 30),
        ..controlled(AXIS_32)
    };
    let asking = [
        Host { key: 0 }.send((ANNOUNCE, 0, 0)),
        vec![Run(700, 10, ALWAYS)],
    ]
    .concat();
    let phases = [vec![Run(700, 10, ALWAYS)], asking.repeat(2)].concat();
    assert_eq!(run(&design, &[], &phases).announcements, 3);
}

#[test]
fn a_flush_ends_the_open_packet() {
    let design = Design {
        flush: 1 << 24,
        buffer: 4096,
        ..controlled(AXIS_32)
    };
    let flush = commanding(&design, &[(FLUSH, 0, 0)], Run(400, 0, ALWAYS));
    let events = [Run(200, 0, ALWAYS), Run(500, 50, ALWAYS)];
    let phases = [&events, &flush[..], &events].concat();
    let outcome = run(&design, &[], &phases).streams.remove(0);
    assert!(!outcome.kept.is_empty() && !outcome.unsent.is_empty());
    assert!(outcome.unsent.iter().all(|event| event.cycle > 1100));
}

#[test]
fn a_period_holds_until_it_is_restored_on_any_clock() {
    let period = 100;
    let sources = vec![
        Source::Counter { step: 3, period },
        Source::Gauge { width: 5, period },
        Source::State { width: 2, period },
        Source::Handshake {
            period,
            timeout: 5000,
        },
    ];
    let design = Design {
        streams: vec![sources.clone(), sources],
        clocks: [(1, 500_000)].into(),
        buffer: 4096,
        ..controlled(AXIS_32)
    };
    let commands = [
        (PERIOD, 0, 32),
        (PERIOD, 2, 333),
        (PERIOD, 7, 61),
        (PERIOD, 0, 0),
    ];
    let mut phases = commanding(&design, &commands, Run(1500, 0, ALWAYS));
    phases.insert(0, Run(1000, 0, ALWAYS));
    let events = judge::read(&design, &simulate(&design, &[], &phases)).events;
    assert_eq!(Status::of(&events).obeyed(), commands);

    let mut periods = [period; 8];
    for (from, (_, named, value)) in Status::of(&events).commands {
        for (index, (name, _)) in design.sources().enumerate() {
            if [0, index + 1].contains(&named.into()) {
                periods[index] = if value == 0 { period } else { value.into() };
            }
            let span = from + 30..from + 1100;
            let samples = events
                .iter()
                .filter(|e| e.name == name && span.contains(&e.cycle));
            let cycles: Vec<u64> = samples.map(|sample| sample.cycle).collect();
            let expected = periods[index] << (index / 4);
            assert!(cycles.len() >= 3, "{name} after {from}");
            assert!(
                cycles.array_windows().all(|[a, b]| b - a == expected),
                "{name}: {cycles:?}"
            );
        }
    }
}

#[test]
fn a_reset_undoes_every_command() {
    let mut design = controlled(AXIS_32);
    design.streams[0].push(Source::Counter {
        step: 2,
        period: 150,
    });
    let mut phases = commanding(
        &design,
        &[(PERIOD, 2, 40), (DISABLE, 0, 0)],
        Run(300, 9, ALWAYS),
    );
    phases.extend([Reset, Run(1000, 50, ALWAYS)]);
    let outcome = run(&design, &[], &phases).streams.remove(0);
    assert!(outcome.kept.iter().any(|event| event.name == "s0_1"));
}

#[test]
fn the_host_fires_and_arms_the_trigger_and_may_repeat_itself() {
    let design = Design {
        trigger: Some(Trigger::default()),
        ..controlled(AXIS_32)
    };
    let commands = [
        (ARM, 0, 0),
        (FIRE, 0, 0),
        (ARM, 0, 0),
        (ARM, 0, 1),
        (FIRE, 0, 0),
        (FIRE, 0, 1),
    ];
    let phases = commanding(&design, &commands, Run(700, 100, ALWAYS));
    let changes = run(&design, &[], &phases).status.changes;
    let changes = changes
        .iter()
        .map(|c| (c.cycle / 700, c.state, c.cause, c.count));
    let expected = [
        (0, State::Armed, 0, 0),
        (1, State::Fired, 2, 1),
        (3, State::Draining, 2, 1),
        (3, State::Armed, 0, 1),
        (5, State::Fired, 2, 2),
    ];
    assert_eq!(Vec::from_iter(changes), expected);
}
