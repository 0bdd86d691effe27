//! Internal to hwtrace: the Verilog emitter and its generator.
//!
//! The emitter's logic is the hand-written modules of `rtl/`. This crate wires them up as a
//! [`Description`] asks, and writes the metadata that says what their packets mean.
//!
//! | Module | Its job |
//! |---|---|
//! | [`units`] | quantities as people type them |
//! | `ft245` | the FTDI chips' times, in cycles |
//! | `seal` | the checksum at the end of each generated [`File`] |
//! | `design` | the user's RTL: what it holds, and its instrumented copy |
//! | `description` | what an emitter traces, as plain data |
//! | `plan` | what follows from that: layouts, sizes, ticks and the link's load |
//! | `read` | the TOML file, with one module for each kind of source; refusals show the line |
//! | `survey` | a description of what is worth watching in a design |
//! | `metadata` | the trace's metadata, its UUID, and the packets that carry it |
//! | `budget` | the [`Budget`]: what the link sustains, what the buffers absorb, and the area |
//! | `files` | the Verilog, the constraints and the firmware's headers, and writing them without harm to other files |
//!
//! Each module uses only those above it.

mod budget;
mod description;
mod design;
mod files;
mod ft245;
mod metadata;
mod plan;
mod read;
mod seal;
mod survey;
pub mod units;

pub use budget::{Blocks, Budget};
pub use description::{Description, JtagPort, Link, Phy, Port};
pub use design::{Design, DesignError, Project, Signal};
pub use files::WriteError;
pub use read::Error;
pub use seal::File;
pub use survey::survey;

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
    /// The design that it is put into, if the description has one.
    pub instrumented: Option<Instrumented>,
}

/// A design with an emitter in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instrumented {
    /// The name of its top module.
    pub top: String,
    /// The ports that this gains.
    pub new_ports: Vec<Port>,
    /// The copies of its own files, each with its path in the folder.
    pub sources: Vec<(String, Vec<u8>)>,
    emitter: String,
    copy: design::Copy,
}

impl Instrumented {
    /// What a tool needs before the emitter's Verilog: the folders of included files, the macros as
    /// `NAME` or `NAME=VALUE`, and those of its files that are not included, in order.
    pub fn inputs(&self) -> [Vec<String>; 3] {
        self.copy.inputs()
    }
}

impl Generated {
    /// Writes all of the files into `dir`, or none. The folder is made if need be, and a file that
    /// is up to date keeps its modification time. An instrumented design is first elaborated and checked.
    pub fn write_to(&self, dir: &std::path::Path) -> Result<(), WriteError> {
        let mut all = Vec::from_iter(self.files.iter().map(|it| (&*it.name, it.text.as_bytes())));
        if let Some(design) = &self.instrumented {
            all.extend(
                design
                    .sources
                    .iter()
                    .map(|(name, bytes)| (&**name, &**bytes)),
            );
            design.copy.check(&design.emitter, &all)?;
        }
        files::write(&all, dir)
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
        instrumented: description.copy.as_ref().map(|copy| Instrumented {
            top: copy.design.top().to_owned(),
            new_ports: description::ports::of_top(copy),
            sources: copy.sources(&description.name),
            emitter: description.name.clone(),
            copy: copy.clone(),
        }),
    }
}
