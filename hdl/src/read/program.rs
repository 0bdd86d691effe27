//! The keys of a programmable `[trigger]`, and what its comparators see.

use hwtrace_query::Kind;

use super::error::Fault;
use super::kinds::span;
use super::toml_value::Table;
use crate::description::{Event, Form, Inputs, Program, Source, Stream};

pub(super) const KEYS: [&str; 4] = ["programmable", "comparators", "steps", "sees"];
const MAX_EVENTS: u32 = 256;
const MAX_WORDS: u32 = 256;

/// One that sees nothing yet, since the streams are still to be read.
pub(super) fn read(table: &Table) -> Result<Option<Program>, Fault> {
    if !table
        .get("programmable")
        .map_or(Ok(false), |it| it.switch())?
    {
        let stray = KEYS[1..].iter().find_map(|key| table.get(key));
        return stray.map_or(Ok(None), |it| {
            let cause = format!("only a programmable trigger has `{}`", it.key);
            Err(it.fault(cause, "add programmable = true"))
        });
    }
    let count = |key| table.get(key).map_or(Ok(4), |it| it.number(1..=16, key));
    Ok(Some(Program {
        comparators: count("comparators")?,
        steps: count("steps")?,
        trigger: Inputs::default(),
        filter: None,
    }))
}

pub(super) fn connect(
    program: &mut Program,
    table: &Table,
    streams: &[Stream],
) -> Result<(), Fault> {
    let on_clk = streams.iter().filter(|stream| stream.clock.is_none());
    let mut sources = Vec::from_iter(on_clk.flat_map(|stream| &stream.sources));
    if table.get("sees").is_some() {
        let mut names = Vec::from_iter(sources.iter().map(|it| it.name.as_str()));
        names.dedup();
        let seen = table
            .list("sees")
            .into_iter()
            .map(|it| Ok(names[it.choice(&names)?]));
        let seen: Vec<_> = seen.collect::<Result<_, Fault>>()?;
        sources.retain(|source| seen.contains(&&*source.name));
    }
    program.trigger = inputs(&sources, |source| Vec::from_iter(&source.events));
    let filter = inputs(&sources, |source| {
        Vec::from_iter(
            source
                .ported
                .iter()
                .map(|&(index, _)| &source.events[index]),
        )
    });
    program.filter = (filter.events > 0).then_some(filter);
    if program.trigger.events > MAX_EVENTS || program.trigger.words() > MAX_WORDS {
        let cause = format!(
            "a programmable trigger sees at most {MAX_EVENTS} kinds of event and {} bits",
            32 * MAX_WORDS
        );
        return Err(table.fault(cause, "name the sources that it needs in `sees`"));
    }
    Ok(())
}

fn inputs<'a>(sources: &[&'a Source], events: impl Fn(&'a Source) -> Vec<&'a Event>) -> Inputs {
    let mut inputs = Inputs::default();
    for is_state in [false, true] {
        for source in sources
            .iter()
            .filter(|it| (it.kind == Kind::State) == is_state)
        {
            for event in events(source) {
                inputs.add(event, |field| is_seen(source, event, field));
                inputs.events += u32::from(!is_state);
            }
        }
    }
    inputs
}

/// Comparators take only whole numbers, and none of those that are there for the host's books.
fn is_seen(source: &Source, event: &Event, field: usize) -> bool {
    let field = &event.fields[field];
    let mut spans = source.spans.iter().chain([&source.name]);
    let is_histogram = source.at_once.is_some()
        && spans.any(|it| matches!(event.name.strip_prefix(it), Some("_summary" | "_bucket")));
    let is_count = source.kind == Kind::Span && span::COUNTS.contains(&&*field.name);
    let is_choice = !source.carried.is_empty() && field.name != "value";
    matches!(field.form, Form::Integer | Form::Wide) && !(is_histogram || is_count || is_choice)
}
