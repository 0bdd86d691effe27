//! What to record, and where.

use std::path::PathBuf;
use std::sync::Arc;

use hwtrace_analysis::Orders;
use hwtrace_ctf::{Clock, Key, Unpacker};
use hwtrace_query::Query;

use crate::amount::Amount;
use crate::control::Order;
use crate::layout::Layout;
use crate::names::Names;
use crate::packet::MAX_PACKET_BYTES;

/// What to record, and where.
#[derive(Clone, Debug)]
pub struct Options {
    /// The output folder, which must be new or empty.
    pub dir: PathBuf,
    /// One for each link. Of several, each has a folder of its name.
    pub devices: Vec<DeviceOptions>,
    /// The event that all devices see at the same instant.
    pub sync: Option<String>,
    /// How much goes into one piece.
    pub rotation: Amount,
    /// The oldest pieces are deleted to keep the folder within this.
    pub keep_bytes: Option<u64>,
    /// Store nothing until a trigger, and then this much from before it.
    pub before: Option<Amount>,
    /// How much to store after a trigger, or after a condition that stops the capture.
    pub after: Amount,
    /// Each is a trigger.
    pub triggers: Vec<Query>,
    /// Each is a trigger that ends the capture.
    pub stops: Vec<Query>,
    /// How those pair the spans of these names, in place of the metadata's order.
    pub orders_of_spans: Orders,
}

/// What is particular to one link.
#[derive(Clone, Debug)]
pub struct DeviceOptions {
    /// It is empty if there is only one.
    pub name: String,
    /// For a device that does not announce its metadata.
    pub layout: Option<Arc<Layout>>,
    /// The frequency of its timestamps, whatever its metadata declares.
    pub frequency_hz: Option<u64>,
    /// Larger packets count as corrupt. At most [`DeviceOptions::MAX_PACKET_CEILING`].
    pub max_packet_bytes: usize,
    /// The key of encrypted packets.
    pub key: Option<Key>,
    /// A new file in which to keep the link's bytes too. Their times go into another beside it.
    pub raw: Option<PathBuf>,
    /// What a [`Capture`](crate::Capture) has the device do first. One that it cannot do ends the capture.
    pub orders: Vec<Order>,
    /// Whether a capture that is stopped first has the device send all that it holds.
    pub flush: bool,
    /// Whether the capture ends once a trigger that fires once has sent its window.
    pub ends_when_spent: bool,
    /// Whether the time of each input is when it arrived from the device.
    pub is_timed: bool,
    /// Whether the bytes come only once. Files are synced if so, and unreadable bytes are kept.
    pub is_live: bool,
}

impl Options {
    /// The defaults, with one device.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            devices: vec![DeviceOptions::default()],
            sync: None,
            rotation: Amount::default(),
            keep_bytes: None,
            before: None,
            after: Amount::default(),
            triggers: Vec::new(),
            stops: Vec::new(),
            orders_of_spans: Orders::new(),
        }
    }

    /// Its conditions, and the spans and the event that it names.
    pub fn names(&self) -> Names {
        let spans = self.orders_of_spans.iter().map(|(name, _)| name.clone());
        Names {
            queries: self.triggers.iter().chain(&self.stops).cloned().collect(),
            spans: spans.collect(),
            sync: self.sync.clone(),
        }
    }

    /// Whether a run's folder holds traces, rather than being one.
    pub(crate) fn has_parts(&self) -> bool {
        self.rotation != Amount::default() || self.keep_bytes.is_some() || self.before.is_some()
    }
}

impl Default for DeviceOptions {
    fn default() -> Self {
        Self {
            name: String::new(),
            layout: None,
            frequency_hz: None,
            max_packet_bytes: 16 << 20,
            key: None,
            raw: None,
            orders: Vec::new(),
            flush: false,
            ends_when_spent: false,
            is_timed: false,
            is_live: false,
        }
    }
}

impl DeviceOptions {
    /// The most that `max_packet_bytes` can be.
    pub const MAX_PACKET_CEILING: usize = MAX_PACKET_BYTES;

    /// What makes packets plain, and holds them to their limit.
    pub fn unpacker(&self) -> Unpacker {
        Unpacker::new(self.key.clone(), self.max_packet_bytes)
    }

    /// The true frequency of timestamps for which the metadata declares this one, or none.
    pub(crate) fn true_hz(&self, declared_hz: Option<u64>) -> u64 {
        (self.frequency_hz.or(declared_hz)).unwrap_or(Clock::DEFAULT_HZ)
    }
}
