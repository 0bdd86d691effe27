//! Internal to hwtrace: the Verilog emitter and its generator.
//!
//! The emitter's logic is the hand-written modules of `rtl/`. This crate wires them up as a
//! [`Description`] asks, and writes the metadata that says what their packets mean.
//!
//! | Module | Its job |
//! |---|---|
//! | `description` | the TOML file: reading it, and refusing it with the line at fault |
//! | [`units`] | quantities as people type them |
//! | `ports` | the top module's ports |
//! | `sizing` | how deep the buffers are, and how often packets close |
//! | `budget` | what the link sustains, what each buffer absorbs, and the RAM that it takes |
//! | `ft245` | the FTDI chips' times, in cycles |
//! | `metadata` | the trace's metadata, its UUID, and the packet that carries it |
//! | `verilog` | the top module, the metadata ROM, and the library modules that they need |
//! | `constraints` | the XDC and SDC files for paths between clocks |
//! | `output` | [`Generated`] files, and writing them without harm to anyone else's |

mod budget;
mod constraints;
mod description;
mod ft245;
mod metadata;
mod output;
mod ports;
mod sizing;
pub mod units;
mod verilog;

pub use description::{Description, Error, Link};
pub use output::{File, Generated, WriteError};

/// Makes the emitter's Verilog and metadata. Equal descriptions give equal files.
pub fn generate(description: &Description) -> Generated {
    let metadata = metadata::Metadata::of(description);
    let mut files = verilog::files(description, &metadata);
    let budget = budget::text(description, metadata.packet().len() as u64);
    files.push(metadata.file);
    Generated {
        files,
        budget,
        instantiation: verilog::instantiation(description),
    }
}
