//! Seeded random layouts, values and damage.

mod judge;
mod producer;

use std::fs;

use hwtrace_ctf::{ByteOrder, Decoder, Metadata, Scope, bits};
use producer::{Producer, Random, random_trace};

#[test]
fn random_layouts_decode_as_babeltrace_prints_them() {
    for seed in 0..150 {
        let mut random = Random(seed);
        let metadata = random_trace(&mut random);
        let mut producer = Producer::new(&metadata, &mut random);
        let stream = [30, 0, 1, 30]
            .map(|events| producer.packet(events))
            .concat();
        let trace = tempfile::tempdir().unwrap();
        fs::write(trace.path().join("metadata"), metadata.to_tsdl().unwrap()).unwrap();
        fs::write(trace.path().join("stream"), stream).unwrap();

        let theirs =
            judge::print_with("babeltrace2", trace.path()).unwrap_or_else(|| panic!("seed {seed}"));
        let ours = judge::print(trace.path()).unwrap();
        assert_eq!(
            (ours.len(), theirs.lines().count()),
            (61, 61),
            "seed {seed}"
        );
        for (ours, theirs) in ours.iter().zip(theirs.lines()) {
            assert_eq!(ours, theirs, "seed {seed}");
        }
    }
}

#[test]
fn written_metadata_parses_to_the_same_model() {
    for seed in 0..300 {
        let metadata = random_trace(&mut Random(seed));
        assert!(
            Metadata::from_tsdl(&metadata.to_tsdl().unwrap()) == Ok(metadata),
            "seed {seed}"
        );
    }
}

#[test]
fn a_damaged_packet_is_refused_uncounted_or_else_all_its_values_read() {
    let mut refused = 0;
    for seed in 0..200 {
        let mut random = Random(seed);
        let metadata = random_trace(&mut random);
        let intact = Producer::new(&metadata, &mut random).packet(8);
        let decoder = Decoder::new(metadata.into()).unwrap();
        for _ in 0..100 {
            let mut packet = intact.clone();
            packet[random.below(intact.len() as u64) as usize] ^= 1 << random.below(8);
            let Ok(envelope) = decoder.envelope(&packet) else {
                continue;
            };
            let mut counts = [5; 7];
            let Ok(scan) = decoder.scan(&packet, &envelope, 0, &mut counts) else {
                assert_eq!(counts, [5; 7]);
                refused += 1;
                continue;
            };
            assert_eq!(counts.iter().sum::<u64>(), 35 + scan.events);
            for event in decoder.events(&packet, &envelope, 0).unwrap() {
                let event = event.unwrap();
                let payload = event.value(Scope::Payload).unwrap().unwrap();
                assert!(
                    payload
                        .members()
                        .last()
                        .is_none_or(|last| last.bits.end == event.bits().end)
                );
            }
        }
    }
    assert!(refused > 500);
}

#[test]
fn damaged_metadata_is_refused_with_its_place_or_else_compiles() {
    let mut accepted = 0;
    for seed in 0..40 {
        let mut random = Random(seed);
        let intact = random_trace(&mut random).to_tsdl().unwrap().into_bytes();
        for _ in 0..60 {
            let mut text = intact.clone();
            text[random.below(intact.len() as u64) as usize] =
                random.pick(b"{}[]<>;:=.,*-\"\\/_019a \xff");
            match Metadata::from_bytes(&text) {
                Ok(metadata) => accepted += Decoder::new(metadata.into()).map(|_| 1).unwrap(),
                Err(error) => assert!(error.position().is_some(), "{error}"),
            }
        }
    }
    assert!(accepted > 100);
}

#[test]
fn bits_are_written_and_read_where_ctf_puts_them() {
    let mut random = Random(1);
    for order in [ByteOrder::Little, ByteOrder::Big] {
        for (offset, width) in
            (0..96_u64).flat_map(|offset| (1..=64).map(move |width| (offset, width)))
        {
            let before: [u8; 12] = std::array::from_fn(|_| random.word() as u8);
            let (mut bytes, mut expected, value) = (before, before, random.word());
            let fits = offset + u64::from(width) <= 96;
            for i in (0..u64::from(width)).filter(|_| fits) {
                let (place, bit) = match order {
                    ByteOrder::Little => ((offset + i) % 8, i),
                    ByteOrder::Big => (7 - (offset + i) % 8, u64::from(width) - 1 - i),
                };
                let byte = &mut expected[(offset + i) as usize / 8];
                *byte = *byte & !(1 << place) | ((value >> bit) as u8 & 1) << place;
            }
            assert_eq!(
                bits::write(&mut bytes, offset, width, order, value).is_some(),
                fits
            );
            assert_eq!(bytes, expected);
            assert_eq!(
                bits::read(&bytes, offset, width, order),
                fits.then_some(value & bits::mask(width))
            );
        }
    }
}
