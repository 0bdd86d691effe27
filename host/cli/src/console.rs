//! Lines on standard error. Colour appears only on a terminal, and never with `NO_COLOR`.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};

/// Says why the program failed.
pub fn error(message: impl Display) {
    labelled("error", AnsiColor::Red, message);
}

/// Says something that the user should know, and goes on.
pub fn warning(message: impl Display) {
    labelled("warning", AnsiColor::Yellow, message);
}

fn labelled(label: &str, colour: AnsiColor, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    line(format_args!("{style}{label}:{style:#} {message}"));
}

/// Writes a plain line. Unlike `eprintln!`, it outlives a closed terminal, as a capture must.
pub fn line(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{message}");
}
