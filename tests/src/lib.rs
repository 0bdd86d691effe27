//! Internal to hwtrace: tests and benchmarks that cross crates.
