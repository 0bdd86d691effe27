//! The control flags of `hwtrace capture`, against an emitter's pins.

use crate::design::{Design, Link, Source, Trigger};
use crate::judge::{self, judge};
use crate::session::{Ending, Session};
use crate::status::{ANNOUNCE, ARM, Command, DISABLE, ENABLE, FIRE, FLUSH, PERIOD, State, Status};
use crate::{AXIS_8, AXIS_32};

fn controlled(link: Link) -> Design {
    let counter = Source::Counter {
        step: 4,
        period: 1 << 30,
    };
    Design {
        control: true,
        streams: vec![vec![
            Source::Event(vec![32]),
            Source::Event(vec![8]),
            counter,
        ]],
        ..Design::basic(link)
    }
}

/// What the emitter says that it obeyed, without the host's repeats.
fn obeyed(design: &Design, ending: &Ending) -> Vec<Command> {
    let mut commands = Status::of(&judge::read(design, &ending.record).events).obeyed();
    commands.dedup();
    commands
}

#[test]
fn settings_reach_the_device_over_every_link_and_are_undone_at_the_end() {
    let links = [
        (Link::Uart { bit_cycles: 4 }, 100),
        (Link::Ft245Sync { mhz: 50 }, 10),
        (Link::Ft245Async { mhz: 10 }, 20),
        (AXIS_8, 10),
    ];
    for (link, turns) in links {
        let design = controlled(link);
        let flags = "--metadata metadata --enable s0_1,s0_2 --disable * --period s0_2=5ms";
        let mut session = Session::start(&design, 1, flags);
        session.run_until(|session| session.obeyed(PERIOD) > 0);
        let ending = session.interrupt(turns);
        assert!(ending.status.success(), "{}", ending.stderr);

        let period = (PERIOD, 3, link.clock_hz() as u32 / 200);
        let settings = [(DISABLE, 0, 0), (ENABLE, 2, 0), (ENABLE, 3, 0), period];
        let undoing = [(PERIOD, 0, 0), (ENABLE, 0, 0)];
        assert_eq!(obeyed(&design, &ending), [&settings[..], &undoing].concat());
        assert!(
            Status::of(&ending.stored)
                .obeyed()
                .contains(&(ENABLE, 3, 0))
        );
    }
}

#[test]
fn a_late_host_asks_for_the_metadata_and_a_flush_leaves_nothing_behind() {
    let design = Design {
        announce: Some(1 << 40),
        flush: 1 << 40,
        buffer: 64 << 10,
        ..controlled(AXIS_32)
    };
    let mut session = Session::start(&design, 5, "--ask-metadata --flush");
    (session.reaches_device, session.reaches_host) = (false, false);
    (0..5).for_each(|_| session.turn());
    (session.reaches_device, session.reaches_host) = (true, true);
    session.run_until(|session| session.obeyed(ANNOUNCE) > 1);
    let ending = session.interrupt(3);
    assert!(ending.status.success(), "{}", ending.stderr);

    let commands = Status::of(&ending.stored).commands;
    let flushed = commands
        .iter()
        .find(|(_, (code, ..))| *code == FLUSH)
        .unwrap()
        .0;
    let before = ending
        .record
        .offers
        .iter()
        .filter(|offer| offer.cycle < flushed);
    assert!(before.clone().count() > 5);
    assert_eq!(
        before.clone().find(|offer| !ending.stored.contains(offer)),
        None
    );
}

#[test]
fn a_command_is_repeated_until_it_is_answered_and_again_after_a_reset() {
    let design = controlled(AXIS_32);
    let mut session = Session::start(&design, 10, "--metadata metadata --disable s0_0");
    session.reaches_device = false;
    session.run_until(|session| session.read("stderr").contains("does not answer"));
    session.reaches_device = true;
    session.run_until(|session| session.obeyed(DISABLE) > 0);
    (0..5).for_each(|_| session.turn());
    session.reset();
    session.run_until(|session| session.obeyed(DISABLE) > 0);
    (0..5).for_each(|_| session.turn());
    let ending = session.interrupt(3);
    assert_eq!(obeyed(&design, &ending), [(DISABLE, 1, 0), (ENABLE, 0, 0)]);
    assert!(!judge(&design, &ending.record).streams[0].unheard.is_empty());
}

#[test]
fn firing_the_trigger_brings_a_history_whose_beginning_is_no_loss() {
    let design = Design {
        trigger: Some(Trigger::default()),
        buffer: 256,
        ..controlled(AXIS_32)
    };
    let mut session = Session::start(&design, 40, "--metadata metadata --fire --flush --strict");
    session.reaches_device = false;
    (0..20).for_each(|_| session.turn());
    session.reaches_device = true;
    session.run_until(|session| session.obeyed(FIRE) > 0);
    let ending = session.interrupt(3);
    assert!(ending.status.success(), "{}", ending.stderr);
    assert!(
        ending
            .log
            .contains(r#""kind":"device_triggered","cause":"the host""#)
    );

    let verdict = judge(&design, &ending.record);
    let (outcome, fired) = (&verdict.streams[0], verdict.status.firings()[0].cycle);
    let history = Vec::from_iter(outcome.kept.iter().filter(|event| event.cycle < fired));
    assert!(history.len() >= 128 && !outcome.forgotten.is_empty());
    assert!(history.iter().all(|event| ending.stored.contains(event)));
}

#[test]
fn arming_ends_a_firing_that_the_host_never_saw() {
    let when = vec!["s0_0".into()];
    let design = Design {
        trigger: Some(Trigger {
            when,
            ..Trigger::default()
        }),
        ..controlled(AXIS_32)
    };
    let mut session = Session::start(&design, 10, "--metadata metadata --arm");
    (session.reaches_device, session.reaches_host) = (false, false);
    (0..10).for_each(|_| session.turn());
    (session.reaches_device, session.reaches_host) = (true, true);
    session.run_until(|session| session.obeyed(ARM) > 0);
    let changes = judge(&design, &session.interrupt(5).record).status.changes;
    let states = Vec::from_iter(changes.iter().map(|change| change.state));
    assert_eq!(
        states[..4],
        [State::Armed, State::Fired, State::Draining, State::Armed]
    );
}

#[test]
fn a_flag_that_the_device_cannot_honour_ends_the_capture_with_the_cause() {
    let announcing = |design| Design {
        announce: Some(1 << 30),
        ..design
    };
    let (plain, steered) = (
        announcing(Design::basic(AXIS_32)),
        announcing(controlled(AXIS_32)),
    );
    let cases = [
        (&plain, "--flush", "has no control channel"),
        (
            &steered,
            "--disable s0_9",
            "Its sources are: s0_0, s0_1, s0_2.",
        ),
        (&steered, "--period s0_0=1s", "`s0_0` has no period"),
        (&steered, "--period *=31us", "31 cycles of `s0_2`"),
        (&steered, "--disable s0_0 --arm", "has no trigger"),
    ];
    for (design, flags, cause) in cases {
        let ending = Session::start(design, 0, flags).wait(2);
        assert_eq!(ending.status.code(), Some(1));
        assert!(ending.stderr.contains(cause), "{}", ending.stderr);
        assert!(
            obeyed(design, &ending)
                .iter()
                .all(|(code, ..)| *code == ANNOUNCE)
        );
    }
}
