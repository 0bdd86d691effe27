//! The emitter's Verilog files.

mod control;
mod ethernet;
mod jtag;
mod library;
mod link;
mod module;
mod nets;
mod packets;
mod pipe;
mod program;
mod rom;
mod row;
mod simulation;
mod source;
mod steering;
mod stream;
mod top;
mod trigger;

use super::constraints::Crossing;
use crate::description::{Description, Link, ports};
use crate::metadata::Metadata;
use crate::plan::Plan;
use crate::seal::File;

/// Verilator refuses a design in which only some modules have a timescale. Ours need none.
const ANY_TIMESCALE: &str = "/* verilator lint_off TIMESCALEMOD */\n";

/// The top module, its ROM if it has one, and the library modules that it needs; and the top
/// module's instances that have two clocks.
pub fn files(plan: &Plan, metadata: &Metadata) -> (Vec<File>, Vec<Crossing>) {
    let (name, link) = (&plan.description.name, plan.description.link);
    let file = |module: &str, text: &str| {
        File::sealed(format!("{module}.v"), &format!("{ANY_TIMESCALE}{text}"))
    };
    let (top, crossings) = top::text(plan, metadata);
    let mut files = vec![file(name, &top)];
    if let Some(announcement) = &metadata.announcement {
        let module = format!("{name}_{}", rom::MODULE);
        let text = match link {
            Link::File => rom::written_to_file(&module, announcement),
            _ => rom::text(&module, announcement),
        };
        files.push(file(&module, &text));
    }
    let library = library::needed_by(name, &top);
    files.extend(library.iter().map(|(module, text)| file(module, text)));
    (files, crossings)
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
