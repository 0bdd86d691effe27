//! A USB rig for machines without USB. QEMU boots Debian's kernel, in which the real `hwtrace`
//! program talks through libusb, usbfs and an xHCI controller to models of devices.
//!
//! | Module | Its job |
//! |---|---|
//! | `packages` | Debian's kernel, busybox, udev and QEMU, unpacked under `target/` |
//! | `initramfs`, `init.sh` | all that the guest has: busybox, kernel modules, udev and `hwtrace` |
//! | `gadget.sh` | the guest's command `gadget`: a USB 3 device made by the kernel itself |
//! | `machine` | the QEMU process, and waiting on it |
//! | `guest` | a test's turn at the machine: a [`Guest`], which runs each [`Process`] |
//! | `model` | what a device is, as a [`Model`], and its descriptors |
//! | `ftdi` | an FTDI chip's requests, their order, and its status bytes |
//! | `mpsse` | its serial engine, whose pins go to a simulated JTAG chain |
//! | `function` | a device at work: its endpoints and what waits in them |
//! | `redir` | the usbredir protocol, which carries a function to QEMU |
//! | `device` | a test's hold on a plugged-in [`Device`], or on QEMU's own [`Ft232bm`] |
//!
//! ```no_run
//! use hwtrace_tests::usb_rig::{Guest, Model, Wiring};
//! # let bytes = [0];
//! let guest = Guest::take();
//! let chip = guest.plug(Model::ft232h(Wiring::SyncFifo));
//! let capture = guest.capture("--usb --usb-mode sync-fifo");
//! chip.send(&bytes);
//! capture.wait_for("bytes", bytes.len() as u64);
//! let output = capture.interrupt();
//! ```

mod device;
mod ftdi;
mod function;
mod guest;
mod initramfs;
mod machine;
mod model;
mod mpsse;
mod packages;
mod redir;

pub use device::{Device, Ft232bm};
pub use ftdi::{Channel, Wiring};
pub use function::{Request, Stall, Traffic};
pub use guest::{Guest, Process};
pub use model::Model;

use std::process::Command;

/// Runs a tool on this machine, which must succeed, and gives what it printed.
#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed: {errors}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}
