//! Internal to hwtrace: bytes from and to a device. It knows nothing of what they mean. Its API may
//! change in any release.
//!
//! | Module | Its job |
//! |---|---|
//! | `link` | what every kind has in common: [`Link`] |
//! | `medium` | which kind one is: [`About`] |
//! | `file`, `uart`, `usb`, `tcp`, `udp`, `jtag`, `ethernet` | one kind each |
//! | `reconnect` | waits for any of them to come back |
//! | `ports` | lists the serial ports, and finds one again |
//! | `error`, `obstacle` | why a link cannot be opened or used: [`LinkError`] |
//! | `system` | all that differs between operating systems |

mod error;
mod ethernet;
mod file;
mod jtag;
mod link;
mod medium;
mod obstacle;
mod ports;
mod reconnect;
mod system;
mod tcp;
mod uart;
mod udp;
mod usb;

pub use error::{JtagFault, LinkError, SystemError};
pub use ethernet::{DEFAULT_ETHERNET_PORT, EthernetLink};
pub use file::FileLink;
pub use jtag::{Cable, JtagLink, JtagOptions, MpsseOptions};
pub use link::{DEFAULT_BAUD, Link, News, POLL_INTERVAL, READ_BYTES, Received, Reopen};
pub use medium::{About, Medium, UsbMode, UsbSetup};
pub use obstacle::Obstacle;
pub use ports::Port;
pub use reconnect::Reconnecting;
pub use tcp::TcpLink;
pub use uart::{UartLink, UartOptions};
pub use udp::UdpLink;
pub use usb::{Chip, UsbDevice, UsbId, UsbLink, UsbOptions};
