//! A producer's metadata, checked for what a capture needs of it.
//!
//! | Module | Its job |
//! |---|---|
//! | `link` | its packets on the link: [`Layout`] |
//! | `bare` | the events of a producer that sends no packets, and the packets that they get |
//! | `recast` | what Babeltrace cannot read of the proposal before CTF 1.7 |
//! | `format`, `envelope` | the metadata and the packets as they are stored |
//! | `fields` | looks through the metadata |
//! | `error` | why a producer cannot be captured |

mod bare;
mod envelope;
mod error;
mod fields;
mod format;
mod link;
mod recast;

pub(crate) use self::bare::{BareShape, Reading};
pub use self::error::LayoutError;

pub use self::link::Layout;
