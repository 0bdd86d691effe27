//! A thread stands for an interrupt that a critical section holds off, and a call from within the
//! clock callback for one that it does not.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use hwtrace_firmware::{Shared, Stream, trace};

use crate::rig::{self, Reading, Recorder};

trace! {
    clock cpu = 1_000_000_000;
    stream main { event tick(source: u8, n: u32, again: u32); }
}

type Main = Shared<main::Class, fn() -> u64, Recorder>;

fn stream(clock: fn() -> u64) -> Stream<main::Class, fn() -> u64, Recorder> {
    let mut stream = Stream::new(clock, Recorder::new(), vec![0; 256]);
    // Babeltrace gives no figure for what a stream's first packet reports.
    stream.open_packet();
    stream.close_packet();
    stream
}

fn read(shared: &Main) -> Reading {
    assert!(shared.finish());
    let packets = shared.with(|stream| stream.backend().packets.clone());
    rig::read(METADATA, &[&packets.unwrap()])
}

#[test]
fn concurrent_events_are_whole_and_in_order() {
    static CYCLES: AtomicU64 = AtomicU64::new(0);
    static MAIN: Main = Shared::new();
    MAIN.init(stream(|| {
        thread::yield_now();
        CYCLES.fetch_add(1, Ordering::Relaxed)
    }));
    thread::scope(|scope| {
        for source in 0..3 {
            scope.spawn(move || (0..300).for_each(|n| MAIN.trace(main::tick(source, n, n))));
        }
    });
    let reading = read(&MAIN);
    assert_eq!((reading.events.len(), reading.discards.len()), (900, 0));
    for source in 0..3 {
        let head = format!("tick {{ source = {source},");
        let own = reading
            .events
            .iter()
            .filter(|event| event.1.starts_with(&head));
        let expected = (0..300).map(|n| format!("{head} n = {n}, again = {n} }}"));
        assert!(own.map(|event| event.1.clone()).eq(expected));
    }
}

#[test]
fn handler_within_a_section_tears_nothing_and_has_its_events_counted() {
    static PENDING: Mutex<Option<fn()>> = Mutex::new(None);
    static MAIN: Main = Shared::new();
    MAIN.init(stream(|| {
        let handler = PENDING.lock().unwrap().take();
        handler.inspect(|handler| handler());
        0
    }));
    *PENDING.lock().unwrap() = Some(|| {
        assert!(MAIN.is_in_tracing_section());
        MAIN.trace(main::tick(1, 0, 0));
        MAIN.trace(main::tick(1, 1, 1));
        assert!(!MAIN.finish());
    });
    MAIN.trace(main::tick(0, 7, 7));
    assert!(!MAIN.is_in_tracing_section());

    let reading = read(&MAIN);
    assert_eq!(
        reading.events,
        [(0, "tick { source = 0, n = 7, again = 7 }".into())]
    );
    assert_eq!(reading.discards, [2]);
}

#[test]
fn events_before_init_are_counted() {
    let main = Main::new();
    main.trace(main::tick(0, 0, 0));
    assert!(!main.finish());
    main.init(stream(|| 0));
    assert_eq!(read(&main).discards, [1]);
}
