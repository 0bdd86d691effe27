//! A trace in memory that can be written out any number of times in a row.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crc::{CRC_32_ISO_HDLC, Crc, Table};
use hwtrace_ctf::{Decoder, Metadata, Role, Scope, Value, bits};

#[derive(Clone)]
pub struct Sample {
    pub metadata: Metadata,
    pub streams: Vec<Stream>,
    /// More cycles than it lasts. Adding this leaves timestamps of up to 32 bits as they are.
    period: u64,
}

#[derive(Clone, Default)]
pub struct Stream {
    bytes: Vec<u8>,
    /// Where each packet ends.
    ends: Vec<usize>,
    events: u64,
    /// The role and bit offset of each field of 64 bits that has one.
    fields: Vec<(Role, u64)>,
}

impl Sample {
    /// Takes at most `most_packets` of each stream.
    pub fn new(metadata: &Path, streams: Vec<Vec<u8>>, most_packets: u64) -> Self {
        let metadata = Metadata::from_bytes(&fs::read(metadata).unwrap()).unwrap();
        let decoder = Decoder::new(metadata.clone().into()).unwrap();
        let streams: Vec<_> = streams
            .into_iter()
            .map(|bytes| Stream::new(&decoder, bytes, most_packets))
            .collect();
        let times = || {
            streams.iter().flat_map(|stream| {
                let fields = stream.fields.iter().filter(|(role, _)| role.is_time());
                fields.map(|&(_, offset)| {
                    bits::read(&stream.bytes, offset, 64, metadata.byte_order).unwrap()
                })
            })
        };
        let period =
            (times().max().unwrap() - times().min().unwrap() + 1).next_multiple_of(1 << 32);
        Self {
            metadata,
            streams,
            period,
        }
    }

    pub fn events(&self) -> u64 {
        self.streams.iter().map(|stream| stream.events).sum()
    }

    /// The same events, spread over `count` classes with the layout of the first.
    pub fn with_classes(mut self, count: u64) -> Self {
        let classes = &mut self.metadata.streams[0].events;
        let class = |id| {
            let mut class = classes[0].clone();
            (class.id, class.name) = (id, format!("event_{id}"));
            class
        };
        *classes = (0..count).map(class).collect();
        let mut random = fastrand::Rng::with_seed(1);
        for Stream { bytes, fields, .. } in &mut self.streams {
            for &(_, offset) in fields.iter().filter(|(role, _)| *role == Role::EventId) {
                bits::write(
                    bytes,
                    offset,
                    64,
                    self.metadata.byte_order,
                    random.u64(..count),
                )
                .unwrap();
            }
        }
        self
    }

    /// Writes a trace in which all happens `repeats` times.
    pub fn write(&self, dir: &Path, repeats: u64) {
        let order = self.metadata.byte_order;
        fs::write(dir.join("metadata"), self.metadata.to_tsdl().unwrap()).unwrap();
        for (index, stream) in self.streams.iter().enumerate() {
            let mut file = File::create(dir.join(format!("stream_{index}"))).unwrap();
            let mut bytes = stream.bytes.clone();
            for _ in 0..repeats {
                file.write_all(&bytes).unwrap();
                for &(role, offset) in &stream.fields {
                    let step = match role {
                        Role::PacketSeqNum => stream.ends.len() as u64,
                        _ if role.is_time() => self.period,
                        _ => continue,
                    };
                    let value = bits::read(&bytes, offset, 64, order).unwrap() + step;
                    bits::write(&mut bytes, offset, 64, order, value).unwrap();
                }
                if self.metadata.env("hwtrace_packet_trailer").is_some() {
                    stream.seal(&mut bytes);
                }
            }
        }
    }
}

impl Stream {
    fn new(decoder: &Decoder, mut bytes: Vec<u8>, most_packets: u64) -> Self {
        let (mut stream, mut start) = (Self::default(), 0);
        while start < bytes.len() && (stream.ends.len() as u64) < most_packets {
            let packet = &bytes[start..];
            let envelope = decoder.envelope(packet).unwrap();
            stream.note(
                &decoder.packet_context(packet, &envelope).unwrap().unwrap(),
                start,
            );
            for event in decoder.events(packet, &envelope, 0).unwrap() {
                stream.note(
                    &event.unwrap().value(Scope::EventHeader).unwrap().unwrap(),
                    start,
                );
                stream.events += 1;
            }
            start += envelope.packet_bits.unwrap() as usize / 8;
            stream.ends.push(start);
        }
        bytes.truncate(start);
        Self { bytes, ..stream }
    }

    /// Gives each of its packets in `bytes` the right CRC.
    fn seal(&self, bytes: &mut [u8]) {
        static CRC: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC);
        for (start, &end) in [&0].into_iter().chain(&self.ends).zip(&self.ends) {
            let (covered, trailer) = bytes[*start..end].split_last_chunk_mut().unwrap();
            *trailer = CRC.checksum(covered).to_le_bytes();
        }
    }

    fn note(&mut self, value: &Value, packet_start: usize) {
        for member in value.members() {
            let role = member
                .field
                .role
                .filter(|_| member.bits.end - member.bits.start == 64);
            self.fields
                .extend(role.map(|role| (role, packet_start as u64 * 8 + member.bits.start)));
            self.note(&member.value, packet_start);
        }
    }
}
