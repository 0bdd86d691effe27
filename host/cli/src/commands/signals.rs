//! `hwtrace signals`: what a design has that can be probed.

use std::path::PathBuf;

use anyhow::Result;
use hwtrace_hdl::{Design, Signal};
use serde_json::{Value, json};

use super::description;
use crate::console;
use crate::exit::{Status, Usage};
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// The description, with a [design] table
    file: PathBuf,

    /// Only such paths; * stands for any part of a name, and ** for any levels, as in '**.*state*'
    #[arg(default_value = "**", value_name = "GLOB")]
    pattern: String,

    /// Print them as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let design = description::read(&args.file, Design::of_description)?;
    let signals = Vec::from_iter(design.matching(&args.pattern));
    if signals.is_empty() {
        let (pattern, nearest) = (&args.pattern, design.nearest(&args.pattern));
        return Err(Usage(format!(
            "nothing in the design matches `{pattern}`; {nearest}"
        ))
        .into());
    }
    let output = match args.json {
        true => console::json(
            &json!({ "signals": Value::from_iter(signals.iter().map(|it| json(&design, it))) }),
        ),
        false => table(&design, &signals).to_string().trim_start().to_owned(),
    };
    console::result(&output)?;
    Ok(Status::Success)
}

fn json(design: &Design, signal: &Signal) -> Value {
    let labels = signal
        .labels
        .iter()
        .map(|(value, label)| json!({ "value": value, "label": label }));
    json!({
        "path": signal.path,
        "width": (signal.bits > 0).then_some(signal.bits),
        "clocks": signal.clocks,
        "labels": Value::from_iter(labels),
        "marked": signal.is_marked,
        "place": signal.place,
        "obstacle": design.obstacle(signal),
    })
}

fn table(design: &Design, signals: &[&Signal]) -> Table {
    let mut table = Table::new(["path", "bits", "<clock", "<"]);
    for signal in signals {
        let notes = [
            design
                .obstacle(signal)
                .map(|it| format!("cannot be probed: {it}")),
            signal.is_marked.then(|| "marked".into()),
            (!signal.labels.is_empty()).then(|| format!("{} labels", signal.labels.len())),
        ];
        let bits = if signal.bits > 0 {
            signal.bits.to_string()
        } else {
            "-".into()
        };
        let notes = Vec::from_iter(notes.into_iter().flatten()).join(", ");
        table.row(&signal.path, [bits, signal.clocks.join(", "), notes]);
    }
    table
}
