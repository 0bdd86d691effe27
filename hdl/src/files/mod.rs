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

/// The top module, the modules that it needs, its constraints, its mailboxes' headers, and `metadata`.
pub fn of(plan: &Plan, metadata: &Metadata) -> Vec<File> {
    let (mut files, crossings) = verilog::files(plan, metadata);
    files.extend(constraints::files(plan.description, &crossings));
    files.extend(plan.description.sources().flat_map(firmware::files));
    files.push(metadata.file.clone());
    files
}
