//! Which part of a trace a command takes: a `period` between two `bound`s, some events, or what lies
//! around a condition.

mod bound;
mod period;

use std::sync::Arc;

use anyhow::Result;
use glob::Pattern;
use hwtrace_analysis::{Around, Excerpt, NameFilter, Selection, SelectionError, StoredTrace};
use hwtrace_ctf::Trace;
use hwtrace_query::{Query, Time};

pub use self::period::PeriodArgs;
use super::{elf, stored};
use crate::console;
use crate::exit::Usage;

/// What `--around` takes on each side, if it is given neither.
const DEFAULT_REACH: Time = Time::Cycles(100);

#[derive(clap::Args)]
#[group(id = "selection")]
pub struct Args {
    #[command(flatten)]
    pub period: PeriodArgs,

    /// Take only events with such a name, as in 'dma_*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    event: Vec<Pattern>,

    /// Take only the events and spans for which this holds, as in 'rd.duration > 1us'
    #[arg(long = "where", value_name = "CONDITION")]
    pub filter: Option<Query>,
}

#[derive(clap::Args)]
#[group(id = "surroundings")]
pub struct AroundArgs {
    /// Take only the time around each moment at which this holds
    #[arg(long, value_name = "CONDITION")]
    around: Option<Query>,

    /// So much before each, as in 200cycles or 1us [default: 100cycles; 0 with --after]
    #[arg(long, value_name = "TIME", requires = "around")]
    before: Option<Time>,

    /// So much after each [default: 100cycles; 0 with --before]
    #[arg(long, value_name = "TIME", requires = "around")]
    after: Option<Time>,
}

impl AroundArgs {
    pub fn is_given(&self) -> bool {
        self.around.is_some()
    }

    fn around(&self) -> Option<Around> {
        let default = self
            .before
            .or(self.after)
            .map_or(DEFAULT_REACH, |_| Time::Cycles(0));
        Some(Around {
            query: self.around.clone()?,
            before: self.before.unwrap_or(default),
            after: self.after.unwrap_or(default),
        })
    }
}

impl Args {
    /// Whether it takes less than a whole trace.
    pub fn is_given(&self) -> bool {
        self.period.is_given() || !self.event.is_empty() || self.filter.is_some()
    }

    pub fn selection(&self, trace: &Trace, around: Option<&AroundArgs>) -> Result<Selection> {
        let around = around.and_then(AroundArgs::around);
        if around.is_some() {
            period::need_times(trace, "--around")?;
        }
        self.event
            .iter()
            .for_each(|pattern| warn_if_unmatched(pattern, trace));
        let patterns = self.event.clone();
        let names: NameFilter = Arc::new(move |name| patterns.iter().any(|it| it.matches(name)));
        Ok(Selection {
            period: self.period.resolve(trace)?,
            names: (!self.event.is_empty()).then_some(names),
            filter: self.filter.clone(),
            around,
        })
    }

    /// Opens a trace, with the ELF file of the build that ran in its period.
    pub fn open(&self, trace: &stored::Args, elf: &elf::Args) -> Result<StoredTrace> {
        let trace = trace.open_stored()?;
        let period = self.period.resolve(trace.trace())?;
        elf.attach(trace, period)
    }

    pub fn excerpt(&self, trace: &StoredTrace) -> Result<Excerpt> {
        self.find(trace, None)
    }

    pub fn excerpt_around(&self, trace: &StoredTrace, around: &AroundArgs) -> Result<Excerpt> {
        self.find(trace, Some(around))
    }

    fn find(&self, trace: &StoredTrace, around: Option<&AroundArgs>) -> Result<Excerpt> {
        let selection = self.selection(trace.trace(), around)?;
        self.period
            .warn_if_outside(&selection.period, trace.trace());
        let excerpt = stored::with_progress(trace.trace(), |_| selection.find(trace));
        excerpt.map_err(explain).inspect(warn_if_empty)
    }
}

/// Adds the advice.
pub fn explain(error: SelectionError) -> anyhow::Error {
    match error {
        SelectionError::Query(error) => error.into(),
        SelectionError::NoEvent(mut error) => {
            error.help =
                "give it to --around of `print` or `export`, or count it with `check --require`"
                    .into();
            error.into()
        }
        SelectionError::TooManyWindows => {
            Usage(format!("{error}; narrow it, or give --begin and --end")).into()
        }
        SelectionError::Field(error) => error.into(),
    }
}

pub fn warn_if_empty(excerpt: &Excerpt) {
    if excerpt.windows().is_empty() {
        console::warning("the condition of --around never holds");
    }
}

fn warn_if_unmatched(pattern: &Pattern, trace: &Trace) {
    let mut classes = trace
        .streams()
        .iter()
        .flat_map(|stream| &stream.class().events);
    if !classes.any(|class| pattern.matches(&class.name)) {
        console::warning(format_args!("no event's name matches '{pattern}'"));
    }
}
