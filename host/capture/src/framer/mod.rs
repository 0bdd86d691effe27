//! Finds the packets in a link's bytes.
//!
//! | Module | Its job |
//! |---|---|
//! | `search` | moves through the bytes: [`Framer`] |
//! | `magic`, `check`, `crcs` | whether a packet begins at one place |
//! | `announcement` | the metadata that a device sends |
//! | `backlog` | the bytes that wait for that |
//! | `sightings` | what was seen besides good packets |

mod announcement;
mod backlog;
mod check;
mod crcs;
mod magic;
mod search;
mod sightings;

pub(crate) use self::search::{Frame, Framer};
