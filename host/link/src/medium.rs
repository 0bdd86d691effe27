//! Which kind a link is.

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
    Jtag,
    Tcp,
    Udp,
    Ethernet,
    Demo,
}

impl Medium {
    /// Whether bytes come at the device's pace, and can be lost if we fall behind.
    pub fn is_live(self) -> bool {
        !matches!(self, Self::File | Self::Dump)
    }
}

/// What a USB link runs as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum UsbSetup {
    /// A bridge that is a UART at the default rate or an asynchronous FIFO, as its EEPROM has it.
    AsFound,
    Uart {
        baud: u32,
    },
    Fifo,
    SyncFifo,
    /// The serial engine, which a JTAG link drives.
    Mpsse,
    Bulk,
}

/// What the user says that a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum UsbMode {
    Uart,
    Fifo,
    SyncFifo,
    Mpsse,
    Bulk,
}
