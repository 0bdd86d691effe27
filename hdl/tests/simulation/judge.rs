//! Holds what an emitter sent against the wire format, and against what it was offered.

use std::fs;
use std::io::read_to_string;

use flate2::read::GzDecoder;
use hwtrace_tests::babeltrace::{self, Reader};

use crate::account::Stream;
use crate::bench::{Offer, Record};
use crate::clocks;
use crate::design::{Design, Link};
use crate::status::Status;

const DATA_MAGIC: u64 = 0xC1FC_1FC1;
const METADATA_MAGIC: u64 = 0x75D1_1D57;

#[derive(Clone, Debug)]
pub struct Packet {
    pub content_bits: u64,
    /// What its events take, with their padding.
    pub event_bytes: u64,
    pub begin: u64,
    pub end: u64,
    pub sequence: u64,
    pub discarded: u64,
    pub bytes: Vec<u8>,
}

impl Packet {
    pub fn is_empty(&self) -> bool {
        self.event_bytes == 0
    }
}

/// What became of one stream's events, up to the end of the last packet that was sent.
pub struct Outcome {
    pub packets: Vec<Packet>,
    pub kept: Vec<Offer>,
    pub dropped: Vec<Offer>,
    /// Overwritten in a history.
    pub forgotten: Vec<Offer>,
    /// Of a source that was off, or made while the trigger was draining.
    pub unheard: Vec<Offer>,
    pub unsent: Vec<Offer>,
}

pub struct Verdict {
    pub streams: Vec<Outcome>,
    pub announcements: usize,
    pub status: Status,
}

/// What Babeltrace makes of the bytes that were sent.
pub struct Trace {
    pub packets: Vec<Vec<Packet>>,
    announcements: usize,
    pub events: Vec<Offer>,
    discarded: u64,
}

pub fn read(design: &Design, record: &Record) -> Trace {
    let metadata = record.metadata();
    let (packets, announcements) = split(design, record, &metadata);

    let trace = tempfile::tempdir().unwrap();
    fs::write(trace.path().join("metadata"), metadata).unwrap();
    for (id, packets) in packets.iter().enumerate().filter(|(_, p)| !p.is_empty()) {
        let bytes: Vec<u8> = packets.iter().flat_map(|p| p.bytes.clone()).collect();
        fs::write(trace.path().join(format!("stream_{id}")), bytes).unwrap();
    }
    let mut firsts = packets.iter().filter_map(|packets| packets.first());
    let reading = if firsts.all(|first| first.discarded == 0) {
        babeltrace::read(&trace)
    } else {
        Reader::Two.read(&trace)
    };
    Trace {
        packets,
        announcements,
        events: offers_in(&reading),
        // Babeltrace gives no number for what a stream's first packet already counts.
        discarded: reading.discarded.iter().filter_map(|gap| gap.count).sum(),
    }
}

/// Fails unless every offer was read back by Babeltrace, or counted in the gap around it, or left
/// out as the emitter's own stream says.
pub fn judge(design: &Design, record: &Record) -> Verdict {
    let trace = read(design, record);
    let status = Status::of(&trace.events);
    let declared = trace.packets.into_iter().take(design.streams.len());
    let outcomes = declared.enumerate().map(|(id, packets)| {
        let own = |all: &[Offer]| -> Vec<Offer> {
            let prefix = format!("s{id}_");
            let own = all.iter().filter(|offer| offer.name.starts_with(&prefix));
            own.cloned().collect()
        };
        let stream = Stream {
            design,
            id,
            status: &status,
        };
        let (offers, kept) = (own(&record.offers), own(&trace.events));
        let offers = match design.clocks.contains_key(&id) {
            true => clocks::stamped(record, id, offers),
            false => stream.with_restatements(offers, &packets, &kept, &record.resumed),
        };
        stream.account(packets, offers, kept)
    });
    let streams: Vec<Outcome> = outcomes.collect();
    let dropped: usize = streams.iter().map(|stream| stream.dropped.len()).sum();
    // What a history dropped in a packet that it then overwrote is counted too.
    if design.at_once.is_none() || design.trigger.is_none() {
        let firsts = streams.iter().flat_map(|stream| stream.packets.first());
        let early = firsts
            .filter(|_| design.at_once.is_some())
            .map(|packet| packet.discarded);
        assert_eq!(trace.discarded + early.sum::<u64>(), dropped as u64);
    }
    Verdict {
        streams,
        announcements: trace.announcements,
        status,
    }
}

pub fn offers_in(reading: &babeltrace::Reading) -> Vec<Offer> {
    let offer = |event: &babeltrace::Event| Offer {
        cycle: event.cycle,
        name: event.name.clone(),
        values: integers(event),
    };
    reading.events.iter().map(offer).collect()
}

/// The values of all the fields, with arrays laid flat.
fn integers(event: &babeltrace::Event) -> Vec<i128> {
    let of_field = |(name, text): &(String, String)| match text.strip_prefix("[ ") {
        None => vec![event.integer(name)],
        Some(elements) => {
            let digits = elements.split("= 0x").skip(1);
            let digits = digits.map(|rest| rest.split([',', ' ']).next().unwrap());
            digits
                .map(|d| i128::from_str_radix(d, 16).unwrap())
                .collect()
        }
    };
    event.fields.iter().flat_map(of_field).collect()
}

fn number(bytes: &[u8], at: usize, length: usize) -> u64 {
    let digits = bytes[at..at + length].iter().rev();
    digits.fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Each stream's whole packets, and the number of metadata packets.
fn split(design: &Design, record: &Record, metadata: &str) -> (Vec<Vec<Packet>>, usize) {
    let mut streams = vec![Vec::new(); design.streams.len() + usize::from(design.has_status())];
    let (mut announcements, mut ends, mut at) = (0, Vec::new(), 0);
    if matches!(
        design.link,
        Link::Ft245Sync { .. } | Link::Ft245Async { .. }
    ) {
        // The last few bytes from before a reset were already on their way to the pins.
        let is_magic =
            |at: &usize| [DATA_MAGIC, METADATA_MAGIC].contains(&number(&record.bytes, *at, 4));
        at = (0..=4).find(is_magic).expect("no packet follows the reset");
    }
    let layout = Layout::of(design, metadata);
    let mut pieces = String::new();
    while let Some(head) = record.bytes.get(at..at + 32)
        && let Some(bytes) = record.bytes.get(at..at + layout.packet_bytes(head))
    {
        let uuid = uuid::Uuid::from_slice(&bytes[4..20]).unwrap();
        assert!(metadata.contains(&format!("uuid = \"{uuid}\"")));
        assert!(
            design
                .max_packet
                .is_none_or(|most| bytes.len() as u64 <= most)
        );
        if number(bytes, 0, 4) == METADATA_MAGIC {
            pieces += &announced_text(bytes, design);
            let lines = pieces.lines().filter(|line| !line.contains("CRC-32"));
            if lines.eq(metadata.lines()) {
                announcements += 1;
                pieces.clear();
            }
            assert!(
                pieces.is_empty()
                    || design.max_packet.is_some() && pieces.len() < metadata.len() + 50
            );
        } else {
            assert_eq!(
                announcements > 0 || !pieces.is_empty(),
                design.announce.is_some()
            );
            let stream = number(bytes, 20, layout.size_bytes) as usize;
            streams[stream].push(layout.data_packet(bytes, design));
        }
        at += bytes.len();
        ends.push(at);
    }
    if matches!(design.link, Link::Axis { .. }) {
        assert_eq!(record.ends, ends, "where tlast was high");
    }
    (streams, announcements)
}

fn assert_zeros_after(bytes: &[u8], content_bits: u64) {
    let mut bits = content_bits..8 * bytes.len() as u64;
    let set = bits.find(|bit| bytes[*bit as usize / 8] >> (bit % 8) & 1 != 0);
    assert_eq!(
        set,
        None,
        "after {content_bits} bits of {} bytes",
        bytes.len()
    );
}

fn announced_text(bytes: &[u8], design: &Design) -> String {
    let content_bits = number(bytes, 24, 4);
    let content = &bytes[37..content_bits as usize / 8];
    assert_zeros_after(bytes, content_bits);
    if design.max_packet.is_none() {
        let unit_bytes = design.packet.unwrap_or(design.link.beat_bytes().max(4));
        assert_eq!(
            bytes.len() as u64,
            (content_bits / 8).next_multiple_of(unit_bytes)
        );
    }
    assert_eq!(number(bytes, 20, 4), u64::from(crc32fast::hash(content)));
    assert_eq!(bytes[32..37], [2, 0, 3, 1, 8]);
    read_to_string(GzDecoder::new(content)).unwrap()
}

/// One of the envelopes that the manual gives.
struct Layout {
    /// The length of the stream's id and of each size.
    size_bytes: usize,
    bytes: usize,
}

impl Layout {
    fn of(design: &Design, metadata: &str) -> Self {
        let stream_id = metadata.lines().find(|line| line.ends_with(" stream_id;"));
        let (size_bytes, bytes) = match design.link.beat_bytes() {
            1 if stream_id.unwrap().contains("16") => (2, 54),
            1 | 4 => (4, 60),
            _ => (4, 64),
        };
        Self { size_bytes, bytes }
    }

    /// Of either kind of packet.
    fn packet_bytes(&self, head: &[u8]) -> usize {
        let size_bytes = if number(head, 0, 4) == DATA_MAGIC {
            self.size_bytes
        } else {
            4
        };
        number(head, 20 + 2 * size_bytes, size_bytes) as usize / 8
    }

    fn data_packet(&self, bytes: &[u8], design: &Design) -> Packet {
        let (checked, trailer) = bytes.split_at(bytes.len() - 4);
        assert_eq!(number(bytes, 0, 4), DATA_MAGIC);
        assert_eq!(trailer, crc32fast::hash(checked).to_le_bytes());
        let content_bits = number(bytes, 20 + self.size_bytes, self.size_bytes);
        assert_zeros_after(checked, content_bits);
        let beat = design.link.beat_bytes();
        let content_bytes = content_bits.div_ceil(8).next_multiple_of(beat.min(2));
        let own_bytes = content_bytes.next_multiple_of(beat) + beat.max(4);
        assert!(own_bytes <= bytes.len() as u64);
        assert_eq!(bytes.len() as u64, design.packet.unwrap_or(own_bytes));
        let times = 20 + 3 * self.size_bytes;
        Packet {
            content_bits,
            event_bytes: content_bytes - self.bytes as u64,
            begin: number(bytes, times, 8),
            end: number(bytes, times + 8, 8),
            sequence: number(bytes, times + 16, 4),
            discarded: number(bytes, self.bytes - 8, 8),
            bytes: bytes.to_vec(),
        }
    }
}
