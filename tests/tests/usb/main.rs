//! `hwtrace` in QEMU, through real libusb and a real kernel, against the devices of
//! [`hwtrace_tests::usb_rig`].
//!
//! | Module | Its job |
//! |---|---|
//! | `models` | our FTDI models, judged by the kernel's own driver |

mod models;
