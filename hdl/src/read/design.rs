//! The keys of `[design]`.

use std::sync::Arc;

use super::error::{Fault, suggest};
use super::toml_value::{Table, Value};
use crate::design::{Design, DesignError, Expression, Project, Refusal, SignalId, Spellings};

const KEYS: [&str; 8] = [
    "top",
    "files",
    "include",
    "defines",
    "parameters",
    "clock",
    "reset",
    "synchronous",
];

/// Gives the design of a project.
pub(super) type Elaborate<'a> = &'a dyn Fn(&Project) -> Result<Arc<Design>, DesignError>;

/// The design that a description probes.
pub(super) struct Target<'a> {
    pub design: Arc<Design>,
    pub spellings: Spellings,
    pub clock: SignalId,
    /// High during the design's reset.
    pub reset: Option<Expression>,
    /// Patterns of signals and of clocks that need not be on a stream's own.
    synchronous: Vec<&'a str>,
}

/// All that a list of the design's signals needs.
pub(super) fn elaborated(value: Value, elaborate: Elaborate) -> Result<Arc<Design>, Fault> {
    let table = value.table(&KEYS)?;
    let texts = |key| {
        table
            .list(key)
            .iter()
            .map(|it| Ok(line(it)?.to_owned()))
            .collect::<Result<Vec<_>, Fault>>()
    };
    let files = table.require("files", "files = [\"rtl/*.v\"]")?;
    let project = Project {
        top: line(&table.require("top", "top = \"my_top\"")?)?.to_owned(),
        files: texts("files")?,
        includes: texts("include")?,
        defines: defines(&table)?,
        parameters: parameters(&table)?,
        is_simulated: false,
    };
    let design = elaborate(&project).map_err(|error| match &error {
        DesignError::NoFile(_) => files.fault(
            error.to_string(),
            "names are relative to the description's folder",
        ),
        _ => Fault::bare(error.to_string()),
    })?;
    if let Some(name) = design
        .top_names
        .iter()
        .find(|name| name.starts_with("hwtrace_") || *name == "hwtrace")
    {
        let cause = format!("`{}` has a `{name}` already", design.top());
        return Err(files.fault(cause, "list your own files, and not those that `gen` wrote"));
    }
    for (name, value) in table
        .get("parameters")
        .and_then(|it| it.entries())
        .into_iter()
        .flatten()
    {
        let names = design.settable_parameters();
        if !names.contains(&name) {
            let cause = format!(
                "`{}` has no parameter `{name}` with a default that can be replaced",
                design.top()
            );
            return Err(value.fault(cause, suggest(name, &names)));
        }
    }
    Ok(design)
}

pub(super) fn read<'a>(value: Value<'a>, elaborate: Elaborate) -> Result<Target<'a>, Fault> {
    let (table, design) = (value.table(&KEYS)?, elaborated(value, elaborate)?);
    let expression = |value: Value| {
        Expression::parse(value.text()?, &design)
            .map_err(|Refusal(place, cause, help)| value.fault_in(place, cause, help))
    };
    let clock = table.require("clock", "clock = \"clk\", the path of that signal")?;
    let target = Target {
        spellings: Spellings::of(&design),
        clock: lone_clock(&expression(clock)?, clock)?,
        reset: table.get("reset").map(expression).transpose()?,
        synchronous: table
            .list("synchronous")
            .iter()
            .map(Value::text)
            .collect::<Result<_, _>>()?,
        design,
    };
    target.check(target.clock, None, clock)?;
    for (reset, value) in target.reset.iter().zip(table.get("reset")) {
        reset
            .signals()
            .try_for_each(|id| target.check(id, None, value))?;
    }
    Ok(target)
}

pub(super) fn lone_clock(expression: &Expression, value: Value) -> Result<SignalId, Fault> {
    expression
        .lone()
        .ok_or_else(|| value.fault("a clock is one signal", "write just its path"))
}

impl Target<'_> {
    /// Refuses a signal that cannot be probed, or that is not on `clock`.
    pub fn check(&self, signal: SignalId, clock: Option<SignalId>, at: Value) -> Result<(), Fault> {
        let (design, signal) = (&self.design, &self.design.signals[signal]);
        let (path, place) = (&signal.path, &signal.place);
        if let Some(obstacle) = design.obstacle(signal) {
            let help = "probe a signal that leads to it, or one that follows from it";
            return Err(at.fault(format!("`{path}`, at {place}, is {obstacle}"), help));
        }
        match clock.filter(|&clock| design.is_foreign(signal, clock, &self.synchronous)) {
            None => Ok(()),
            Some(clock) => Err(at.fault(
                format!("`{path}`, at {place}, is on the clock `{}`, and not on `{}`", signal.clocks[0], design.signals[clock].path),
                format!(
                    "move it to a stream with its own `clock` and connect = {{ clk = \"{0}\" }}; or, if the two \
                     are in step, add synchronous = [\"{0}\"] to [design]",
                    signal.clocks[0]
                ),
            )),
        }
    }
}

/// Text that goes into a list of files.
fn line<'a>(value: &Value<'a>) -> Result<&'a str, Fault> {
    match value.text()?.trim() {
        text if text.contains(char::is_control) => {
            Err(value.fault("this has a control character", "in a path, write / for \\"))
        }
        text => Ok(text),
    }
}

/// A list of `NAME` and `NAME=TEXT`, or a table.
fn defines(table: &Table) -> Result<Vec<String>, Fault> {
    let named = |(name, value): (&str, Value)| {
        let text = value
            .text()
            .map_or_else(|_| verilog(value), |_| line(&value).map(str::to_owned))?;
        Ok(format!("{}={text}", name.replace(char::is_control, "")))
    };
    match table.get("defines").and_then(|it| it.entries()) {
        Some(entries) => entries.map(named).collect(),
        None => table
            .list("defines")
            .iter()
            .map(|it| Ok(line(it)?.to_owned()))
            .collect(),
    }
}

fn parameters(table: &Table) -> Result<Vec<(String, String)>, Fault> {
    let Some(value) = table.get("parameters") else {
        return Ok(Vec::new());
    };
    let entries = value.entries();
    let entries = entries.ok_or_else(|| {
        value.fault(
            "`parameters` needs a table here",
            "write parameters = { WIDTH = 8 }",
        )
    })?;
    entries
        .map(|(name, value)| Ok((name.to_owned(), verilog(value)?)))
        .collect()
}

/// A number, a sized literal such as `8'hFF`, or else a string.
fn verilog(value: Value) -> Result<String, Fault> {
    let is_literal = |text: &str| {
        let (size, digits) = text.split_once('\'').unwrap_or_default();
        !digits.is_empty()
            && size.chars().all(|c| c.is_ascii_digit())
            && digits
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    match (value.text(), value.flag(), value.word()) {
        (Ok(text), ..) if is_literal(text) => Ok(text.to_owned()),
        (Ok(_), ..) => Ok(format!(
            "\"{}\"",
            line(&value)?.replace('\\', "\\\\").replace('"', "\\\"")
        )),
        (_, Some(flag), _) => Ok(u8::from(flag).to_string()),
        // A number with no size is sure of only 32 bits.
        (_, _, word) if word.parse::<u32>().is_err() && word.parse::<u64>().is_ok() => {
            Ok(format!("64'd{word}"))
        }
        (_, _, word) if word.parse::<f64>().is_ok_and(f64::is_finite) => Ok(word),
        _ => Err(value.fault(
            "this is no value of Verilog's",
            "write a number, or text such as \"8'hFF\"",
        )),
    }
}
