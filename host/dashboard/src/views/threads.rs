//! For how long each thread ran.

use hwtrace_analysis::figures::{count, duration, percent, printable};
use hwtrace_analysis::{Thread, ThreadTally};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::parts::{self, BAR_CELLS, panel};
use crate::model::{Account, Model};
use crate::scroll::Scroll;

pub fn draw(
    model: &dyn Model,
    account: &Account,
    scroll: &mut Scroll,
    area: Rect,
    buffer: &mut Buffer,
) {
    let stats = &model.statistics().stats;
    let threads = stats.threads();
    let selected = scroll.index(threads.len());
    let title = parts::title("Threads", selected, threads.len());
    let inner = panel(title, parts::caveat(account), area, buffer);
    let all = (threads.iter()).fold(stats.unlisted_threads, |sum, (_, it)| sum + it.running);
    let row = |(thread, tally): &(&Thread, ThreadTally)| {
        let share = tally.running.share_of(all);
        let cells = [
            printable(&thread.name).into(),
            // Linux numbers its threads, and Zephyr gives their addresses.
            match thread.id {
                id @ ..0x40_0000 => id.to_string().into(),
                id => format!("{id:#x}").into(),
            },
            count(tally.runs).into(),
            duration(tally.running.nanoseconds()).into(),
            parts::or_dash(share, percent).into(),
            parts::bar(share.unwrap_or(0.0)),
        ];
        parts::row(1, cells)
    };
    let seen = scroll.show(selected, threads.len(), usize::from(inner.height) - 1);
    let columns = [
        ("thread", 12),
        ("id", 12),
        ("runs", 11),
        ("running", 9),
        ("share", 8),
        ("", BAR_CELLS),
    ];
    parts::table(
        1,
        &columns,
        threads[seen].iter().map(row).collect(),
        inner,
        buffer,
    );
    parts::select(selected - scroll.top + 1, inner, buffer);
}
