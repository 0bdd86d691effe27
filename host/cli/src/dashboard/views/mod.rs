//! The screen: a header, one of the six views, the `keys`, and perhaps a device's `sources`.
//!
//! The views share the `parts`, and those with an axis of time the `plot`. They use the terminal's
//! own sixteen colours, and say nothing by colour alone.

mod events;
mod keys;
mod log;
mod overview;
mod parts;
mod plot;
mod signals;
mod sources;
mod spans;
pub mod streams;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::state::{State, View};
use super::subject::{Account, Subject};

/// Below this size only the verdict is shown.
const LEAST: (u16, u16) = (40, 12);

/// Brings `subject` up to date, and draws it.
pub fn draw(subject: &mut dyn Subject, state: &mut State, area: Rect, buffer: &mut Buffer) {
    subject.refresh((state.view == View::Events).then_some(area.height.into()));
    let (subject, account) = (&*subject, subject.account());
    if area.width < LEAST.0 || area.height < LEAST.1 {
        return overview::verdict(&account.verdict).render(area, buffer);
    }
    let rows = Layout::vertical([Length(1), Length(1), Fill(1), Length(1)]);
    let [title, tabs, body, footer] = rows.areas(area);
    let name = Line::from_iter([" hwtrace  ".cyan().bold(), account.title.as_str().into()]);
    let progress = Line::from(format!("  {} ", account.progress));
    parts::ends(name, progress, title, buffer);
    self::tabs(state.view, &account, tabs, buffer);
    match state.view {
        View::Overview => overview::draw(subject, &account, body, buffer),
        View::Streams => streams::draw(subject, &account, state.scroll(), body, buffer),
        View::Signals => signals::draw(subject, &account, state, body, buffer),
        View::Spans => spans::draw(subject, &account, state.scroll(), body, buffer),
        View::Events => events::draw(subject, state, body, buffer),
        View::Log => log::draw(subject, state.scroll(), body, buffer),
    }
    keys::footer(subject, &account, state, footer, buffer);
    if let Some((device, scroll)) = subject.device().zip(state.sources.as_mut()) {
        sources::draw(device, scroll, body, buffer);
    }
    if state.shows_help {
        keys::help(subject, body, buffer);
    }
}

/// The views, and the verdict in a word.
fn tabs(shown: View, account: &Account, area: Rect, buffer: &mut Buffer) {
    let tab = |view: View| -> Vec<Span> {
        let number = view as usize + 1;
        match view {
            _ if view == shown => vec![format!(" {number} {view:?} ").cyan().bold().reversed()],
            _ if area.width < 76 => vec![format!(" {number} ").cyan()],
            _ => vec![format!(" {number}").cyan(), format!(" {view:?} ").into()],
        }
    };
    let tabs = Line::from_iter(View::ALL.into_iter().flat_map(tab));
    let colour = parts::colour(account.verdict.health);
    let lamp = format!("● {} ", account.verdict.word).fg(colour).bold();
    parts::ends(tabs, lamp.into(), area, buffer);
}
