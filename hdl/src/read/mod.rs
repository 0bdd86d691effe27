//! The TOML file: reading it into a description, or refusing it with the line at fault.

mod clock;
mod condition;
mod connect;
mod design;
mod emitter;
mod error;
mod field;
mod kinds;
mod limits;
mod link;
mod names;
mod program;
mod status;
mod stream;
mod subjects;
mod toml_value;
mod trigger;

pub use error::Error;
use error::Fault;
use toml_value::Table;

use std::path::Path;
use std::sync::Arc;

use crate::description::Description;
use crate::design::{Design, DesignError, Project};

impl Description {
    /// The most text that [`parse`](Self::parse) takes.
    pub const MAX_BYTES: usize = 1 << 20;

    /// A commented description with a source of each kind.
    pub const EXAMPLE: &str = include_str!("example.toml");

    /// Reads the text of a description file that lies in the working directory.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_in(text, Path::new(""))
    }

    /// The same for one in `folder`. If it has a `[design]`, that is elaborated.
    pub fn parse_in(text: &str, folder: &Path) -> Result<Self, Error> {
        Self::parse_with(text, &|project| project.elaborate(folder).map(Arc::new))
    }

    /// The same [for a simulation](Self::for_simulation), whose design may differ from a synthesised one.
    /// With `every_span`, all that the chip measures is sent in full too.
    pub fn parse_for_simulation(
        text: &str,
        folder: &Path,
        every_span: bool,
    ) -> Result<Self, Error> {
        let elaborate = |project: &Project| simulated(project).elaborate(folder).map(Arc::new);
        with_root(text, |root| emitter::read(root, &elaborate, every_span))
            .map(Self::for_simulation)
    }

    /// The same, where `elaborate` gives the design that it names.
    pub fn parse_with(
        text: &str,
        elaborate: &dyn Fn(&Project) -> Result<Arc<Design>, DesignError>,
    ) -> Result<Self, Error> {
        with_root(text, |root| {
            let link = root.get("link").and_then(|it| it.get("type")?.text().ok());
            match link {
                Some("file") => {
                    emitter::read(root, &|project| elaborate(&simulated(project)), false)
                }
                _ => emitter::read(root, elaborate, false),
            }
        })
    }
}

fn simulated(project: &Project) -> Project {
    Project {
        is_simulated: true,
        ..project.clone()
    }
}

impl Design {
    /// That of a description in `folder`, whatever else this says.
    pub fn of_description(text: &str, folder: &Path) -> Result<Arc<Self>, Error> {
        with_root(text, |root| {
            let value = root.require(
                "design",
                "a [design] table, or have `hwtrace init --top` write one",
            )?;
            design::elaborated(value, &|project| project.elaborate(folder).map(Arc::new))
        })
    }
}

fn with_root<T>(text: &str, read: impl FnOnce(&Table) -> Result<T, Fault>) -> Result<T, Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let read = || {
        if text.len() > Description::MAX_BYTES {
            let cause = "a description has at most 1 MiB of text";
            return Err(Fault::new(None, cause, "check that this is the right file"));
        }
        read(&Table::new(
            toml_value::parse(text)?.get_ref(),
            None,
            &emitter::KEYS,
        )?)
    };
    read().map_err(|fault| fault.in_text(text))
}
