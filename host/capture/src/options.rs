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
use crate::tap::Inlet;

/// What to record, and where.
#[derive(Clone, Debug)]
pub struct Options {
    /// The output folder, which must be new or empty.
    pub dir: PathBuf,
    /// For a device that does not announce its metadata.
    pub layout: Option<Arc<Layout>>,
    /// The frequency of timestamps whose metadata declares no clock.
    pub assumed_hz: u64,
    /// Larger packets count as corrupt. At most [`Options::MAX_PACKET_CEILING`].
    pub max_packet_bytes: usize,
    /// The key of encrypted packets.
    pub key: Option<Key>,
    /// A new file in which to keep the link's bytes too.
    pub raw: Option<PathBuf>,
    /// What a [`Capture`](crate::Capture) has the device do first. One that it cannot do ends the capture.
    pub orders: Vec<Order>,
    /// Whether a capture that is stopped first has the device send all that it holds.
    pub flush: bool,
    /// Where copies of the packets go.
    pub tap: Option<Inlet>,
    /// Whether the bytes come only once, and at the device's pace. Files are synced if so, and
    /// time passes for the conditions while nothing arrives.
    pub is_live: bool,
    /// How much goes into one piece.
    pub rotation: Amount,
    /// The oldest pieces are deleted to keep all of them within this.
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

impl Options {
    /// Sizes are stored in bits, in as few as 32 of them, and our envelope can be the longer.
    pub const MAX_PACKET_CEILING: usize = 500 << 20;

    /// The defaults.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            layout: None,
            assumed_hz: Clock::DEFAULT_HZ,
            max_packet_bytes: 16 << 20,
            key: None,
            raw: None,
            orders: Vec::new(),
            flush: false,
            tap: None,
            is_live: false,
            rotation: Amount::default(),
            keep_bytes: None,
            before: None,
            after: Amount::default(),
            triggers: Vec::new(),
            stops: Vec::new(),
            orders_of_spans: Orders::new(),
        }
    }

    /// Its conditions, and the spans that it names.
    pub fn names(&self) -> Names {
        Names {
            queries: self.triggers.iter().chain(&self.stops).cloned().collect(),
            spans: self
                .orders_of_spans
                .iter()
                .map(|(name, _)| name.clone())
                .collect(),
        }
    }

    /// What makes packets plain, and holds them to their limit.
    pub fn unpacker(&self) -> Unpacker {
        Unpacker::new(self.key.clone(), self.max_packet_bytes)
    }

    /// Whether a run's folder holds traces, rather than being one.
    pub(crate) fn has_parts(&self) -> bool {
        self.rotation != Amount::default() || self.keep_bytes.is_some() || self.before.is_some()
    }
}
