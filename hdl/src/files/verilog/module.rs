//! Lays out the text of a structural module.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};

use crate::description::{Port, Stream, ports};
use crate::files::constraints::Crossing;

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

/// A literal with a bit for each of `flags`, the first lowest.
pub fn mask(flags: impl DoubleEndedIterator<Item = bool>) -> String {
    let digits: String = flags
        .rev()
        .map(|flag| if flag { '1' } else { '0' })
        .collect();
    format!("{}'b{digits}", digits.len())
}

/// Is high when any of `nets` is, and so never if there are none.
pub fn any(nets: impl IntoIterator<Item = impl Display>) -> String {
    let nets: Vec<String> = nets.into_iter().map(|net| net.to_string()).collect();
    if nets.is_empty() {
        return "1'b0".into();
    }
    nets.join(" || ")
}

/// A wire, or some of its bits.
#[derive(Clone)]
pub struct Slice {
    wire: String,
    wire_bits: u32,
    low: u32,
    bits: u32,
}

impl Slice {
    pub fn part(&self, low: u32, bits: u32) -> Self {
        Self {
            low: self.low + low,
            bits,
            ..self.clone()
        }
    }
}

impl Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { wire, low, .. } = self;
        match self.bits {
            bits if bits == self.wire_bits => write!(f, "{wire}"),
            1 => write!(f, "{wire}[{low}]"),
            bits => write!(f, "{wire}[{}:{low}]", low + bits - 1),
        }
    }
}

/// The nets of a clock and its reset.
pub struct Domain {
    pub clk: String,
    pub rst: String,
}

impl Domain {
    /// It is `rst`, and comes again after the emitter's lag.
    pub const MAIN_RESET: &str = "hwtrace_rst";

    pub fn main() -> Self {
        Self {
            clk: "clk".into(),
            rst: Self::MAIN_RESET.into(),
        }
    }

    /// That of a stream which has its own clock.
    pub fn own(body: &Body, stream: &Stream) -> Option<Self> {
        let [clk, rst] = ports::of_own_clock(&stream.name).map(|port| port.name);
        let rst = stream.clock.map(|_| body.known(&rst))?;
        Some(Self { clk, rst })
    }
}

/// A whole file: `comment`, then `module` between the directives that forbid implicit nets.
pub fn file(comment: &str, module: &str) -> String {
    let comment: String = comment.lines().map(|line| format!("// {line}\n")).collect();
    format!("{comment}\n`default_nettype none\n\n{module}endmodule\n\n`default_nettype wire\n")
}

/// The wires and instances of a module.
pub struct Body {
    pub text: String,
    pub crossings: Vec<Crossing>,
    module: String,
    names: HashSet<String>,
    /// For each input that is watched for X, the wire that has none.
    known: HashMap<String, Slice>,
    /// See [`Description::lag_cycles`](crate::Description::lag_cycles).
    lag_cycles: u32,
    /// For each input that has been needed so, the wire that has it that much later.
    lagged: HashMap<String, String>,
}

impl Body {
    /// `names` are those that the module's header has taken.
    pub fn new(module: &str, names: impl IntoIterator<Item = String>, lag_cycles: u32) -> Self {
        Self {
            lag_cycles,
            lagged: HashMap::new(),
            text: String::new(),
            crossings: Vec::new(),
            known: HashMap::new(),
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

    /// The same for a wire whose parts are needed.
    pub fn vector(&mut self, wish: impl Into<String>, bits: u32) -> Slice {
        Slice {
            wire: self.wire(wish, bits),
            wire_bits: bits,
            low: 0,
            bits,
        }
    }

    /// Tells the linter that nothing else need read `nets`.
    pub fn may_go_unused(&mut self, what: &str, nets: &[&dyn Display]) {
        let name = self.name(format!("unused_{what}"));
        let nets = concatenation(nets.iter());
        self.line(format_args!("wire {name} = |{nets};"));
    }

    /// Keeps an X on an input from spreading in a simulation. A port that it depends on comes first.
    pub fn watch(&mut self, domain: &Domain, port: &Port) {
        let matters = port
            .read_when
            .as_ref()
            .map_or("1'b1".into(), |valid| self.known(valid));
        let known = self.vector(format!("{}_known", port.name), port.bits);
        self.add(
            Instance::library_in(domain, "known", format!("{}_check", port.name))
                .parameter("WIDTH", port.bits)
                .parameter("NAME", format_args!("\"{}\"", port.name))
                .port("matters", matters)
                .port("in", &port.name)
                .port("out", &known),
        );
        self.known.insert(port.name.clone(), known);
    }

    /// The same for a reset, which is taken to be high for as long as it has no value.
    pub fn watch_reset(&mut self, port: &str) {
        let is_low = self.wire(format!("{port}_is_low"), 1);
        self.add(
            Instance::new("hwtrace_known", format!("{port}_check"))
                .port("rst", "1'b1")
                .port("matters", "1'b0")
                .port("in", format_args!("!{port}"))
                .port("out", &is_low),
        );
        let known = self.vector(format!("{port}_known"), 1);
        self.line(format_args!("assign {known} = !{is_low};"));
        self.known.insert(port.to_owned(), known);
    }

    /// What to read in place of an input that is watched.
    pub fn known(&self, port: &str) -> String {
        self.known[port].to_string()
    }

    /// The same, once it has waited out the lag.
    pub fn lagged_port(&mut self, port: &str) -> String {
        if !self.lagged.contains_key(port) {
            let known = self.known[port].clone();
            let lagged = self.lagged(port, &known.to_string(), known.bits);
            self.lagged.insert(port.to_owned(), lagged);
        }
        self.lagged[port].clone()
    }

    /// So many `bits` of a `net` on `clk`, once they have waited out the lag.
    pub fn lagged(&mut self, name: &str, net: &str, bits: u32) -> String {
        if self.lag_cycles == 0 {
            return net.to_owned();
        }
        let lagged = self.wire(format!("{name}_lagged"), bits);
        self.add(
            Instance::new("hwtrace_delay", format!("{name}_lag"))
                .parameter("BITS", bits)
                .parameter("CYCLES", self.lag_cycles)
                .port("in", net)
                .port("out", &lagged),
        );
        lagged
    }

    pub fn add(&mut self, instance: Instance) {
        let name = self.name(instance.name);
        self.crossings
            .extend(instance.far_clock.map(|clock| Crossing {
                module: instance.module.clone(),
                instance: name.clone(),
                clock,
            }));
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
    /// The net of its second clock, if that is not `clk` too.
    far_clock: Option<String>,
}

impl Instance {
    /// An instance on the clock `clk`. `module` is what follows the top module's name in its own.
    pub fn new(module: &str, name: impl Into<String>) -> Self {
        Self {
            module: module.to_owned(),
            name: name.into(),
            parameters: Vec::new(),
            ports: vec![".clk(clk)".into()],
            far_clock: None,
        }
    }

    /// The same with no clock.
    pub fn unclocked(module: &str, name: impl Into<String>) -> Self {
        Self {
            ports: Vec::new(),
            ..Self::new(module, name)
        }
    }

    /// An instance of the library's `hwtrace_<kind>`, on `clk` and `rst`.
    pub fn library(kind: &str, name: impl Into<String>) -> Self {
        Self::library_in(&Domain::main(), kind, name)
    }

    pub fn library_in(domain: &Domain, kind: &str, name: impl Into<String>) -> Self {
        let instance = Self::unclocked(&format!("hwtrace_{kind}"), name);
        instance.port("clk", &domain.clk).port("rst", &domain.rst)
    }

    pub fn parameter(mut self, name: &str, value: impl Display) -> Self {
        self.parameters.push(format!(".{name}({value})"));
        self
    }

    pub fn port(mut self, name: &str, net: impl Display) -> Self {
        if matches!(name, "far_clk" | "ft_clk") {
            self.far_clock = Some(net.to_string()).filter(|net| net != "clk");
        }
        self.ports.push(format!(".{name}({net})"));
        self
    }

    /// Connects each port to the top module's of the same name.
    pub fn pins(self, names: &[&str]) -> Self {
        let connect = |instance: Self, name: &&str| instance.port(name, name);
        names.iter().fold(self, connect)
    }

    pub fn ports(self, ports: &[(impl AsRef<str>, String)]) -> Self {
        let connect =
            |instance: Self, (name, net): &(_, _)| instance.port(AsRef::as_ref(name), net);
        ports.iter().fold(self, connect)
    }
}
