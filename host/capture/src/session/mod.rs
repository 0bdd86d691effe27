//! Holds the pipelines, and gives each its inputs. It reads no clock.
//!
//! | Module | Its job |
//! |---|---|
//! | `devices` | all of them together: [`Session`] |
//! | `inlet` | one link: its raw recording, and the devices that send over it |

mod devices;
mod inlet;

pub use self::devices::{Outcome, Session};
