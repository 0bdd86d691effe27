//! A producer's metadata, checked for what a capture needs of it.
//!
//! | Module | Its job |
//! |---|---|
//! | `link` | its packets on the link: [`Layout`] |
//! | `bare` | the events of a producer that sends no packets, and the packets that they get |
//! | `recast` | what Babeltrace cannot read of the proposal before CTF 1.7 |
//! | `lanes`, `expansion` | what our emitter sends in a short form, and the events that it is stored as |
//! | `format`, `envelope` | the metadata and the packets as they are stored |
//! | `fields` | looks through the metadata |
//! | `error` | why a producer cannot be captured |

mod bare;
mod envelope;
mod error;
mod expansion;
mod fields;
mod format;
mod lanes;
mod link;
mod recast;

pub(crate) use self::bare::{BareShape, Reading};
pub use self::error::LayoutError;
pub(crate) use self::expansion::{Expansion, Fate, SETTING_ID, WATCH_ID};
pub(crate) use self::lanes::{Lane, Signal};
pub use self::link::Layout;
