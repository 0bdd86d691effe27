//! What keeps a device from being opened.

use std::fmt::{self, Display};

use crate::printable;

/// Something that the user must put right first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// We may not open the USB device.
    UsbPermission,
    /// We may not open the serial port.
    PortPermission,
    /// Another program has it.
    InUse {
        /// Its name and process id, if we may know them.
        by: Option<String>,
    },
}

impl Obstacle {
    /// How to put it right.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::UsbPermission => super::system::USB_PERMISSION_ADVICE,
            Self::PortPermission => {
                "Join the port's group, which `ls -l` shows and is as a rule dialout or uucp \
                 (`sudo usermod -aG dialout $USER`), then log in again."
            }
            Self::InUse { .. } => "Close the terminal, programmer or capture that uses it.",
        }
    }
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UsbPermission | Self::PortPermission => f.write_str("you have no permission"),
            Self::InUse { by: None } => f.write_str("it is in use by another program"),
            Self::InUse { by: Some(program) } => {
                write!(f, "it is in use by another program, {}", printable(program))
            }
        }
    }
}
