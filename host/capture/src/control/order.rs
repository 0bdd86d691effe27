//! What a user asks of a device, and why that may be refused.

use std::time::Duration;

use hwtrace_analysis::figures::printable;
use hwtrace_query::QueryError;
use serde::{Deserialize, Serialize};

use super::command::PERIOD_CYCLES;

/// Something to have a device do. A `source` is a name, or [`Order::EVERY_SOURCE`].
///
/// All but the last three are settings: they are sent again after a reset, and undone as the capture ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Order {
    /// Turns a source on or off.
    Switch { source: String, on: bool },
    /// Sets the time between a source's samples.
    Period { source: String, period: Period },
    /// Chooses the signals of the waves that these patterns match.
    Watch { patterns: Vec<String> },
    /// Loads a condition into the trigger, and arms that. It watches the condition's signals too.
    Trigger {
        condition: String,
        after: After,
        /// Whether it fires again only once it has been told to [`Arm`](Self::Arm).
        once: bool,
    },
    /// Has a programmable trigger fire and stay so, unless its description gives it something to wait for.
    Stream,
    /// Has the events that a condition names dropped, unless they meet it.
    Only { condition: String },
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
        !matches!(self, Self::Announce | Self::Arm | Self::Fire)
    }

    /// Whether it sets registers.
    pub(super) fn loads(&self) -> bool {
        self.is_trigger() || matches!(self, Self::Watch { .. } | Self::Only { .. })
    }

    pub(super) fn is_trigger(&self) -> bool {
        matches!(self, Self::Trigger { .. } | Self::Stream)
    }

    pub(super) fn trigger_text(&self) -> Option<&str> {
        match self {
            Self::Trigger { condition, .. } => Some(condition),
            _ => None,
        }
    }

    pub(super) fn chooses_signals(&self) -> bool {
        matches!(self, Self::Watch { .. } | Self::Trigger { .. })
    }

    /// A trigger that gives no time of its own keeps that of the one which it replaces.
    pub(super) fn inherit(&mut self, earlier: &Self) {
        if let (
            Self::Trigger {
                after: after @ After::Described,
                ..
            },
            Self::Trigger { after: old, .. },
        ) = (self, earlier)
        {
            *after = *old;
        }
    }

    /// Whether it leaves nothing of what `earlier` did.
    pub(super) fn overrides(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Switch { source, .. }, Self::Switch { source: other, .. })
            | (Self::Period { source, .. }, Self::Period { source: other, .. }) => {
                source == other || source == Self::EVERY_SOURCE
            }
            (Self::Watch { .. }, Self::Watch { .. })
            | (Self::Only { .. }, Self::Only { .. })
            | (Self::Trigger { .. } | Self::Stream, Self::Trigger { .. } | Self::Stream) => true,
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

/// How long a loaded trigger stays fired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum After {
    /// As in the description.
    Described,
    /// Until it is armed.
    Forever,
    /// To the nearest cycle.
    Time(Duration),
    /// Of the emitter's clock.
    Cycles(u64),
}

impl After {
    /// If it gives a length.
    pub(super) fn cycles(self, hz: u64) -> Result<Option<u32>, Refusal> {
        let cycles = match self {
            Self::Described | Self::Forever => return Ok(None),
            Self::Time(time) => nearest_cycles(time, hz),
            Self::Cycles(cycles) => cycles.into(),
        };
        let fitting = u32::try_from(cycles).ok().filter(|&it| it > 0);
        fitting.map(Some).ok_or(Refusal::AfterOutOfRange(cycles))
    }
}

pub(super) fn nearest_cycles(time: Duration, hz: u64) -> u128 {
    const SECOND_NS: u128 = 1_000_000_000;
    let scaled = time.as_nanos().saturating_mul(hz.into());
    scaled.saturating_add(SECOND_NS / 2) / SECOND_NS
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
    #[error(
        "the device's trigger takes no condition\n\
         Put `programmable = true` under [trigger] in its description, and build it again."
    )]
    NotProgrammable,
    #[error(
        "the device has no event that it can filter\n\
         It filters each [[stream.event]] on the emitter's clock, unless `sees` in [trigger] leaves that out."
    )]
    NoFilter,
    #[error(
        "`{}` and `{}` cannot be watched together, since they lie in two banks of one lane\n\
         `hwtrace gen` lists the banks. Leave one out, or give the wave more `width` and build it again.",
        printable(&.0[0]),
        printable(&.0[1])
    )]
    Apart([String; 2]),
    #[error(
        "the trigger's condition needs the events of `{0}`, and would not see them while that is off\n\
         Leave it on, or change the condition."
    )]
    SourceOff(String),
    #[error("that time after the trigger is {0} cycles\nChoose one of 1 to {max} cycles.", max = u32::MAX)]
    AfterOutOfRange(u128),
    #[error(transparent)]
    Condition(#[from] QueryError),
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
