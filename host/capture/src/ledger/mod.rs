//! Decides where each good packet belongs: next in its stream, in a new run, or nowhere.
//!
//! A packet that steps back is either a stale repeat or the first after a reset, and only what
//! follows can tell. So it is *doubted*: it and all later packets are held, in order, until its
//! stream's next packet decides.

mod account;
mod times;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

pub(crate) use self::account::Place;
use self::account::{Account, Step, has_wide_time};
use crate::layout::Layout;
use crate::packet::Packet;

/// Past either of these, a doubt is settled on the evidence at hand.
const HELD_PACKETS: usize = 4096;
const HELD_BYTES: usize = 16 << 20;

/// The position of a stream's class in the metadata, and its instance id.
type StreamKey = (usize, Option<u64>);

/// Where the ledger's decisions go.
pub(crate) trait Book {
    type Error;

    /// A packet to store.
    fn keep(&mut self, entry: Entry) -> Result<(), Self::Error>;
    /// A packet that was sent before.
    fn duplicate(&mut self);
    /// The device was reset, so the packets that follow are of a new run.
    fn reset(&mut self) -> Result<(), Self::Error>;
}

/// A packet, with its place.
pub(crate) struct Entry<'a> {
    pub packet: &'a Packet<'a>,
    /// Numbers the run's streams in the order in which they appear.
    pub slot: usize,
    pub place: Place,
    /// The place of the stream's last packet in this run, whose end may now be earlier than it was.
    pub previous: Option<Place>,
}

impl Entry<'_> {
    /// The events that were discarded since the stream's last packet.
    #[inline]
    pub fn discards(&self) -> u64 {
        self.place.discarded - self.previous.map_or(0, |previous| previous.discarded)
    }

    /// The packets that were lost since then; `None` if the count is stuck.
    #[inline]
    pub fn packets_lost(&self) -> Option<u64> {
        let steps = |previous: Place| self.place.seq_num.wrapping_sub(previous.seq_num);
        self.previous.map_or(1, steps).checked_sub(1)
    }

    #[inline]
    pub fn follows_loss(&self) -> bool {
        self.discards() > 0 || self.packets_lost() > Some(0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ruling {
    Reset,
    /// The doubted packet is of this run: a repeat, or a stream's late first packet.
    SameRun,
}

pub(crate) struct Ledger {
    layout: Arc<Layout>,
    slots: BTreeMap<StreamKey, usize>,
    accounts: Vec<Account>,
    /// The earliest and the latest time that this run has shown, by the index of the clock.
    spans: BTreeMap<usize, (u64, u64)>,
    /// The doubted packet, then all that came after it.
    held: Vec<Packet<'static>>,
    held_bytes: usize,
}

impl Ledger {
    pub fn new(layout: Arc<Layout>) -> Self {
        Self {
            layout,
            slots: BTreeMap::new(),
            accounts: Vec::new(),
            spans: BTreeMap::new(),
            held: Vec::new(),
            held_bytes: 0,
        }
    }

    /// Goes on with metadata that has had declarations appended.
    pub fn extend(&mut self, layout: Arc<Layout>) {
        self.layout = layout;
    }

    pub fn enter<B: Book>(&mut self, packet: Packet, book: &mut B) -> Result<(), B::Error> {
        match self.consider(packet, book)? {
            Some(ruling) => self.apply(ruling, book),
            None => Ok(()),
        }
    }

    pub fn is_in_doubt(&self) -> bool {
        !self.held.is_empty()
    }

    /// Settles a doubt if there is evidence, short of the stream's own next packet.
    pub fn lose_patience<B: Book>(&mut self, book: &mut B) -> Result<(), B::Error> {
        match self.evidence() {
            Some(ruling) => self.apply(ruling, book),
            None => Ok(()),
        }
    }

    /// Settles every doubt, since no more packets will come.
    pub fn close<B: Book>(&mut self, book: &mut B) -> Result<(), B::Error> {
        while self.is_in_doubt() {
            self.apply(self.best_guess(), book)?;
        }
        Ok(())
    }

    /// Books or holds one packet, and gives the ruling if it settles a doubt.
    #[inline]
    fn consider<B: Book>(
        &mut self,
        packet: Packet,
        book: &mut B,
    ) -> Result<Option<Ruling>, B::Error> {
        let step = self.step(&packet);
        if !self.is_in_doubt() && !self.is_doubtful(&packet, step) {
            return self.book(&packet, step, book).map(|()| None);
        }
        let ruling = match self.held.first() {
            None => (step == Some(Step::Rewritten)).then_some(Ruling::Reset),
            Some(doubted) => self.judge(doubted, &packet, step),
        };
        self.held_bytes += packet.bytes.len();
        self.held.push(packet.into_owned());
        let full = self.held.len() >= HELD_PACKETS || self.held_bytes >= HELD_BYTES;
        Ok(ruling.or_else(|| full.then(|| self.best_guess())))
    }

    /// `None` for a stream's first packet.
    #[inline]
    fn step(&self, packet: &Packet) -> Option<Step> {
        let slot = self.slots.get(&key(packet))?;
        Some(self.accounts[*slot].step(&self.layout, packet))
    }

    /// Besides a step back, two things may be the first sign of a reset: a repeat of a stream's
    /// packet 0, and a stream's packet 0 that ends before this run began.
    #[inline]
    fn is_doubtful(&self, packet: &Packet, step: Option<Step>) -> bool {
        match step {
            Some(Step::Forward) => false,
            Some(Step::Back | Step::Rewritten) => true,
            Some(Step::Same) => is_first(packet) && self.accounts.len() > 1,
            None => {
                let end = packet
                    .facts
                    .envelope
                    .timestamp_end
                    .filter(|end| end.bits == 64);
                let span = self.spans.get(&self.clock(packet));
                is_first(packet) && end.zip(span).is_some_and(|(end, span)| end.raw < span.0)
            }
        }
    }

    /// What `packet` says about the `doubted` one.
    fn judge(&self, doubted: &Packet, packet: &Packet, step: Option<Step>) -> Option<Ruling> {
        let stepped_back = self.stepped_back(doubted);
        if stepped_back && key(packet) != key(doubted) {
            return None;
        }
        match step? {
            Step::Forward => Some(Ruling::SameRun),
            // After its packet 0, a device that was reset sends the same packet 1 again.
            Step::Same => (stepped_back && is_first(doubted)).then_some(Ruling::Reset),
            // If the other packet is itself a stale repeat, it must not cost a run.
            Step::Back if !stepped_back && !is_first(packet) => Some(Ruling::SameRun),
            Step::Back | Step::Rewritten => Some(Ruling::Reset),
        }
    }

    fn stepped_back(&self, packet: &Packet) -> bool {
        matches!(self.step(packet), Some(Step::Back | Step::Rewritten))
    }

    /// What the other streams, or else its own bytes, say about the doubted packet.
    fn evidence(&self) -> Option<Ruling> {
        let (doubted, later) = self.held.split_first()?;
        if !self.stepped_back(doubted) {
            return Some(Ruling::SameRun);
        }
        let was_stored = self.accounts[self.slots[&key(doubted)]].began_with(doubted);
        let goes_on = |packet| can_step_back(packet) && self.step(packet) == Some(Step::Forward);
        if is_first(doubted) && !was_stored || later.iter().any(|packet| self.stepped_back(packet))
        {
            Some(Ruling::Reset)
        } else if later.iter().any(goes_on) {
            Some(Ruling::SameRun)
        } else {
            // While it holds nothing up, a packet that is stored already can wait.
            (is_first(doubted) && !later.is_empty()).then_some(Ruling::Reset)
        }
    }

    /// With nothing to go by it is a reset, which loses no packet.
    fn best_guess(&self) -> Ruling {
        self.evidence().unwrap_or(Ruling::Reset)
    }

    /// Books the doubted packet as ruled, then considers the held ones afresh.
    fn apply<B: Book>(&mut self, ruling: Ruling, book: &mut B) -> Result<(), B::Error> {
        let (mut ruling, mut queue) = (Some(ruling), VecDeque::new());
        loop {
            if let Some(ruling) = ruling {
                self.held_bytes = 0;
                self.held
                    .drain(..)
                    .rev()
                    .for_each(|packet| queue.push_front(packet));
                if ruling == Ruling::Reset {
                    *self = Self::new(Arc::clone(&self.layout));
                    book.reset()?;
                }
                if let Some(doubted) = queue.pop_front() {
                    self.book(&doubted, self.step(&doubted), book)?;
                }
            }
            match queue.pop_front() {
                Some(packet) => ruling = self.consider(packet, book)?,
                None => return Ok(()),
            }
        }
    }

    #[inline]
    fn book<B: Book>(
        &mut self,
        packet: &Packet,
        step: Option<Step>,
        book: &mut B,
    ) -> Result<(), B::Error> {
        if step.is_some_and(|step| step != Step::Forward) {
            book.duplicate();
            return Ok(());
        }
        let slot = *self.slots.entry(key(packet)).or_insert(self.accounts.len());
        let span = self
            .spans
            .entry(self.clock(packet))
            .or_insert((u64::MAX, 0));
        let account = self.accounts.get_mut(slot);
        let previous = account.map(|account| account.advance(&self.layout, packet, span.1));
        if previous.is_none() {
            self.accounts
                .push(Account::open(&self.layout, packet, span.1));
        }
        let place = self.accounts[slot].place;
        *span = (span.0.min(place.begin), span.1.max(place.end));
        book.keep(Entry {
            packet,
            slot,
            place,
            previous,
        })
    }

    fn clock(&self, packet: &Packet) -> usize {
        let stream = packet.facts.envelope.stream_index;
        self.layout.format.clock_index(stream).unwrap_or(usize::MAX)
    }
}

fn key(packet: &Packet) -> StreamKey {
    let envelope = &packet.facts.envelope;
    (envelope.stream_index, envelope.instance_id)
}

/// Whether the packet's count says that it is its stream's first since a reset.
fn is_first(packet: &Packet) -> bool {
    let count = packet.facts.envelope.packet_seq_num;
    count.is_some_and(|count| count.raw == 0)
}

/// Without a count or a 64-bit time, any packet seems to go forward.
fn can_step_back(packet: &Packet) -> bool {
    let envelope = &packet.facts.envelope;
    envelope.packet_seq_num.is_some() || has_wide_time(envelope)
}
