//! The module in the top that holds the emitter, and works out each of its inputs from the probes.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::expression::Expression;
use super::model::{Design, Parameter, SignalId};
use super::taps::{self, BUS, Edit, Rank, Taps};

/// The name of its instance.
const INSTANCE: &str = "hwtrace";

/// One of the emitter's ports, and what it is connected to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Join {
    pub port: String,
    pub direction: &'static str,
    pub bits: u32,
    pub end: End,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    Value(Expression),
    /// High for the first cycle of this clock of the emitter's.
    PowerUp {
        clock: String,
    },
    /// A signal that the top has and does not drive; or a port that it gains.
    InTop {
        name: String,
        is_new: bool,
    },
    Open,
}

pub struct Holder<'d> {
    pub design: &'d Design,
    pub emitter: &'d str,
    pub joins: &'d [Join],
}

impl Holder<'_> {
    pub fn module(&self) -> String {
        format!("{}_probes", self.emitter)
    }

    pub fn signals(&self) -> BTreeSet<SignalId> {
        let values = self.joins.iter().filter_map(|join| match &join.end {
            End::Value(expression) => Some(expression),
            _ => None,
        });
        values.flat_map(Expression::signals).collect()
    }

    /// That of a signal's wire.
    pub fn name(&self, signal: SignalId) -> String {
        let path = &self.design.signals[signal].path;
        let name = path.rsplit('.').next().unwrap_or(path);
        format!(
            "hwtrace_{}_{signal}",
            name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        )
    }

    /// Each that leaves it, with its name in the top and whether that is a new port.
    fn outer(&self) -> impl Iterator<Item = (&Join, &str, bool)> {
        self.joins.iter().filter_map(|join| match &join.end {
            End::InTop { name, is_new } => Some((join, name.as_str(), *is_new)),
            _ => None,
        })
    }

    pub fn text(&self, taps: &Taps) -> String {
        let top = self.design.top();
        let ports = self.outer().map(|(it, ..)| {
            format!(
                ",\n    {:6} wire {}{}",
                it.direction,
                range(it.bits),
                it.port
            )
        });
        let mut text = format!(
            "// Joins the probes of `{top}` to its emitter. To change them, edit the description and run `hwtrace gen` again.\n\n\
             `default_nettype none\n\n\
             /* verilator lint_save */\n/* verilator lint_off WIDTH */\n/* verilator lint_off LITENDIAN */\n\
             /* verilator lint_off SYMRSVDWORD */\n/* verilator lint_off UNOPTFLAT */\n\
             module {} (\n    input  wire [{}:0] {BUS}{}\n);\n",
            self.module(),
            taps.width(top) - 1,
            ports.collect::<String>(),
        );
        for id in self.signals() {
            let signal = &self.design.signals[id];
            let (sign, (left, right)) =
                (if signal.is_signed { "signed " } else { "" }, signal.range);
            let (name, bits) = (self.name(id), taps.in_top(id));
            _ = writeln!(
                text,
                "    wire {sign}[{left}:{right}] {name} = {bits};  // of {}",
                signal.path
            );
        }
        text += "\n";
        for Join {
            port, bits, end, ..
        } in self.joins
        {
            _ = match end {
                End::Value(it) => writeln!(
                    text,
                    "    wire {}{port} = {};",
                    range(*bits),
                    it.text(|id| self.name(id)).trim()
                ),
                End::PowerUp { clock } => writeln!(
                    text,
                    "    reg  {port} = 1'b1;\n    always @(posedge {clock}) {port} <= 1'b0;"
                ),
                End::Open => writeln!(text, "    wire {}{port};", range(*bits)),
                End::InTop { .. } => Ok(()),
            };
        }
        let pins = Vec::from_iter(
            self.joins
                .iter()
                .map(|it| format!("        .{0}({0})", it.port)),
        );
        _ = write!(
            text,
            "\n    {} hwtrace_emitter (\n{}\n    );\nendmodule\n/* verilator lint_restore */\n\n`default_nettype wire\n",
            self.emitter,
            pins.join(",\n"),
        );
        text
    }

    /// Gives the top its new ports, its parameters' values, and this module.
    pub fn edits(&self) -> Vec<Edit> {
        let design = self.design;
        let new = self
            .outer()
            .filter(|it| it.2)
            .map(|(it, name, _)| (it.direction, range(it.bits), name));
        let mut edits = taps::add_ports(&design.modules[0], &Vec::from_iter(new));
        let given = |it: &Parameter| {
            let ((start, end), (_, text)) = it
                .default
                .zip(design.overrides.iter().find(|own| own.0 == it.name))?;
            let length = end.1 - start.1;
            Some(Edit {
                length,
                ..Edit::new(Some(start), Rank::Item, text.clone())
            })
        };
        edits.extend(design.parameters.iter().filter_map(given));

        // Any parameter may set a probe's width, or whether it is there at all.
        let guard = |Parameter { name, literal, .. }: &Parameter| {
            let literal = literal
                .as_ref()
                .filter(|_| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))?;
            Some(format!(
                " generate if ({name} !== {literal}) begin : hwtrace_{name} \
                 hwtrace_gen_was_run_with_another_{name} change_it_in_the_description (); end endgenerate"
            ))
        };
        let pins: String = self
            .outer()
            .map(|(it, name, _)| format!(", .{}({name})", it.port))
            .collect();
        let guards: String = design.parameters.iter().filter_map(guard).collect();
        let text = format!(
            "{guards} {} {INSTANCE} (.{BUS}({BUS}){pins});",
            self.module()
        );
        edits.push(Edit::new(
            design.scopes[0].end,
            Rank::Last,
            taps::quiet(&text),
        ));
        edits
    }
}

fn range(bits: u32) -> String {
    match bits {
        1 => String::new(),
        _ => format!("[{}:0] ", bits - 1),
    }
}
