//! The time to trace an event, beside barectf's generated C with the same fields and buffer.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use hwtrace_firmware::{Backend, Metadata, Packet, Platform, Stream, trace};

const EVENTS: u32 = 200_000;
const ROUNDS: usize = 500;

trace! {
    clock cpu = 1_000_000_000;
    stream bench { event sample(a: u32, b: u32, c: u64); }
}

struct Nowhere;

impl Backend for Nowhere {
    type Buffer = [u8; 4096];

    fn is_full(&mut self) -> bool {
        black_box(false)
    }

    fn close_packet(&mut self, packet: Packet<'_, Self::Buffer>) {
        black_box(packet.bytes());
    }

    fn announce(&mut self, _: Metadata) {}
}

macro_rules! platform {
    ($name:ident { $($crc:item)? }) => {
        struct $name(u64);

        impl Platform for $name {
            fn clock(&mut self) -> u64 {
                self.0 += 1;
                black_box(self.0)
            }

            $($crc)?
        }
    };
}
platform!(SoftwareCrc {});
platform!(ProcessorCrc {
    fn crc32(&mut self, bytes: &[u8]) -> u32 {
        crc32fast::hash(bytes)
    }
});
platform!(NoCrc {
    fn crc32(&mut self, _: &[u8]) -> u32 {
        0
    }
});

/// Hiding the stream from the optimiser makes each event load and store its state, as in firmware.
fn seconds(platform: impl Platform) -> f64 {
    let mut stream = Stream::new(platform, Nowhere, [0; 4096]);
    let begin = Instant::now();
    for n in 0..EVENTS {
        black_box(&mut stream).trace(bench::sample(n, !n, 3 * u64::from(n)));
    }
    begin.elapsed().as_secs_f64()
}

fn run(dir: &Path, command: &mut Command) -> String {
    let output = command
        .current_dir(dir)
        .output()
        .expect("barectf and cc are installed");
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn main() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/barectf");
    let dir = tempfile::tempdir().expect("a temporary folder");
    let dir = dir.path();
    run(
        dir,
        Command::new("barectf")
            .arg("generate")
            .arg(sources.join("config.yaml")),
    );
    let options = ["-O2", "-DNDEBUG", "-I.", "-o", "driver", "barectf.c"];
    run(
        dir,
        Command::new("cc")
            .args(options)
            .arg(sources.join("driver.c")),
    );

    let mut best = [f64::INFINITY; 4];
    for _ in 0..ROUNDS {
        let peer = run(
            dir,
            Command::new(dir.join("driver")).arg(EVENTS.to_string()),
        );
        let round = [
            peer.parse().expect("seconds"),
            seconds(NoCrc(0)),
            seconds(ProcessorCrc(0)),
            seconds(SoftwareCrc(0)),
        ];
        best = std::array::from_fn(|at| best[at].min(round[at]));
    }
    let names = [
        "barectf's generated C, `cc -O2`; it has no CRC",
        "ours, CRC left out",
        "ours, CRC by the processor's instructions (`crc32fast`)",
        "ours as it comes, CRC in software",
    ];
    println!("| Tracer | ns an event | Against barectf |\n|---|---|---|");
    for (name, seconds) in names.into_iter().zip(best) {
        let nanoseconds = seconds * 1e9 / f64::from(EVENTS);
        println!("| {name} | {nanoseconds:.1} | {:.2} |", seconds / best[0]);
    }
}
