//! The `hwtrace` program, run as a user runs it.

mod dashboard;
mod files;
mod reading;
mod released;
mod scratch;
mod serial;
