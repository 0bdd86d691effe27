//! Finds what became of each event that one stream was offered.

use std::collections::HashMap;
use std::iter::Peekable;

use crate::bench::Offer;
use crate::design::{Design, Source};
use crate::judge::{Outcome, Packet};
use crate::status::{State, Status};

pub struct Stream<'a> {
    pub design: &'a Design,
    pub id: usize,
    pub status: &'a Status,
}

impl Stream<'_> {
    fn sources(&self) -> &[Source] {
        &self.design.streams[self.id]
    }

    /// Adds each state's value in the cycles in which a reader may have missed a change.
    pub fn with_restatements(
        &self,
        mut offers: Vec<Offer>,
        packets: &[Packet],
        kept: &[Offer],
        resumed: &[(usize, u64)],
    ) -> Vec<Offer> {
        // Only the emitter knows of a gap without drops, so after one the value is optional.
        let gaps = packets.array_windows().filter(|[_, gap]| gap.is_empty());
        let gaps = gaps.map(|[before, gap]| (gap.end + 1, gap.discarded > before.discarded));
        // Nor can a reader tell after which packet a collision is made good.
        let gaps: Vec<_> = match self.design.at_once {
            None => gaps.collect(),
            Some(_) => resumed
                .iter()
                .filter(|it| it.0 == self.id)
                .map(|it| (it.1, true))
                .collect(),
        };
        let steered = self.status.restatements(self.design.has_history(self.id));
        let is_state = |&id: &usize| matches!(self.sources()[id], Source::State { .. });

        let mut restatements = Vec::new();
        for (cycle, is_due) in gaps.into_iter().chain(steered.map(|cycle| (cycle, true))) {
            for id in (0..self.sources().len()).filter(is_state) {
                let latest = offers
                    .iter()
                    .rfind(|o| o.cycle <= cycle && o.source() == id);
                let again = Offer {
                    cycle,
                    ..latest.unwrap().clone()
                };
                if is_due || kept.contains(&again) {
                    restatements.push(again);
                }
            }
        }
        offers.extend(restatements);
        offers.sort_by_key(|offer| (offer.cycle, offer.source()));
        offers.dedup();
        offers
    }

    pub fn account(&self, packets: Vec<Packet>, offers: Vec<Offer>, kept: Vec<Offer>) -> Outcome {
        let (mut missing, mut forgotten, mut unheard) = (Vec::new(), Vec::new(), Vec::new());
        let mut expected = kept.iter().peekable();
        let mut last_missing = HashMap::<String, Vec<i128>>::new();
        for mut offer in offers {
            if let Some(missed) = last_missing.remove(&offer.name) {
                self.inherit(&mut offer, &missed);
            }
            if !self.hears(&offer) {
                last_missing.insert(offer.name.clone(), offer.values.clone());
                unheard.push(offer);
            } else if self.forgets(&offer, &kept) {
                forgotten.push(offer);
            } else if expected.next_if_eq(&&offer).is_none() {
                last_missing.insert(offer.name.clone(), offer.values.clone());
                missing.push(offer);
            }
        }
        assert_eq!(expected.next(), None, "read, but not offered so");

        let mut missing = missing.into_iter().peekable();
        let dropped = match self.design.at_once {
            None => counted_in_gaps(&packets, &kept, &mut missing),
            Some(_) => self.counted_anywhere(&packets, &forgotten, &mut missing),
        };
        let unsent: Vec<Offer> = missing.collect();
        let sent_until = packets.last().map_or(0, |packet| packet.end);
        assert!(sent_until > 0 || self.design.has_history(self.id));
        assert_eq!(unsent.iter().find(|o| o.cycle < sent_until), None, "lost");
        Outcome {
            packets,
            kept,
            dropped,
            forgotten,
            unheard,
            unsent,
        }
    }

    /// Takes from `missing` what each packet counts, which lies between the last one's end and its own.
    /// Beyond that, it may count only events that a history overwrote.
    fn counted_anywhere(
        &self,
        packets: &[Packet],
        forgotten: &[Offer],
        missing: &mut Peekable<impl Iterator<Item = Offer>>,
    ) -> Vec<Offer> {
        let (mut dropped, mut since, mut counted) = (Vec::new(), 0, 0);
        for packet in packets {
            assert!(since <= packet.begin && packet.begin <= packet.end);
            let span = since..=packet.end;
            let count = (packet.discarded - counted) as usize;
            let own = (0..count).map_while(|_| missing.next_if(|it| span.contains(&it.cycle)));
            let own = Vec::from_iter(own);
            let overwritten = forgotten.iter().filter(|it| span.contains(&it.cycle));
            assert!(
                count <= own.len() + overwritten.count(),
                "{count} are counted in {span:?}"
            );
            let uncounted = missing.peek().filter(|offer| offer.cycle < packet.end);
            assert_eq!(uncounted, None, "in {span:?}");
            dropped.extend(own);
            (since, counted) = (packet.end, packet.discarded);
        }
        dropped
    }

    fn hears(&self, offer: &Offer) -> bool {
        let earlier: usize = self.design.streams[..self.id].iter().map(Vec::len).sum();
        let is_draining = self.design.has_history(self.id)
            && self.status.trigger_at(offer.cycle).state == State::Draining;
        !is_draining && self.status.is_on(earlier + offer.source() + 1, offer.cycle)
    }

    /// A history loses only its beginning.
    fn forgets(&self, offer: &Offer, kept: &[Offer]) -> bool {
        self.design.has_history(self.id) && {
            let change = self.status.trigger_at(offer.cycle);
            let next = kept.get(kept.partition_point(|kept| kept.cycle < change.cycle));
            change.state == State::Armed && next.is_none_or(|next| next.cycle > offer.cycle)
        }
    }

    /// Lets `sample` take over the extremes of the one before it, which was not kept.
    fn inherit(&self, sample: &mut Offer, missed: &[i128]) {
        match (&self.sources()[sample.source()], &mut sample.values[..]) {
            _ if self.design.clocks.contains_key(&self.id) => {}
            (Source::Gauge { .. }, [min, max, _]) => {
                (*min, *max) = (missed[0].min(*min), missed[1].max(*max))
            }
            (Source::Handshake { .. }, [_, _, longest]) => *longest = missed[2].max(*longest),
            _ => {}
        }
    }
}

/// Takes from `missing` as many as each gap counts, which must all lie within it.
fn counted_in_gaps(
    packets: &[Packet],
    kept: &[Offer],
    missing: &mut impl Iterator<Item = Offer>,
) -> Vec<Offer> {
    let mut dropped = Vec::new();
    for [before, packet] in packets.array_windows() {
        assert_eq!(packet.sequence, (before.sequence + 1) % (1 << 32));
        assert!(before.end <= packet.begin && packet.begin <= packet.end);
        let count = packet.discarded - before.discarded;
        assert!(count == 0 || packet.is_empty(), "a gap has no events");
        for _ in 0..count {
            let offer = missing.next().expect("more were counted than dropped");
            let span = packet.begin..=packet.end;
            assert!(span.contains(&offer.cycle), "{offer:?} is outside {span:?}");
            let in_row = kept.binary_search_by_key(&offer.cycle, |kept| kept.cycle);
            assert!(in_row.is_err(), "{offer:?} was parted from its row");
            dropped.push(offer);
        }
    }
    dropped
}
