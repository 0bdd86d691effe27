//! `stats --profile`: in which functions a program counter's samples lie.

use anyhow::{Result, ensure};
use hwtrace_analysis::figures::{count, percent};
use hwtrace_analysis::{Elf, Excerpt, Function, Profile, Profiles, StoredTrace};
use hwtrace_query::{Kind, find_sampled_field};
use serde_json::{Value, json};

use crate::commands::stored;
use crate::table::Table;

/// So many functions are listed in text.
const LISTED: usize = 40;
const UNNAMED: &str = "(in no function)";

pub struct Gathered<'a> {
    elf: &'a Elf,
    profile: Profile,
    /// What a function's weight counts.
    unit: &'static str,
}

pub fn gather<'a>(name: &str, trace: &'a StoredTrace, excerpt: &Excerpt) -> Result<Gathered<'a>> {
    let elf = trace.elf().expect("the flag requires --elf");
    ensure!(
        elf.has_symbols(),
        "a profile needs the ELF file from before `strip`"
    );
    let (subject, field) = find_sampled_field(name, trace.subjects())?;
    let mut profiles = Profiles::default();
    profiles.gather(subject, field);
    let excerpt = excerpt.clone().of_subjects(trace, [subject]);
    stored::with_progress(trace.trace(), |_| trace.read(&excerpt, &mut profiles))?;
    Ok(Gathered {
        elf,
        profile: profiles
            .iter()
            .map(|(_, it)| it.clone())
            .next()
            .unwrap_or_default(),
        unit: match trace.subjects()[subject].kind {
            Kind::State => "cycles",
            _ => "samples",
        },
    })
}

impl Gathered<'_> {
    /// The line of a function that has the most samples.
    fn hottest(&self, function: &Function) -> Option<(String, u32)> {
        self.elf.place(function.hottest?)?.line
    }

    pub fn json(&self) -> Value {
        let entry = |function: &Function| {
            let (file, line) = self.hottest(function).unzip();
            json!({ "function": function.name.unwrap_or(UNNAMED), "share": function.share, self.unit: function.weight, "file": file, "line": line })
        };
        self.profile.functions(self.elf).iter().map(entry).collect()
    }

    pub fn table(&self) -> Table {
        let mut table = Table::new(["function", self.unit, "share", "<most at"]);
        let mut functions = self.profile.functions(self.elf);
        let rest = functions.split_off(functions.len().min(LISTED));
        for function in &functions {
            let place = function.hottest.and_then(|address| self.elf.place(address));
            let line = place
                .and_then(|place| place.short_line())
                .unwrap_or_default();
            table.row(
                function.name.unwrap_or(UNNAMED),
                [count(function.weight), percent(function.share), line],
            );
        }
        if !rest.is_empty() {
            let (weight, share) = rest
                .iter()
                .fold((0, 0.0), |sum, it| (sum.0 + it.weight, sum.1 + it.share));
            table.row(
                format!("{} others", rest.len()),
                [count(weight), percent(share), String::new()],
            );
        }
        table
    }
}
