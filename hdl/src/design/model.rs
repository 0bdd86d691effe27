//! What the front end finds in a design. Paths begin below the top.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::Deserialize;

/// A file's number, and a byte in it.
pub(super) type Point = (usize, usize);
pub(crate) type SignalId = usize;

/// An elaborated design.
#[derive(Debug, Deserialize, PartialEq, Eq)]
pub struct Design {
    /// All that were read; and of those, in their order, the ones that no other includes.
    pub(super) files: Vec<PathBuf>,
    pub(super) units: Vec<usize>,
    /// Those that it reads with `$readmemh`, where they lie beside their source.
    pub(super) data_files: Vec<PathBuf>,
    pub(super) includes: Vec<PathBuf>,
    pub(super) defines: Vec<String>,
    /// The top is the first of each.
    pub(super) modules: Vec<Module>,
    pub(super) scopes: Vec<Scope>,
    pub(super) sites: Vec<Site>,
    pub(super) parameters: Vec<Parameter>,
    /// All that the top declares.
    pub(crate) top_names: Vec<String>,
    pub(crate) signals: Vec<Signal>,

    /// Of the `files`, the `data_files` and the headers that it may include.
    #[serde(skip)]
    pub(super) contents: BTreeMap<PathBuf, Vec<u8>>,
    /// The values that the top's parameters were given, as Verilog.
    #[serde(skip)]
    pub(super) overrides: Vec<(String, String)>,
    /// As in [`Project`](super::Project).
    #[serde(skip)]
    pub(super) is_simulated: bool,
    #[serde(skip)]
    pub(super) by_path: OnceLock<HashMap<String, SignalId>>,
}

/// A point is `None` where a macro has made the text.
#[derive(Debug, Deserialize, PartialEq, Eq)]
pub(super) struct Module {
    pub name: String,
    pub place: String,
    /// The `)` of its ports; or, if it has no list and so no `port_count`, the `;`.
    pub ports_end: Option<Point>,
    pub port_count: Option<usize>,
    /// Whether that list declares them too.
    pub is_ansi: bool,
    pub body_start: Option<Point>,
}

/// Where a module is instantiated.
#[derive(Debug, Deserialize, PartialEq, Eq)]
pub(super) struct Site {
    pub module: String,
    pub place: String,
    pub start: Option<Point>,
    pub ports_end: Option<Point>,
    pub port_count: usize,
    pub is_positional: bool,
}

/// An instance of a module, or a generate block.
#[derive(Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default)]
pub(super) struct Scope {
    pub parent: Option<usize>,
    pub place: String,
    /// Where a last item can be added.
    pub end: Option<Point>,

    pub module: Option<String>,
    pub site: Option<Site>,
    /// Its position in an array of instances, from the right, and how many that has.
    pub element: (u32, u32),

    /// Whether the block is one item with no `begin`, and where it starts.
    pub is_bare: bool,
    pub start: Option<Point>,
    /// What holds in just this round of a loop.
    pub condition: Option<String>,
}

/// One of the top's.
#[derive(Debug, Deserialize, PartialEq, Eq)]
pub(super) struct Parameter {
    pub name: String,
    /// Its value, unless that is no integer.
    pub literal: Option<String>,
    /// The start and the end of its default.
    pub default: Option<(Point, Point)>,
}

/// A net, a variable, or a member or an element of one.
#[derive(Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default)]
pub struct Signal {
    /// Its name, from below the top.
    pub path: String,
    /// Its width.
    pub bits: u32,
    /// The values that have names, the lowest first.
    pub labels: Vec<(u64, String)>,
    /// The clocks of the registers that it follows, each by the path of its source.
    pub clocks: Vec<String>,
    /// Its file and line.
    pub place: String,
    /// Whether it has an attribute such as `mark_debug` or `keep`.
    pub is_marked: bool,
    /// The numbers of its leftmost and its rightmost bit.
    pub(crate) range: (i64, i64),
    pub(crate) is_signed: bool,
    pub(crate) is_enum: bool,
    pub(crate) is_register: bool,
    /// Whether a `case` or a comparison with a parameter looks at it.
    pub(crate) is_selector: bool,
    /// Whether it is an input of the top.
    pub(crate) is_input: bool,
    pub(crate) is_driven: bool,
    /// The signal that it only passes on, or else itself; and the same through the gates of a clock.
    pub(crate) origin: String,
    pub(crate) root_clock: String,

    /// What it is, if that cannot be probed.
    pub(super) refusal: Option<String>,
    /// Whether an index selects more than a bit of it. Its probe is a flat vector.
    pub(super) has_elements: bool,
    /// The signal of which it is the bits from `low` on; perhaps itself.
    pub(crate) whole: SignalId,
    pub(super) low: u32,
    /// Of that whole: its scope, how to name it there, and the path of its declaration.
    pub(super) scope: usize,
    pub(super) local: String,
    pub(super) net: String,
}

impl Design {
    /// The name of its top module.
    pub fn top(&self) -> &str {
        &self.modules[0].name
    }

    /// Those of the top whose default can be replaced in the copy.
    pub(crate) fn settable_parameters(&self) -> Vec<&str> {
        let settable = self.parameters.iter().filter(|it| it.default.is_some());
        settable.map(|it| it.name.as_str()).collect()
    }

    pub(crate) fn has_module(&self, name: &str) -> bool {
        self.modules.iter().any(|it| it.name == name)
    }

    /// What selects so many of a signal's lowest bits.
    pub(crate) fn low_bits(&self, signal: SignalId, bits: u32) -> String {
        let (left, right) = self.signals[signal].range;
        format!(
            "[{}:{right}]",
            right + (left - right).signum() * i64::from(bits - 1)
        )
    }

    pub(super) fn module(&self, name: &str) -> &Module {
        let found = self.modules.iter().find(|it| it.name == name);
        found.expect("each instance's module is listed")
    }

    /// A scope, and then those around it up to the top.
    pub(super) fn outward(&self, scope: usize) -> impl Iterator<Item = &Scope> {
        let parent = |scope: &&Scope| Some(&self.scopes[scope.parent?]);
        std::iter::successors(Some(&self.scopes[scope]), parent)
    }

    /// Why a signal cannot be probed, as in "is …", if it cannot.
    pub fn obstacle(&self, signal: &Signal) -> Option<String> {
        let made_by_macro = |scope: &Scope| {
            let site = scope
                .site
                .as_ref()
                .filter(|it| it.start.and(it.ports_end).is_none());
            let module = scope.module.as_ref().map(|name| self.module(name));
            let module = module.filter(|it| it.ports_end.and(it.body_start).is_none());
            let is_own = scope.end.is_none() || scope.is_bare && scope.start.is_none();
            let places = [
                site.map(|it| &it.place),
                module.map(|it| &it.place),
                is_own.then_some(&scope.place),
            ];
            Some(format!(
                "within what a macro makes, at {}",
                places.into_iter().flatten().next()?
            ))
        };
        (signal.refusal.clone())
            .or_else(|| (!signal.is_driven).then(|| "driven by nothing".into()))
            .or_else(|| self.outward(signal.scope).find_map(made_by_macro))
    }
}
