//! Decides where each good packet belongs: next in its stream, in a new run, or nowhere.
//!
//! | Module | Its job |
//! |---|---|
//! | `rulings` | holds a packet that is in doubt, until the evidence decides: [`Ledger`] |
//! | `account` | one stream's counters, widened to 64 bits |
//! | `times` | the same for a packet's times |
//! | `memory` | the packets that a stream has sent lately, by which a repeat is known |
//! | `pace` | how a device's clock has kept up with the host's |
//! | `entry` | what comes out: [`Entry`] |

mod account;
mod entry;
mod memory;
mod pace;
mod rulings;
mod times;

pub(crate) use self::entry::{Entry, OwnedEntry, Place, Ruled};
pub(crate) use self::rulings::Ledger;
