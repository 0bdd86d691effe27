//! The files of a plan.

mod constraints;
mod firmware;
mod folder;
mod verilog;

pub use folder::{WriteError, write};
pub use verilog::instantiation;

use crate::metadata::Metadata;
use crate::plan::Plan;
use crate::seal::File;

/// The top module, the modules that it needs, its constraints, what joins it to a design, its mailboxes' headers, and `metadata`.
pub fn of(plan: &Plan, metadata: &Metadata) -> Vec<File> {
    let (mut files, crossings) = verilog::files(plan, metadata);
    if let Some(copy) = &plan.description.copy {
        let verilog = Vec::from_iter(files.iter().map(|file| file.name.as_str()));
        files.extend(copy.files(&plan.description.name, &verilog));
    }
    files.extend(constraints::files(plan.description, &crossings));
    files.extend(plan.description.sources().flat_map(firmware::files));
    files.push(metadata.file.clone());
    files
}
