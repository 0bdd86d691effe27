//! All that differs between operating systems. What a system does not tell is `None`.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod native;

use std::path::Path;

pub use self::native::*;

/// On macOS a cancelled USB read loses what it held, and ends all others on its endpoint.
pub const CANCEL_KEEPS_BYTES: bool = !cfg!(target_os = "macos");

/// On macOS, detaching a driver takes the whole device, with a JTAG channel that another program may be using.
pub const DETACHES_ONE_INTERFACE: bool = !cfg!(target_os = "macos");

/// Windows opens a port with DTR and RTS off, and many USB devices send nothing until they are on.
pub const RAISES_MODEM_LINES: bool = !cfg!(windows);

/// On macOS a pseudo-terminal refuses every rate.
pub fn takes_baud(port: &str) -> bool {
    !(cfg!(target_os = "macos")
        && std::fs::canonicalize(port).is_ok_and(|it| is_pseudo_terminal(&it)))
}

/// A serial port as this system has it.
#[cfg(unix)]
pub type NativePort = serialport::TTYPort;
#[cfg(windows)]
pub type NativePort = serialport::COMPort;

/// Whether a path without links in it is that of a pseudo-terminal.
pub fn is_pseudo_terminal(path: &Path) -> bool {
    let prefix = if cfg!(target_os = "macos") {
        "/dev/ttys"
    } else {
        "/dev/pts/"
    };
    path.to_string_lossy().starts_with(prefix)
}
