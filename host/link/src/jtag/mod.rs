//! An emitter behind a JTAG port, through an FTDI chip's MPSSE or a running OpenOCD.
//!
//! | Module | Its job |
//! |---|---|
//! | `family` | the FPGAs that are known by their IDCODEs |
//! | `chain` | what the scans of an unknown chain say of it |
//! | `frame` | the bytes in one scan of the emitter's register |
//! | `adapter` | what makes the scans: `mpsse` or `openocd` |
//! | `link` | finds the emitter, and reads and writes |

mod adapter;
mod chain;
mod family;
mod frame;
mod link;
mod mpsse;
mod openocd;

pub use self::link::{JtagLink, JtagOptions};
pub use self::mpsse::{Cable, MpsseOptions};
