//! Internal to hwtrace: the Verilog emitter and its generator.
//!
//! The emitter's logic is the hand-written modules of `rtl/`. This crate wires them up as a
//! [`Description`] asks, and writes the metadata that says what their packets mean.
//!
//! | Module | Its job |
//! |---|---|
//! | [`units`] | quantities as people type them |
//! | `ft245` | the FTDI chips' times, in cycles |
//! | `description` | what an emitter traces, as plain data |
//! | `plan` | what follows from that: layouts, sizes, ticks and the link's load |
//! | `read` | the TOML file, with one module for each kind of source; refusals show the line |
//! | `seal` | the checksum at the end of each generated [`File`] |
//! | `metadata` | the trace's metadata, its UUID, and the packets that carry it |
//! | `budget` | the [`Budget`]: what the link sustains, what the buffers absorb, and the area |
//! | `files` | the Verilog, the constraints and the firmware's headers, and writing them without harm to other files |
//!
//! Each module uses only those above it.

mod budget;
mod description;
mod files;
mod ft245;
mod metadata;
mod plan;
mod read;
mod seal;
pub mod units;

pub use budget::{Blocks, Budget};
pub use description::{Description, Link, Port};
pub use files::WriteError;
pub use read::Error;
pub use seal::File;

/// All that one description yields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Generated {
    /// The top module, the other Verilog files, any constraints, the firmware's headers, and `metadata`, in that order.
    pub files: Vec<File>,
    /// The top module's ports.
    pub ports: Vec<Port>,
    /// What the link sustains and each buffer absorbs, and the area that is used.
    pub budget: Budget,
    /// Verilog that instantiates the top module, to paste into a design.
    pub instantiation: String,
}

impl Generated {
    /// Writes all of the files into `dir`, or none. The folder is made if need be, and a file that
    /// is up to date keeps its modification time.
    pub fn write_to(&self, dir: &std::path::Path) -> Result<(), WriteError> {
        files::write(&self.files, dir)
    }
}

/// Makes the emitter's Verilog and metadata. Equal descriptions give equal files.
pub fn generate(description: &Description) -> Generated {
    let plan = plan::Plan::of(description);
    let metadata = metadata::Metadata::of(&plan);
    Generated {
        files: files::of(&plan, &metadata),
        ports: description::ports::all(description),
        budget: Budget::of(&plan, metadata.announcement.as_ref()),
        instantiation: files::instantiation(description),
    }
}
