//! What a user asks of a device, and why that may be refused.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::command::PERIOD_CYCLES;

/// Something to have a device do. A `source` is a name, or [`Order::EVERY_SOURCE`].
///
/// A switch and a period are settings: they are sent again after a reset, and undone as the capture ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Order {
    /// Turns a source on or off.
    Switch { source: String, on: bool },
    /// Sets the time between a source's samples.
    Period { source: String, period: Period },
    /// Has the metadata sent.
    Announce,
    /// Arms the trigger again, if it has fired.
    Arm,
    /// Fires the trigger, if it is armed.
    Fire,
}

impl Order {
    /// Stands for every source that the order can apply to.
    pub const EVERY_SOURCE: &str = "*";

    /// What it means for one of several devices, whose sources have its `name` and a dot before theirs.
    pub(crate) fn for_device(&self, name: &str) -> Option<Self> {
        let mut order = self.clone();
        if let Self::Switch { source, .. } | Self::Period { source, .. } = &mut order
            && !name.is_empty()
            && source != Self::EVERY_SOURCE
        {
            *source = source.strip_prefix(name)?.strip_prefix('.')?.into();
        }
        Some(order)
    }

    /// Whether it is a setting of the source with this name.
    pub(super) fn applies_to(&self, name: &str) -> bool {
        matches!(self, Self::Switch { source, .. } | Self::Period { source, .. } if [name, Self::EVERY_SOURCE].contains(&&**source))
    }

    pub(super) fn is_setting(&self) -> bool {
        matches!(self, Self::Switch { .. } | Self::Period { .. })
    }

    /// Whether it leaves nothing of what `earlier` did.
    pub(super) fn overrides(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Switch { source, .. }, Self::Switch { source: other, .. })
            | (Self::Period { source, .. }, Self::Period { source: other, .. }) => {
                source == other || source == Self::EVERY_SOURCE
            }
            _ => false,
        }
    }
}

/// The time between samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    /// As in the description.
    Described,
    /// To the nearest cycle.
    Time(Duration),
    /// Of the source's own clock.
    Cycles(u64),
}

/// Why a device cannot carry out an order.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Refusal {
    #[error(
        "the device has no control channel\n\
         Put `control = true` in its description, and build it again."
    )]
    NoChannel,
    #[error(
        "the device's control channel is of a later version than this hwtrace knows\n\
         Use the hwtrace that generated it."
    )]
    LaterVersion,
    #[error(
        "the device has no trigger\n\
         Add a [trigger] table to its description, and build it again."
    )]
    NoTrigger,
    #[error("the device has no source `{name}`\nIts sources are: {known}.")]
    NoSource { name: String, known: String },
    #[error(
        "`{0}` has no period\n\
         Only a counter, a gauge, a state and a handshake have one."
    )]
    NoPeriod(String),
    #[error(
        "that period is {cycles} cycles of `{name}`\nChoose one of {} to {} cycles.",
        PERIOD_CYCLES.start(),
        PERIOD_CYCLES.end()
    )]
    PeriodOutOfRange { name: String, cycles: u128 },
}
