//! What the decoder promises of envelopes, and of content that is wrong or extreme.

mod producer;

use hwtrace_ctf::{
    Cause, Checksum, DecodeError, Decoder, EnvelopeError, Metadata, Reading, Scope, Uuid, Value,
};
use producer::{Producer, Random, TYPE_1};

const EVENTS: &str = "event { name = a; id = 3; fields := struct { integer { size = 13; } x; }; };
                      event { name = b; id = 40; };";

fn device() -> (Decoder, Vec<u8>) {
    let metadata = producer::trace("le", TYPE_1, EVENTS);
    let packet = Producer::new(&metadata, &mut Random(0)).packet(4);
    (Decoder::new(metadata.into()).unwrap(), packet)
}

fn bare(blocks: &str) -> Decoder {
    let text = format!(
        "typealias integer {{ size = 8; }} := u8; typealias integer {{ size = 64; }} := u64;
        trace {{ major = 1; minor = 8; byte_order = le; }}; {blocks}"
    );
    Decoder::new(Metadata::from_tsdl(&text).unwrap().into()).unwrap()
}

fn payload(fields: &str) -> Decoder {
    bare(&format!(
        "event {{ name = e; fields := struct {{ {fields} }}; }};"
    ))
}

fn count(decoder: &Decoder, packet: &[u8]) -> Result<u64, (u64, Cause)> {
    let scan = decoder.scan(packet, &decoder.envelope(packet).unwrap(), 0, &mut []);
    scan.map(|scan| scan.events)
        .map_err(|error| (error.bit_offset, error.cause))
}

fn first_payload<'a>(decoder: &'a Decoder, packet: &'a [u8]) -> Result<Value<'a>, DecodeError> {
    let event = decoder
        .events(packet, &decoder.envelope(packet).unwrap(), 0)?
        .next()
        .unwrap()?;
    event.value(Scope::Payload).map(Option::unwrap)
}

#[test]
fn threads_can_share_a_decoder() {
    let (decoder, packet) = device();
    std::thread::scope(|threads| _ = threads.spawn(|| assert_eq!(count(&decoder, &packet), Ok(4))));
}

#[test]
fn a_wrong_field_is_reported_as_soon_as_its_bytes_are_there() {
    let (decoder, intact) = device();
    assert!(
        (0..60).all(|length| decoder.envelope(&intact[..length]) == Err(EnvelopeError::NeedMore))
    );
    let envelope = decoder.envelope(&intact[..60]).unwrap();
    assert_eq!(
        (envelope.context_offset, envelope.events_offset),
        (24 * 8, 60 * 8)
    );
    assert_eq!(envelope.packet_seq_num, Some(Reading { raw: 0, bits: 32 }));

    let other = Uuid::from_u128(0x0901_0203_0405_0607_0809_0a0b_0c0d_0e0f);
    let errors = [
        (0, 4, EnvelopeError::WrongMagic),
        (4, 20, EnvelopeError::WrongUuid(other)),
        (20, 24, EnvelopeError::UnknownStream(9)),
    ];
    for (byte, length, error) in errors {
        let mut packet = intact.clone();
        packet[byte] = 9;
        assert_eq!(decoder.envelope(&packet[..length]), Err(error));
    }
}

#[test]
fn impossible_sizes_are_refused() {
    let (decoder, mut packet) = device();
    for (content, size, words) in [
        (808_u32, 800_u32, "cannot have"),
        (479, 800, "cannot hold"),
        (480, 801, "whole bytes"),
        (0, 0, "cannot hold"),
    ] {
        packet[24..28].copy_from_slice(&content.to_le_bytes());
        packet[28..32].copy_from_slice(&size.to_le_bytes());
        assert!(
            decoder
                .envelope(&packet)
                .unwrap_err()
                .to_string()
                .contains(words)
        );
    }
    let decoder =
        bare("stream { packet.context := struct { u64 packet_size; u8 n; u8 extra[n]; }; };");
    assert!(
        decoder
            .envelope(&(1_u64 << 34).to_le_bytes())
            .unwrap_err()
            .to_string()
            .contains("1 GiB")
    );
    let outgrown = decoder.envelope(&[80, 0, 0, 0, 0, 0, 0, 0, 200, 0]);
    assert!(matches!(outgrown, Err(EnvelopeError::BadSize { .. })));
}

#[test]
fn checksums_and_extra_members_are_found_behind_a_sequence() {
    let decoder = bare(
        "stream { packet.context := struct { u8 n, extra[n], checksum_scheme, checksum[2]; }; };",
    );
    let packet = [2, 7, 8, 3, 0xAA, 0xBB];
    let envelope = decoder.envelope(&packet).unwrap();
    assert_eq!(envelope.checksum_scheme, Some(3));
    assert_eq!(
        envelope.checksum,
        Some(Checksum {
            offset: 32,
            bits: 16,
            value: None
        })
    );
    let context = decoder.packet_context(&packet, &envelope).unwrap().unwrap();
    assert_eq!(context.members()[1].bits, 8..24);
}

#[test]
fn narrow_timestamps_are_widened_across_wraps() {
    let metadata = producer::trace("be", TYPE_1, "event { name = tick; };");
    let mut random = Random(0);
    let mut producer = Producer::new(&metadata, &mut random);
    producer.clock = 1 << 40;
    let packet = producer.packet(2000);
    assert!(producer.clock > (1 << 40) + (4 << 27));
    let decoder = Decoder::new(metadata.clone().into()).unwrap();
    let scan = decoder
        .scan(
            &packet,
            &decoder.envelope(&packet).unwrap(),
            1 << 40,
            &mut [],
        )
        .unwrap();
    assert_eq!(
        (scan.first_clock, scan.last_clock),
        (Some(producer.record[0].1), Some(producer.clock))
    );
}

#[test]
fn events_must_end_exactly_where_the_content_does() {
    let (decoder, packet) = device();
    let exact = decoder.envelope(&packet).unwrap();
    for error in [-1, 1] {
        let mut envelope = exact;
        envelope.content_bits = exact.content_bits.unwrap().checked_add_signed(error);
        assert_eq!(
            decoder
                .scan(&packet, &envelope, 0, &mut [])
                .unwrap_err()
                .cause,
            Cause::Overrun
        );
    }
    assert_eq!(
        decoder
            .scan(&packet[..64], &exact, 0, &mut [])
            .unwrap_err()
            .cause,
        Cause::Truncated
    );
    assert_eq!(count(&payload("integer { size = 13; } x;"), &[0; 4]), Ok(2));
}

#[test]
fn an_error_has_the_offset_of_its_event_and_its_cause() {
    let decoder =
        bare("stream { event.header := struct { u8 id; }; }; event { name = e; id = 1; };");
    assert_eq!(
        count(&decoder, &[1, 1, 0]),
        Err((16, Cause::UnknownEvent(0)))
    );
    assert_eq!(
        count(&payload("string s;"), b"a\0b"),
        Err((16, Cause::Overrun))
    );
    let decoder = payload("enum : u8 { a, b } tag; variant <tag> { u8 a; } v;");
    assert_eq!(
        count(&decoder, &[0, 0, 1, 0]),
        Err((16, Cause::NoChoice(1)))
    );
}

#[test]
fn runs_of_one_event_scan_as_they_iterate_wherever_the_content_ends() {
    for order in ["le", "be"] {
        let decoder = bare(&format!(
            "stream {{ packet.context := struct {{ u64 content_size; }};
                event.header := struct {{
                    integer {{ size = 8; byte_order = {order}; }} id;
                    integer {{ size = 16; byte_order = {order}; }} timestamp; }}; }};
            event {{ name = a; id = 0; fields := struct {{ u8 x; }}; }};
            event {{ name = b; id = 1; fields := struct {{ u8 x[5]; }}; }};"
        ));
        let ids = [[0; 20], [1; 20], [0; 20]]
            .concat()
            .into_iter()
            .chain([1, 0, 1, 0, 0]);
        let event = |(id, time): (u8, u8)| [vec![id, time, time], vec![0; 1 + 4 * usize::from(id)]];
        let events: Vec<u8> = ids
            .zip((0..=255).step_by(50).cycle())
            .flat_map(event)
            .flatten()
            .collect();
        for length in 0..events.len() as u64 {
            let packet = [&(64 + 8 * length).to_le_bytes()[..], &events].concat();
            let (envelope, mut counts) = (decoder.envelope(&packet).unwrap(), [0; 2]);
            let scan = decoder.scan(&packet, &envelope, 0, &mut counts);
            let read: Result<Vec<_>, _> = decoder.events(&packet, &envelope, 0).unwrap().collect();
            let expected = read.map(|read| {
                let count =
                    |class| read.iter().filter(|it| it.class_index() == class).count() as u64;
                ([count(0), count(1)], read.last().map(|it| it.clock()))
            });
            assert_eq!(
                scan.map(|scan| (counts, scan.last_clock)),
                expected,
                "{length}"
            );
        }
    }
}

#[test]
fn a_declared_length_drives_no_loop() {
    let most = [0xFF; 8];
    assert_eq!(count(&payload(""), &most), Err((0, Cause::EmptyEvent)));
    assert_eq!(
        count(&payload("u64 n; u64 x[n][n];"), &most),
        Err((0, Cause::Overrun))
    );
    let decoder = payload("u64 n; struct { string none[0]; } x[n][n];");
    assert_eq!(count(&decoder, &most), Ok(1));
    assert_eq!(
        first_payload(&decoder, &most).unwrap_err().cause,
        Cause::EmptyElements
    );
}

#[test]
fn earlier_events_pay_for_nothing_that_takes_no_space() {
    let decoder = payload("u64 n; struct { } x[n];");
    let packet = [[0; 8].repeat(1000), 2000_u64.to_le_bytes().into()].concat();
    let events = decoder.events(&packet, &decoder.envelope(&packet).unwrap(), 0);
    let last = events.unwrap().last().unwrap().unwrap();
    let error = last.value(Scope::Payload).unwrap_err();
    assert_eq!(error.cause, Cause::EmptyElements);
}

#[test]
fn aliases_of_what_takes_no_space_drive_no_loop() {
    let aliases: String = (0..10)
        .map(|i| format!("typedef struct {{ t{i} a, b; }} t{};", i + 1))
        .collect();
    let decoder = payload(&format!(
        "typedef struct {{ }} t0; {aliases} struct {{ u8 x; t10 y; }} z[99];"
    ));
    assert_eq!(
        first_payload(&decoder, &[0; 99]).unwrap_err().cause,
        Cause::EmptyElements
    );
    let decoder = payload("struct { u8 n; u8 x[n]; } z[70000];");
    assert!(first_payload(&decoder, &[0; 70_000]).is_ok());
}

#[test]
fn a_hundred_lengths_are_kept_apart() {
    let fields: String = (0..100)
        .map(|i| format!("u8 n{i};"))
        .chain((0..100).map(|i| format!("u8 x{i}[n{i}];")))
        .collect();
    let packet: Vec<u8> = (0..100).chain([0; 4950]).collect();
    assert_eq!(count(&payload(&fields), &packet), Ok(1));
}

#[test]
fn floats_of_any_format_are_exact() {
    let decoder = payload(
        "floating_point { exp_dig = 5; mant_dig = 11; } half[3]; floating_point { exp_dig = 11; mant_dig = 53; byte_order = be; } tiny;",
    );
    let packet = [0x00, 0xC1, 0x01, 0x00, 0x00, 0x7C, 0, 0, 0, 0, 0, 0, 0, 3];
    let value = first_payload(&decoder, &packet).unwrap();
    let halves = [-2.5, 1.0 / 16_777_216.0, f64::INFINITY].map(Value::Float);
    assert_eq!(value.get("half"), Some(&Value::Array(halves.into())));
    assert_eq!(value.get("tiny"), Some(&Value::Float(f64::from_bits(3))));
}
