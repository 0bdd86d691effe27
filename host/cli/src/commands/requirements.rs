//! `check --require`: the flags, and the verdicts as text and as JSON.

use anyhow::Result;
use hwtrace_analysis::figures::{count, duration, percent, plural, significant};
use hwtrace_analysis::{Doubt, Measured, Reading, StoredTrace, Value, Verdict, judge};
use hwtrace_query::{Claim, Measure};
use serde_json::json;

use super::selection::PeriodArgs;
use super::{stored, values};
use crate::exit::Usage;
use crate::table::{Table, decimal, or_dash, rate};

#[derive(clap::Args)]
#[group(id = "requirements")]
#[command(next_help_heading = "Requirements")]
pub struct Args {
    /// Exit with 4 if this is false, or with 3 if a loss leaves it unknown: 'p99(rd) < 10us',
    /// 'count(drop) == 0', 'rate(bytes) > 1M', 'share(phase == idle) < 20%'; may be repeated
    #[arg(long, value_name = "REQUIREMENT")]
    require: Vec<Claim>,

    /// Take it that a producer which cannot count its losses, such as Zephyr, had none
    #[arg(long, requires = "require")]
    assume_no_loss: bool,

    #[command(flatten)]
    period: PeriodArgs,
}

/// A requirement as it was written, with its verdict.
pub struct Ruling(String, Verdict);

impl Args {
    pub fn are_given(&self) -> bool {
        !self.require.is_empty() || self.period.is_given()
    }

    /// Tests each. If that has decoded the whole trace, it also gives what it met there.
    pub fn rule(&self, trace: &StoredTrace) -> Result<(Vec<Ruling>, Option<Reading>)> {
        if self.require.is_empty() && self.period.is_given() {
            return Err(Usage("--begin and --end apply to --require alone".into()).into());
        }
        let check = |claim: &Claim| {
            let requirement = claim.check(trace.subjects())?;
            if let Measure::Count(condition) | Measure::Rate(condition) = &requirement.measure {
                trace.refuse_mixing(condition, claim.text())?;
            }
            Ok(requirement)
        };
        let requirements = self.require.iter().map(check).collect::<Result<_>>()?;
        let period = self.period.resolve(trace.trace())?;
        // Nothing would be counted there, and so a requirement could pass untested.
        if let Some(miss) = self.period.miss(&period, trace.trace()) {
            return Err(Usage(miss).into());
        }
        let rule = |_: &_| judge(trace, &period, requirements, self.assume_no_loss);
        let (verdicts, reading) = stored::with_progress(trace.trace(), rule)?;
        let verdicts = self.require.iter().zip(verdicts);
        let rulings = verdicts.map(|(claim, verdict)| Ruling(claim.text().to_owned(), verdict));
        Ok((
            rulings.collect(),
            (!self.period.is_given()).then_some(reading),
        ))
    }
}

impl Ruling {
    pub fn is_met(&self) -> Option<bool> {
        self.1.is_met.ok()
    }

    pub fn json(&self) -> serde_json::Value {
        let value = self.1.value.as_ref().map(|value| match value {
            Measured::Count(count) => json!(count),
            Measured::Duration(nanoseconds) if nanoseconds.fract() == 0.0 => {
                json!(*nanoseconds as u64)
            }
            Measured::Rate(number) | Measured::Share(number) | Measured::Duration(number) => {
                json!(number)
            }
            Measured::Field(value, _) => values::number(value),
        });
        json!({ "text": self.0, "verdict": self.is_met(), "value": value, "note": self.note() })
    }

    fn note(&self) -> Option<String> {
        let doubt = self.1.is_met.err().map(|doubt| match doubt {
            Doubt::Loss => "what was lost could decide it",
            Doubt::UncountedLoss => "its producer cannot count losses; see --assume-no-loss",
            Doubt::Unpaired => {
                "spans or states that are not known could decide it; see `hwtrace stats`"
            }
            Doubt::ClockError => "it lies within the error of stamps from another clock, or of another device's dates",
            Doubt::Bucket => "it lies within a bucket of the chip's histogram",
            Doubt::Unmeasured => {
                "spans of which the chip sent too little could decide it; see `hwtrace stats`"
            }
            Doubt::NoHistogram => "too little of the trace lies in the periods of whole histograms",
            Doubt::Filtered => "the events that --only had the chip drop could decide it",
            Doubt::Unwatched => "it needs a signal that was not watched; see --watch",
            Doubt::Stuck => "the chip says that something is stuck, and no event here says in what",
            Doubt::NotANumber => "values that are not a number could decide it",
            Doubt::NoValue => "there was nothing to measure",
        });
        let unended = (self.1.unended > 0)
            .then(|| format!("with {} that did not end", plural(self.1.unended, "span")));
        let is_empty = !matches!(self.1.value, Some(Measured::Count(1..)));
        let unobserved = (is_empty && !self.1.was_observed)
            .then_some("no time was recorded in which it could have come");
        let summed =
            (self.1.summed_ns).map(|it| format!("in the {} of whole histograms", duration(it)));
        doubt
            .or(unobserved)
            .map(String::from)
            .or(unended)
            .or(summed)
    }
}

pub fn table(rulings: &[Ruling]) -> Table {
    let mut table = Table::new(["verdict", "<requirement", "value", "<"]);
    for ruling in rulings {
        let value = or_dash(ruling.1.value.as_ref(), |value| match value {
            Measured::Count(value) => count(*value),
            Measured::Rate(value) => format!("{}/s", rate(*value)),
            Measured::Share(value) => percent(*value),
            Measured::Duration(value) if *value < 1000.0 => {
                format!("{} ns", significant(*value, 4))
            }
            Measured::Duration(value) => duration(value.round() as u64),
            Measured::Field(Value::Float(value), _) => decimal(*value),
            Measured::Field(value, ty) => value.show(ty),
        });
        let verdict = ruling
            .is_met()
            .map_or("unknown", |is_met| if is_met { "true" } else { "FALSE" });
        table.row(
            verdict,
            [ruling.0.clone(), value, ruling.note().unwrap_or_default()],
        );
    }
    table
}
