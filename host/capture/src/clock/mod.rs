//! Dates each run by the host's clock.
//!
//! | Module | Its job |
//! |---|---|
//! | `fit` | where a device's clock stands against the host's, by the earliest arrivals |
//! | `run` | a stretch between resets, and a packet of it: [`Run`], [`Dated`] |
//! | `dial` | one clock of a run: its offset, its fit and its dates so far |
//! | `timeline` | all the clocks, run after run: [`Timeline`] |

mod dial;
mod fit;
mod run;
mod timeline;

pub(crate) use self::run::{Dated, Run};
pub(crate) use self::timeline::{Timeline, WrongClock};
