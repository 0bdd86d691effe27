//! One stream of a running capture, with what is held back of it.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use hwtrace_ctf::{Bookmark, Dates, Envelope, Metadata};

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
    /// The position of its device, and the number of its run.
    pub run: (usize, u64),
    /// Whether it has had its last packet.
    pub is_over: bool,
    /// Whether it is the trigger's, and has had a gap in which a window may have ended.
    pub may_follow_window: bool,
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
    pub dates: Option<Dates>,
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
        let reached = self.reached.filter(|_| !self.is_over);
        self.held.front().map(|(time, _)| *time).or(reached)
    }
}

/// An event with no timestamp has the time of its packet's `arrival`.
#[inline]
pub fn time_of(cycle: u64, dates: Option<&Dates>, arrival: i64) -> i64 {
    dates.map_or(arrival, |dates| dates.date_of(cycle))
}
