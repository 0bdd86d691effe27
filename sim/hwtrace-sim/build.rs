//! Generates an emitter from each description, and compiles the designs of `src/designs.rs`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use hwtrace_hdl::{Description, generate};
use verilator_sys::build::{Design, compile, files_in};

#[path = "src/at_reset.rs"]
mod at_reset;

use at_reset::AtReset;

const DMA: &str = "../../hdl/examples/dma";

fn main() -> Result<()> {
    let dma = Path::new(DMA);
    println!("cargo::rerun-if-changed={DMA}");
    let reference = Design::new("reference", "reference")
        .file("designs/reference.v")
        .files(files_in(dma, &["v"])?)
        .files(emitter_files(&dma.join("dma_trace.toml"))?);
    Ok(compile(&[
        reference,
        bare_emitter("crowded", AtReset::ZERO)?,
        bare_emitter("wide", AtReset::ZERO)?,
        bare_emitter("wrapping", AtReset::NEAR_WRAP)?,
        bare_emitter("sparse", AtReset::ZERO)?,
        bare_emitter("spans", AtReset::ZERO)?,
        bare_emitter("fifo_sync", AtReset::ZERO)?,
        bare_emitter("fifo_async", AtReset::ZERO)?,
    ])?)
}

/// The emitter of `designs/<name>.toml`, with no design around it.
fn bare_emitter(name: &str, at_reset: AtReset) -> Result<Design> {
    Ok(Design::new(name, name)
        .files(emitter_files(Path::new(&format!("designs/{name}.toml")))?)
        .parameter("CYCLE_AT_RESET", format!("64'd{}", at_reset.cycle))
        .parameter("SEQUENCE_AT_RESET", format!("32'd{}", at_reset.sequence))
        .parameter("DISCARDED_AT_RESET", format!("64'd{}", at_reset.discarded))
        .parameter("TOTAL_AT_RESET", format!("64'd{}", at_reset.total)))
}

/// Does what `hwtrace gen` does, and returns the Verilog files.
fn emitter_files(description: &Path) -> Result<Vec<PathBuf>> {
    println!("cargo::rerun-if-changed={}", description.display());
    let text = fs::read_to_string(description)?;
    let parsed = Description::parse(&text).with_context(|| description.display().to_string())?;
    let generated = generate(&parsed);
    let name = description.file_stem().context("a description is a file")?;
    let dir = Path::new(&env::var("OUT_DIR")?).join(name);
    generated.write_to(&dir)?;
    let verilog = generated
        .files
        .iter()
        .filter(|file| file.name.ends_with(".v"));
    Ok(verilog.map(|file| dir.join(&file.name)).collect())
}
