//! barectf's generated C: a producer that we did not write.
//!
//! [`record`] builds and runs any configuration with a driver; a [`Scenario`] names a ready-made
//! pair in `tests/barectf/`. A driver writes its packets to the file named by its one argument, and
//! prints what it did, in lines of tab-separated columns:
//!
//! | Line | Meaning |
//! |---|---|
//! | `event CYCLE NAME FIELD=VALUE...` | an event was kept; values are as Babeltrace prints them |
//! | `packet STREAM BYTES` | a packet was sent |
//! | `discarded STREAM COUNT` | a stream's final count |

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::babeltrace::Event;

/// A ready-made configuration and driver. Each offers 6,000 events, no two in one cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scenario {
    /// The stem of its two files.
    pub name: &'static str,
    /// Whether its packets carry a sequence count.
    pub counts_packets: bool,
}

impl Scenario {
    /// barectf's default features: no UUID and no sequence count. The only one without discards.
    pub const DEFAULTS: Self = Self {
        name: "defaults",
        counts_packets: false,
    };
    /// Two streams, with the UUID and the sequence count.
    pub const TWO_STREAMS: Self = Self::counted("two_streams");
    /// Big-endian and bit-packed.
    pub const BIG_ENDIAN: Self = Self::counted("big_endian");
    /// 8-bit sizes, times and counts, in packets of 31 bytes. The times and counts wrap.
    pub const NARROW_8: Self = Self::counted("narrow_8");
    /// 16-bit sizes and times, and 8-bit counts. The times and counts wrap.
    pub const NARROW_16: Self = Self::counted("narrow_16");
    /// 32-bit sizes and times, and 8-bit counts. The times and counts wrap.
    pub const NARROW_32: Self = Self::counted("narrow_32");
    /// A string and a sequence in the packet context, and event fields aligned to 64 bits.
    pub const EXTRA_CONTEXT: Self = Self::counted("extra_context");

    const fn counted(name: &'static str) -> Self {
        Self {
            name,
            counts_packets: true,
        }
    }

    /// Builds and runs it.
    pub fn record(self) -> Recording {
        let stem = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("barectf")
            .join(self.name);
        record(&stem.with_extension("yaml"), &stem.with_extension("c"))
    }
}

/// What a driver sent, and its own record of that. The files last as long as this does.
#[derive(Debug)]
pub struct Recording {
    /// The metadata that barectf wrote.
    pub metadata: PathBuf,
    /// The link's bytes: all streams' packets, in the order sent.
    pub link: PathBuf,
    /// The same bytes, packet by packet.
    pub packets: Vec<Packet>,
    /// The events that were kept, in the order traced.
    pub events: Vec<Event>,
    /// How many events each stream discarded, by stream id.
    pub discarded: BTreeMap<u64, u64>,
    _dir: TempDir,
}

/// One packet as it was sent.
#[derive(Clone, Debug)]
pub struct Packet {
    /// Its stream's id.
    pub stream_id: u64,
    /// All of it, with its padding.
    pub bytes: Vec<u8>,
}

impl Recording {
    /// How many events all streams discarded.
    pub fn events_discarded(&self) -> u64 {
        self.discarded.values().sum()
    }

    fn read(dir: TempDir, record: &str) -> Self {
        let mut recording = Self {
            metadata: dir.path().join("metadata"),
            link: dir.path().join("link"),
            packets: Vec::new(),
            events: Vec::new(),
            discarded: BTreeMap::new(),
            _dir: dir,
        };
        let link = fs::read(&recording.link).expect("the driver wrote its packets");
        let mut unclaimed = link.as_slice();
        for line in record.lines() {
            let number = |column: &str| -> u64 { column.parse().expect(line) };
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["event", cycle, name, ref fields @ ..] => recording.events.push(Event {
                    cycle: number(cycle),
                    name: name.to_owned(),
                    fields: fields.iter().copied().map(field).collect(),
                }),
                ["packet", stream, bytes] => recording.packets.push(Packet {
                    stream_id: number(stream),
                    bytes: unclaimed
                        .split_off(..number(bytes) as usize)
                        .expect(line)
                        .to_vec(),
                }),
                ["discarded", stream, count] => {
                    recording.discarded.insert(number(stream), number(count));
                }
                _ => panic!("the driver printed an unknown line: {line}"),
            }
        }
        assert!(
            unclaimed.is_empty(),
            "the driver sent more than it recorded"
        );
        recording
    }
}

/// Generates the tracer for `config`, compiles it with `driver`, and runs the result.
///
/// Both files may include others from their own folders.
pub fn record(config: &Path, driver: &Path) -> Recording {
    let dir = tempfile::tempdir().expect("a temporary folder");
    let [config, driver] =
        [config, driver].map(|path| path.canonicalize().expect("the file exists"));
    let includes = config.parent().expect("a file lies in a folder");
    run(
        &dir,
        Command::new("barectf")
            .args(["generate", "-I"])
            .args([includes, &config]),
    );
    let options = ["-std=c99", "-Wall", "-I.", "-o", "driver", "barectf.c"];
    run(&dir, Command::new("cc").args(options).arg(driver));
    let record = run(&dir, Command::new(dir.path().join("driver")).arg("link"));
    Recording::read(dir, &record)
}

fn run(dir: &TempDir, command: &mut Command) -> String {
    let output = command.current_dir(dir).output().unwrap_or_else(|error| {
        panic!("cannot run {command:?} ({error}): install python3-barectf and a C compiler")
    });
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    String::from_utf8(output.stdout).expect("the output is text")
}

fn field(column: &str) -> (String, String) {
    let (name, value) = column.split_once('=').expect(column);
    (name.to_owned(), value.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::babeltrace::Reader;

    /// Narrow scenarios are left out: Babeltrace does not widen a packet's times and counts.
    #[test]
    fn babeltrace_reads_the_raw_packets_as_the_driver_recorded_them() {
        for scenario in [
            Scenario::DEFAULTS,
            Scenario::TWO_STREAMS,
            Scenario::BIG_ENDIAN,
            Scenario::EXTRA_CONTEXT,
        ] {
            let recording = scenario.record();
            let trace = tempfile::tempdir().unwrap();
            fs::copy(&recording.metadata, trace.path().join("metadata")).unwrap();
            for id in recording.discarded.keys() {
                let packets = recording
                    .packets
                    .iter()
                    .filter(|packet| packet.stream_id == *id);
                let bytes: Vec<u8> = packets.flat_map(|packet| packet.bytes.clone()).collect();
                fs::write(trace.path().join(format!("stream_{id}")), bytes).unwrap();
            }
            let reading = Reader::Two.read(&trace);
            assert!(reading.events == recording.events, "{scenario:?}");
            assert_eq!(reading.events_discarded(), recording.events_discarded());
            assert_eq!(
                reading.events.len() as u64 + reading.events_discarded(),
                6000
            );
        }
    }

    #[test]
    fn narrow_scenarios_wrap_their_times_and_counts() {
        for (scenario, time_bits) in [
            (Scenario::NARROW_8, 8),
            (Scenario::NARROW_16, 16),
            (Scenario::NARROW_32, 32),
        ] {
            let recording = scenario.record();
            assert!(recording.events.last().unwrap().cycle > 2 << time_bits);
            assert!(recording.packets.len() > 256 && recording.events_discarded() > 256);
        }
    }
}
