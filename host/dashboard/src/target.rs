//! The events that a selected span, signal, type, thread or entry of the log leads to.

use hwtrace_analysis::figures::printable;
use hwtrace_query::SubjectId;

use crate::list::filter::Filter;
use crate::model::{Model, Moment};
use crate::plots::series::Bin;
use crate::scroll::Scroll;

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
