//! `hwtrace._native`: the command line's own code, for the Python in `../hwtrace`.
//!
//! | Module | Its job |
//! |---|---|
//! | `job` | a command on a thread of its own |
//! | `listener` | the events of a capture that is such a command |
//! | `table` | a table as an Arrow stream |
//!
//! No call holds the GIL while it waits. Only `main` and a table's stream wait for longer than they
//! are told to, so Python itself sees Ctrl-C in time. `_native.pyi` has the types.

mod job;
mod listener;
mod table;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{job::Job, listener::Listener, table::Table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| hwtrace::main(words) as u8)
    }

    #[pyfunction]
    fn set_program(interpreter: OsString, script: OsString) {
        hwtrace::set_program(interpreter, script);
    }
}
