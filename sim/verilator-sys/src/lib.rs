//! Compiles any Verilog design with Verilator, and runs it from Rust.
//!
//! | Module | Feature | Job |
//! |---|---|---|
//! | `build` | `build` | for a build script: Verilog to a static library and its Rust declaration |
//! | `model` | `runtime` | a running instance of a design, and its pins |
//!
//! A crate takes this one twice: as a build dependency with `build`, and as a dependency with
//! `runtime`. The `example` folder is such a crate.

#[cfg(feature = "build")]
pub mod build;
#[cfg(feature = "runtime")]
mod model;

#[cfg(feature = "runtime")]
pub use model::{Design, Model, Pin};

/// Declares a `pub static` [`Design`] for each design that this crate's build script compiled.
/// Its name is the design's, in upper case.
#[cfg(feature = "runtime")]
#[macro_export]
macro_rules! include_designs {
    () => {
        include!(concat!(env!("OUT_DIR"), "/verilated/designs.rs"));
    };
}
