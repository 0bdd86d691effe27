//! The host's end of a generated emitter's control channel. It does no I/O and reads no clock.
//!
//! | Module | Its job |
//! |---|---|
//! | `order` | what a user asks for: [`Order`] |
//! | `command` | what goes on the wire |
//! | `device` | what the metadata and the emitter's own stream say of it: [`Device`] |
//! | `load` | what is chosen at run time, as values for its registers |
//! | `commander` | sends one command at a time, until the device has answered it |
//! | `start` | where the trace begins, if a question is loaded first |
//! | `flush` | waits for the device's last packets |

mod command;
mod commander;
mod device;
mod flush;
mod load;
mod order;
mod start;

use crossbeam_channel::Sender;

pub(crate) use commander::{Commander, Step};
pub use device::{Activity, Device, Source, Trigger, TriggerState};
pub use order::{After, Order, Period, Refusal};

/// Steers the device of a running capture, from any thread.
///
/// No call waits. The effect shows in [`Snapshot::device`](crate::Snapshot::device), and an order that
/// is refused or goes unanswered is a warning in the log.
#[derive(Clone, Debug)]
pub struct Control(pub(crate) Sender<Order>);

impl Control {
    /// Has `order` carried out after those before it.
    pub fn order(&self, order: Order) {
        let _ = self.0.send(order);
    }

    /// Turns a source on or off, until the capture ends.
    pub fn switch(&self, source: &str, on: bool) {
        let source = source.to_owned();
        self.order(Order::Switch { source, on });
    }

    /// Arms the trigger again, if it has fired.
    pub fn arm(&self) {
        self.order(Order::Arm);
    }
}
