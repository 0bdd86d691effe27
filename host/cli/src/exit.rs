//! The exit statuses beside 0, which is success, and 1, which is any other failure.

use std::fmt;
use std::process::ExitCode;

use hwtrace_query::QueryError;

/// The arguments are wrong.
pub const USAGE: u8 = 2;
/// Something was lost, or a verdict is unknown.
pub const UNKNOWN: u8 = 3;
/// A requirement is false, or a change is past its tolerance.
pub const FALSE: u8 = 4;

/// A mistake in the arguments that only the trace could show.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub fn of_error(error: &anyhow::Error) -> ExitCode {
    match error.is::<Usage>() || error.is::<QueryError>() {
        true => USAGE.into(),
        false => ExitCode::FAILURE,
    }
}

/// That of verdicts which are true, false or unknown, unless all are true.
pub fn of_verdicts(verdicts: impl IntoIterator<Item = Option<bool>>) -> Option<ExitCode> {
    let status = |verdict| match verdict {
        Some(true) => None,
        Some(false) => Some(FALSE),
        None => Some(UNKNOWN),
    };
    verdicts
        .into_iter()
        .filter_map(status)
        .max()
        .map(ExitCode::from)
}
