use hwtrace_firmware::MIN_BUFFER_BYTES;

use crate::rig::le;

macro_rules! build {
    ($name:ident, $bits:literal) => {
        #[allow(dead_code)]
        mod $name {
            hwtrace_firmware::trace! {
                clock cpu = 1000;
                stream adc { event sample(level: hwtrace_firmware::Bits<u16, $bits>); }
            }
        }
    };
}
build!(first, 12);
build!(rebuilt, 12);
build!(changed, 13);

#[test]
fn uuid_follows_the_layout() {
    assert_eq!(first::METADATA.uuid(), rebuilt::METADATA.uuid());
    assert_ne!(first::METADATA.uuid(), changed::METADATA.uuid());
}

#[allow(dead_code)]
mod declared {
    hwtrace_firmware::trace! {
        clock cpu = 1000;
        stream first {
            event key(value: u8) as plain;
            event bytes(total: u64) as counter;
            event level(last: u8, min: u8, max: u8) as gauge;
            event r#loop(value: u8) as state;
            event bus(beats: u8, stalls: u8, longest_stall: u8) as handshake;
            event read_begin() as span(in_order);
            event call_begin() as span(nested);
            event call_end();
            event undeclared(value: u8);
        }
        stream second {
            event read_end();
            event bytes(total: u32) as counter;
        }
    }
}

#[test]
fn each_declared_kind_is_in_the_env_once() {
    let lines = declared::METADATA.text().lines();
    let entries = lines.filter_map(|line| line.strip_prefix("\thwtrace_"));
    let kinds = entries.filter(|entry| entry.starts_with("kind_") || entry.starts_with("order_"));
    assert_eq!(
        Vec::from_iter(kinds),
        [
            r#"kind_key = "plain";"#,
            r#"kind_bytes = "counter";"#,
            r#"kind_level = "gauge";"#,
            r#"kind_loop = "state";"#,
            r#"kind_bus = "handshake";"#,
            r#"kind_read = "span";"#,
            r#"order_read = "in-order";"#,
            r#"kind_call = "span";"#,
            r#"order_call = "nested";"#,
        ]
    );
}

#[test]
fn announcement_carries_the_text_in_checked_packets_of_any_size() {
    let metadata = first::METADATA;
    for buffer_bytes in [MIN_BUFFER_BYTES, 67, 256, 8192] {
        let mut buffer = vec![0xff; buffer_bytes];
        let mut announcement = metadata.announce();
        let mut pieces = Vec::new();
        while let Some(packet) = announcement.next_packet(&mut buffer) {
            let (content, padding) = packet.split_at(le(&packet[24..28]) as usize / 8);
            assert_eq!(le(&packet[..4]), 0x75D1_1D57);
            assert_eq!(packet[4..20], metadata.uuid());
            assert_eq!(
                le(&packet[20..24]),
                u64::from(crc32fast::hash(&content[37..]))
            );
            assert_eq!(le(&packet[28..32]), 8 * packet.len() as u64);
            assert_eq!(packet[32..37], [0, 0, 3, 1, 8]);
            assert!(packet.len() % 4 == 0 && padding.iter().all(|&byte| byte == 0));
            pieces.push(content[37..].to_vec());
        }
        assert!(pieces[0].starts_with(b"/* CTF 1.8"));
        assert_eq!(pieces.concat(), metadata.text().as_bytes());
    }
}

#[test]
fn unbuffered_packet_equals_the_one_built_in_a_buffer() {
    let (metadata, mut written) = (first::METADATA, Vec::new());
    metadata.write_packet(|part| written.extend_from_slice(part));
    assert_eq!(written.len(), metadata.packet_bytes());
    assert_eq!(
        metadata.announce().next_packet(&mut [0; 8192]),
        Some(&written[..])
    );
}
