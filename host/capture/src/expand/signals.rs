//! Takes the signals out of one lane's events.
//!
//! An event says which bank it has and whether that is masked, but not by what. The host sets a mask
//! only while the lane is off, and waits for the answer. So that answer comes before any event under the
//! mask, and has an earlier stamp.

use std::collections::VecDeque;

use super::writer::{Bits, Writer};
use crate::layout::{Lane, Signal, WATCH_ID};
use crate::registers::Choice;

/// A history may still hold events from under so many earlier words of masks.
const MASKS: usize = 256;

#[derive(Default)]
pub struct Signals {
    /// Each mask, after the cycle from which it holds.
    masks: VecDeque<(u64, Vec<u32>)>,
    /// The ids of the signals that the last event showed, once there has been one.
    shown: Option<Vec<u64>>,
}

impl Signals {
    /// Takes an answer to `set`, which may be of this lane's mask.
    pub fn hear(&mut self, lane: &Lane, (address, value): (u16, u32), cycle: u64) {
        let word = usize::from(address.wrapping_sub(lane.register + 1));
        if word >= lane.mask_words() {
            return;
        }
        // Those that seem to lie ahead are from before a reset.
        self.masks.retain(|&(since, _)| since < cycle);
        let mut mask = self
            .masks
            .back()
            .map_or(vec![0; lane.mask_words()], |it| it.1.clone());
        mask[word] = value;
        self.masks.push_back((cycle, mask));
        self.masks.drain(..self.masks.len().saturating_sub(MASKS));
    }

    /// Writes those that differ from the lane's `last` payload in this packet, or else all.
    pub fn write(
        &mut self,
        lane: &Lane,
        (payload, last): (Bits, Option<Bits>),
        cycle: u64,
        out: &mut Writer,
    ) {
        let choice = payload.part(0, lane.choice_bits).words().next();
        let shown = self.shown_by(lane, Choice::of(choice.unwrap_or(0)), cycle);
        let ids = shown.clone().map(|signal| signal.id);
        let is_new = !self
            .shown
            .as_ref()
            .is_some_and(|it| ids.clone().eq(it.iter().copied()));
        if is_new {
            let names = Vec::from_iter(shown.clone().map(|signal| signal.name.as_str()));
            out.texts((WATCH_ID, cycle), [&lane.name, &names.join(",")]);
        }
        // An event that changes nothing is there to say all again.
        let last = last.filter(|last| !is_new && last.words().ne(payload.words()));
        for signal in shown.clone() {
            let offset = lane.choice_bits + signal.offset_bits;
            let value = payload.part(offset, signal.bits);
            if last.is_none_or(|last| last.part(offset, signal.bits).words().ne(value.words())) {
                out.event((signal.id, cycle), value, signal.stored_bits.into());
            }
        }
        let ids = is_new.then(|| ids.collect());
        drop(shown);
        self.shown = ids.or(self.shown.take());
    }

    /// Under a mask that was set before this capture began, none is known to be shown.
    fn shown_by<'a>(
        &'a self,
        lane: &'a Lane,
        choice: Choice,
        cycle: u64,
    ) -> impl Iterator<Item = &'a Signal> + Clone {
        let mask = self.masks.iter().rfind(|&&(since, _)| since <= cycle);
        let has = move |bit: u32| {
            mask.is_some_and(|(_, mask)| mask[bit as usize / 32] >> (bit % 32) & 1 != 0)
        };
        let bank = lane.banks.get(choice.bank).filter(|_| !choice.is_off);
        (bank.into_iter().flatten())
            .filter(move |signal| !choice.is_masked || signal.positions().all(has))
    }
}
