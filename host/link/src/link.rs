//! What every kind of link has in common.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use crate::error::LinkError;
use crate::medium::About;

/// The longest that [`Link::read`] waits on a live link.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The least room that [`Link::read`] is offered.
pub const READ_BYTES: usize = 64 << 10;

/// A UART's rate, where none is given.
pub const DEFAULT_BAUD: u32 = 115_200;

pub(crate) const SEND_TIMEOUT: Duration = Duration::from_secs(2);

/// Tries once to open a link's device again.
pub type Reopen = Box<dyn Fn() -> Result<Box<dyn Link>, LinkError> + Send>;

/// A source of bytes. Each is read on a thread of its own.
pub trait Link: Send {
    /// What it is.
    fn about(&self) -> About;

    /// Waits for bytes or news. A live link gives `Bytes(0)` after [`POLL_INTERVAL`].
    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError>;

    /// Writes to the device.
    fn send(&mut self, _bytes: &[u8]) -> Result<(), LinkError> {
        Err(LinkError::OneWay {
            name: self.about().name,
        })
    }

    /// Winds the link down. If it gives `true`, [`read`](Link::read) has bytes in flight still to
    /// give, and then [`Received::End`].
    fn stop(&mut self) -> bool {
        false
    }

    /// How to find the same device after [`Received::Gone`], unless it can never come back.
    fn reopener(&self) -> Option<Reopen> {
        None
    }
}

/// What one read gave.
#[derive(Debug, PartialEq, Eq)]
pub enum Received {
    /// So many bytes, at the start of the buffer.
    Bytes(usize),
    /// A datagram, at the start of the buffer.
    Datagram {
        /// In bytes.
        length: usize,
        /// Several devices may send to one port.
        sender: SocketAddr,
    },
    /// Something for the log.
    News(News),
    /// The device went away, and this link is of no more use.
    Gone {
        /// What was seen of that.
        cause: String,
    },
    /// Nothing more will come.
    End,
}

/// Something that happened to a link.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum News {
    /// The bridge, its driver or the system ran out of room so many times.
    Overrun { count: u64 },
    /// The device went away, and is waited for.
    Disconnected { cause: String },
    /// This keeps it from being opened again.
    StillAway(LinkError),
    /// It is back, after so long.
    Reconnected { absence: Duration },
    /// Something that the user may want to put right.
    Warning(String),
}

/// Bytes break when the rates of the two ends differ by more than about 2%.
pub(crate) fn is_near_baud(wanted: u32, actual: u32) -> bool {
    u64::from(wanted.abs_diff(actual)) * 100 <= u64::from(wanted) * 2
}

/// Whether a read came back empty-handed, with nothing wrong.
pub(crate) fn is_idle(error: &io::Error) -> bool {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    matches!(error.kind(), TimedOut | Interrupted | WouldBlock)
}
