//! The model and barectf's generated C get the same calls, clock values and moments of a full back
//! end. Babeltrace's account of the two traces must be the same, message for message.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use hwtrace_firmware::{Bits, Platform, Stream, trace};
use tempfile::TempDir;

use crate::rig::{self, Recorder};

trace! {
    clock cpu = 48_000_000;

    stream main {
        context(core: u8, loads: [u16]);
        event frame(data: [u8]);
        event note(level: Bits<u8, 3>, text: str);
        event sample(volts: f32, delta: Bits<i16, 12>, wide: u64);
        event tick(n: u32);
    }
}

/// `differential/driver.c` knows each by its name.
#[derive(Clone, Copy, Debug)]
enum Call {
    Frame,
    Note,
    Sample,
    Tick,
    /// Sets whether the back end is full.
    Full,
    /// Changes the next packet's context.
    Core,
    /// Has the next close swap the buffer for one of this size.
    Spare,
    Open,
    Close,
    Flush,
}

/// Each call, with its cycle and its value.
type Script = Vec<(u64, Call, u64)>;

fn script(seed: u64) -> Script {
    let mut random = Rng::with_seed(seed);
    // barectf wants its first packet opened, and Babeltrace cannot count discards in that one.
    let mut calls = vec![(Call::Open, 0), (Call::Close, 0)];
    for _ in 0..3000 {
        let call = match random.u8(..100) {
            0..4 => (Call::Full, u64::from(random.u8(..3) == 0)),
            4..6 => (Call::Core, random.u64(..256)),
            6 => (Call::Spare, 4 * random.u64(36..128)),
            7..9 => (Call::Open, 0),
            9 => (Call::Close, 0),
            10 => (Call::Flush, 0),
            11 => {
                // Larger than any packet. barectf would discard it within an open one.
                calls.push((Call::Close, 0));
                (Call::Frame, random.u64(512..1024))
            }
            12..30 => (Call::Frame, random.u64(..50)),
            30..50 => (Call::Note, random.u64(..)),
            50..70 => (Call::Sample, random.u64(..)),
            _ => (Call::Tick, random.u64(..)),
        };
        calls.push(call);
    }
    calls.extend([(Call::Full, 0), (Call::Flush, 0)]);

    // An event's 27 bits of time wrap often, but never between two events, which barectf cannot tell.
    let mut cycles = (1 << 32) - (1 << 27);
    let stamp = |(call, value)| {
        let step_bits = random.u32(..24);
        cycles += random.u64(..1 << step_bits);
        (cycles, call, value)
    };
    calls.into_iter().map(stamp).collect()
}

#[derive(Default)]
struct Board {
    cycles: u64,
    core: u8,
}

impl Platform for Board {
    fn clock(&mut self) -> u64 {
        self.cycles
    }
}

impl main::Context for Board {
    fn core(&self) -> u8 {
        self.core
    }

    fn loads(&self) -> &[u16] {
        &[10, 20, 30][..usize::from(self.core % 4)]
    }
}

struct Outcome {
    /// What the accessors said after each call.
    accessors: Vec<String>,
    /// Babeltrace's messages: packets' beginnings and ends, events and discards.
    messages: Vec<String>,
}

fn run_model(script: &Script) -> Outcome {
    let mut stream = Stream::new(Board::default(), Recorder::new(), vec![0xff; 256]);
    let data: Vec<u8> = (0..=255).cycle().take(1024).collect();
    let mut accessors = Vec::new();
    for &(cycles, call, value) in script {
        stream.platform_mut().cycles = cycles;
        let size = value as usize;
        match call {
            Call::Frame => stream.trace(main::frame(&data[..size])),
            Call::Note => {
                stream.trace(main::note(value as u8, &"the quick brown fox"[size % 19..]))
            }
            Call::Sample => {
                let volts = f32::from(value as u16) / 8.0;
                stream.trace(main::sample(volts, value as i16, value));
            }
            Call::Tick => stream.trace(main::tick(value as u32)),
            Call::Full => stream.backend_mut().places = [usize::MAX, 0][size],
            Call::Core => stream.platform_mut().core = value as u8,
            Call::Spare => stream.backend_mut().spare = Some(vec![0xff; size]),
            Call::Open => _ = stream.open_packet(),
            Call::Close => stream.close_packet(),
            Call::Flush => _ = stream.flush(),
        }
        accessors.push(format!(
            "open {}, empty {}, discarded {}, closed {}",
            u8::from(stream.packet_is_open()),
            u8::from(stream.packet_is_empty()),
            stream.events_discarded(),
            stream.packets_closed(),
        ));
    }
    let trace = rig::write(METADATA.text(), &[&stream.backend().packets]);
    let messages = messages(&trace);
    Outcome {
        accessors,
        messages,
    }
}

/// A folder with barectf's tracer, its metadata and the driver.
struct Barectf(TempDir);

impl Barectf {
    fn build() -> Self {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/differential");
        let dir = tempfile::tempdir().unwrap();
        let run = |program, options: &[&str], source| {
            let mut command = Command::new(program);
            rig::output(
                command
                    .current_dir(&dir)
                    .args(options)
                    .arg(sources.join(source)),
            );
        };
        run("barectf", &["generate"], "config.yaml");
        run("cc", &["-I.", "-o", "driver", "barectf.c"], "driver.c");
        Self(dir)
    }

    fn run(&self, script: &Script, arguments: &[&str]) -> Outcome {
        let path = |name| self.0.path().join(name);
        let mut text = String::new();
        for (cycles, call, value) in script {
            writeln!(text, "{cycles} {call:?} {value}").unwrap();
        }
        fs::write(path("script"), text).unwrap();
        let mut driver = Command::new(path("driver"));
        driver.current_dir(&self.0).args(arguments);
        let output = rig::output(driver.stdin(File::open(path("script")).unwrap()));

        let metadata = fs::read_to_string(path("metadata")).unwrap();
        let trace = rig::write(&metadata, &[&[fs::read(path("stream_0")).unwrap()]]);
        let accessors = String::from_utf8(output.stdout).unwrap();
        Outcome {
            accessors: accessors.lines().map(String::from).collect(),
            messages: messages(&trace),
        }
    }
}

/// Leaves out the stream's beginning, which describes the tracer.
fn messages(trace: &TempDir) -> Vec<String> {
    let options = [
        "--component=sink.text.details",
        "--params=with-metadata=false,color=never",
    ];
    let (text, _) = rig::run("babeltrace2", &options, trace);
    text.split("\n\n").skip(1).map(String::from).collect()
}

#[track_caller]
fn assert_same(ours: &[String], theirs: &[String]) {
    for (at, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
        assert_eq!(ours, theirs, "the model and barectf differ at {at}");
    }
    assert_eq!(ours.len(), theirs.len());
}

#[test]
fn babeltrace_reads_the_same_events_boundaries_and_discards_from_both() {
    let barectf = Barectf::build();
    for seed in 0..8 {
        let script = script(seed);
        let (ours, theirs) = (run_model(&script), barectf.run(&script, &["span-gaps"]));
        assert_same(&ours.accessors, &theirs.accessors);
        assert_same(&ours.messages, &theirs.messages);
        for (kind, least) in [("Event `", 1000), ("Packet end", 100), ("Discarded", 20)] {
            let count = ours.messages.iter().filter(|text| text.contains(kind));
            assert!(count.count() > least, "{kind}");
        }
    }
}

/// Without empty packets, and without the time that a discard is narrowed down to by one.
fn without_empty_packets(messages: &[String]) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for message in messages {
        if let Some((_, count)) = message.split_once("Discarded") {
            kept.push(count.into());
        } else if !message.contains("Packet end")
            || kept
                .pop_if(|last| last.contains("Packet beginning"))
                .is_none()
        {
            kept.push(message.clone());
        }
    }
    kept
}

#[test]
fn only_empty_packets_set_the_model_apart_from_the_plainest_platform() {
    let barectf = Barectf::build();
    for seed in 8..12 {
        // An empty packet would take its turn with the buffers.
        let mut script = script(seed);
        script.retain(|(_, call, _)| !matches!(call, Call::Spare));
        let [ours, theirs] = [run_model(&script), barectf.run(&script, &[])].map(|o| o.messages);
        assert!(ours.len() > theirs.len());
        assert_same(
            &without_empty_packets(&ours),
            &without_empty_packets(&theirs),
        );
    }
}
