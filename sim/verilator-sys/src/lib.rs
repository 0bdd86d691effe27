//! Build and drive Verilator models from Rust.
