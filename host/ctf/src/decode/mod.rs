//! Decodes packets that lie in memory.
//!
//! [`Decoder::new`] works once through the model to make a `plan`: `link` ties each length and
//! selector to its field, `compile` turns each scope into the flat operations of `ops`, and
//! `rehearsal` works out for the `table` all that an event's id decides. Then a `cursor` runs over
//! the bytes: `envelope` reads a packet's header and context, `events` finds its events, with `skim`
//! for those in the table, and `visit` reads each field's `value`, for a `tree` or as `leaves`, or
//! to `copy` them. A `wide` integer stays in the packet until it is asked for.

mod compile;
mod copy;
mod cursor;
mod envelope;
mod error;
mod events;
mod leaves;
mod link;
mod ops;
mod plan;
mod rehearsal;
mod skim;
mod table;
mod tree;
mod value;
mod visit;
mod wide;

use std::sync::Arc;

pub use envelope::{Checksum, Envelope, Reading};
pub use error::{Cause, DecodeError, EnvelopeError};
pub use events::{Bookmark, Event, Events, Scan};
pub use leaves::Leaf;
pub use value::{Member, Value};
pub use wide::WideInteger;

pub(crate) use copy::BitWriter;
pub(crate) use events::{Content, Extent};
pub(crate) use link::NodeId;
pub(crate) use skim::{Found, Progress};
pub(crate) use visit::{Compound, FieldReader, Visitor};

use crate::{Metadata, ModelError};

/// Reads the packets of one trace. It holds no state, so threads can share it.
///
/// ```
/// use hwtrace_ctf::{Decoder, Metadata, Scope, Value};
///
/// let metadata = Metadata::from_tsdl(
///     "trace { major = 1; minor = 8; byte_order = le; };
///      event { name = sample; fields := struct { integer { size = 16; } level; }; };",
/// )?;
/// let decoder = Decoder::new(metadata.into())?;
/// let packet = [1, 0, 2, 0];
/// let envelope = decoder.envelope(&packet)?;
/// assert_eq!(decoder.scan(&packet, &envelope, 0, &mut [])?.events, 2);
///
/// let last = decoder.events(&packet, &envelope, 0)?.last().unwrap()?;
/// let payload = last.value(Scope::Payload)?.unwrap();
/// assert_eq!(payload.get("level"), Some(&Value::Unsigned(2)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Decoder {
    metadata: Arc<Metadata>,
    plan: plan::Plan,
}

impl Decoder {
    /// Compiles `metadata`.
    ///
    /// # Errors
    /// The model contradicts itself or passes a [limit](crate::limits).
    pub fn new(metadata: Arc<Metadata>) -> Result<Self, ModelError> {
        let plan = compile::compile(&metadata, link::link(&metadata)?);
        Ok(Self { metadata, plan })
    }

    /// The model that it decodes by.
    pub fn metadata(&self) -> &Arc<Metadata> {
        &self.metadata
    }

    /// Whether the events of a stream class have a time.
    pub(crate) fn has_time(&self, stream_index: usize) -> bool {
        self.plan.streams[stream_index].has_time
    }

    /// Events keep their layout when they move by a multiple of this many bytes.
    pub(crate) fn period_bytes(&self) -> u64 {
        u64::from(self.plan.largest_alignment / 8)
    }
}
