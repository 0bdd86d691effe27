//! The `hwtrace` program, run as a user runs it.

mod crash;
mod dashboard;
mod devices;
mod dump;
mod emitter;
mod export;
mod files;
mod manual;
mod reading;
mod released;
mod retention;
mod safety;
mod schemes;
mod scratch;
mod serial;
