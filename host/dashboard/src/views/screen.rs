//! The screen: a header, one view, the keys, and perhaps a device's sources.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::{
    buses, events, keys, log, overview, parts, profile, signals, sources, spans, streams, threads,
    waves,
};
use crate::model::{Account, Model};
use crate::state::{State, View};

/// Below this size only the verdict is shown.
const LEAST: (u16, u16) = (40, 12);

/// Brings `model` up to date, and draws it.
pub fn draw(model: &mut dyn Model, state: &mut State, area: Rect, buffer: &mut Buffer) {
    model.refresh((state.view == View::Events).then_some(area.height.into()));
    let (model, account) = (&*model, model.account());
    if area.width < LEAST.0 || area.height < LEAST.1 {
        return overview::verdict(&account.verdict).render(area, buffer);
    }
    let rows = Layout::vertical([Length(1), Length(1), Fill(1), Length(1)]);
    let [title, tabs, body, footer] = rows.areas(area);
    let name = Line::from_iter([" hwtrace  ".cyan().bold(), account.title.as_str().into()]);
    let progress = Line::from(format!("  {} ", account.progress));
    parts::ends(name, progress, title, buffer);
    self::tabs(model, state.view, &account, tabs, buffer);
    match state.view {
        View::Overview => overview::draw(model, &account, body, buffer),
        View::Streams => streams::draw(model, &account, state.scroll(), body, buffer),
        View::Signals => signals::draw(model, &account, state, body, buffer),
        View::Spans => spans::draw(model, &account, state.scroll(), body, buffer),
        View::Events => events::draw(model, state, body, buffer),
        View::Log => log::draw(model, state.scroll(), body, buffer),
        View::Waves => waves::draw(model, &account, state.scroll(), body, buffer),
        View::Buses => buses::draw(model, &account, state.scroll(), body, buffer),
        View::Profile => profile::draw(model, &account, state.scroll(), body, buffer),
        View::Threads => threads::draw(model, &account, state.scroll(), body, buffer),
    }
    if let Some(refusal) = model.device().and_then(|it| it.refusal.as_ref()) {
        let cause = refusal.lines().next().unwrap_or_default();
        let line = format!(" The device kept its condition: {cause}. The log has more. ");
        line.red()
            .bold()
            .render(body.rows().next_back().unwrap_or(body), buffer);
    }
    if let Some(((question, _), refusal)) = state.prompt.as_ref().zip(state.refusal.as_ref()) {
        keys::refusal(*question, refusal, body, buffer);
    }
    keys::footer(model, &account, state, footer, buffer);
    if let Some((device, scroll)) = model.device().zip(state.sources.as_mut()) {
        sources::draw(device, scroll, body, buffer);
    }
    if state.shows_help {
        keys::help(model, body, buffer);
    }
}

/// The views, and the verdict in a word. That of the spans shows if one is overdue.
fn tabs(model: &dyn Model, shown: View, account: &Account, area: Rect, buffer: &mut Buffer) {
    let (views, is_overdue) = (
        View::all(model),
        model.statistics().most_overdue().is_some(),
    );
    // Each view past the sixth takes this many more cells, and is named only if there is room.
    let (further, width) = (views.len() - 6, usize::from(area.width));
    let gap = if further > 0 && width < 76 + 11 * further {
        ""
    } else {
        " "
    };
    let has_names = width >= 76 + 10 * further.saturating_sub(1);
    let tab = |(number, &view): (usize, &View)| -> Vec<Span> {
        let end = match view {
            View::Spans if is_overdue => "!".red().bold(),
            _ => gap.into(),
        };
        match view {
            _ if view == shown => vec![format!(" {number} {view:?}{end}").cyan().bold().reversed()],
            _ if !has_names => vec![format!(" {number}").cyan(), end],
            _ => vec![
                format!(" {number}").cyan(),
                format!(" {view:?}").into(),
                end,
            ],
        }
    };
    let tabs = Line::from_iter((1..).zip(&views).flat_map(tab));
    let colour = parts::colour(account.verdict.health);
    let lamp = format!("● {} ", account.verdict.word).fg(colour).bold();
    parts::ends(tabs, lamp.into(), area, buffer);
}
