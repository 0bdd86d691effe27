//! The events or the time that a selected span, signal, type, thread or entry of the log leads to.

use hwtrace_analysis::figures::printable;
use hwtrace_query::{SubjectId, Type};
use ratatui::crossterm::event::KeyCode;

use crate::list::filter::Filter;
use crate::model::{Action, Model, Moment, STEPS};
use crate::plots::series::{self, Bin};
use crate::scroll::Scroll;

/// A close look at waves is so many times as long as their shortest pulse, which then fills a column.
const CLOSE_WIDTH: u64 = STEPS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extreme {
    /// A signal's highest value, or the slowest span that ended.
    Most,
    Least,
    /// The oldest span that is open.
    Open,
    /// That one or the slowest, whichever has lasted longer.
    Longest,
}

/// Or else why there is none.
type Target = Result<Moment, &'static str>;

/// The begin of one of these spans or, if the chip measures it, the event that tells of it.
pub fn of_span(model: &dyn Model, spans: &[SubjectId], scroll: Scroll, extreme: Extreme) -> Target {
    let statistics = model.statistics();
    let &span = spans
        .get(scroll.index(spans.len()))
        .ok_or("There is no span.")?;
    let (slowest, open) = (statistics.slowest(span), statistics.oldest_open(span));
    let example = match extreme {
        Extreme::Most | Extreme::Least => slowest.ok_or("None has a known duration."),
        Extreme::Open => open.ok_or("None is open."),
        Extreme::Longest => slowest
            .max(open)
            .ok_or("None is open or has a known duration."),
    }?;
    Ok(Moment {
        time: match statistics.subjects[span].measured.is_some() && Some(example) == slowest {
            true => example.time.saturating_add_unsigned(example.duration_ns),
            false => example.time,
        },
        length_ns: Some(example.duration_ns),
        subject: Some(span),
    })
}

/// The sample with the highest or the lowest value in the time that is plotted.
pub fn of_signal(model: &dyn Model, scroll: Scroll, extreme: Extreme) -> Target {
    let (signals, window) = (model.signals(), model.lens().window);
    let signal = (signals.get(scroll.index(signals.len()))).ok_or("There is no signal.")?;
    if !signal.lanes.is_empty() || extreme == Extreme::Open {
        return Err("m and M go to the highest and the lowest value of a line.");
    }
    let height = |bin: &Bin| match extreme {
        Extreme::Least => (-bin.least, bin.least_at),
        _ => (bin.most, bin.most_at),
    };
    let bins = model.bins(signal, &window);
    let peak = (bins.iter().map(height)).reduce(|a, b| if b.0 > a.0 { b } else { a });
    Ok(Moment {
        time: peak.ok_or("It has no sample in this time.")?.1,
        length_ns: None,
        subject: Some(signal.subject),
    })
}

/// Where a key puts the cursor among waves. Each but the last is later if it is positive.
#[derive(Clone, Copy)]
pub enum Place {
    Step(i64),
    Change(i64),
    Trigger(i64),
    Close,
}

impl Place {
    pub fn of(key: KeyCode) -> Option<Self> {
        Some(match key {
            KeyCode::Left | KeyCode::Char('h') => Self::Step(-1),
            KeyCode::Right | KeyCode::Char('l') => Self::Step(1),
            KeyCode::Char('N') => Self::Change(-1),
            KeyCode::Char('n') => Self::Change(1),
            KeyCode::Char('F') => Self::Trigger(-1),
            KeyCode::Char('f') => Self::Trigger(1),
            KeyCode::Char('z') => Self::Close,
            _ => return None,
        })
    }
}

pub fn in_waves(model: &dyn Model, scroll: Scroll, place: Place) -> Result<Action, &'static str> {
    let (waves, lens) = (model.waves(), model.lens());
    let signal = (waves.get(scroll.index(waves.len()))).ok_or("There is no signal.")?;
    let (here, width) = (
        lens.cursor.unwrap_or(*lens.window.end()),
        series::width(&lens.window),
    );
    let shortest = waves.iter().map(|it| it.shortest_ns).min();
    let close = shortest
        .and_then(|it| it.checked_mul(CLOSE_WIDTH))
        .unwrap_or(width);
    // Nothing lies ahead of a running capture, so either direction means the latest.
    let nearest = |times: Vec<i64>, direction: i64| match lens.cursor.is_some() && direction > 0 {
        true => times.into_iter().filter(|&it| it > here).min(),
        false => times.into_iter().filter(|&it| it < here).max(),
    };
    Ok(match place {
        Place::Step(direction) => {
            let step = (width / STEPS).max(1).cast_signed();
            Action::Point(here.saturating_add(direction * step), width)
        }
        Place::Change(direction) => {
            let bins = model.bins(signal, &(i64::MIN..=i64::MAX));
            let pairs = bins
                .windows(2)
                .filter(|it| it[1].is_mixed || !it[0].runs_into(&it[1]));
            let time = nearest(pairs.map(|it| it[1].begin).collect(), direction);
            Action::Point(time.ok_or("It has no further change.")?, width)
        }
        Place::Trigger(direction) => {
            let plots = model.closeup().into_iter().chain([model.plots()]);
            let firings = plots.flat_map(|it| it.marks.triggers.bins());
            // The latest firing is known before its waves have come.
            let known = waves
                .iter()
                .filter_map(|it| Some(*model.bins(it, &(i64::MIN..=i64::MAX)).last()?))
                .map(|it| it.end)
                .max();
            let time = nearest(
                firings
                    .flat_map(|it| [it.begin, it.end])
                    .filter(|&it| Some(it) <= known)
                    .collect(),
                direction,
            );
            Action::Point(time.ok_or("There is no further trigger.")?, close)
        }
        Place::Close => Action::Point(here, close),
    })
}

/// That the selected signal takes the value that it has at the cursor, or else its latest.
pub fn condition(model: &dyn Model, scroll: Scroll) -> Option<String> {
    let (waves, lens) = (model.waves(), model.lens());
    let signal = waves.get(scroll.index(waves.len()))?;
    let (bins, name) = (
        model.bins(signal, &lens.window),
        model.statistics().name(signal.subject),
    );
    let bin = bins
        .iter()
        .rfind(|it| lens.cursor.is_none_or(|time| it.begin <= time));
    Some(match (&signal.ty, bin) {
        (Type::Integer { bits: 1, .. }, Some(Bin { exact: 0, .. })) => format!("falls({name})"),
        (Type::Integer { bits: 1, .. }, _) => format!("rises({name})"),
        _ => match bin.and_then(|bin| signal.last_integer(bin)) {
            Some(value) => format!("{name} == {value}"),
            None => format!("changes({name})"),
        },
    })
}

pub fn at_cursor(model: &dyn Model, scroll: Scroll) -> Moment {
    let (waves, lens) = (model.waves(), model.lens());
    Moment {
        time: lens.cursor.unwrap_or(*lens.window.end()),
        length_ns: None,
        subject: waves.get(scroll.index(waves.len())).map(|it| it.subject),
    }
}

pub fn of_type(model: &dyn Model, scroll: Scroll) -> Option<Filter> {
    let (statistics, items) = (model.statistics(), model.statistics().items());
    let item = items.get(scroll.index(items.len()))?;
    let stream = item.group.map_or("", |it| &statistics.groups[it].name);
    let name = item.subject.map(|it| statistics.name(it));
    Some(Filter::of_type(stream, &name.unwrap_or_default()))
}

pub fn of_thread(model: &dyn Model, scroll: Scroll) -> Option<Filter> {
    let threads = model.statistics().stats.threads();
    let (thread, _) = threads.get(scroll.index(threads.len()))?;
    // One with no name is named by its id, which events may show in decimal.
    Some(match *thread.name == format!("{:#x}", thread.id) {
        true => Filter::new(&format!("{0:#x}|{0}", thread.id), &[]).ok()?,
        false => Filter::of_word(printable(&thread.name)),
    })
}

pub fn of_entry(model: &dyn Model, scroll: Scroll) -> Option<Moment> {
    let log = model.log();
    Some(Moment {
        time: scroll.selected.map_or(log.last(), |at| log.get(at))?.time,
        length_ns: None,
        subject: None,
    })
}
