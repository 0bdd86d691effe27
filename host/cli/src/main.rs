//! The `hwtrace` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(hwtrace::main(std::env::args_os()) as u8)
}
