//! Where bytes come from.
//!
//! | Module | Its job |
//! |---|---|
//! | `file`, `dump`, `uart`, `usb`, `tcp`, `udp` | one kind of [`Link`] each |
//! | `reconnect` | waits for any of them to come back |
//! | `ports` | lists the serial ports, and finds one again |
//! | `obstacle` | what keeps a device from being opened |
//! | `system` | all that differs between operating systems |

mod dump;
mod file;
mod obstacle;
mod ports;
mod reconnect;
mod system;
mod tcp;
mod uart;
mod udp;
mod usb;

use std::io;
use std::time::Duration;

pub use self::dump::DumpLink;
pub use self::file::FileLink;
pub use self::obstacle::Obstacle;
pub use self::ports::Port;
pub use self::reconnect::Reconnecting;
pub use self::tcp::TcpLink;
pub use self::uart::{UartLink, UartOptions};
pub use self::udp::UdpLink;
pub use self::usb::{Chip, UsbDevice, UsbId, UsbLink, UsbMode, UsbOptions, UsbSetup};
use crate::notice::Notice;

/// The longest that [`Link::read`] waits on a live link.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The least room that [`Link::read`] is offered.
pub const READ_BYTES: usize = 64 << 10;

/// A UART's rate, where none is given.
pub const DEFAULT_BAUD: u32 = 115_200;

const SEND_TIMEOUT: Duration = Duration::from_secs(2);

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
    /// Something for the log.
    News(Notice),
    /// The device went away, and this link is of no more use.
    Gone {
        /// What was seen of that.
        cause: String,
    },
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
    Dump,
    Uart { baud: u32 },
    Usb(UsbSetup),
    Tcp,
    Udp,
    Demo,
}

impl Medium {
    /// Whether bytes come at the device's pace, and can be lost if we fall behind.
    pub fn is_live(self) -> bool {
        !matches!(self, Self::File | Self::Dump)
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

/// Bytes break when the rates of the two ends differ by more than about 2%.
fn is_near_baud(wanted: u32, actual: u32) -> bool {
    u64::from(wanted.abs_diff(actual)) * 100 <= u64::from(wanted) * 2
}

/// Whether a read came back empty-handed, with nothing wrong.
fn is_idle(error: &io::Error) -> bool {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    matches!(error.kind(), TimedOut | Interrupted | WouldBlock)
}
