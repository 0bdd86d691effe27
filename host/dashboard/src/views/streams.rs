//! Each stream and each type of event in it, with counts and rates.

use hwtrace_analysis::figures::count;
use hwtrace_query::Kind;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;

use super::parts::{self, BAR_CELLS, figure, or_dash, panel};
use crate::model::{Account, Model};
use crate::scroll::Scroll;
use crate::statistics::Item;

pub fn draw(
    model: &dyn Model,
    account: &Account,
    scroll: &mut Scroll,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (statistics, items) = (model.statistics(), model.statistics().items());
    let selected = scroll.index(items.len());
    let title = parts::title("Streams and event types", selected, items.len());
    let inner = panel(title, parts::caveat(account), area, buffer);
    if items.is_empty() {
        return parts::nothing("No stream has an event yet.", inner, buffer);
    }
    let all: u64 = statistics.groups.iter().map(|group| group.events).sum();
    let row = |item: &Item| {
        let (name, kind, events, rate) = match (item.subject, item.group) {
            (Some(subject), _) => {
                let (about, stats) = (&statistics.subjects[subject], &statistics.stats);
                let kind = about.part_of.map_or(about.kind, |_| Kind::Span).name();
                let (name, tally) = (statistics.name(subject), stats.tally(subject));
                (
                    format!("  {name}"),
                    kind,
                    tally.count,
                    stats.per_second((subject, about), tally),
                )
            }
            (None, Some(group)) => {
                let group = &statistics.groups[group];
                (group.name.clone(), "", group.events, group.per_second())
            }
            (None, None) => return parts::row(2, ["in several streams".into()]).bold(),
        };
        let share = events as f64 / all.max(1) as f64;
        let current = item
            .subject
            .map(|it| or_dash(model.current_rate(it), figure));
        let cells = [
            name.into(),
            kind.dim(),
            count(events).into(),
            or_dash(rate, figure).into(),
            format!("{:.1}%", 100.0 * share).into(),
            match model.is_live() {
                true => current.unwrap_or_default().cyan(),
                false => parts::bar(share),
            },
        ];
        match item.subject {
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
        (if model.is_live() { "now/s" } else { "" }, BAR_CELLS),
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
