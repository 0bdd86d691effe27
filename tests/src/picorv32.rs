//! PicoRV32, a processor that we did not write, from its Python package.

use std::path::PathBuf;
use std::process::Command;

/// Where `picorv32.v` is.
pub fn verilog() -> PathBuf {
    let script = "import pythondata_cpu_picorv32 as it; print(it.data_location, end='')";
    let output = Command::new("python3").args(["-c", script]).output();
    let output = output.expect("Python is installed");
    assert!(
        output.status.success(),
        "install pythondata-cpu-picorv32, as tests/run does"
    );
    PathBuf::from(String::from_utf8(output.stdout).unwrap()).join("picorv32.v")
}
