//! The emitter's Verilog files.

mod control;
mod library;
mod link;
mod module;
mod pipe;
mod rom;
mod row;
mod source;
mod span;
mod stream;
mod top;
mod trigger;
mod unknowns;

pub use top::TEST_PARAMETERS;

use crate::description::Description;
use crate::metadata::Metadata;
use crate::output::File;
use crate::{constraints, ports};

/// Verilator refuses a design in which only some modules have a timescale. Ours need none.
const ANY_TIMESCALE: &str = "/* verilator lint_off TIMESCALEMOD */\n";

/// The top module, its ROM if it has one, the library modules that it needs, and its constraints.
pub fn files(description: &Description, metadata: &Metadata) -> Vec<File> {
    let file = |module: &str, text: &str| {
        File::sealed(format!("{module}.v"), &format!("{ANY_TIMESCALE}{text}"))
    };
    let rom = description
        .announces()
        .then(|| rom::Rom::new(description, metadata.packet()));
    let (top, crossings) = top::text(description, metadata.uuid, rom.as_ref());

    let mut files = vec![file(&description.name, &top)];
    files.extend(rom.map(|rom| file(&rom.module, &rom.text())));
    let library = library::needed_by(&description.name, &top);
    files.extend(library.iter().map(|(module, text)| file(module, text)));
    files.extend(constraints::files(description, &crossings));
    files
}

/// An instance of the top module, with each port on a net of its own name.
pub fn instantiation(description: &Description) -> String {
    let ports = ports::all(description);
    let width = ports.iter().map(|port| port.name.len()).max().unwrap_or(0);
    let mut text = format!("{0} u_{0} (\n", description.name);
    for (index, port) in ports.iter().enumerate() {
        let comma = if index + 1 < ports.len() { "," } else { "" };
        let net = format!("({}){comma}", port.name);
        let kind = format!("{} {}", port.direction, module::range(port.bits));
        let (name, kind, net_width) = (&port.name, kind.trim_end(), width + 3);
        text += &format!("    .{name:width$} {net:net_width$}  // {kind}\n");
    }
    text + ");\n"
}
