//! Holds a packet that is in doubt, and all that follow it, until the evidence decides.
//!
//! | In doubt is a packet that | It may be | What decides |
//! |---|---|---|
//! | steps back | a repeat, a straggler, or the first after a reset | its bytes, the packets that follow, and when they come |
//! | has a narrow time, and comes far too late for it | held up by the link, after unseen wraps, or after a reset | the host's clock, once the link has caught up |

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::account::{Account, Step, has_wide_time};
use super::entry::{Entry, Ruled};
use super::memory::Recall;
use super::pace::{LEAST_RANGE_NS, Pace, TOLERANCE_NS};
use crate::amount::cycles_ns;
use crate::layout::Layout;
use crate::options::DeviceOptions;
use crate::packet::Packet;

/// Past either of these, a doubt is settled on the evidence at hand.
const HELD_PACKETS: usize = 4096;
const HELD_BYTES: usize = 16 << 20;

/// A reset lands within one part in so many of a clock's range from its last time only by chance.
const SMOOTH_SHARE: u64 = 64;

/// A late packet 0 that may be this run's waits for so many ticks, in case other streams show a reset.
const PATIENT_TICKS: u32 = 8;

/// The position of a stream's class in the metadata, and its instance id.
type StreamKey = (usize, Option<u64>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ruling {
    Reset,
    /// The doubted packet is of this run: a repeat, a straggler, or a stream's late first packet.
    SameRun,
    /// It is left out like a repeat, but may have followed a reset.
    Unsure,
    /// It is next in its stream, so many cycles later than its clock shows.
    Later(u64),
}

/// What a run has shown of one clock.
struct Clock {
    /// Its earliest count and its latest.
    span: (u64, u64),
    /// Present if arrivals are known.
    pace: Option<Pace>,
}

pub(crate) struct Ledger {
    layout: Arc<Layout>,
    options: Arc<DeviceOptions>,
    slots: BTreeMap<StreamKey, usize>,
    accounts: Vec<Account>,
    /// By the index of the clock.
    clocks: BTreeMap<usize, Clock>,
    /// The doubted packet, then all that came after it.
    held: Vec<Packet<'static>>,
    held_bytes: usize,
    /// How many ticks the doubt has lasted.
    ticks: u32,
}

impl Ledger {
    pub fn new(layout: Arc<Layout>, options: Arc<DeviceOptions>) -> Self {
        Self {
            layout,
            options,
            slots: BTreeMap::new(),
            accounts: Vec::new(),
            clocks: BTreeMap::new(),
            held: Vec::new(),
            held_bytes: 0,
            ticks: 0,
        }
    }

    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    /// Goes on with metadata that has had declarations appended.
    pub fn extend(&mut self, layout: Arc<Layout>) {
        self.layout = layout;
    }

    /// Takes a packet, and tells `next` all that is decided by now.
    #[inline]
    pub fn enter<E>(
        &mut self,
        packet: Packet,
        next: &mut impl FnMut(Ruled) -> Result<(), E>,
    ) -> Result<(), E> {
        match self.consider(packet, next)? {
            Some(ruling) => self.apply(ruling, next),
            None => Ok(()),
        }
    }

    /// Settles a doubt that has lasted for a whole tick, if there is evidence.
    pub fn tick<E>(&mut self, next: &mut impl FnMut(Ruled) -> Result<(), E>) -> Result<(), E> {
        self.ticks += u32::from(!self.held.is_empty());
        match self.evidence().filter(|_| self.ticks >= 2) {
            Some(ruling) => self.apply(ruling, next),
            None => Ok(()),
        }
    }

    /// Settles every doubt, since no more packets will come.
    pub fn close<E>(&mut self, next: &mut impl FnMut(Ruled) -> Result<(), E>) -> Result<(), E> {
        while !self.held.is_empty() {
            self.apply(self.best_guess(), next)?;
        }
        Ok(())
    }

    /// Books or holds one packet, and gives the ruling if it settles a doubt.
    #[inline]
    fn consider<E>(
        &mut self,
        packet: Packet,
        next: &mut impl FnMut(Ruled) -> Result<(), E>,
    ) -> Result<Option<Ruling>, E> {
        let step = self.step(&packet);
        if self.held.is_empty() && !self.is_doubtful(&packet, step) {
            return self.book(&packet, step, None, next).map(|()| None);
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

    #[inline]
    fn account(&self, packet: &Packet) -> Option<&Account> {
        Some(&self.accounts[*self.slots.get(&key(packet))?])
    }

    /// `None` for a stream's first packet.
    #[inline]
    fn step(&self, packet: &Packet) -> Option<Step> {
        Some(self.account(packet)?.step(&self.layout, packet))
    }

    fn recall(&self, packet: &Packet) -> Recall {
        (self.account(packet)).map_or(Recall::Forgotten, |it| it.memory.recall(packet))
    }

    /// Whether its stream has had this very packet, or has counted it as lost.
    fn is_known(&self, packet: &Packet) -> bool {
        matches!(self.recall(packet), Recall::Repeat | Recall::Late)
    }

    /// Whether a run could begin with it: it is its stream's packet 0, or was the first that we got.
    fn could_begin_run(&self, packet: &Packet) -> bool {
        is_first(packet) || (self.account(packet)).is_some_and(|it| it.memory.is_first(packet))
    }

    /// Besides a step back and a leap, a stream's packet 0 may be the first sign of a reset: if it is
    /// a repeat, or comes late, or ends before this run began.
    #[inline]
    fn is_doubtful(&self, packet: &Packet, step: Option<Step>) -> bool {
        match step {
            Some(Step::Forward) => !has_wide_time(&packet.facts.envelope) && self.leaps(packet),
            Some(Step::Back | Step::Rewritten) => true,
            Some(Step::Same) => {
                is_first(packet) && (self.accounts.len() > 1 || self.is_late(packet))
            }
            None => {
                let clock = self.clocks.get(&self.clock_index(packet));
                let is_old = wide_end(packet)
                    .zip(clock)
                    .is_some_and(|(end, it)| end < it.span.0);
                is_first(packet) && (is_old || self.is_late(packet))
            }
        }
    }

    /// Whether a packet with a 64-bit time came much later than this run's packets do.
    fn is_late(&self, packet: &Packet) -> bool {
        let pace = (self.clocks.get(&self.clock_index(packet))).and_then(|it| it.pace.as_ref());
        let lateness = |(pace, end): (&Pace, _)| pace.lateness(end, packet.facts.arrival);
        pace.zip(wide_end(packet)).map(lateness) > Some(TOLERANCE_NS)
    }

    /// What `packet` says about the `doubted` one.
    fn judge(&self, doubted: &Packet, packet: &Packet, step: Option<Step>) -> Option<Ruling> {
        let stepped_back = match self.step(doubted) {
            Some(Step::Forward) => return None,
            step => matches!(step, Some(Step::Back | Step::Rewritten)),
        };
        if stepped_back && key(packet) != key(doubted) {
            return None;
        }
        match step? {
            Step::Forward if is_first(doubted) && self.recall(doubted) == Recall::Different => {
                Some(Ruling::Reset)
            }
            // A new boot's count may have reached the old one's, while its clock lags the host's.
            Step::Forward if self.is_late(packet) => Some(Ruling::Unsure),
            Step::Forward => Some(Ruling::SameRun),
            // A device that was reset sends all the same packets again, up to the last.
            Step::Same
                if stepped_back && self.could_begin_run(doubted) || self.has_lasted(packet) =>
            {
                self.is_replay(packet).then_some(Ruling::Reset)
            }
            Step::Same => None,
            // A stale repeat must not cost a run, whichever of the two it is.
            Step::Back | Step::Rewritten if is_first(packet) && self.is_stale(doubted) => {
                Some(Ruling::SameRun)
            }
            Step::Back if !stepped_back && !is_first(packet) => Some(Ruling::SameRun),
            Step::Back if stepped_back && self.is_known(doubted) && self.is_known(packet) => None,
            Step::Back | Step::Rewritten => Some(Ruling::Reset),
        }
    }

    /// Whether `last` is of the doubted packet's stream, and came long after it. A link's repeats
    /// come in a burst, and a reset device's at its own pace.
    fn has_lasted(&self, last: &Packet) -> bool {
        self.held.first().is_some_and(|doubted| {
            key(doubted) == key(last) && last.facts.arrival - doubted.facts.arrival > TOLERANCE_NS
        })
    }

    /// Whether the held packets of its stream lead up to `last` as they did the first time.
    fn is_replay(&self, last: &Packet) -> bool {
        let count = |it: &Packet| it.facts.envelope.packet_seq_num.map(|count| count.raw);
        let own = self.held.iter().filter(|it| key(it) == key(last));
        let sent = count(last).zip(self.held.first().and_then(count));
        let sent = sent.and_then(|(last, first)| last.checked_sub(first));
        sent.is_none_or(|sent| 2 * own.count() as u64 >= sent)
    }

    fn steps_back(&self, packet: &Packet) -> bool {
        matches!(self.step(packet), Some(Step::Back | Step::Rewritten))
    }

    /// What the other streams, the host's clock or its own bytes say about the doubted packet.
    fn evidence(&self) -> Option<Ruling> {
        let (doubted, later) = self.held.split_first()?;
        let goes_on = |it| can_step_back(it) && self.step(it) == Some(Step::Forward);
        match self.step(doubted) {
            Some(Step::Forward) => return Some(self.rule_on_leap().unwrap_or(Ruling::Later(0))),
            Some(Step::Back | Step::Rewritten) => {}
            _ if later.iter().any(goes_on) || !self.is_late(doubted) => {
                return Some(Ruling::SameRun);
            }
            // A repeat with nothing behind it holds nothing up.
            Some(Step::Same) if later.is_empty() => return None,
            _ => return (self.ticks >= PATIENT_TICKS).then_some(Ruling::Unsure),
        }
        let is_new = |it: &Packet| self.steps_back(it) && !self.is_known(it);
        let is_replayed = |it: &Packet| match self.options.is_timed {
            true => self.has_lasted(it) && self.is_replay(it),
            false => self.could_begin_run(doubted),
        };
        if is_first(doubted) && !self.is_known(doubted)
            || later.iter().any(is_new)
            || !self.is_known(doubted) && later.iter().any(|it| self.steps_back(it))
        {
            Some(Ruling::Reset)
        } else if later.iter().any(goes_on) {
            Some(Ruling::SameRun)
        } else {
            // Repeats hold nothing up, and can wait. But a reset device goes on for as long as it likes.
            let last = later
                .iter()
                .rfind(|it| key(it) == key(doubted))
                .or(later.last());
            last.is_some_and(is_replayed).then_some(Ruling::Reset)
        }
    }

    /// With nothing else to go by, a known packet is a repeat, unless it and others could begin a
    /// run. Any other packet begins one, which loses none.
    fn best_guess(&self) -> Ruling {
        self.evidence().unwrap_or_else(|| match &self.held[..] {
            [doubted, ..] if !self.steps_back(doubted) => Ruling::Unsure,
            [doubted, _, ..] if self.could_begin_run(doubted) => Ruling::Reset,
            [doubted, ..] if self.is_stale(doubted) => Ruling::SameRun,
            [doubted] if self.is_known(doubted) => Ruling::Unsure,
            _ => Ruling::Reset,
        })
    }

    /// Whether a packet with a narrow time came so late or so early that its time may mislead.
    #[cold]
    fn leaps(&self, packet: &Packet) -> bool {
        let (Some((pace, range)), Some(account)) = (self.pace(packet), self.account(packet)) else {
            return false;
        };
        let times = account.sent.next(&self.layout, packet);
        let lateness = pace.lateness(times.end, packet.facts.arrival);
        let crosses_zero = times.begin / range > account.sent.end / range;
        // Once it has wrapped, a new boot's time may well lie ahead of the old one's.
        let may_be_boot =
            account.sent.end >= range && has_just_booted(packet, pace, times.begin % range);
        lateness > cycles_ns(range / 2, pace.frequency_hz)
            || (crosses_zero || may_be_boot) && lateness > TOLERANCE_NS
            || crosses_zero && lateness < -TOLERANCE_NS && pace.is_steady()
    }

    /// A link that held packets up has caught up by now, so the least lateness is the clock's own.
    fn rule_on_leap(&self) -> Option<Ruling> {
        let doubted = self.held.first()?;
        let ((pace, range), account) = (self.pace(doubted)?, self.account(doubted)?);
        let (first, mut times) = (account.sent.next(&self.layout, doubted), account.sent);
        let own = self.held.iter().filter(|it| key(it) == key(doubted));
        let lateness = own.map(|packet| {
            times = times.next(&self.layout, packet);
            pace.lateness(times.end, packet.facts.arrival)
        });
        let (lateness, range_ns) = (lateness.min()?, cycles_ns(range, pace.frequency_hz));
        let wraps = lateness.saturating_add(range_ns / 2).max(0) / range_ns;
        let is_explained = (lateness - wraps * range_ns).abs() <= TOLERANCE_NS;
        Some(match () {
            () if is_explained => Ruling::Later(range.saturating_mul(wraps.cast_unsigned())),
            // It has stood still, as under a debugger.
            () if first.begin.saturating_sub(account.sent.end) < range / SMOOTH_SHARE => {
                Ruling::Later(0)
            }
            () if has_just_booted(doubted, pace, first.begin % range) => Ruling::Reset,
            () => Ruling::Later(range.saturating_mul(wraps.cast_unsigned())),
        })
    }

    /// That of a packet's clock, with the number of counts after which that wraps.
    fn pace(&self, packet: &Packet) -> Option<(&Pace, u64)> {
        let pace = self.clocks.get(&self.clock_index(packet))?.pace.as_ref()?;
        let range = 1_u64.checked_shl(packet.facts.envelope.timestamp_begin?.bits)?;
        (cycles_ns(range, pace.frequency_hz) >= LEAST_RANGE_NS).then_some((pace, range))
    }

    /// Books the doubted packet as ruled, then considers the held ones afresh.
    fn apply<E>(
        &mut self,
        ruling: Ruling,
        next: &mut impl FnMut(Ruled) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut ruling, mut queue) = (Some(ruling), VecDeque::new());
        loop {
            if let Some(ruling) = ruling {
                let held = std::mem::take(&mut self.held);
                (self.held_bytes, self.ticks) = (0, 0);
                held.into_iter().rev().for_each(|it| queue.push_front(it));
                if ruling == Ruling::Reset {
                    *self = Self::new(Arc::clone(&self.layout), Arc::clone(&self.options));
                    next(Ruled::Reset)?;
                }
                if ruling == Ruling::Unsure && queue.front().is_some_and(|it| self.is_known(it)) {
                    next(Ruled::Doubt)?;
                }
                let mut is_doubted = true;
                let is_left_out = matches!(ruling, Ruling::SameRun | Ruling::Unsure);
                // The repeats that follow a repeat need no ruling of their own.
                while let Some(packet) =
                    queue.pop_front_if(|it| is_doubted || is_left_out && self.is_stale(it))
                {
                    let unseen = match ruling {
                        Ruling::Later(cycles) => Some(cycles),
                        _ => None,
                    };
                    self.book(&packet, self.step(&packet), unseen, next)?;
                    is_doubted = false;
                }
            }
            match queue.pop_front() {
                Some(packet) => ruling = self.consider(packet, next)?,
                None => return Ok(()),
            }
        }
    }

    fn is_stale(&self, packet: &Packet) -> bool {
        self.steps_back(packet) && self.is_known(packet) && !is_first(packet)
    }

    /// `unseen` are the cycles that a ruling on its clock has added.
    #[inline]
    fn book<E>(
        &mut self,
        packet: &Packet,
        step: Option<Step>,
        unseen: Option<u64>,
        next: &mut impl FnMut(Ruled) -> Result<(), E>,
    ) -> Result<(), E> {
        if step.is_some_and(|step| step != Step::Forward) {
            return match self.recall(packet) {
                Recall::Late => next(Ruled::Late),
                Recall::Repeat => next(Ruled::Duplicate),
                Recall::Different | Recall::Forgotten => {
                    next(Ruled::Doubt).and_then(|()| next(Ruled::Duplicate))
                }
            };
        }
        let slot = *self.slots.entry(key(packet)).or_insert(self.accounts.len());
        let clock = self
            .clocks
            .entry(self.clock_index(packet))
            .or_insert(Clock {
                span: (u64::MAX, 0),
                pace: None,
            });
        let account = self.accounts.get_mut(slot);
        let previous = account.map(|it| it.advance(&self.layout, packet, clock.span.1, unseen));
        if previous.is_none() {
            self.accounts
                .push(Account::open(&self.layout, packet, clock.span.1));
        }
        let (place, facts) = (self.accounts[slot].place, &packet.facts);
        clock.span = (clock.span.0.min(place.begin), clock.span.1.max(place.end));
        if self.options.is_timed {
            match clock.pace.as_mut().filter(|_| unseen.is_none()) {
                Some(pace) => pace.see(place.end, facts.arrival),
                None => {
                    let declared = self.layout.frequency_hz(facts.envelope.stream_index);
                    let frequency_hz = self.options.true_hz(declared);
                    clock.pace = Some(Pace::new(frequency_hz, place.end, facts.arrival));
                }
            }
        }
        next(Ruled::Kept(Entry {
            packet,
            slot,
            place,
            previous,
        }))
    }

    #[inline]
    fn clock_index(&self, packet: &Packet) -> usize {
        let stream = packet.facts.envelope.stream_index;
        self.layout.format.clock_index(stream).unwrap_or(usize::MAX)
    }
}

#[inline]
fn key(packet: &Packet) -> StreamKey {
    let envelope = &packet.facts.envelope;
    (envelope.stream_index, envelope.instance_id)
}

/// Whether the packet's count says that it is its stream's first since a reset.
fn is_first(packet: &Packet) -> bool {
    let count = packet.facts.envelope.packet_seq_num;
    count.is_some_and(|count| count.raw == 0)
}

fn wide_end(packet: &Packet) -> Option<u64> {
    let end = packet.facts.envelope.timestamp_end;
    end.filter(|it| it.bits == 64).map(|it| it.raw)
}

/// Whether a packet without a count shows no more `cycles` than the silence before it lasted.
fn has_just_booted(packet: &Packet, pace: &Pace, cycles: u64) -> bool {
    packet.facts.envelope.packet_seq_num.is_none()
        && cycles_ns(cycles, pace.frequency_hz)
            <= packet.facts.arrival - pace.arrival + TOLERANCE_NS
}

/// Without a count or a 64-bit time, any packet seems to go forward.
fn can_step_back(packet: &Packet) -> bool {
    let envelope = &packet.facts.envelope;
    envelope.packet_seq_num.is_some() || has_wide_time(envelope)
}
