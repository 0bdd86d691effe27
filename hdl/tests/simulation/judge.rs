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

const HEADER_BITS: u64 = 8 * 60;
const DATA_MAGIC: u64 = 0xC1FC_1FC1;
const METADATA_MAGIC: u64 = 0x75D1_1D57;

#[derive(Clone, Debug)]
pub struct Packet {
    pub content_bits: u64,
    pub begin: u64,
    pub end: u64,
    pub sequence: u64,
    pub discarded: u64,
    pub bytes: Vec<u8>,
}

impl Packet {
    pub fn is_empty(&self) -> bool {
        self.content_bits == HEADER_BITS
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
            false => stream.with_restatements(offers, &packets, &kept),
        };
        stream.account(packets, offers, kept)
    });
    let streams: Vec<Outcome> = outcomes.collect();
    let dropped: usize = streams.iter().map(|stream| stream.dropped.len()).sum();
    assert_eq!(trace.discarded, dropped as u64);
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
    // Both kinds of packet have their sizes in the same place.
    while let Some(head) = record.bytes.get(at..at + 32)
        && let Some(bytes) = record.bytes.get(at..at + number(head, 28, 4) as usize / 8)
    {
        let uuid = uuid::Uuid::from_slice(&bytes[4..20]).unwrap();
        assert!(metadata.contains(&format!("uuid = \"{uuid}\"")));
        if number(bytes, 0, 4) == METADATA_MAGIC {
            check_announcement(bytes, metadata, design.packet);
            announcements += 1;
        } else {
            assert_eq!(announcements > 0, design.announce.is_some());
            streams[number(bytes, 20, 4) as usize].push(data_packet(bytes, design.packet));
        }
        at += bytes.len();
        ends.push(at);
    }
    if matches!(design.link, Link::Axis { .. }) {
        assert_eq!(record.ends, ends, "where tlast was high");
    }
    (streams, announcements)
}

/// `bytes` hold nothing after `content_bits` but zeros, up to a multiple of `unit_bytes`.
fn check_padding(bytes: &[u8], content_bits: u64, unit_bytes: u64) {
    let bits = 8 * bytes.len() as u64;
    assert_eq!(bits, content_bits.next_multiple_of(8 * unit_bytes));
    assert!((content_bits..bits).all(|bit| bytes[bit as usize / 8] >> (bit % 8) & 1 == 0));
}

fn check_announcement(bytes: &[u8], metadata: &str, fixed: Option<u64>) {
    let content_bits = number(bytes, 24, 4);
    let content = &bytes[37..content_bits as usize / 8];
    check_padding(bytes, content_bits, fixed.unwrap_or(4));
    assert_eq!(number(bytes, 20, 4), u64::from(crc32fast::hash(content)));
    assert_eq!(bytes[32..37], [2, 0, 3, 1, 8]);
    assert_eq!(read_to_string(GzDecoder::new(content)).unwrap(), metadata);
}

fn data_packet(bytes: &[u8], fixed: Option<u64>) -> Packet {
    let (checked, trailer) = bytes.split_at(bytes.len() - 4);
    assert_eq!(number(bytes, 0, 4), DATA_MAGIC);
    assert_eq!(trailer, crc32fast::hash(checked).to_le_bytes());
    assert!(fixed.is_none_or(|size| bytes.len() as u64 == size));
    let content_bits = number(bytes, 24, 4);
    check_padding(checked, content_bits, fixed.map_or(4, |size| size - 4));
    Packet {
        content_bits,
        begin: number(bytes, 32, 8),
        end: number(bytes, 40, 8),
        sequence: number(bytes, 48, 4),
        discarded: number(bytes, 52, 8),
        bytes: bytes.to_vec(),
    }
}
