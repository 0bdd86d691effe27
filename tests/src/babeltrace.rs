//! Babeltrace, the outside judge of every trace that we write.
//!
//! [`read`] runs both of Debian's readers and insists that they agree; [`Reader::read`] runs one.
//! A missing program, a non-zero exit or a line that does not parse fails the calling test.

use std::path::Path;
use std::process::Command;

/// One of the two generations of Babeltrace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// `babeltrace`, version 1.5.
    One,
    /// `babeltrace2`.
    Two,
}

/// What a reader made of a folder.
#[derive(Clone, Debug)]
pub struct Reading {
    /// Every event, in the order printed.
    pub events: Vec<Event>,
    /// Each warning of events dropped at the source.
    pub discarded: Vec<Gap>,
    /// Each warning of packets missing from the sequence. Babeltrace 1 gives none where the same
    /// gap has discarded events too.
    pub lost: Vec<Gap>,
    /// Standard output, one line an event.
    pub text: String,
    /// Standard error.
    pub warnings: String,
}

/// One printed event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The clock's value, or 0 in a trace without a clock.
    pub cycle: u64,
    /// The event's name.
    pub name: String,
    /// Names and printed values of the contexts' members, then the payload's. An array or a
    /// structure is one value.
    pub fields: Vec<(String, String)>,
}

/// A loss that a reader warned of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// The id of the stream's class: `stream_id` in the packet header.
    pub stream_id: u64,
    /// The cycle at which the loss may have begun, or 0 without a clock.
    pub begin: u64,
    /// The cycle by which it had ended, or 0 without a clock.
    pub end: u64,
    /// How many events or packets; `None` where the reader says that it cannot tell.
    pub count: Option<u64>,
}

/// Reads every trace under `dir` with both readers, checks that they show the same events and the
/// same amounts of loss, and returns Babeltrace 2's reading.
///
/// Events of one cycle in different streams may come in either order.
#[track_caller]
pub fn read(dir: impl AsRef<Path>) -> Reading {
    let [one, two] = Reader::BOTH.map(|reader| reader.read(&dir));
    assert_eq!(one.events.len(), two.events.len(), "the readers' events");
    for (first, second) in one.by_cycle_and_name().zip(two.by_cycle_and_name()) {
        assert_eq!(first, second, "babeltrace and babeltrace2 disagree");
    }
    let warnings = format!("the readers' losses:\n{}\n{}", one.warnings, two.warnings);
    assert_eq!(one.events_discarded(), two.events_discarded(), "{warnings}");
    if one.discarded.is_empty() {
        assert_eq!(one.packets_lost(), two.packets_lost(), "{warnings}");
    }
    two
}

impl Reader {
    /// Both generations, oldest first.
    pub const BOTH: [Self; 2] = [Self::One, Self::Two];

    /// The program's name, which is also its Debian package's.
    pub fn program(self) -> &'static str {
        match self {
            Self::One => "babeltrace",
            Self::Two => "babeltrace2",
        }
    }

    /// Runs the reader on `dir` with `options`, and returns its standard output and error.
    #[track_caller]
    pub fn run(self, dir: impl AsRef<Path>, options: &[&str]) -> (String, String) {
        let (program, dir) = (self.program(), dir.as_ref());
        let output = Command::new(program)
            .arg(dir)
            .args(options)
            .output()
            .unwrap_or_else(|error| panic!("cannot run {program} ({error}): install it"));
        let [text, warnings] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(
            output.status.success(),
            "{program} refused {} ({}):\n{warnings}",
            dir.display(),
            output.status
        );
        (text, warnings)
    }

    /// Reads every trace under `dir`.
    #[track_caller]
    pub fn read(self, dir: impl AsRef<Path>) -> Reading {
        // Asking for a field that no trace has keeps the host's name off the front of each line.
        let (text, warnings) =
            self.run(&dir, &["--clock-cycles", "--no-delta", "--fields=callsite"]);
        // Babeltrace 1 exits with 0 when it could open some of the traces.
        assert!(
            !warnings.contains("[error]") && !warnings.contains("Cannot open trace"),
            "{} left something out:\n{warnings}",
            self.program()
        );
        let mut reading = Reading {
            events: text.lines().map(parse_event).collect(),
            discarded: Vec::new(),
            lost: Vec::new(),
            text,
            warnings,
        };
        match self {
            Self::One => reading.add_warned_gaps(),
            Self::Two => reading.add_detailed_gaps(dir.as_ref()),
        }
        reading
    }
}

impl Reading {
    /// The sum of the discarded events that were warned of. An unknown count fails the test.
    #[track_caller]
    pub fn events_discarded(&self) -> u64 {
        total(&self.discarded)
    }

    /// The sum of the lost packets that were warned of. An unknown count fails the test.
    #[track_caller]
    pub fn packets_lost(&self) -> u64 {
        total(&self.lost)
    }

    fn by_cycle_and_name(&self) -> impl Iterator<Item = &Event> {
        let mut events: Vec<&Event> = self.events.iter().collect();
        events.sort_by_key(|event| (event.cycle, &event.name, &event.fields));
        events.into_iter()
    }

    /// Babeltrace 1 warns in cycles: `Tracer lost 2 trace packets between [80] and [100] in …`.
    fn add_warned_gaps(&mut self) {
        for line in self.warnings.lines() {
            let (gaps, rest) = match (
                after(line, "Tracer discarded "),
                after(line, "Tracer lost "),
            ) {
                (Some(rest), _) => (&mut self.discarded, rest),
                (_, Some(rest)) => (&mut self.lost, rest),
                _ => continue,
            };
            let number_after = |mark| after(rest, mark).and_then(leading_number).expect(line);
            gaps.push(Gap {
                stream_id: number_after("within stream id "),
                begin: number_after("between ["),
                end: number_after("and ["),
                count: leading_number(rest),
            });
        }
    }

    /// Babeltrace 2 warns in time of day, so the cycles come from a second pass through its
    /// `details` sink: `[80 ns] [81 ns] {trace class stream} Discarded packets (2 packets)`.
    fn add_detailed_gaps(&mut self, dir: &Path) {
        let warned = self.warnings.matches("WARNING: Tracer ").count();
        if warned == 0 {
            return;
        }
        let options = [
            "--component=sink.text.details",
            "--params=compact=true,with-metadata=false,color=never",
        ];
        for line in Reader::Two.run(dir, &options).0.lines() {
            let Some((head, kind)) = line.split_once("} Discarded ") else {
                continue;
            };
            let (times, ids) = head.split_once('{').expect(line);
            let mut cycles = times.split('[').filter_map(leading_number);
            let gap = Gap {
                stream_id: ids.split(' ').nth(1).and_then(leading_number).expect(line),
                begin: cycles.next().unwrap_or(0),
                end: cycles.next().unwrap_or(0),
                count: after(kind, "(").and_then(leading_number),
            };
            if kind.starts_with("events") {
                self.discarded.push(gap);
            } else {
                self.lost.push(gap);
            }
        }
        assert_eq!(self.discarded.len() + self.lost.len(), warned);
    }
}

impl Event {
    /// The printed value of the field `name`.
    #[track_caller]
    pub fn field(&self, name: &str) -> &str {
        match self.fields.iter().find(|(field, _)| field == name) {
            Some((_, value)) => value,
            None => panic!("no field {name} in {self:?}"),
        }
    }

    /// The value of an integer or enumeration field, printed in decimal or hexadecimal.
    #[track_caller]
    pub fn integer(&self, name: &str) -> i128 {
        let text = self.field(name);
        let digits = match text.rsplit_once("container = ") {
            Some((_, rest)) => rest.trim_end_matches(" )"),
            None => text,
        };
        match digits.strip_prefix("0x") {
            Some(hexadecimal) => i128::from_str_radix(hexadecimal, 16),
            None => digits.parse(),
        }
        .unwrap_or_else(|_| panic!("{name} is no integer in {self:?}"))
    }

    /// The label of an enumeration field, or `None` if its value has none.
    #[track_caller]
    pub fn label(&self, name: &str) -> Option<&str> {
        let (label, _) = self
            .field(name)
            .strip_prefix("( \"")?
            .rsplit_once("\" : ")?;
        Some(label)
    }
}

#[track_caller]
fn total(gaps: &[Gap]) -> u64 {
    let sum: Option<u64> = gaps.iter().map(|gap| gap.count).sum();
    sum.expect("the reader could not count a loss")
}

/// Parses `[00000000000000000010] name: { context }, { a = 1, b = "text" }`.
fn parse_event(line: &str) -> Event {
    let (cycle, rest) = match line.strip_prefix('[') {
        Some(rest) => (leading_number(rest), after(rest, "] ")),
        None => (Some(0), Some(line)),
    };
    let (name, scopes) = rest.and_then(|rest| rest.split_once(": ")).expect(line);
    let fields = split_list(scopes)
        .into_iter()
        .flat_map(|scope| split_list(&scope[1..scope.len() - 1]))
        .map(|member| member.split_once(" = ").expect(line))
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
    Event {
        cycle: cycle.expect(line),
        name: name.to_owned(),
        fields: fields.collect(),
    }
}

/// Splits at the commas that lie outside all brackets and strings.
fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut start) = (Vec::new(), 0);
    let (mut depth, mut quoted) = (0, false);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => quoted = !quoted,
            b'\\' if quoted => _ = bytes.next(),
            _ if quoted => {}
            b'{' | b'[' | b'(' => depth += 1,
            b'}' | b']' | b')' => depth -= 1,
            b',' if depth == 0 => {
                items.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(text[start..].trim());
    items.retain(|item| !item.is_empty());
    items
}

fn after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    text.split_once(mark).map(|(_, rest)| rest)
}

/// The number that `text` starts with, which may have commas between its thousands.
fn leading_number(text: &str) -> Option<u64> {
    let digits = text.chars().take_while(|c| c.is_ascii_digit() || *c == ',');
    digits
        .filter(|c| *c != ',')
        .collect::<String>()
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const METADATA: &str = r#"/* CTF 1.8 */
        typealias integer { size = 8; align = 8; } := u8;
        typealias integer { size = 64; align = 8; } := u64;
        trace { major = 1; minor = 8; byte_order = le;
                packet.header := struct { u8 stream_id; }; };
        env { hostname = "bench"; };
        clock { name = clk; freq = 1000; offset_s = 1700000000; absolute = true; };
        typealias integer { size = 64; align = 8; map = clock.clk.value; } := time;
        stream { id = 3; event.header := struct { time timestamp; };
                 packet.context := struct { u64 content_size; u64 packet_size; time timestamp_begin;
                     time timestamp_end; u64 packet_seq_num; u64 events_discarded; }; };
        event { name = "a:b"; stream_id = 3; fields := struct {
            enum : u8 { ok, bad } status; integer { size = 8; base = 16; } mask;
            u8 pair[2]; string note; }; };"#;

    fn packet(cycle: u64, count: u64, discarded: u64) -> Vec<u8> {
        let payload = b"\x01\xAB\x05\x06x, }\0";
        let bits = 8 * (1 + 7 * 8 + payload.len() as u64);
        let words = [bits, bits, cycle, cycle + 10, count, discarded, cycle + 1];
        [&[3], words.map(u64::to_le_bytes).as_flattened(), payload].concat()
    }

    fn trace(stream: &[u8]) -> tempfile::TempDir {
        let dir = tempfile::tempdir().unwrap();
        let run = dir.path().join("run-00000");
        std::fs::create_dir(&run).unwrap();
        std::fs::write(run.join("metadata"), METADATA).unwrap();
        std::fs::write(run.join("stream_3"), stream).unwrap();
        dir
    }

    #[test]
    fn both_readers_give_events_fields_and_gaps_in_cycles() {
        let packets = [
            packet(20_000, 0, 0),
            packet(30_000, 1, 12_345),
            packet(40_000, 4, 12_345),
        ];
        let dir = trace(&packets.concat());
        for reader in Reader::BOTH {
            let reading = reader.read(&dir);
            let event = &reading.events[1];
            assert_eq!((event.cycle, event.name.as_str()), (30_001, "a:b"));
            assert_eq!(
                (event.label("status"), event.integer("status")),
                (Some("bad"), 1)
            );
            assert_eq!(event.integer("mask"), 0xAB);
            assert_eq!(event.field("pair"), "[ [0] = 5, [1] = 6 ]");
            assert_eq!(event.field("note"), "\"x, }\"");
            let gap = Gap {
                stream_id: 3,
                begin: 20_010,
                end: 30_010,
                count: Some(12_345),
            };
            assert_eq!(reading.discarded, [gap]);
            assert_eq!(reading.packets_lost(), 2, "{}", reading.warnings);
        }
        assert_eq!(read(&dir).events.len(), 3);
    }

    #[test]
    #[should_panic(expected = "babeltrace2 refused")]
    fn a_cut_packet_fails_the_test() {
        Reader::Two.read(trace(&packet(20_000, 0, 0)[..60]));
    }
}
