//! Lays out the text of a structural module.

use std::collections::HashSet;
use std::fmt::Display;

const LINE_WIDTH: usize = 100;

/// The range in a declaration of `bits` bits, with a space after it; nothing for one bit.
pub fn range(bits: u32) -> String {
    match bits {
        1 => String::new(),
        _ => format!("[{}:0] ", bits - 1),
    }
}

/// Joins `parts` so that the first is in the lowest bits.
pub fn concatenation(parts: impl DoubleEndedIterator<Item = impl Display>) -> String {
    let parts: Vec<String> = parts.rev().map(|part| part.to_string()).collect();
    match parts.as_slice() {
        [only] => only.clone(),
        _ => format!("{{{}}}", parts.join(", ")),
    }
}

/// Verilog has no empty vector, so one bit stands in for it.
pub fn concatenation_or_zero(parts: Vec<String>) -> String {
    if parts.is_empty() {
        return "1'b0".into();
    }
    concatenation(parts.iter())
}

/// A whole file: `comment`, then `module` between the directives that forbid implicit nets.
pub fn file(comment: &str, module: &str) -> String {
    let comment: String = comment.lines().map(|line| format!("// {line}\n")).collect();
    format!("{comment}\n`default_nettype none\n\n{module}endmodule\n\n`default_nettype wire\n")
}

/// The wires and instances of a module.
pub struct Body {
    pub text: String,
    module: String,
    names: HashSet<String>,
}

impl Body {
    /// `names` are those that the module's header has taken.
    pub fn new(module: &str, names: impl IntoIterator<Item = String>) -> Self {
        Self {
            text: String::new(),
            module: module.to_owned(),
            names: names.into_iter().chain([module.to_owned()]).collect(),
        }
    }

    /// `wish`, with as many underscores after it as make it new, so that users may name their
    /// ports as they please.
    pub fn name(&mut self, wish: impl Into<String>) -> String {
        let mut name = wish.into();
        while !self.names.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    pub fn line(&mut self, line: impl Display) {
        self.text += &format!("    {line}\n");
    }

    /// Begins a paragraph. Tools take some first words as directives, so a user's may not be first.
    pub fn heading(&mut self, heading: impl Display) {
        self.text += &format!("\n    // {heading}\n");
    }

    /// Declares a wire, and returns the name that it got.
    pub fn wire(&mut self, wish: impl Into<String>, bits: u32) -> String {
        let name = self.name(wish);
        self.line(format_args!("wire {}{name};", range(bits)));
        name
    }

    pub fn add(&mut self, instance: Instance) {
        let name = self.name(instance.name);
        let module = format!("{}_{}", self.module, instance.module);
        if instance.parameters.is_empty() {
            self.line(format_args!("{module} {name} ("));
        } else {
            self.line(format_args!("{module} #("));
            self.list(&instance.parameters);
            self.line(format_args!(") {name} ("));
        }
        self.list(&instance.ports);
        self.line(");");
    }

    /// Fills indented lines with `items`, and breaks a long item after its commas.
    fn list(&mut self, items: &[String]) {
        let mut line = String::new();
        for item in items.join(",\n").lines() {
            let whole = 8 + item.len() <= LINE_WIDTH;
            for piece in item.split_inclusive(if whole { '\n' } else { ',' }) {
                if !line.is_empty() && 8 + line.len() + piece.len() > LINE_WIDTH {
                    self.line(format_args!("    {}", line.trim_end()));
                    line.clear();
                }
                line.extend([piece.trim_start(), " "]);
            }
        }
        self.line(format_args!("    {}", line.trim_end()));
    }
}

pub struct Instance {
    module: String,
    name: String,
    parameters: Vec<String>,
    ports: Vec<String>,
}

impl Instance {
    /// An instance on the clock `clk`. `module` is what follows the top module's name in its own.
    pub fn new(module: &str, name: impl Into<String>) -> Self {
        Self {
            module: module.to_owned(),
            name: name.into(),
            parameters: Vec::new(),
            ports: vec![".clk(clk)".into()],
        }
    }

    /// An instance of the library's `hwtrace_<kind>`, on `clk` and `rst`.
    pub fn library(kind: &str, name: impl Into<String>) -> Self {
        Self::new(&format!("hwtrace_{kind}"), name).port("rst", "rst")
    }

    pub fn parameter(mut self, name: &str, value: impl Display) -> Self {
        self.parameters.push(format!(".{name}({value})"));
        self
    }

    pub fn port(mut self, name: &str, net: impl Display) -> Self {
        self.ports.push(format!(".{name}({net})"));
        self
    }

    pub fn ports(self, ports: &[(impl AsRef<str>, String)]) -> Self {
        let connect =
            |instance: Self, (name, net): &(_, _)| instance.port(AsRef::as_ref(name), net);
        ports.iter().fold(self, connect)
    }
}
