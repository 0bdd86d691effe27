//! A running capture: a thread reads each link, one records them all, and the caller's watches.
//!
//! | Module | Its job |
//! |---|---|
//! | `capture` | what the caller holds: [`Capture`] |
//! | `recorder` | the thread that feeds the session |
//! | `reader` | the thread that owns a link |
//! | `source` | what that reads: [`Source`] |
//! | `error` | why a capture ends before its time |

mod capture;
mod error;
mod reader;
mod recorder;
mod source;

pub use self::capture::Capture;
pub use self::error::CaptureError;
pub use self::source::Source;
