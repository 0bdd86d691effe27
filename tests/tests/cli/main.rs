//! The `hwtrace` program, run as a user runs it.

mod dashboard;
mod files;
mod released;
mod scratch;
mod serial;
