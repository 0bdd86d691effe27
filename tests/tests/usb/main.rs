//! `hwtrace` in QEMU, through real libusb and a real kernel, against the devices of
//! [`hwtrace_tests::usb_rig`].
//!
//! | Module | Its job |
//! |---|---|
//! | `recording` | what a simulated emitter sent, to be played through a device |
//! | `bridges` | each kind of device and mode, held against the simulator's record |
//! | `interruptions` | a pulled cable and Ctrl-C, in the middle of a packet |
//! | `custody` | which device and channel a capture takes, keeps to, and gives back |
//! | `refusals` | what keeps a capture from starting |
//! | `listing` | `hwtrace devices`, and its udev rule |
//! | `jtag` | a simulated chain behind a model of the MPSSE |
//! | `models` | our FTDI models, judged by the kernel's own driver |

mod bridges;
mod custody;
mod interruptions;
mod jtag;
mod listing;
mod models;
mod recording;
mod refusals;

/// Captures the bulk model. QEMU's controller forgets an endpoint's other reads when one is
/// cancelled, so however long a test takes, no read may be called back.
const BULK: &str = "--usb 1209:0001 --usb-flush 1h";
