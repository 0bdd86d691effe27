//! `hwtrace` in QEMU, through real libusb and a real kernel, against the devices of
//! [`hwtrace_tests::usb_rig`].
//!
//! | Module | Its job |
//! |---|---|
//! | `recording` | what a simulated emitter sent, to be played through a device |
//! | `bridges` | each kind of device and mode, held against the simulator's record |
//! | `interruptions` | a pulled cable and Ctrl-C, in the middle of a packet |
//! | `models` | our FTDI models, judged by the kernel's own driver |

mod bridges;
mod interruptions;
mod models;
mod recording;
