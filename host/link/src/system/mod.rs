//! All that differs between operating systems. What a system does not tell is `None`.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod native;

use std::path::Path;

pub use self::native::*;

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
