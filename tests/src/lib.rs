//! Internal to hwtrace: tests and benchmarks that cross crates.

pub mod babeltrace;
pub mod barectf;
pub mod icarus;
pub mod picorv32;
pub mod producer;
pub mod program;
pub mod script;
pub mod session;
pub mod stall;
pub mod stock;
pub mod tmux;
pub mod usb_rig;
