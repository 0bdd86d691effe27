//! Where bytes come from.

mod file;
mod overruns;
mod uart;

use std::io;
use std::time::Duration;

pub use self::file::FileLink;
pub use self::uart::{UartLink, UartOptions};
use crate::notice::Notice;

/// The longest that [`Link::read`] waits on a live link.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A source of bytes. Each is read on a thread of its own.
pub trait Link: Send {
    /// What it is.
    fn about(&self) -> About;

    /// Waits for bytes or news. A live link gives `Bytes(0)` after [`POLL_INTERVAL`].
    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError>;

    /// Writes to the device.
    fn send(&mut self, _bytes: &[u8]) -> Result<(), LinkError> {
        Err(LinkError::new(
            format!("nothing can be sent to {}", self.about().name),
            "Leave --send out.",
        ))
    }

    /// Winds the link down. If it gives `true`, [`read`](Link::read) has bytes in flight still to
    /// give, and then [`Received::End`].
    fn stop(&mut self) -> bool {
        false
    }
}

/// What one read gave.
#[derive(Debug, PartialEq, Eq)]
pub enum Received {
    /// So many bytes, at the start of the buffer.
    Bytes(usize),
    /// Something for the log.
    News(Notice),
    /// Nothing more will come.
    End,
}

/// Describes a link.
#[derive(Clone, Debug)]
pub struct About {
    /// For people: a port, a path.
    pub name: String,
    /// Its kind.
    pub medium: Medium,
    /// The most that it carries, where that is known.
    pub bytes_per_second: Option<u64>,
}

/// The kinds of link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Medium {
    File,
    Uart { baud: u32 },
    Demo,
}

impl Medium {
    /// Whether bytes come at the device's pace, and can be lost if we fall behind.
    pub fn is_live(self) -> bool {
        self != Self::File
    }
}

/// Why a link cannot be opened or read, and the next thing to try.
#[derive(Debug, thiserror::Error)]
#[error("{cause}\n{advice}")]
pub struct LinkError {
    cause: String,
    advice: String,
}

impl LinkError {
    pub(crate) fn new(cause: impl Into<String>, advice: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            advice: advice.into(),
        }
    }
}

/// Whether a read came back empty-handed, with nothing wrong.
fn is_idle(error: &io::Error) -> bool {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    matches!(error.kind(), TimedOut | Interrupted | WouldBlock)
}
