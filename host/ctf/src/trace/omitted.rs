//! Puts back the empty packets that a [`Shaper`](crate::Shaper) left out, so that each loss has its
//! own times again, and a quiet stream lasts as long as it was heard.

use super::block::{Arrival, Packet};
use crate::decode::Extent;
use crate::shape::Annex;
use crate::{Reading, Tail};

/// Adds a stored `packet` that has this `annex`.
#[cold]
pub(super) fn add_with_annex(packets: &mut Vec<Packet>, mut packet: Packet, annex: Annex) {
    let Some(arrival) = packet.arrival else {
        return packets.push(packet);
    };
    let Annex { from, until, .. } = annex;
    let (lost, discarded) = (arrival.packets_lost, arrival.events_discarded);
    let [begin, end] = [arrival.begin, arrival.end].map(|it| it.map_or(0, |it| it.raw));
    let is_empty = packet.extent.start == packet.extent.end;
    if annex.follows_events {
        let later = [
            Some(empty(&packet, arrival, (from, until), (None, discarded))),
            (until < end).then(|| empty(&packet, arrival, (end, end), (None, None))),
        ];
        packet.arrival = Some(Arrival {
            end: at(arrival.end, from),
            events_discarded: discarded.and(Some(0)),
            ..arrival
        });
        return packets.extend([packet].into_iter().chain(later.into_iter().flatten()));
    }
    packets.push(empty(&packet, arrival, (from, from), (None, None)));
    if until <= begin || is_empty {
        let gap = (until.min(begin), until);
        packets.push(empty(&packet, arrival, gap, (lost, discarded)));
        packet.arrival = Some(Arrival {
            begin: at(arrival.begin, begin.max(until)),
            packets_lost: lost.and(Some(0)),
            events_discarded: discarded.and(Some(0)),
            ..arrival
        });
    } else if until < end {
        // Its own discards lie somewhere up to there, and it was quiet from then on.
        let later = empty(&packet, arrival, (end, end), (None, None));
        packet.arrival = Some(Arrival {
            end: at(arrival.end, until),
            ..arrival
        });
        return packets.extend([packet, later]);
    }
    packets.push(packet);
}

/// Adds what follows a file's last packet, which is the last of `packets`.
#[cold]
pub(super) fn add_tail(packets: &mut Vec<Packet>, tail: Tail) {
    let Some((last, arrival)) = packets.last().and_then(|it| Some((it, it.arrival?))) else {
        return;
    };
    let gap = tail.gap.into_iter().flat_map(|gap| {
        let counts = (Some(gap.packets_lost), Some(gap.events_discarded));
        [(gap.from, (None, None)), (gap.until, counts)]
    });
    let instants = gap.chain([(tail.end, (None, None))]);
    let more = instants.map(|(cycle, counts)| empty(last, arrival, (cycle, cycle), counts));
    packets.extend(Vec::from_iter(more));
}

/// An empty packet with the envelope of `like`, and these counts of lost packets and of discards.
fn empty(
    like: &Packet,
    arrival: Arrival,
    (begin, end): (u64, u64),
    (lost, discarded): (Option<u64>, Option<u64>),
) -> Packet {
    Packet {
        bytes: like.bytes.clone(),
        extent: Extent {
            end: like.extent.start,
            ..like.extent
        },
        has_checksum: false,
        arrival: Some(Arrival {
            begin: at(arrival.begin, begin),
            end: at(arrival.end, end),
            packets_lost: arrival.packets_lost.map(|_| lost.unwrap_or(0)),
            events_discarded: arrival.events_discarded.map(|_| discarded.unwrap_or(0)),
            is_first: false,
            is_stored: false,
            ..arrival
        }),
    }
}

fn at(time: Option<Reading>, raw: u64) -> Option<Reading> {
    time.map(|time| Reading { raw, ..time })
}
