//! Builds a trace from a script of events, with none of the code under test.
//!
//! Every field has 32 bits. Each stream's packets have 64-bit times and count both kinds of loss.

use std::fmt::Write;
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

const TYPES: &str = "/* CTF 1.8 */
typealias integer { size = 32; align = 8; } := u32;
typealias integer { size = 32; align = 8; signed = true; } := i32;
typealias integer { size = 32; align = 8; base = 16; } := hex;
typealias integer { size = 64; align = 8; } := u64;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; u32 stream_id; }; };
";

const ENVELOPE_BYTES: usize = 48;

/// An event's cycle, its name, and the values of its fields.
pub type Cue<'a> = (u64, &'a str, &'a [u32]);

/// A trace that is being written.
#[derive(Clone, Default)]
pub struct Script {
    frequency_hz: u64,
    env: String,
    streams: Vec<Stream>,
    /// Each packet with its stream, in the order in which they were added.
    packets: Vec<(usize, Vec<u8>)>,
}

#[derive(Clone, Default)]
struct Stream {
    events: Vec<(String, String)>,
    sequence: u64,
    discarded: u64,
}

impl Script {
    /// `streams` lists each stream's events: a name, and its fields in TSDL with the types `u32`,
    /// `i32` and `hex`.
    pub fn new(frequency_hz: u64, streams: &[&[(&str, &str)]]) -> Self {
        let stream = |events: &&[(&str, &str)]| Stream {
            events: events
                .iter()
                .map(|&(name, fields)| (name.into(), fields.into()))
                .collect(),
            ..Stream::default()
        };
        Self {
            frequency_hz,
            streams: streams.iter().map(stream).collect(),
            ..Self::default()
        }
    }

    /// Adds entries to the metadata's `env`, such as `a = "b"; c = 1;`.
    #[must_use]
    pub fn with_env(mut self, entries: &str) -> Self {
        self.env += entries;
        self
    }

    /// Adds a stream's next packet.
    pub fn packet(
        &mut self,
        stream: usize,
        cycles: RangeInclusive<u64>,
        cues: &[Cue],
    ) -> &mut Self {
        let Stream {
            events,
            sequence,
            discarded,
        } = &mut self.streams[stream];
        let mut body = Vec::new();
        for (cycle, name, values) in cues {
            let id = events
                .iter()
                .position(|(it, _)| it == name)
                .expect("the stream declares it");
            body.extend((id as u32).to_le_bytes());
            body.extend(cycle.to_le_bytes());
            body.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        }
        let bits = 8 * (ENVELOPE_BYTES + body.len()) as u32;
        let narrow = [0xC1FC_1FC1, stream as u32, bits, bits].map(u32::to_le_bytes);
        let wide = [*cycles.start(), *cycles.end(), *sequence, *discarded].map(u64::to_le_bytes);
        self.packets.push((
            stream,
            [&narrow.concat()[..], &wide.concat(), &body].concat(),
        ));
        *sequence += 1;
        self
    }

    /// Adds an empty packet in which the source dropped so many events, as our emitter does.
    pub fn discard(
        &mut self,
        stream: usize,
        cycles: RangeInclusive<u64>,
        events: u64,
    ) -> &mut Self {
        self.streams[stream].discarded += events;
        self.packet(stream, cycles, &[])
    }

    /// Leaves out a stream's next packet. At its start, that makes a late join.
    pub fn skip(&mut self, stream: usize) -> &mut Self {
        self.streams[stream].sequence += 1;
        self
    }

    /// Its TSDL.
    pub fn metadata(&self) -> String {
        let mut text = format!(
            "{TYPES}env {{ {} }};\nclock {{ name = c; freq = {}; }};\n\
             typealias integer {{ size = 64; align = 8; map = clock.c.value; }} := stamp;\n",
            self.env, self.frequency_hz
        );
        for (index, stream) in self.streams.iter().enumerate() {
            let _ = writeln!(
                text,
                "stream {{ id = {index}; event.header := struct {{ u32 id; stamp timestamp; }};\n\
                 packet.context := struct {{ u32 content_size; u32 packet_size; stamp timestamp_begin;\n\
                 stamp timestamp_end; u64 packet_seq_num; u64 events_discarded; }}; }};"
            );
            for (id, (name, fields)) in stream.events.iter().enumerate() {
                let _ = writeln!(
                    text,
                    "event {{ id = {id}; stream_id = {index}; name = \"{name}\"; fields := struct {{ {fields} }}; }};"
                );
            }
        }
        text
    }

    /// Its packets as a link would carry them.
    pub fn link(&self) -> Vec<u8> {
        self.packets
            .iter()
            .flat_map(|(_, packet)| packet)
            .copied()
            .collect()
    }

    /// Writes it as a trace in `dir`.
    pub fn write(&self, dir: &Path) {
        fs::create_dir_all(dir).expect("the folder can be made");
        fs::write(dir.join("metadata"), self.metadata()).expect("the metadata can be written");
        for index in 0..self.streams.len() {
            let packets = self.packets.iter().filter(|(stream, _)| *stream == index);
            let bytes: Vec<u8> = packets.flat_map(|(_, packet)| packet).copied().collect();
            fs::write(dir.join(format!("stream_{index}")), bytes).expect("a stream can be written");
        }
    }
}
