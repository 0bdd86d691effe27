//! Finds where the events of a bare stream begin. Nothing marks that, so it is guesswork.
//!
//! An event is believed once a *chain* of others follows it, each beginning where the last ends.
//! A chain breaks at bytes that do not decode, or where the time leaps away and comes back. What
//! lies just before a break is given up too, since bytes may be missing from it, and the search
//! goes on one byte at a time. Two things end a chain and leave it whole: an event that the metadata
//! lacks, whose time fits; and the zeros of memory that was never written.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::pace::Pace;
use super::packer::{Event, Packer};
use crate::amount::Moment;
use crate::layout::{BareShape, Reading};

/// How many events must follow one.
const CHAIN_EVENTS: usize = 12;

/// The same, where no more bytes are coming.
const SHORT_CHAIN_EVENTS: usize = 3;

/// Bytes that are out of step soon fall into step by chance, after up to so many false events.
const STRAY_EVENTS: usize = 5;

/// How many of those are feared at a chain's start when its times give no clue.
const LEADING_STRAYS: usize = 2;

/// So many zeros are unwritten memory and no events: if the bytes end with them, and even if not.
const ZERO_BYTES: [usize; 2] = [16, 64 << 10];

/// An id that comes less often than this may be the work of a cut.
pub const UNDECLARED_TIMES: u64 = 3;

/// So many different ids are counted that the metadata lacks.
const UNDECLARED_IDS: usize = 256;

/// What to do about a chain that is short because the bytes end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    Wait,
    /// If the bytes end with an event, believe as far as the time runs smoothly.
    Brisk,
    /// If they do, believe all.
    Idle,
    End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// At the link's first byte, which as a rule begins an event.
    Start,
    InStep,
    Searching,
}

pub struct Splitter {
    shape: Arc<BareShape>,
    pace: Pace,
    buffer: Vec<u8>,
    arrival: Moment,
    /// Where in `buffer` the chain begins and ends.
    start: usize,
    end: usize,
    chain: VecDeque<Event>,
    state: State,
    /// Of the last event that was believed, and of the one before.
    time: Option<u64>,
    earlier_time: Option<u64>,
    /// How many zeros the buffer ends with.
    zeros: usize,
    pub skipped: u64,
    /// How often each id has come that the metadata lacks.
    pub undeclared: BTreeMap<u64, u64>,
}

impl Splitter {
    pub fn new(shape: Arc<BareShape>, pace: Pace) -> Self {
        Self {
            shape,
            pace,
            buffer: Vec::new(),
            arrival: 0,
            start: 0,
            end: 0,
            chain: VecDeque::new(),
            state: State::Start,
            time: None,
            earlier_time: None,
            zeros: 0,
            skipped: 0,
            undeclared: BTreeMap::new(),
        }
    }

    pub fn push(&mut self, bytes: &[u8], arrival: Moment) {
        self.buffer.drain(..self.start);
        (self.start, self.end) = (0, self.end - self.start);
        self.buffer.extend(bytes);
        self.arrival = arrival;
        let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
        self.zeros = zeros + if zeros == bytes.len() { self.zeros } else { 0 };
    }

    /// Gives `packer` the events that can be believed by now.
    pub fn split(&mut self, patience: Patience, packer: &mut Packer) {
        while self.start < self.buffer.len() {
            let (rest, reading) = (
                self.buffer.len() - self.end,
                self.shape.read(&self.buffer[self.end..]),
            );
            let is_event = matches!(reading, Reading::Event { .. });
            if (1..=self.zeros).contains(&rest) && (rest >= ZERO_BYTES[0] || !is_event) {
                if patience != Patience::End && rest < ZERO_BYTES[1] {
                    break;
                }
                self.buffer.truncate(self.end);
                (self.skipped, self.zeros) = (self.skipped + rest as u64, 0);
                self.split(Patience::End, packer);
                packer.mark_gap();
                continue;
            }
            match reading {
                Reading::Event { time, .. } if time > self.pace.latest => self.break_chain(packer),
                Reading::Event { bits, time } => {
                    if let Some(strays) = self.strays_before(time) {
                        self.chain.truncate(self.chain.len() - strays);
                        self.break_chain(packer);
                        continue;
                    }
                    let arrival = self.arrival;
                    let event = Event {
                        bits,
                        time,
                        arrival,
                    };
                    self.end += event.bytes();
                    self.chain.push_back(event);
                    if self.chain.len() > CHAIN_EVENTS && self.fall_into_step(packer) {
                        self.believe(1, packer);
                    }
                }
                Reading::Undeclared { id, bits, time } if self.leads_up_to(id, time) => {
                    if self.fall_into_step(packer) {
                        self.believe(self.chain.len(), packer);
                        self.pass_undeclared(id, bits.div_ceil(8) as usize, time, packer);
                    }
                }
                Reading::Bad | Reading::Undeclared { .. } => self.break_chain(packer),
                Reading::Short if self.settle(patience, packer) => {}
                Reading::Short => break,
            }
        }
        if patience == Patience::End {
            self.state = State::Start;
        }
    }

    /// Deals with a chain that the bytes' end cuts short, and tells whether to go on.
    fn settle(&mut self, patience: Patience, packer: &mut Packer) -> bool {
        let is_exact = self.end == self.buffer.len();
        let is_likely = match self.state {
            State::InStep => true,
            State::Start if is_exact => true,
            _ => self.chain.len() > SHORT_CHAIN_EVENTS || is_exact && self.smooth_events() > 0,
        };
        match patience {
            Patience::Brisk if is_exact && self.state == State::InStep => {
                self.believe(self.smooth_events(), packer);
            }
            Patience::Idle if is_exact && is_likely => {
                if !self.fall_into_step(packer) {
                    return true;
                }
                self.believe(self.chain.len(), packer);
            }
            Patience::End if is_likely => {
                if !self.fall_into_step(packer) {
                    return true;
                }
                self.believe(self.chain.len(), packer);
                self.skip(self.buffer.len() - self.start, packer);
            }
            Patience::End => {
                self.skip(1, packer);
                return true;
            }
            _ => {}
        }
        false
    }

    /// Whether the clock runs smoothly from the last believed event, through the chain, to a header with
    /// this `id` and `time`. Bytes that are out of step must not pass for that, and zeros are common there.
    fn leads_up_to(&self, id: u64, time: u64) -> bool {
        let (pace, is_known) = (
            self.pace,
            self.undeclared.get(&id) >= Some(&UNDECLARED_TIMES),
        );
        let times = self
            .time
            .into_iter()
            .chain(self.chain.iter().map(|it| it.time));
        let mut steps = times.clone().zip(times.clone().skip(1));
        let fits = |last| {
            pace.is_close(last, time) && last != time || is_known && pace.is_near(last, time)
        };
        let is_in_step = match self.state {
            State::InStep => steps.all(|(from, to)| pace.is_near(from, to)),
            _ => {
                self.chain.len() > SHORT_CHAIN_EVENTS
                    && steps.all(|(from, to)| pace.is_close(from, to) && from != to)
            }
        };
        pace.mask > 0 && time != 0 && is_in_step && times.last().is_some_and(fits)
    }

    /// Nothing tells how long such an event is, so the search goes on after its header.
    fn pass_undeclared(&mut self, id: u64, header_bytes: usize, time: u64, packer: &mut Packer) {
        if self.undeclared.len() < UNDECLARED_IDS || self.undeclared.contains_key(&id) {
            *self.undeclared.entry(id).or_default() += 1;
        }
        self.earlier_time = self.time.replace(time);
        self.skip(header_bytes, packer);
    }

    /// The times of the last believed events, and then of the chain.
    fn times(&self) -> impl DoubleEndedIterator<Item = u64> + Clone {
        let believed = [self.earlier_time, self.time].into_iter().flatten();
        believed.chain(self.chain.iter().map(|event| event.time))
    }

    fn steps(&self) -> impl Iterator<Item = (u64, u64)> {
        let times = self.chain.iter().map(|event| event.time);
        times.clone().zip(times.skip(1))
    }

    /// How many of the chain's first events follow the last believed one without a leap.
    fn smooth_events(&self) -> usize {
        let first = self.time.zip(self.chain.front().map(|event| event.time));
        let steps = first
            .into_iter()
            .flat_map(|first| [first].into_iter().chain(self.steps()));
        steps
            .take_while(|&(from, to)| self.pace.is_near(from, to))
            .count()
    }

    /// How many of the chain's last events are false, if `time` takes up from before them: the
    /// clock would have had to go all the way round within a few events.
    fn strays_before(&self, time: u64) -> Option<usize> {
        let (pace, bases) = (self.pace, self.times().rev());
        let (mut later, mut travelled) = (time, 0);
        for (strays, base) in bases.take(1 + STRAY_EVENTS).enumerate() {
            travelled += pace.travel(base, later, self.state != State::Searching);
            later = base;
            if (1..=self.chain.len()).contains(&strays)
                && travelled > i128::from(pace.mask / 2)
                && pace.is_near(base, time)
                && self.clues_of_damage(strays, pace.is_close(base, time)) >= 2
            {
                return Some(strays);
            }
        }
        None
    }

    /// A slow stream's clock also goes round within a few events. What speaks against that is a
    /// close landing, a burst just before the `strays`, and either a longer stretch without a leap
    /// or damage that is already known.
    fn clues_of_damage(&self, strays: usize, lands_close: bool) -> usize {
        let before = self.times().rev().skip(strays);
        let steps = before.clone().skip(1).zip(before);
        let mut last = steps.clone().take(1);
        let was_busy = last.any(|(from, to)| self.pace.is_close(from, to));
        let smooth = steps.take_while(|&(from, to)| self.pace.is_near(from, to));
        let is_odd = smooth.count() > STRAY_EVENTS || self.state == State::Searching;
        usize::from(lands_close) + usize::from(was_busy) + usize::from(is_odd)
    }

    /// Leaves out those of a new chain's first events that may be false. Gives `false`, and moves
    /// on, if all of it is: bytes out of step can show the same time in event after event.
    fn fall_into_step(&mut self, packer: &mut Packer) -> bool {
        let pace = self.pace;
        let is_stuck = || self.chain.len() > 1 && self.steps().all(|(from, to)| from == to);
        let strays = match self.state {
            State::InStep => return true,
            State::Start => {
                let is_leap = |&((from, to), _): &(_, usize)| !pace.is_near(from, to);
                let leaps = self.steps().zip(1..).filter(is_leap);
                let mut first = self.steps().take(1);
                let begins_busy = first.any(|(from, to)| from != to && pace.is_close(from, to));
                let is_telling = |count: &usize| {
                    *count <= LEADING_STRAYS && self.chain.len() > CHAIN_EVENTS && !begins_busy
                };
                leaps
                    .last()
                    .map(|(_, count)| count)
                    .filter(is_telling)
                    .unwrap_or(0)
            }
            State::Searching if pace.mask > 0 && is_stuck() => {
                self.skip(1, packer);
                return false;
            }
            State::Searching => {
                let resumes =
                    |event: &Event| self.time.is_some_and(|it| pace.is_close(it, event.time));
                let is_busy = |(from, to)| pace.is_close(from, to);
                let first = self.chain.iter().position(resumes);
                (first.or_else(|| self.steps().position(is_busy)))
                    .unwrap_or(LEADING_STRAYS.min(self.chain.len()))
            }
        };
        let bytes: usize = self.chain.drain(..strays).map(|event| event.bytes()).sum();
        self.start += bytes;
        self.skipped += bytes as u64;
        if bytes > 0 {
            packer.mark_gap();
        }
        self.state = State::InStep;
        true
    }

    /// Keeps the events up to the first leap, but for the last of them, and searches on from there.
    fn break_chain(&mut self, packer: &mut Packer) {
        if self.state == State::InStep {
            self.believe(self.smooth_events().saturating_sub(1), packer);
        }
        self.skip(1, packer);
    }

    fn believe(&mut self, count: usize, packer: &mut Packer) {
        for event in self.chain.drain(..count) {
            if !packer.add(event, &self.buffer[self.start..][..event.bytes()]) {
                self.skipped += event.bytes() as u64;
            }
            self.start += event.bytes();
            self.earlier_time = self.time.replace(event.time);
        }
    }

    /// Gives up the chain, and so many bytes from its start.
    fn skip(&mut self, bytes: usize, packer: &mut Packer) {
        if bytes > 0 {
            packer.mark_gap();
        }
        self.chain.clear();
        self.start += bytes;
        self.skipped += bytes as u64;
        (self.end, self.state) = (self.start, State::Searching);
    }
}
