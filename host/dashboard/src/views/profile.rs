//! In which functions the samples of each program counter lie.

use hwtrace_analysis::figures::{count, percent, printable};
use hwtrace_analysis::{Function, Profile};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::parts::{self, BAR_CELLS, panel};
use crate::model::{Account, Model};
use crate::scroll::Scroll;

const COLUMNS: [(&str, u16); 6] = [
    ("function", 16),
    ("most at", 20),
    ("of", 10),
    ("share", 7),
    ("", BAR_CELLS),
    ("samples", 11),
];

pub fn draw(
    model: &dyn Model,
    account: &Account,
    scroll: &mut Scroll,
    area: Rect,
    buffer: &mut Buffer,
) {
    let statistics = model.statistics();
    let Some(elf) = &statistics.elf else {
        return;
    };
    let mut profiles = Vec::from_iter(model.plots().profiles.iter());
    profiles.sort_by_key(|(_, profile)| std::cmp::Reverse(profile.total));
    let of_one = |(subject, profile): (_, &Profile)| {
        profile
            .functions(elf)
            .into_iter()
            .map(move |it| (subject, it))
    };
    let functions = Vec::from_iter(profiles.into_iter().flat_map(of_one));
    let selected = scroll.index(functions.len());
    let inner = panel(
        parts::title("Profile", selected, functions.len()),
        parts::caveat(account),
        area,
        buffer,
    );
    if elf.is_foreign() {
        return parts::nothing(
            "The ELF file is of another build than the firmware that is running.",
            inner,
            buffer,
        );
    }
    let row = |(subject, function): &(usize, Function)| {
        let line = function
            .hottest
            .and_then(|address| elf.place(address)?.short_line());
        let cells = [
            printable(function.name.unwrap_or("(in no function)")).into(),
            printable(&line.unwrap_or_default()).into(),
            statistics.name(*subject).into(),
            percent(function.share).into(),
            parts::bar(function.share),
            count(function.weight).into(),
        ];
        parts::row(3, cells)
    };
    let seen = scroll.show(selected, functions.len(), usize::from(inner.height) - 1);
    parts::table(
        3,
        &COLUMNS,
        functions[seen].iter().map(row).collect(),
        inner,
        buffer,
    );
    if !functions.is_empty() {
        parts::select(selected - scroll.top + 1, inner, buffer);
    }
}
