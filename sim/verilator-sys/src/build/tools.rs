//! Running Verilator and the C++ compiler. This crate's own build script shares the file.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Why a design could not be compiled.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Verilator did not start.
    #[error("cannot run verilator ({0}): install Verilator 5, which is `verilator` on Debian")]
    NoVerilator(io::Error),
    /// Verilator refused the design, with these messages.
    #[error("verilator failed:\n{0}")]
    Verilator(String),
    /// The C++ compiler failed.
    #[error("cannot compile Verilator's C++: {0}")]
    Compiler(#[from] cc::Error),
    /// A source could not be read, or a product written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Runs Verilator, and returns its standard output.
pub fn verilator(arguments: &[impl AsRef<OsStr>]) -> Result<String, Error> {
    let output = Command::new("verilator")
        .args(arguments)
        .output()
        .map_err(Error::NoVerilator)?;
    if !output.status.success() {
        return Err(Error::Verilator(
            String::from_utf8_lossy(&output.stderr).into_owned(),
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The folder of Verilator's headers and runtime.
pub fn include_dir() -> Result<PathBuf, Error> {
    Ok(Path::new(verilator(&["--getenv", "VERILATOR_ROOT"])?.trim()).join("include"))
}

/// A compiler for Verilator's C++. It optimises in every Cargo profile, since an unoptimised model
/// is too slow to test with.
pub fn compiler(include: &Path) -> cc::Build {
    let mut compiler = cc::Build::new();
    compiler
        .cpp(true)
        .std("c++17")
        .opt_level(2)
        .debug(false)
        .warnings(false)
        .includes([include, &include.join("vltstd")]);
    compiler
}
