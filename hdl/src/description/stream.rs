//! Sources that share a buffer and a count of drops.

use super::event::Event;
use super::source::{Net, Source};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    pub name: String,
    pub buffer_bytes: u64,
    /// How many events it takes in one of its sources' cycles, unless it takes all.
    pub at_once: Option<u32>,
    /// Its sources' clock, where that is not `clk`. Their periods count its cycles.
    pub clock: Option<OwnClock>,
    /// Whether it waits for the trigger.
    pub history: bool,
    /// Whether this is the stream in which the emitter reports on itself.
    pub is_status: bool,
    /// In the order declared.
    pub sources: Vec<Source>,
}

impl Stream {
    /// In the order of their ids.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> + Clone {
        self.sources.iter().flat_map(|source| &source.events)
    }

    /// Those that a table of the description stands for.
    pub fn declared_sources(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|source| !source.is_continuation)
    }

    /// How many of its sources can drop an event by themselves.
    pub fn losers(&self) -> u32 {
        let losers = self.sources.iter().filter(|it| it.hears(&Net::Lost));
        losers.count() as u32
    }

    /// How many of its sources' cycles one row of its buffer holds.
    pub fn lanes(&self) -> u32 {
        self.clock.map_or(1, |clock| clock.lanes)
    }

    /// The events that one row can hold: all of them, once for each lane.
    pub fn places(&self) -> impl Iterator<Item = &Event> {
        (0..self.lanes()).flat_map(|_| self.events())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnClock {
    pub hz: u64,
    /// How many of its cycles cross together: floor(1.01 x its clock / `clk`) + 1.
    pub lanes: u32,
}
