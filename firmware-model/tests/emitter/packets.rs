use hwtrace_firmware::{Bits, Stream, Timeouts, trace};

use crate::rig::{self, Clock, Recorder, at, le};

trace! {
    clock cpu = 1_000_000_000;

    stream main {
        event tick(n: Bits<u32, 20>);
        event blob(data: [u8]);
    }

    stream crowd {
        event e0(); event e1(); event e2(); event e3(); event e4(); event e5(); event e6();
        event e7(); event e8(); event e9(); event e10(); event e11(); event e12(); event e13();
        event e14(); event e15(); event e16(); event e17(); event e18(); event e19(); event e20();
        event e21(); event e22(); event e23(); event e24(); event e25(); event e26(); event e27();
        event e28(); event e29(); event e30(); event e31(); event e32(n: u8);
    }
}

type Main = Stream<main::Class, Clock, Recorder>;

/// A buffer with room for this many `tick` events.
const fn room_for(ticks: usize) -> usize {
    64 + 8 * ticks
}

fn tick(stream: &mut Main, cycles: u64) -> (u64, String) {
    let n = cycles as u32 % 1000;
    at(stream, cycles).trace(main::tick(n));
    (cycles, format!("tick {{ n = {n} }}"))
}

/// Each packet's begin, end, bytes of events and discard count.
fn outline(packets: &[Vec<u8>]) -> Vec<(u64, u64, usize, u64)> {
    let outline = |p: &Vec<u8>| (le(&p[32..40]), le(&p[40..48]), p.len() - 64, le(&p[52..60]));
    packets.iter().map(outline).collect()
}

#[test]
fn packet_has_the_documented_bytes() {
    let mut stream = rig::stream(256);
    at(&mut stream, 3).trace(main::tick(0xabcde));
    at(&mut stream, 9).close_packet();
    let mut expected = [
        &[0xc1, 0x1f, 0xfc, 0xc1][..],
        &METADATA.uuid(),
        &0u32.to_le_bytes(),
        &(60 * 8 + 32 + 20u32).to_le_bytes(),
        &(72 * 8u32).to_le_bytes(),
        &3u64.to_le_bytes(),
        &9u64.to_le_bytes(),
        &0u32.to_le_bytes(),
        &0u64.to_le_bytes(),
        &[3 << 5, 0, 0, 0, 0xde, 0xbc, 0x0a, 0],
    ]
    .concat();
    expected.extend(crc32fast::hash(&expected).to_le_bytes());
    assert_eq!(rig::finish(stream), [expected]);
}

#[test]
fn times_are_exact_on_both_sides_of_the_compact_range() {
    let steps = [
        5,
        (1 << 27) - 1,
        1 << 27,
        0,
        (1 << 27) + 1,
        1 << 40,
        7,
        (1 << 27) - 1,
    ];
    for buffer_bytes in (room_for(1)..room_for(8)).step_by(12) {
        let mut stream = rig::stream(buffer_bytes);
        let mut cycles = 0;
        let expected = steps.map(|step| {
            cycles += step;
            tick(&mut stream, cycles)
        });
        assert_eq!(
            rig::read(METADATA, &[&rig::finish(stream)]).events,
            expected
        );
    }
}

#[test]
fn ids_past_30_take_the_extended_header() {
    let (mut main, mut crowd) = (rig::stream(256), rig::stream(256));
    at(&mut crowd, 1).trace(crowd::e31());
    tick(&mut main, 2);
    at(&mut crowd, 3).trace(crowd::e30());
    at(&mut crowd, 4).trace(crowd::e32(9));
    let reading = rig::read(METADATA, &[&rig::finish(main), &rig::finish(crowd)]);
    let expected = [
        (1, "e31 { }"),
        (2, "tick { n = 2 }"),
        (3, "e30 { }"),
        (4, "e32 { n = 9 }"),
    ];
    assert_eq!(
        reading.events,
        expected.map(|(cycles, text)| (cycles, text.to_owned()))
    );
}

#[test]
fn accessors_follow_a_packet_that_closes_as_it_fills() {
    let state = |s: &Main| (s.packet_is_open(), s.packet_is_empty(), s.packet_is_full());
    let mut stream = rig::stream(room_for(2));
    assert_eq!(state(&stream), (false, true, true));
    assert!(stream.open_packet());
    assert_eq!(state(&stream), (true, true, false));
    tick(&mut stream, 1);
    assert!(stream.open_packet());
    assert_eq!(state(&stream), (true, false, false));
    stream.trace(main::blob(&[]));
    assert_eq!(state(&stream), (false, true, true));
    assert_eq!(stream.packets_closed(), 1);
}

#[test]
fn empty_packet_spans_a_gap() {
    let mut stream = rig::stream(room_for(2));
    stream.backend_mut().places = 1;
    let offered = [1, 2, 3, 4, 5].map(|cycles| tick(&mut stream, cycles));
    stream.backend_mut().places = 2;
    let last = tick(&mut stream, 6);
    let packets = rig::finish(stream);
    assert_eq!(
        outline(&packets),
        [(1, 3, 16, 0), (3, 6, 0, 3), (6, 6, 8, 3)]
    );
    let reading = rig::read(METADATA, &[&packets]);
    assert_eq!(reading.events, [&offered[..2], &[last]].concat());
    assert_eq!(reading.discards, [3]);
}

#[test]
fn event_larger_than_a_packet_is_discarded_between_packets() {
    let mut stream = rig::stream(room_for(4));
    tick(&mut stream, 1);
    at(&mut stream, 2).trace(main::blob(&[0; 25]));
    at(&mut stream, 3).trace(main::blob(&[0; 24]));
    assert_eq!(stream.events_discarded(), 1);
    assert_eq!(
        outline(&rig::finish(stream)),
        [(1, 2, 8, 0), (2, 3, 0, 1), (3, 3, 32, 1)]
    );
}

#[test]
fn back_end_with_one_place_still_carries_events() {
    let mut stream = rig::stream(room_for(2));
    for cycles in 0..100 {
        stream.backend_mut().places = usize::from(cycles % 5 == 0);
        tick(&mut stream, cycles);
    }
    let reading = rig::read(METADATA, &[&rig::finish(stream)]);
    assert_eq!(reading.events.len(), 20);
    assert_eq!(reading.discards.iter().sum::<u64>(), 80);
}

#[test]
fn flush_says_when_a_gap_is_still_unreported() {
    let mut stream = rig::stream(room_for(1));
    stream.backend_mut().places = 0;
    tick(&mut stream, 4);
    assert!(!at(&mut stream, 5).flush());
    assert_eq!(outline(&rig::finish(stream)), [(4, 5, 0, 1)]);
}

#[test]
fn poll_sends_old_events_gaps_and_signs_of_life() {
    let mut stream = rig::stream(room_for(4));
    for cycles in 0..400 {
        match cycles {
            5 | 9 => at(&mut stream, cycles).trace(main::tick(0)),
            150 => at(&mut stream, cycles).trace(main::blob(&[0; 99])),
            _ => at(&mut stream, cycles).poll(Timeouts::new(10, 100)),
        }
    }
    assert_eq!(
        outline(&rig::finish(stream)),
        [
            (5, 15, 16, 0),
            (115, 115, 0, 0),
            (150, 160, 0, 1),
            (260, 260, 0, 1),
            (360, 360, 0, 1)
        ]
    );
}

#[test]
#[should_panic(expected = "at least 64 bytes")]
fn buffer_too_small_for_a_packet_is_refused_at_once() {
    rig::stream::<main::Class>(63);
}

#[test]
fn every_event_is_read_or_counted_whatever_the_back_end_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut stream: Main = rig::stream(128);
    let mut cycles = 0;
    let mut kept = vec![tick(&mut stream, cycles)];
    let mut discarded = 0;
    for _ in 0..20_000 {
        let step_bits = random.u32(..30);
        cycles += random.u64(..1 << step_bits);
        match random.u8(..16) {
            0 => stream.backend_mut().places = random.usize(..5),
            1 => stream.backend_mut().spare = Some(vec![0xff; random.usize(64..200)]),
            2 => at(&mut stream, cycles).poll(Timeouts::new(1 << 26, 1 << 28)),
            3 => _ = at(&mut stream, cycles).open_packet(),
            _ => {
                let event = tick(&mut stream, cycles);
                if stream.events_discarded() == discarded {
                    kept.push(event);
                }
                discarded = stream.events_discarded();
            }
        }
    }
    let packets = rig::finish(stream);
    for (sequence, packet) in packets.iter().enumerate() {
        let (checked, trailer) = packet.split_at(packet.len() - 4);
        assert_eq!(le(trailer), u64::from(crc32fast::hash(checked)));
        assert_eq!(le(&packet[48..52]), sequence as u64);
    }
    let reading = rig::read(METADATA, &[&packets]);
    assert!(kept.len() > 1000 && discarded > 1000);
    assert_eq!(reading.events, kept);
    assert_eq!(reading.discards.iter().sum::<u64>(), discarded);
}
