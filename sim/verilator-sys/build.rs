//! Compiles Verilator's runtime, once for all the designs of a program.

#[path = "src/build/tools.rs"]
mod tools;

fn main() {
    println!("cargo::rerun-if-changed=cpp/runtime.cpp");
    if cfg!(feature = "runtime")
        && let Err(error) = compile_runtime()
    {
        println!("cargo::error={error}");
    }
}

fn compile_runtime() -> Result<(), tools::Error> {
    let include = tools::include_dir()?;
    println!("cargo::rerun-if-changed={}", include.display());
    // Little of it runs per cycle, so the quicker compilation wins.
    tools::compiler(&include)
        .opt_level(1)
        .file("cpp/runtime.cpp")
        .try_compile("verilated")?;
    Ok(())
}
