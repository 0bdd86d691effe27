//! Layouts of the proposal before CTF 1.7 that Babeltrace cannot read, recast so that it can.
//!
//! | Declared | Stored |
//! |---|---|
//! | a variant whose tag lies in an earlier scope | with a copy of the tag, `_NAME_tag`, at the start of its own |
//! | an event's context with a variant or a sequence | as the payload's member `context` |
//! | a floating-point number that is neither a `float` nor a `double` | as a `double` |
//!
//! `types` recasts the metadata, and `values` the events of `packets`. Those are the only events that
//! are not stored as they came.

mod packets;
mod types;
mod values;

pub(super) use self::packets::Recast;
