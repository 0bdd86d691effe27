//! Random damage costs only the packets that it touches, and is counted exactly.

use fastrand::Rng;
use hwtrace_capture::{Counts, Ending, Totals};
use hwtrace_tests::producer::{IDENTITY_BYTES, Packet, Producer};

use crate::recording::{Recording, STANDARD, Stored, numbered, record};

const STREAMS: usize = 3;

/// A link's bytes, and what a capture must make of them.
struct Link {
    producer: Producer,
    bytes: Vec<u8>,
    intact: [Vec<Packet>; STREAMS],
    /// Where each damaged packet begins, and what it was.
    damaged: Vec<(usize, Vec<u8>)>,
    duplicates: u64,
    /// The bytes of intact packets, repeats and metadata.
    good_bytes: usize,
}

impl Link {
    fn random(random: &mut Rng) -> Self {
        let producer = Producer {
            big_endian: random.bool(),
            seq_bits: *random.choice(&[8, 32, 64]).unwrap(),
            discard_bits: *random.choice(&[16, 64]).unwrap(),
            ..STANDARD
        };
        let (bytes, intact, damaged) = Default::default();
        let mut link = Self {
            producer,
            bytes,
            intact,
            damaged,
            duplicates: 0,
            good_bytes: 0,
        };
        let mut next: [(u64, u64); STREAMS] = Default::default();
        let announce_at = random.u64(..20);
        for turn in 0..random.u64(20..120) {
            if turn % 40 == announce_at {
                link.push_good(&producer.announcement());
            }
            let stream = random.usize(..STREAMS);
            let (seq, discarded) = &mut next[stream];
            *discarded += if random.u8(..4) == 0 {
                random.u64(..9000)
            } else {
                0
            };
            let mut packet = Packet::at(stream as u64, *seq, turn * 1000).discarded(*discarded);
            packet.samples = (0..random.u64(..12))
                .map(|i| (packet.begin + i, random.u32(..)))
                .collect();
            *seq += 1;
            link.send(packet, random);
        }
        link
    }

    fn send(&mut self, packet: Packet, random: &mut Rng) {
        let original = self.producer.encode(&packet);
        let mut bytes = original.clone();
        match random.u8(..16) {
            0 => return,
            1 | 2 => bytes[random.usize(..original.len())] ^= 1 << random.u8(..8),
            3 => bytes.truncate(random.usize(1..original.len())),
            4 => drop(bytes.drain(random.usize(4..30)..random.usize(30..original.len()))),
            5 => bytes.insert(random.usize(24..original.len() - 4), 0xEE),
            mishap => return self.send_intact(packet, mishap, random),
        }
        self.damaged.push((self.bytes.len(), original));
        self.bytes.extend(bytes);
    }

    fn send_intact(&mut self, packet: Packet, mishap: u8, random: &mut Rng) {
        let earlier = &self.intact[packet.stream as usize];
        match (mishap, random.choice(earlier).cloned()) {
            (6, _) => self
                .bytes
                .extend((0..random.usize(..300)).map(|_| random.u8(..))),
            (7, _) => self
                .bytes
                .extend(b"\r\nU-Boot 2024.01\r\n\xC1\x1F\xFC\xC1 W\x1D"),
            (8 | 9, Some(repeat)) => {
                self.duplicates += 1;
                self.push_good(&self.producer.encode(&repeat));
            }
            _ => {}
        }
        self.push_good(&self.producer.encode(&packet));
        self.intact[packet.stream as usize].push(packet);
    }

    fn push_good(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        self.good_bytes += bytes.len();
    }

    fn expected(&self) -> Totals {
        let mut counts = Counts {
            events_discarded: Some(0),
            packets_lost: Some(0),
            ..Counts::default()
        };
        for packets in self.intact.iter().filter(|packets| !packets.is_empty()) {
            let (first, last) = (&packets[0], &packets[packets.len() - 1]);
            let held_already = if first.seq > 0 { first.discarded } else { 0 };
            counts.packets += packets.len() as u64;
            counts.events += packets
                .iter()
                .map(|packet| packet.samples.len() as u64)
                .sum::<u64>();
            *counts.events_discarded.as_mut().unwrap() += last.discarded - held_already;
            *counts.packets_lost.as_mut().unwrap() +=
                last.seq - first.seq + 1 - packets.len() as u64;
        }
        let is_ours = |(at, original): &&(usize, Vec<u8>)| {
            self.bytes[*at..].starts_with(&original[..IDENTITY_BYTES])
        };
        Totals {
            bytes: self.bytes.len() as u64,
            counts,
            packets_corrupt: self.damaged.iter().filter(is_ours).count() as u64,
            packets_duplicate: self.duplicates,
            bytes_skipped: (self.bytes.len() - self.good_bytes) as u64,
            overruns: 0,
            runs: 1,
        }
    }

    /// Whether the bytes after a cut happen to be the ones that were cut off.
    fn healed_by_chance(&self) -> bool {
        self.damaged
            .iter()
            .any(|(at, original)| self.bytes[*at..].starts_with(original))
    }

    fn record(&self, mut chunk_size: impl FnMut() -> usize) -> Stored {
        let (mut recording, mut rest) = (Recording::start(None), &self.bytes[..]);
        while !rest.is_empty() {
            let chunk = rest.split_off(..chunk_size().min(rest.len())).unwrap();
            recording = recording.feed(chunk);
        }
        recording.finish(Ending::Link)
    }
}

/// The stored packets, without the run's own UUID and the CRCs that cover it.
fn stream_files(stored: &Stored) -> Vec<Vec<u8>> {
    let read =
        |id| std::fs::read(stored.dir.join(format!("run-00000/stream_{id}"))).unwrap_or_default();
    let blank = |mut file: Vec<u8>| {
        let Some(identity) = file.get(..IDENTITY_BYTES).map(<[u8]>::to_vec) else {
            return file;
        };
        let starts: Vec<_> = (0..file.len())
            .filter(|&at| file[at..].starts_with(&identity))
            .collect();
        for at in starts {
            file[at.saturating_sub(4)..at + IDENTITY_BYTES].fill(0);
        }
        file.truncate(file.len() - 4);
        file
    };
    (0..STREAMS).map(read).map(blank).collect()
}

#[test]
fn intact_packets_are_stored_and_the_rest_counted_however_the_bytes_are_chunked() {
    let mut judged = 0;
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let link = Link::random(&mut random);
        if link.healed_by_chance() {
            continue;
        }
        let whole = link.record(|| usize::MAX);
        assert_eq!(whole.totals, link.expected(), "seed {seed}");
        for chunked in [link.record(|| 1), link.record(|| random.usize(1..400))] {
            assert_eq!(chunked.summary, whole.summary, "seed {seed}");
            assert_eq!(stream_files(&chunked), stream_files(&whole), "seed {seed}");
        }
        if seed % 5 == 0 {
            let reading = whole.holds(&[&link.intact.concat()]);
            assert_eq!(
                Some(reading.events_discarded()),
                whole.totals.counts.events_discarded
            );
            assert_eq!(
                Some(reading.packets_lost()),
                whole.totals.counts.packets_lost
            );
            judged += 1;
        }
    }
    assert!(judged > 50);
}

#[test]
fn a_flip_of_any_single_bit_is_caught() {
    let packets = numbered(0..3);
    let (clean, length) = (STANDARD.send(&packets), STANDARD.encode(&packets[0]).len());
    for bit in 0..8 * length {
        let mut bytes = clean.clone();
        bytes[length + bit / 8] ^= 1 << (bit % 8);
        let stored = record(&STANDARD, &bytes);
        let corrupt = u64::from(bit >= 8 * IDENTITY_BYTES);
        assert_eq!(stored.faults(), (Some(1), corrupt, 0), "bit {bit}");
        assert_eq!(
            (stored.totals.counts.packets, stored.totals.bytes_skipped),
            (2, length as u64)
        );
    }
}

#[test]
fn a_flip_of_any_bit_of_repeated_metadata_costs_no_packet() {
    let packets = numbered(0..2);
    let announcement = STANDARD.announcement();
    let head = [announcement.clone(), STANDARD.encode(&packets[0])].concat();
    for bit in 0..8 * 48 {
        let mut repeat = announcement.clone();
        repeat[bit / 8] ^= 1 << (bit % 8);
        let recording = Recording::start(None).feed(&head).feed(&repeat);
        let stored = recording
            .feed(&STANDARD.encode(&packets[1]))
            .finish(Ending::Link);
        let totals = stored.totals;
        assert_eq!((totals.counts.packets, totals.runs), (2, 1), "bit {bit}");
        assert_ne!(
            stored.summary.completeness.verdict(),
            Some(false),
            "bit {bit}"
        );
    }
}
