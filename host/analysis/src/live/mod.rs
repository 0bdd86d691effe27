//! Feeds an analysis with packets as a capture brings them.
//!
//! Each stream's packets come in their order, but one stream may lag behind another. Most meaning
//! lies within one stream, whose packets then go straight through. Streams that must be seen together
//! are held back until each has caught up, or has had
//! [`GRACE_NS`](crate::GRACE_NS) to do so.
//!
//! | Module | Its job |
//! |---|---|
//! | `packet` | what a capture hands over: [`Packet`] |
//! | `feed` | one stream, with what is held back of it |
//! | `merger` | decides what is held back, and gives it on in order: [`Live`] |

mod feed;
mod merger;
mod packet;

pub use merger::Live;
pub use packet::{Packet, SharedDecoder};
