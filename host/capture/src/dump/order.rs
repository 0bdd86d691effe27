//! Puts the packets of a memory image in the order in which they were written.

use hwtrace_ctf::{Envelope, Reading, bits};

use super::image::Found;

/// Sorts by 64-bit time. Without that, each stream's packets go by their count, and the streams
/// are spread evenly among each other.
pub fn sort(packets: &mut Vec<Found>) {
    let stream = |packet: &Found| (packet.envelope.stream_index, packet.envelope.instance_id);
    packets.sort_by_key(stream);
    let mut keys = Vec::with_capacity(packets.len());
    for packets in packets.chunk_by_mut(|a, b| stream(a) == stream(b)) {
        sort_stream(packets);
        let share = u64::MAX / packets.len() as u64;
        keys.extend((0..).zip(&*packets).map(|(rank, packet)| {
            let time = packet
                .envelope
                .timestamp_begin
                .filter(|time| time.bits == 64);
            (time.map(|time| time.raw), rank * share)
        }));
    }
    let mut keyed: Vec<_> = keys.into_iter().zip(packets.drain(..)).collect();
    keyed.sort_by_key(|(key, _)| *key);
    packets.extend(keyed.into_iter().map(|(_, packet)| packet));
}

/// Sorts by the count or, if that is missing or has come round within the image, by the time.
/// Either wraps, so the oldest packet is the one after the widest gap.
fn sort_stream(packets: &mut [Found]) {
    let length = packets.len() as u64;
    let counter = |envelope: &Envelope| -> Option<Reading> {
        let count = envelope.packet_seq_num;
        (count.filter(|count| length <= bits::mask(count.bits))).or(envelope.timestamp_begin)
    };
    let raw = |packet: &Found| counter(&packet.envelope).map_or(0, |counter| counter.raw);
    let mask = counter(&packets[0].envelope).map_or(0, |counter| bits::mask(counter.bits));
    packets.sort_by_key(raw);
    let gap_before = |&index: &usize| {
        let before = index.checked_sub(1).unwrap_or(packets.len() - 1);
        raw(&packets[index]).wrapping_sub(raw(&packets[before])) & mask
    };
    let oldest = (0..packets.len()).rev().max_by_key(gap_before);
    packets.rotate_left(oldest.unwrap_or(0));
}
