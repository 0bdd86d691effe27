//! The conditions of `--trigger` and `--stop-on`.
//!
//! | Module | Its job |
//! |---|---|
//! | `parse` | from text to a [`Condition`] |
//! | `rule` | finds its events and fields in the metadata, and tests an event |
//! | `watch` | follows the packets, and says when the condition is met |

mod parse;
mod rule;
mod watch;

use std::time::Duration;

pub(crate) use self::watch::{Alarms, Watch};
use crate::layout::Layout;

/// Something to wait for, such as `descriptor.status == timeout` or `silent(descriptor) > 5ms`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    text: String,
    form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    /// One event passes all these.
    Match(Vec<Clause>),
    /// The event of this name stays away for longer than this.
    Silent(String, Duration),
    /// The span of this name stays open for longer than this.
    Open(String, Duration),
}

/// `event`, or `event.field` with what to compare it to. Only the metadata can tell where an
/// event's name ends, since it may have dots of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Clause {
    path: String,
    comparison: Option<(Operator, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Any of the value's bits is set.
    And,
}

/// Why a condition cannot be met by any device, or by this one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the condition `{text}` cannot be met: {cause}")]
pub struct ConditionError {
    text: String,
    cause: String,
}

impl Condition {
    /// Fails unless the `layout` has the events and fields that it names.
    pub fn check(&self, layout: &Layout) -> Result<(), ConditionError> {
        Watch::new(self).bind(layout.metadata())
    }
}
