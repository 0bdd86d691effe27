//! The keys: the most useful in the last line, and all of them behind `?`.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::parts;
use crate::dashboard::state::{Question, State, View};
use crate::dashboard::subject::{Account, Subject};

type Key = (&'static str, &'static str);

const EVERYWHERE: [Key; 8] = [
    ("1-6 Tab", "choose a view"),
    ("↑ ↓ k j", "select; also PgUp, PgDn, Home and End"),
    ("Enter", "open what is selected; Esc closes it"),
    ("+ -", "zoom the plots in and out"),
    ("/", "filter the events; Esc clears the filter"),
    ("", "  dma irq    both words      dma|irq   either"),
    ("", "  !idle      not this word   dma:done  stream and type"),
    ("", "  len>64     a field's value; also < and ="),
];

const LIVE: [Key; 5] = [
    ("t", "trigger the flight recorder, if --before started one"),
    (
        "s",
        "switch the device's sources, if it has a control channel",
    ),
    ("a", "arm the device's trigger again"),
    (
        "Space p",
        "pause the views, or go on; the capture never pauses",
    ),
    ("q Ctrl-C", "stop the capture and save it"),
];

const STORED: [Key; 3] = [
    ("← → h l", "move the cursor in time"),
    ("g", "go to 09:30:01.5, 90s, +20ms, -1h or 50%"),
    ("q Ctrl-C", "quit"),
];

pub fn footer(
    subject: &dyn Subject,
    account: &Account,
    state: &State,
    area: Rect,
    buffer: &mut Buffer,
) {
    if let Some((question, text)) = &state.prompt {
        return prompt(*question, text, area, buffer);
    }
    if let Some(message) = &state.message {
        return format!(" {message}").yellow().render(area, buffer);
    }
    let (zoom, select) = (("+-", "zoom"), ("↑↓", "select"));
    let filter = match subject.listing().filter.text() {
        "" => ("/", "filter"),
        _ if state.shows_detail => ("/", "filter"),
        _ => ("Esc", "no filter"),
    };
    let (cursor, jump) = (("←→", "cursor"), ("g", "go to"));
    let pause = ("Space", if account.is_paused { "go on" } else { "pause" });
    let solo = ("Enter", if state.is_solo { "show all" } else { "enlarge" });
    let device = subject.device().filter(|device| device.takes_orders());
    let steering = [
        subject.has_flight_recorder().then_some(("t", "trigger")),
        device.map(|_| ("s", "sources")),
        device
            .filter(|device| device.has_trigger)
            .map(|_| ("a", "arm")),
    ];
    let keys: &[Key] = match (state.view, subject.is_live()) {
        _ if state.sources.is_some() => &[select, ("Enter", "switch"), ("Esc", "close")],
        (View::Overview, true) => &[("1-6", "views"), zoom],
        (View::Overview, false) => &[("1-6", "views"), cursor, zoom, jump],
        (View::Streams, _) | (View::Log, false) => &[select, ("Enter", "its events")],
        (View::Signals, true) => &[select, solo, zoom, pause],
        (View::Signals, false) => &[select, solo, cursor, zoom, jump],
        (View::Spans, true) => &[select, pause],
        (View::Spans, false) => &[select, ("Enter", "go to the longest")],
        (View::Events, true) => &[("↑↓", "scroll"), ("Enter", "detail"), filter, pause],
        (View::Events, false) => &[("↑↓", "scroll"), ("Enter", "detail"), filter, jump],
        (View::Log, true) => &[select],
    };
    let steering = steering
        .into_iter()
        .flatten()
        .filter(|_| state.sources.is_none());
    let keys: Vec<_> = keys.iter().copied().chain(steering).collect();
    let quit = (
        "q",
        if subject.is_live() {
            "stop and save"
        } else {
            "quit"
        },
    );
    let line = |keys: &[Key]| -> Line {
        let key =
            |&(key, does): &Key| [format!(" {key} ").cyan().bold(), format!("{does} ").into()];
        keys.iter().flat_map(key).collect()
    };
    let always = match state.sources {
        Some(_) => Line::default(),
        None => line(&[("?", "keys"), quit]),
    };
    let fits = |keys: &Line| keys.width() + always.width() <= area.width.into();
    let keys = (0..=keys.len())
        .rev()
        .map(|count| line(&keys[..count]))
        .find(fits);
    parts::ends(keys.unwrap_or_default(), always, area, buffer);
}

fn prompt(question: Question, text: &str, area: Rect, buffer: &mut Buffer) {
    let (name, hint) = match question {
        Question::Filter => (" filter: ", "word  a|b  !word  field>9 "),
        Question::Time => (" go to: ", "09:30:01.5  90s  +20ms  50% "),
    };
    let line = Line::from_iter([name.cyan().bold(), text.into(), " ".reversed()]);
    match usize::from(area.width).checked_sub(line.width()) {
        Some(room) if room > hint.len() => parts::ends(line, hint.dim().into(), area, buffer),
        Some(_) => line.render(area, buffer),
        None => line.right_aligned().render(area, buffer),
    }
}

pub fn help(subject: &dyn Subject, area: Rect, buffer: &mut Buffer) {
    let own = if subject.is_live() {
        &LIVE[..]
    } else {
        &STORED
    };
    let line = |&(key, does): &Key| {
        let does = if key.is_empty() {
            does.dim()
        } else {
            Span::from(does)
        };
        Line::from_iter([format!("{key:10}").cyan().bold(), does])
    };
    let lines: Vec<_> = EVERYWHERE.iter().chain(own).map(line).collect();
    let width = lines.iter().map(Line::width).max().unwrap_or(0);
    let inner = parts::popup("Keys".bold().into(), [width, lines.len()], area, buffer);
    Paragraph::new(lines).render(inner, buffer);
}
