//! What keeps a device from being opened.

use std::fmt::{self, Display};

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

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UsbPermission | Self::PortPermission => f.write_str("you have no permission"),
            Self::InUse { by: None } => f.write_str("it is in use by another program"),
            Self::InUse { by: Some(program) } => {
                write!(
                    f,
                    "it is in use by another program, {}",
                    program.escape_debug()
                )
            }
        }
    }
}
