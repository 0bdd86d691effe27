//! The exit statuses.

use std::fmt;

use hwtrace_query::QueryError;

/// How a command has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// All is well.
    Success = 0,
    /// Any failure but the following.
    Failure = 1,
    /// The arguments are wrong.
    Usage = 2,
    /// Something was lost, or a verdict is unknown.
    Unknown = 3,
    /// A requirement is false, or a change is past its tolerance.
    False = 4,
}

/// A mistake in the arguments that their parser cannot see.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Fails with such a mistake.
pub fn refuse<T>(message: impl fmt::Display) -> anyhow::Result<T> {
    Err(Usage(message.to_string()).into())
}

pub fn of_error(error: &anyhow::Error) -> Status {
    match error.is::<Usage>() || error.is::<QueryError>() {
        true => Status::Usage,
        false => Status::Failure,
    }
}

/// That of verdicts which are true, false or unknown, unless all are true.
pub fn of_verdicts(verdicts: impl IntoIterator<Item = Option<bool>>) -> Option<Status> {
    let status = |verdict| match verdict {
        Some(true) => None,
        Some(false) => Some(Status::False),
        None => Some(Status::Unknown),
    };
    verdicts.into_iter().filter_map(status).max()
}
