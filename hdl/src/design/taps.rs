//! The edits that bring signals up to the top.
//!
//! Each module on the way gains one output, which has a slot for each signal that is wanted of any of its
//! instances. So every module keeps its name, and synthesis removes the slots that an instance leaves unused.
//! No edit adds a line.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Design, Module, Point, Scope, SignalId, Site};

/// The name of that output, which in the top is a wire.
pub const BUS: &str = "hwtrace_probes";

/// The macro that has a copy check its probes' widths. Not every tool has the `$bits` that this takes.
pub const CHECK_WIDTHS: &str = "HWTRACE_CHECK_WIDTHS";
const ANOTHER_WIDTH: &str =
    "hwtrace: a probe has another width than gen saw; give gen the macros of this build";

/// Text to add. At one point, that of a lower rank comes first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub point: Point,
    pub rank: Rank,
    /// How many bytes it replaces.
    pub length: usize,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// The end of a block that had no `begin`.
    Closing,
    Declaration,
    Opening,
    Wire,
    Item,
    Last,
}

impl Edit {
    pub fn new(point: Option<Point>, rank: Rank, text: String) -> Self {
        Self {
            point: point.expect("what a macro makes has been refused"),
            rank,
            length: 0,
            text,
        }
    }
}

/// Some bits of a module's bus.
struct Slot<'d> {
    /// The innermost block that has their source, or else the module; and the rounds of the loops around that.
    scope: &'d Scope,
    conditions: Vec<&'d str>,
    feed: Feed<'d>,
    /// The greatest of the `widths` that its source has in any instance.
    bits: u32,
    widths: BTreeSet<u32>,
}

#[derive(Clone, Copy)]
enum Feed<'d> {
    Signal(&'d str),
    /// One of an instance's slots.
    Instance(&'d Scope, &'d Site, usize),
}

impl Slot<'_> {
    /// A macro that `gen` did not see may give the signal another width, which would cut it silently.
    fn guard(&self) -> String {
        let Feed::Signal(name) = self.feed else {
            return String::new();
        };
        let differs = Vec::from_iter(
            self.widths
                .iter()
                .map(|bits| format!("$bits({name}) != {bits}")),
        );
        format!(
            " `ifdef {CHECK_WIDTHS} initial if ({}) begin $display(\"{ANOTHER_WIDTH}\"); $finish; end `endif",
            differs.join(" && ")
        )
    }

    /// Slots of different instances are one if their text would be.
    fn is_like(&self, other: &Self) -> bool {
        let feed = |slot: &Self| match slot.feed {
            Feed::Signal(name) => Ok(name.to_owned()),
            Feed::Instance(scope, site, slot) => Err((site.ports_end, scope.element, slot)),
        };
        (self.scope.end, &self.conditions, feed(self))
            == (other.scope.end, &other.conditions, feed(other))
    }
}

pub struct Taps<'d> {
    design: &'d Design,
    /// By module.
    slots: BTreeMap<&'d str, Vec<Slot<'d>>>,
    /// The top's slot for each whole signal.
    in_top: BTreeMap<SignalId, usize>,
}

impl<'d> Taps<'d> {
    pub fn new(design: &'d Design, signals: impl Iterator<Item = SignalId>) -> Self {
        let mut taps = Self {
            design,
            slots: BTreeMap::new(),
            in_top: BTreeMap::new(),
        };
        for whole in signals.map(|id| design.signals[id].whole) {
            let slot = taps.bring_up(whole);
            taps.in_top.insert(whole, slot);
        }
        taps
    }

    fn bring_up(&mut self, signal: SignalId) -> usize {
        let signal = &self.design.signals[signal];
        let (mut feed, mut innermost, mut conditions) =
            (Feed::Signal(&signal.local), None, Vec::new());
        for scope in self.design.outward(signal.scope) {
            let own = *innermost.get_or_insert(scope);
            conditions.extend(scope.condition.as_deref());
            let Some(module) = &scope.module else {
                continue;
            };
            let slot = Slot {
                scope: own,
                conditions: std::mem::take(&mut conditions),
                feed,
                bits: signal.bits,
                widths: BTreeSet::new(),
            };
            let slots = self.slots.entry(module).or_default();
            let index = slots
                .iter()
                .position(|it| it.is_like(&slot))
                .unwrap_or(slots.len());
            slots.extend((index == slots.len()).then_some(slot));
            slots[index].bits = slots[index].bits.max(signal.bits);
            slots[index].widths.extend(self.design.widths_like(signal));
            let Some(site) = &scope.site else {
                return index;
            };
            (feed, innermost) = (Feed::Instance(scope, site, index), None);
        }
        unreachable!("the top has no site")
    }

    /// The first bit of one of a module's slots. For the one after its last, that is the bus's width.
    fn low(&self, module: &str, slot: usize) -> u32 {
        self.slots[module].iter().take(slot).map(|it| it.bits).sum()
    }

    pub fn width(&self, module: &str) -> u32 {
        self.low(module, usize::MAX)
    }

    /// A signal, as the top has it.
    pub fn in_top(&self, signal: SignalId) -> String {
        let signal = &self.design.signals[signal];
        let low = self.low(self.design.top(), self.in_top[&signal.whole]) + signal.low;
        select(BUS, low, signal.bits)
    }

    pub fn edits(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        // Each instance on the way has a wire, which is known by the end of its ports.
        let mut wires = BTreeMap::new();
        let mut items = BTreeMap::<_, (&Scope, String)>::new();
        for (module, slots) in &self.slots {
            edits.extend(self.declare_bus(self.design.module(module)));
            for (index, slot) in slots.iter().enumerate() {
                let source = match slot.feed {
                    Feed::Signal(name) => name.to_owned(),
                    Feed::Instance(instance, site, inner) => {
                        let (width, (position, count)) =
                            (self.width(&site.module), instance.element);
                        let name = format!("hwtrace_{}", wires.len());
                        let (name, _, widest) =
                            wires.entry(site.ports_end).or_insert((name, site, 0));
                        *widest = (count * width).max(*widest);
                        select(
                            name,
                            position * width + self.low(&site.module, inner),
                            slot.bits,
                        )
                    }
                };
                let assign = format!(
                    "assign {} = {source};{}",
                    select(BUS, self.low(module, index), slot.bits),
                    slot.guard()
                );
                items
                    .entry(slot.scope.end)
                    .or_insert((slot.scope, String::new()))
                    .1 += &match slot.conditions[..] {
                    [] => format!(" {assign}"),
                    _ => format!(
                        " if ({}) begin : hwtrace_slot_{index} {assign} end",
                        slot.conditions.join(" && ")
                    ),
                };
            }
        }
        for (scope, text) in items.into_values() {
            let text = quiet(&text);
            if scope.is_bare {
                edits.push(Edit::new(scope.start, Rank::Opening, "begin ".into()));
                edits.push(Edit::new(scope.end, Rank::Closing, format!("{text}end ")));
            } else {
                edits.push(Edit::new(scope.end, Rank::Item, text));
            }
        }
        for (name, site, bits) in wires.values() {
            edits.push(Edit::new(
                site.start,
                Rank::Wire,
                format!("wire [{}:0] {name}; ", bits - 1),
            ));
        }
        let gains_bus =
            |it: &&Site| self.slots.contains_key(&*it.module) && it.module != self.design.top();
        for site in self
            .design
            .sites
            .iter()
            .filter(gains_bus)
            .filter(|it| it.ports_end.is_some())
        {
            let wire = wires.get(&site.ports_end).map_or("", |(name, ..)| name);
            edits.push(self.connect(site, wire));
        }
        // A file may be included more than once.
        edits.sort();
        edits.dedup();
        edits
    }

    fn declare_bus(&self, module: &Module) -> Vec<Edit> {
        let bits = self.width(&module.name);
        match module.name == self.design.top() {
            true => vec![Edit::new(
                module.body_start,
                Rank::Declaration,
                quiet(&format!(" wire [{}:0] {BUS};", bits - 1)),
            )],
            false => add_ports(module, &[("output", format!("[{}:0] ", bits - 1), BUS)]),
        }
    }

    /// With no `wire`, the new port is left open.
    fn connect(&self, site: &Site, wire: &str) -> Edit {
        let port_count = self.design.module(&site.module).port_count.unwrap_or(0);
        let text = match site.is_positional {
            true => format!(
                "{} {wire}",
                ",".repeat(1 + port_count.saturating_sub(site.port_count))
            ),
            false => format!(
                "{}.{BUS}({wire})",
                if site.port_count > 0 { ", " } else { "" }
            ),
        };
        Edit::new(site.ports_end, Rank::Item, text)
    }
}

/// Adds ports after a module's last. Each has its direction, its range and its name.
pub fn add_ports(module: &Module, ports: &[(&str, String, &str)]) -> Vec<Edit> {
    let declarations = Vec::from_iter(
        ports
            .iter()
            .map(|(way, range, name)| format!("{way} wire {range}{name}")),
    );
    let listed = match module.is_ansi {
        true => declarations.join(", "),
        false => Vec::from_iter(ports.iter().map(|(.., name)| *name)).join(", "),
    };
    let listed = match module.port_count {
        None => format!(" ({listed})"),
        Some(0) => listed,
        Some(_) => format!(", {listed}"),
    };
    let mut edits = Vec::from_iter(
        (!ports.is_empty()).then(|| Edit::new(module.ports_end, Rank::Item, listed)),
    );
    for declaration in declarations.iter().filter(|_| !module.is_ansi) {
        edits.push(Edit::new(
            module.body_start,
            Rank::Declaration,
            format!(" {declaration};"),
        ));
    }
    edits
}

fn select(vector: &str, low: u32, bits: u32) -> String {
    format!("{vector}[{}:{low}]", low + bits - 1)
}

/// A slot is as wide as its signal is in the widest instance, which Verilator would warn of in the others.
/// It also takes a mailbox's answer, which leads from the bus back into it, for a loop.
pub fn quiet(text: &str) -> String {
    format!(
        " /* verilator lint_save */ /* verilator lint_off WIDTH */ /* verilator lint_off UNOPTFLAT */{text} /* verilator lint_restore */ "
    )
}
