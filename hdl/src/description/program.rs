//! What a programmable trigger is built with, and where it sees each field.

use super::event::Event;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub comparators: u32,
    pub steps: u32,
    pub trigger: Inputs,
    /// Unless it has no event to filter.
    pub filter: Option<Inputs>,
}

/// What comparators choose among: fields, packed into words of 32 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// The first `events` are events, and the rest are states.
    pub list: Vec<Input>,
    pub events: u32,
    bits: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub event: Event,
    /// For each of its fields, the bit of the words at which it begins, if it is there.
    pub places: Vec<Option<u32>>,
}

impl Program {
    /// From the cycle in which a loaded condition holds to the stamp of the firing.
    pub fn delay_cycles(&self) -> u32 {
        6 + self.steps
    }
}

impl Inputs {
    /// Adds an event with the fields that `is_seen` picks by position. None lies in more words than it must.
    pub fn add(&mut self, event: &Event, is_seen: impl Fn(usize) -> bool) {
        let mut places = vec![None; event.fields.len()];
        for (index, field) in (event.fields.iter().enumerate()).filter(|it| is_seen(it.0)) {
            if self.bits % 32 + field.bits > 32 {
                self.bits = self.bits.next_multiple_of(32);
            }
            places[index] = Some(self.bits);
            self.bits += field.bits;
        }
        let event = event.clone();
        self.list.push(Input { event, places });
    }

    pub fn words(&self) -> u32 {
        self.bits.div_ceil(32).max(1)
    }
}
