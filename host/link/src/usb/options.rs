//! What a user can ask of a USB link.

use std::time::Duration;

use super::device::UsbDevice;
use super::id::UsbId;
use crate::medium::UsbMode;

/// Which device to read, and how. What is `None` is worked out, where that needs no guess.
#[derive(Clone, Debug, Default)]
pub struct UsbOptions {
    /// Without it, any FTDI bridge.
    pub id: Option<UsbId>,
    /// The device's serial number.
    pub serial: Option<String>,
    /// The interface's number; on a bridge, 0 is channel A.
    pub interface: Option<u8>,
    /// The IN endpoint's address, with its top bit set.
    pub endpoint: Option<u8>,
    /// What the device is.
    pub mode: Option<UsbMode>,
    /// The rate of a bridge's UART.
    pub baud: Option<u32>,
    /// How many reads to keep queued.
    pub transfers: Option<usize>,
    /// How long a plain endpoint may be quiet before a read is called back with what it has.
    pub flush_after: Option<Duration>,
}

impl UsbOptions {
    /// Whether the device's id fits.
    pub(super) fn admits(&self, device: &UsbDevice) -> bool {
        self.id
            .map_or(device.chip().is_some(), |id| id == device.id)
    }
}
