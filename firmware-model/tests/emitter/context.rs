use hwtrace_firmware::{Bits, Platform, Stream, trace};

use crate::rig::{self, Recorder};

trace! {
    clock cpu = 1_000_000;

    stream main {
        context(task: str, loads: [u16], core: Bits<u8, 3>);
        event tick(n: u32);
    }
}

#[derive(Default)]
struct Board {
    cycles: u64,
    task: String,
    loads: Vec<u16>,
}

impl Platform for Board {
    fn clock(&mut self) -> u64 {
        self.cycles
    }
}

impl main::Context for Board {
    fn task(&self) -> &str {
        &self.task
    }

    fn loads(&self) -> &[u16] {
        &self.loads
    }

    fn core(&self) -> u8 {
        5
    }
}

fn stream(task: &str) -> Stream<main::Class, Board, Recorder> {
    let board = Board {
        task: task.into(),
        ..Board::default()
    };
    Stream::new(board, Recorder::new(), vec![0xff; 96])
}

#[test]
fn context_holds_the_values_from_when_its_packet_opened() {
    let mut stream = stream("idle");
    stream.trace(main::tick(1));
    *stream.platform_mut() = Board {
        cycles: 7,
        task: "logger".into(),
        loads: vec![10, 20],
    };
    stream.trace(main::tick(2));
    stream.close_packet();
    assert!(stream.open_packet() && stream.packet_is_empty());
    stream.close_packet();
    stream.trace(main::tick(3));

    let idle = r#"{ task = "idle", _loads_len = 0, loads = [ ], core = 5 }"#;
    let logger = r#"{ task = "logger", _loads_len = 2, loads = [ [0] = 10, [1] = 20 ], core = 5 }"#;
    assert_eq!(
        rig::read(METADATA, &[&rig::finish(stream)]).events,
        [
            (0, format!("tick {idle}, {{ n = 1 }}")),
            (7, format!("tick {idle}, {{ n = 2 }}")),
            (7, format!("tick {logger}, {{ n = 3 }}")),
        ]
    );
}

#[test]
fn context_that_leaves_no_room_has_its_events_counted() {
    let mut stream = stream("a");
    for task_bytes in 1..40 {
        stream.platform_mut().task = "x".repeat(task_bytes);
        stream.trace(main::tick(0));
        stream.close_packet();
    }
    assert!(!stream.flush());
    stream.platform_mut().task = "a".into();
    let reading = rig::read(METADATA, &[&rig::finish(stream)]);
    // Of 32 bytes, the event takes 8, the NUL 1, the sequence's length 4 and `core` 1.
    assert_eq!(reading.events.len(), 18);
    assert_eq!(reading.discards.iter().sum::<u64>(), 21);
}
