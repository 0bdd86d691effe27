//! An FTDI bridge or a vendor's bulk endpoint, through libusb.
//!
//! | Module | Its job |
//! |---|---|
//! | `options` | what can be asked for |
//! | `id` | a vendor and product id |
//! | `device` | what is plugged in |
//! | `choose` | which device, endpoint and mode are meant |
//! | `ftdi` | the bridges' protocol |
//! | `open` | finds the device, at first and again |
//! | `claim` | sets its interface up, and puts it back |
//! | `ring` | keeps transfers queued |
//! | `link` | reads and writes |

mod choose;
mod claim;
mod device;
mod ftdi;
mod id;
mod link;
mod open;
mod options;
mod ring;

pub use self::device::UsbDevice;
pub use self::ftdi::Chip;
pub use self::id::UsbId;
pub use self::link::UsbLink;
pub use self::options::UsbOptions;
