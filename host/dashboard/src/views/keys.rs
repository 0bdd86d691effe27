//! The keys: the most useful in the last line, and all of them behind `?`.

use hwtrace_query::QueryError;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph, Widget, Wrap};

use super::parts;
use crate::model::{Account, Model};
use crate::state::{Question, State, View};

type Key = (&'static str, &'static str);

const EVERYWHERE: [Key; 11] = [
    ("1-9 Tab", "choose a view"),
    ("↑ ↓ k j", "select; also PgUp, PgDn, Home and End"),
    ("Enter", "open what is selected; Esc closes it"),
    ("m M", "the events at a signal's highest or lowest value"),
    (
        "m o",
        "the events at the slowest span, or the oldest open one",
    ),
    ("+ -", "zoom the plots in and out"),
    ("/", "filter the events; Esc clears the filter"),
    ("", "  dma irq    both words      dma|irq   either"),
    ("", "  !idle      not this word   dma:done  stream and type"),
    ("", "  len >= 64 && kind != ack   rd.duration > 1us"),
    (
        "",
        "  open(rd) > 1ms             req then no ack within 2us",
    ),
];

const WAVES: Key = ("n f z", "in Waves: next change, next firing, a close look");

const PROGRAM: Key = ("T", "load a condition into the device's trigger");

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
    ("g", "go to 09:30:01.5, 90s, +20ms, -1h, 1500cycles or 50%"),
    ("q Ctrl-C", "quit"),
];

pub fn footer(
    model: &dyn Model,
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
    let filter = match model.listing().filter.text() {
        "" => ("/", "filter"),
        _ if state.shows_detail => ("/", "filter"),
        _ => ("Esc", "no filter"),
    };
    let (cursor, jump) = (("←→", "cursor"), ("g", "go to"));
    let pause = ("Space", if account.is_paused { "go on" } else { "pause" });
    let solo = ("Enter", if state.is_solo { "show all" } else { "enlarge" });
    let device = model.device().filter(|device| device.takes_orders());
    let steering = [
        model.has_flight_recorder().then_some(("t", "trigger")),
        device.map(|_| ("s", "sources")),
        device
            .filter(|device| device.has_trigger)
            .map(|_| ("a", "arm")),
        (device.filter(|device| device.is_programmable)).map(|_| ("T", "set trigger")),
    ];
    let views = (
        ["1-6", "1-7", "1-8", "1-9"][View::all(model).len().min(9) - 6],
        "views",
    );
    let (peak, longest) = (("m", "peak"), ("Enter", "events at the longest"));
    let keys: &[Key] = match (state.view, model.is_live()) {
        _ if state.sources.is_some() => &[select, ("Enter", "switch"), ("Esc", "close")],
        (View::Overview, true) => &[views, zoom],
        (View::Overview, false) => &[views, cursor, zoom, jump],
        (View::Streams | View::Threads, _) | (View::Log, false) => {
            &[select, ("Enter", "its events")]
        }
        (View::Signals, true) => &[select, solo, peak, zoom, pause],
        (View::Signals, false) => &[select, solo, peak, cursor, zoom, jump],
        (View::Spans, true) => &[select, longest, pause],
        (View::Spans, false) => &[select, longest],
        (View::Events, true) => &[("↑↓", "scroll"), ("Enter", "detail"), filter, pause],
        (View::Events, false) => &[("↑↓", "scroll"), ("Enter", "detail"), filter, jump],
        (View::Waves, _) => &[
            select,
            cursor,
            zoom,
            ("n N", "change"),
            ("f F", "trigger"),
            ("z", "close up"),
        ],
        (View::Buses, true) => &[select, longest, zoom, pause],
        (View::Buses, false) => &[select, longest, cursor, zoom],
        (View::Log, true) | (View::Profile, _) => &[select],
    };
    let steering = steering
        .into_iter()
        .flatten()
        .filter(|_| state.sources.is_none());
    let keys: Vec<_> = keys.iter().copied().chain(steering).collect();
    let quit = (
        "q",
        if model.is_live() {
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
        Question::Filter => (" filter: ", "word  a|b  !word  field >= 9  a then b "),
        Question::Time => (" go to: ", "09:30:01.5  90s  +20ms  1500cycles  50% "),
        Question::Trigger => (" trigger on: ", "rises(a) && b == 3  a then b within 1us "),
    };
    let line = Line::from_iter([name.cyan().bold(), text.into(), " ".reversed()]);
    match usize::from(area.width).checked_sub(line.width()) {
        Some(room) if room > hint.len() => parts::ends(line, hint.dim().into(), area, buffer),
        Some(_) => line.render(area, buffer),
        None => line.right_aligned().render(area, buffer),
    }
}

/// Says why an answer was refused, just above its prompt.
pub fn refusal(question: Question, refusal: &QueryError, area: Rect, buffer: &mut Buffer) {
    let (text, width) = (refusal.to_string(), usize::from(area.width) - 4);
    // Words that do not fit a line's end take up to a sixth more.
    let rows = |line: &str| match Span::from(line).width() {
        cells if cells <= width => 1,
        cells => (cells * 7 / 6).div_ceil(width),
    };
    let height = text.lines().map(rows).sum::<usize>() as u16 + 2;
    let [_, area] = Layout::vertical([Fill(1), Length(height)]).areas(area);
    Clear.render(area, buffer);
    let title = if question == Question::Trigger {
        "Not a condition"
    } else {
        "Not a filter"
    };
    let (title, note) = (title.red().bold(), "correct it, or press Esc".dim());
    let inner = parts::panel(title, note.into(), area, buffer);
    Paragraph::new(text)
        .wrap(Wrap { trim: false })
        .render(inner, buffer);
}

pub fn help(model: &dyn Model, area: Rect, buffer: &mut Buffer) {
    let own = if model.is_live() { &LIVE[..] } else { &STORED };
    let line = |&(key, does): &Key| {
        let does = if key.is_empty() {
            does.dim()
        } else {
            Span::from(does)
        };
        Line::from_iter([format!("{key:10}").cyan().bold(), does])
    };
    let waves = View::all(model).contains(&View::Waves).then_some(&WAVES);
    let program = model
        .device()
        .filter(|it| it.is_programmable)
        .map(|_| &PROGRAM);
    let keys = EVERYWHERE.iter().chain(waves).chain(program).chain(own);
    let lines: Vec<_> = keys.map(line).collect();
    let width = lines.iter().map(Line::width).max().unwrap_or(0);
    let inner = parts::popup("Keys".bold().into(), [width, lines.len()], area, buffer);
    Paragraph::new(lines).render(inner, buffer);
}
