//! No Babeltrace reads the proposal's own dialect, so here the judge is `hwtrace-ctf`.

use hwtrace_ctf::{Printer, TimeStyle, Trace};
use hwtrace_firmware::proposal::{Dialect, Encoder};
use hwtrace_firmware::{Bits, Stream, labels, trace};

use crate::rig::{self, Clock, at};

labels! {
    enum Valve { Shut => "shut", Open = 5 => "wide open" }
}

trace! {
    clock cpu = 1_000_000_000;

    stream main {
        context(cpu_id: Bits<u8, 3>);
        event scalars(delta: Bits<i16, 12>, valve: Valve, volts: f32, event: bool);
        event compounds(text: str, pair: [u8; 2], levels: [Bits<u8, 3>]);
    }
}

impl main::Context for Clock {
    fn cpu_id(&self) -> u8 {
        6
    }
}

#[test]
fn every_kind_of_field_and_a_discard_read_back_from_the_proposals_dialect() {
    let mut sent = Vec::new();
    let uart = |bytes: &[u8]| sent.push(bytes.to_vec());
    let encoder = Encoder::new(METADATA, Dialect::Pre17, uart);
    let metadata = encoder.metadata().to_owned();
    let mut stream = Stream::new(Clock(0), encoder, vec![0xff; 256]);
    at(&mut stream, 7).trace(main::scalars(-5, Valve::Open, 1.5, true));
    at(&mut stream, 1 << 40).trace(main::compounds("hi", &[1, 2], &[7]));
    stream.trace(main::compounds("", &[0, 0], &[0; 999]));
    stream.trace(main::scalars(9, Valve::Shut, 0.0, false));
    assert!(stream.finish());

    let trace = rig::write(&metadata, &[&sent]);
    let mut reader = Trace::open(trace.path()).unwrap().reader();
    let (mut text, mut notices) = (Vec::new(), Vec::new());
    Printer::new(TimeStyle::Cycles)
        .print(&mut reader, &mut text, |notice| {
            notices.push(notice.unwrap().kind.to_string())
        })
        .unwrap();
    let text = String::from_utf8(text).unwrap();
    let events = text.lines().map(|line| {
        let (head, fields) = line.split_once("cpu_id = 6 }, ").expect(line);
        (head[1..21].parse().unwrap(), fields)
    });
    assert_eq!(
        events.collect::<Vec<(u64, _)>>(),
        [
            (
                7,
                r#"{ delta = -5, valve = ( "wide open" : container = 5 ), volts = 1.5, event = 1 }"#
            ),
            (
                1 << 40,
                r#"{ text = "hi", pair = [ [0] = 1, [1] = 2 ], _levels_length = 1, levels = [ [0] = 7 ] }"#
            ),
            (
                1 << 40,
                r#"{ delta = 9, valve = ( "shut" : container = 0 ), volts = 0, event = 0 }"#
            ),
        ]
    );
    assert_eq!(notices, ["1 event discarded"]);
}
