//! Each stream and each kind of event in it, with counts and rates.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;

use super::parts::{self, figure, panel};
use crate::dashboard::digest::Digest;
use crate::dashboard::state::Scroll;
use crate::dashboard::subject::{Account, Subject};
use crate::figures::count;

const BAR_CELLS: usize = 10;

/// The rows: each stream, and then its kinds, as positions in the digest.
pub fn items(digest: &Digest) -> Vec<(usize, Option<usize>)> {
    let streams = (0..digest.streams.len()).map(|stream| (stream, None));
    let kinds = digest.kinds.iter().enumerate();
    let mut items: Vec<_> = streams
        .chain(kinds.map(|(at, k)| (k.stream, Some(at))))
        .collect();
    items.sort_by_key(|&(stream, kind)| (digest.name_of(stream), kind));
    items
}

pub fn draw(
    subject: &dyn Subject,
    account: &Account,
    scroll: &mut Scroll,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (digest, items) = (subject.digest(), items(subject.digest()));
    let selected = scroll.index(items.len());
    let title = parts::title("Streams and event types", selected, items.len());
    let inner = panel(title, parts::caveat(account), area, buffer);
    if items.is_empty() {
        return parts::nothing("No stream has an event yet.", inner, buffer);
    }
    let mut sums = vec![(0, 0.0); digest.streams.len()];
    for (at, kind) in digest.kinds.iter().enumerate() {
        sums[kind.stream].0 += kind.count;
        sums[kind.stream].1 += subject.rate(at);
    }
    let all: f64 = sums.iter().map(|(_, rate)| rate).sum();
    let row = |&(stream, kind): &(usize, Option<usize>)| {
        let (name, role, (events, rate)) = match kind.map(|at| (at, &digest.kinds[at])) {
            None => (digest.name_of(stream).to_string(), "", sums[stream]),
            Some((at, k)) => (format!("  {}", k.name), k.role, (k.count, subject.rate(at))),
        };
        let share = if all > 0.0 { rate / all } else { 0.0 };
        let cells = [
            name.into(),
            role.dim(),
            count(events).into(),
            figure(rate).into(),
            format!("{:.1}%", 100.0 * share).into(),
            format!("{:BAR_CELLS$}", parts::bar(share, BAR_CELLS)).cyan(),
        ];
        match kind {
            None => parts::row(2, cells).bold(),
            Some(_) if events == 0 => parts::row(2, cells).dim(),
            Some(_) => parts::row(2, cells),
        }
    };
    let seen = scroll.show(selected, items.len(), usize::from(inner.height) - 1);
    let columns = [
        ("name", 12),
        ("kind", 9),
        ("events", 15),
        ("events/s", 9),
        ("share", 6),
        ("", BAR_CELLS as u16),
    ];
    parts::table(
        2,
        &columns,
        items[seen].iter().map(row).collect(),
        inner,
        buffer,
    );
    parts::select(selected - scroll.top + 1, inner, buffer);
}
