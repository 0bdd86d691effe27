//! Text for a terminal, which nothing that it quotes can steer. Colour appears only on a terminal, and never with `NO_COLOR`.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use hwtrace_analysis::figures::{printable, printable_json};

use crate::host::Host;

/// Says why the program failed.
pub fn error(message: impl Display) {
    match Host::current() {
        Some(host) => host.with_said(|it| it.errors.push(harmless(message))),
        None => labelled("error", AnsiColor::Red, message),
    }
}

/// Says something that the user should know, and goes on.
pub fn warning(message: impl Display) {
    match Host::current() {
        Some(host) => host.with_said(|it| it.warnings.push(harmless(message))),
        None => labelled("warning", AnsiColor::Yellow, message),
    }
}

/// Prints a command's result.
pub fn result(text: &str) -> io::Result<()> {
    match Host::current() {
        Some(host) => host.with_said(|it| it.output += text),
        None => anstream::stdout().write_all(text.as_bytes())?,
    }
    Ok(())
}

fn labelled(label: &str, colour: AnsiColor, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let _ = writeln!(
        anstream::stderr(),
        "{style}{label}:{style:#} {}",
        harmless(message)
    );
}

/// A command's result for `--json`, with a line break at its end.
pub fn json(result: &serde_json::Value) -> String {
    printable_json(&format!("{result:#}\n"))
}

/// Messages quote devices and files, whose text must not steer the terminal.
fn harmless(message: impl Display) -> String {
    let message = message.to_string().replace('\t', "    ");
    message
        .split('\n')
        .map(printable)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Writes a plain line. Unlike `eprintln!`, it outlives a closed terminal, as a capture must.
pub fn line(message: impl Display) {
    if Host::current().is_none() {
        let _ = writeln!(anstream::stderr(), "{}", harmless(message));
    }
}
