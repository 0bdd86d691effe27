//! One stream of a running capture, with what is held back of it.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use hwtrace_ctf::{Bookmark, Envelope, Metadata};

use super::packet::SharedDecoder;
use crate::engine::Change;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Merged,
    Direct,
    /// It only tells when the others were recorded.
    Background,
    Ignored,
}

pub struct Feed {
    /// Its metadata, and the position of its class there.
    pub class: (Arc<Metadata>, usize),
    pub treatment: Treatment,
    /// How many of its events have been given.
    pub events: u64,
    /// When its cycle 0 was, and how fast it counts.
    pub clock: Option<(i64, u64)>,
    /// The end of its last packet.
    pub reached: Option<i64>,
    /// Each with its time, or with that of its next event.
    pub held: VecDeque<(i64, Item<'static>)>,
}

pub enum Item<'a> {
    Change(Change),
    Events(Box<Events<'a>>),
}

pub struct Events<'a> {
    pub decoder: SharedDecoder,
    pub bytes: Cow<'a, [u8]>,
    pub envelope: Envelope,
    pub begin_cycle: u64,
    pub arrival: i64,
    pub next: Option<Bookmark>,
}

impl Item<'_> {
    /// Roughly its memory while it is held back.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Change(_) => size_of::<Events>(),
            Self::Events(events) => size_of::<Events>() + events.bytes.len(),
        }
    }
}

impl Feed {
    /// The time up to which all of it has been given.
    pub fn told(&self) -> Option<i64> {
        self.held.front().map(|(time, _)| *time).or(self.reached)
    }

    /// It rounds as a stored trace's reader does.
    #[inline]
    pub fn time(&self, cycle: u64, arrival: i64) -> i64 {
        match self.clock {
            Some((zero, 1_000_000_000)) => zero.saturating_add_unsigned(cycle),
            Some((zero, hz)) => zero.saturating_add((1e9 * cycle as f64 / hz as f64) as i64),
            None => arrival,
        }
    }
}
