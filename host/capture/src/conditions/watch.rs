//! Follows the packets, and says when a condition is met.
//!
//! Each stream is timed by its own packets. A loss ends all its waits, since the event that was
//! waited for may be among what was lost.

use std::collections::BTreeSet;

use hwtrace_ctf::{Event, Metadata};

use super::rule::{self, Rule, Rules};
use super::{Condition, ConditionError, Form};
use crate::amount::{Moment, nanoseconds};
use crate::sources::OpenSpans;
use crate::store::Dated;

/// The times at which a condition was met.
#[derive(Clone, Copy)]
pub struct Alarms {
    pub first: Moment,
    pub last: Moment,
    pub count: u64,
}

impl Alarms {
    pub fn one(moment: Moment) -> Self {
        Self {
            first: moment,
            last: moment,
            count: 1,
        }
    }

    fn add(alarms: &mut Option<Self>, moment: Moment) {
        *alarms = Some(alarms.map_or(Self::one(moment), |alarms| Self {
            first: alarms.first.min(moment),
            last: alarms.last.max(moment),
            count: alarms.count + 1,
        }));
    }
}

pub struct Watch {
    condition: Condition,
    rules: Rules,
    /// How long a wait may last.
    limit: i128,
    /// By slot.
    waits: Vec<Waits>,
    /// The wait for a run's first such event, from whichever stream.
    first: Waits,
    spans: OpenSpans<Wait>,
    /// Tells waits with the same deadline apart.
    serial: u64,
}

/// A deadline, and a serial number.
type Wait = (Moment, u64);

#[derive(Default)]
struct Waits {
    /// Whether the event's absence counts, which it does until another stream shows it or, for a
    /// stream's own, once that has.
    is_expected: bool,
    silence: Option<Moment>,
    spans: BTreeSet<Wait>,
    /// The end of the stream's last packet, if the stream can meet the condition.
    seen_until: Option<Moment>,
}

impl Waits {
    /// Gives up those whose deadline is before `now`.
    fn expire(&mut self, now: Moment, alarms: &mut Option<Alarms>) {
        if let Some(deadline) = self.silence.take_if(|deadline| *deadline < now) {
            Alarms::add(alarms, deadline);
        }
        while let Some(&(deadline, _)) = self.spans.first().filter(|wait| wait.0 < now) {
            self.spans.pop_first();
            Alarms::add(alarms, deadline);
        }
    }

    /// Forgets the spans, and times any silence anew.
    fn restart(&mut self, deadline: Moment) {
        self.spans.clear();
        self.silence = self.is_expected.then_some(deadline);
    }
}

impl Watch {
    pub fn new(condition: &Condition) -> Self {
        Self {
            limit: match condition.form {
                Form::Match(_) => 0,
                Form::Silent(_, limit) | Form::Open(_, limit) => nanoseconds(limit),
            },
            condition: condition.clone(),
            rules: Rules::new(),
            waits: Vec::new(),
            first: Waits::default(),
            spans: OpenSpans::default(),
            serial: 0,
        }
    }

    pub fn text(&self) -> &str {
        &self.condition.text
    }

    /// Goes on with other metadata. If that fails, the condition is not met until the next.
    pub fn bind(&mut self, metadata: &Metadata) -> Result<(), ConditionError> {
        self.rules.clear();
        self.rules = rule::bind(&self.condition.form, metadata).map_err(|cause| {
            let text = self.condition.text.clone();
            ConditionError { text, cause }
        })?;
        Ok(())
    }

    pub fn see(&mut self, packet: Dated, alarms: &mut Option<Alarms>) {
        let (entry, facts) = (packet.entry, &packet.entry.packet.facts);
        let begin = packet.moment(entry.place.begin);
        if entry.previous.is_none() {
            self.begin_stream(entry.slot, begin);
        }
        let class = facts.envelope.stream_index;
        if self.rules.get(class).is_none_or(Vec::is_empty) {
            return;
        }
        self.waits[entry.slot].seen_until = Some(packet.end());
        if entry.follows_loss() {
            self.restart(entry.slot, begin);
        }
        // Discarded events may lie anywhere in the packet, so no wait runs out within it.
        let is_whole = entry.discards() == 0;
        let decoder = packet.run.layout.recast_decoder();
        let events = decoder.events(&entry.packet.bytes, &facts.envelope, entry.place.begin);
        for event in events.into_iter().flatten().map_while(Result::ok) {
            self.see_event(packet, &event, is_whole, alarms);
        }
        match is_whole {
            true => self.expire(entry.slot, packet.end(), alarms),
            false => self.restart(entry.slot, packet.end()),
        }
    }

    /// The earliest moment for which a packet that is still on its way may meet the condition.
    pub fn undecided_from(&self) -> Option<Moment> {
        self.waits.iter().filter_map(|waits| waits.seen_until).min()
    }

    /// Takes it that no stream has anything more to tell from before `moment`.
    pub fn wait(&mut self, moment: Moment, alarms: &mut Option<Alarms>) {
        if self.limit > 0 {
            let waits = self.waits.iter_mut().chain([&mut self.first]);
            waits.for_each(|waits| waits.expire(moment, alarms));
        }
    }

    fn begin_stream(&mut self, slot: usize, begin: Moment) {
        if slot == 0 {
            (self.waits, self.spans) = Default::default();
            self.first.is_expected =
                matches!(self.condition.form, Form::Silent(..)) && !self.rules.is_empty();
            self.first.restart(begin + self.limit);
        }
        self.waits.push(Waits::default());
    }

    #[inline]
    fn see_event(
        &mut self,
        packet: Dated,
        event: &Event,
        is_whole: bool,
        alarms: &mut Option<Alarms>,
    ) {
        let (slot, class) = (
            packet.entry.slot,
            packet.entry.packet.facts.envelope.stream_index,
        );
        let Some(rule) = &self.rules[class][event.class_index()] else {
            return;
        };
        let moment = || packet.moment(event.clock());
        let waits = &mut self.waits[slot];
        if is_whole && !matches!(rule, Rule::Match(_)) {
            self.first.expire(moment(), alarms);
            waits.expire(moment(), alarms);
        }
        match rule {
            Rule::Match(tests) => {
                if tests.iter().all(|test| test.passes(event)) {
                    Alarms::add(alarms, moment());
                }
            }
            Rule::Heard => {
                self.first = Waits::default();
                waits.is_expected = true;
                waits.restart(moment() + self.limit);
            }
            Rule::Edge(edge) => match edge.key(event) {
                Ok(key) if edge.is_begin => self.spans.begin(slot, key, || {
                    self.serial += 1;
                    let wait = (moment() + self.limit, self.serial);
                    waits.spans.insert(wait);
                    wait
                }),
                Ok(key) => {
                    if let Some(wait) = self.spans.end(slot, key) {
                        waits.spans.remove(&wait);
                    }
                }
                Err(_) => {}
            },
        }
    }

    fn expire(&mut self, slot: usize, now: Moment, alarms: &mut Option<Alarms>) {
        self.first.expire(now, alarms);
        self.waits[slot].expire(now, alarms);
    }

    fn restart(&mut self, slot: usize, now: Moment) {
        self.spans.abandon(slot);
        self.first.restart(now + self.limit);
        self.waits[slot].restart(now + self.limit);
    }
}
