//! What a decoder works out in advance.

use super::link::{Node, Roots};
use super::ops::Op;
use super::table::Table;

/// All that a decoder works out in advance. Streams and events are in the model's order.
#[derive(Debug)]
pub(super) struct Plan {
    pub nodes: Vec<Node>,
    pub packet_header: Box<[Op]>,
    pub streams: Vec<StreamPlan>,
    pub stream_ids: Ids,
    /// No field is aligned to more bits than this.
    pub largest_alignment: u32,
}

#[derive(Debug)]
pub(super) struct StreamPlan {
    pub roots: Roots,
    pub refers_to_packet: bool,
    pub refers_to_header: bool,
    pub has_time: bool,
    pub packet_context: Box<[Op]>,
    pub event_header: Box<[Op]>,
    pub event_context: Box<[Op]>,
    /// The slots below this one are filled before an event's body.
    pub shared_slots: u32,
    /// The alignment of an event's start.
    pub event_alignment: u32,
    pub events: Vec<EventPlan>,
    pub event_ids: Ids,
    pub table: Table,
}

#[derive(Debug)]
pub(super) struct EventPlan {
    pub roots: Roots,
    /// The event's own context and its payload.
    pub body: Box<[Op]>,
}

/// Finds the index of a class by its id.
#[derive(Debug)]
pub(super) struct Ids(Vec<(u64, usize)>);

impl Ids {
    pub fn new(ids: impl Iterator<Item = u64>) -> Self {
        let mut sorted: Vec<_> = ids.zip(0..).collect();
        sorted.sort_unstable();
        Self(sorted)
    }

    /// With no id, the only class.
    #[inline]
    pub fn index(&self, id: Option<u64>) -> Option<usize> {
        let Some(id) = id else {
            return (self.0.len() == 1).then_some(0);
        };
        match self.0.get(id as usize) {
            Some(&(dense, index)) if dense == id => Some(index),
            _ => Some(self.0[self.0.binary_search_by_key(&id, |entry| entry.0).ok()?].1),
        }
    }
}
