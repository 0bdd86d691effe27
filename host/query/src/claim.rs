//! A requirement whose names are still to be found.
//!
//! ```text
//! claim   = measure operator limit
//! measure = ( "count" | "rate" | "share" ) "(" sequence ")" | figure "(" path ")"
//! ```

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::error::ErrorKind::{Meaning, Syntax};
use crate::error::{QueryError, Result, printable, shorten};
use crate::limit::{self, Bounds};
use crate::names::Names;
use crate::number::Decimal;
use crate::scanner::{Scanner, Word};
use crate::spelling::suggest;
use crate::syntax::{self, Stage};
use crate::tree::{Figure, Limit, Measure, Operator, Requirement};
use crate::vocabulary::Subject;
use crate::{compile, measure};

const MEASURES: [&str; 10] = [
    "count", "rate", "share", "min", "mean", "max", "p50", "p90", "p99", "p999",
];
const FORM: &str =
    "write a measure, a comparison and a limit, such as p99(rd) < 10us or count(drop) == 0";

/// A requirement whose syntax is right.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    text: String,
    question: Question,
    operator: Operator,
    /// The operator and the limit.
    place: Range<usize>,
}

/// A measure and its limit. Only a field's type tells how to read the limit of a figure.
#[derive(Clone, Debug, PartialEq)]
enum Question {
    Count(Vec<Stage>, Limit),
    Rate(Vec<Stage>, Limit),
    Share(Vec<Stage>, Limit),
    Figure(Figure, Word, Word),
}

impl Claim {
    /// As it was written, less the spaces around it. Every place is counted in this.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Finds its names among `subjects`, and refuses it if it can never be true.
    pub fn check(&self, subjects: &[Subject]) -> Result<Requirement> {
        let found = self.measure_and_limit(&Names::new(subjects));
        let (measure, limit) = found.map_err(|error| error.in_text(&self.text))?;
        Ok(Requirement {
            measure,
            operator: self.operator,
            limit,
        })
    }

    fn measure_and_limit(&self, names: &Names) -> Result<(Measure, Limit)> {
        let (measure, limit) = match &self.question {
            Question::Count(stages, limit) => {
                (Measure::Count(compile::condition(stages, names)?), limit)
            }
            Question::Rate(stages, limit) => (measure::rate(stages, names)?, limit),
            Question::Share(stages, limit) => (measure::share(stages, names)?, limit),
            Question::Figure(figure, path, limit) => {
                let (fields, limit) = measure::figure(*figure, path, limit, names)?;
                let bounds = fields
                    .iter()
                    .map(|&id| Bounds::of_figure(*figure, names.field(id)));
                self.refuse_impossible(&Vec::from_iter(bounds), &limit)?;
                return Ok((Measure::Figure(*figure, fields), limit));
            }
        };
        Ok((measure, limit.clone()))
    }

    /// The measure is of all the fields together, so it may lie anywhere within any one's bounds.
    fn refuse_impossible(&self, bounds: &[Bounds], limit: &Limit) -> Result<()> {
        match bounds.iter().any(|it| it.can_meet(self.operator, limit)) {
            true => Ok(()),
            false => Err(Meaning.at(&self.place, "this is never true", bounds[0].describe())),
        }
    }

    fn read(scanner: &mut Scanner) -> Result<Self> {
        let text = scanner.rest().into();
        let name =
            (scanner.take_call()).ok_or_else(|| scanner.refuse("a measure is missing", FORM))?;
        let parenthesis = scanner.end - 1;
        let relation = |scanner: &mut Scanner| {
            syntax::close(scanner, parenthesis)?;
            scanner.open_groups = 0;
            let start = scanner.start();
            let operator = scanner.take_operator();
            let operator =
                operator.ok_or_else(|| scanner.refuse("a comparison is missing", FORM))?;
            let limit = scanner.value()?;
            Ok((operator, start..limit.place.end, limit))
        };
        scanner.open_groups = 1;
        let (question, read_limit, bounds): (fn(_, _) -> _, fn(&Word) -> _, _) =
            match name.text.to_lowercase().as_str() {
                "count" => (Question::Count, limit::count, Bounds::COUNT),
                "rate" => (Question::Rate, limit::rate, Bounds::RATE),
                "share" => (Question::Share, limit::share, Bounds::share()),
                _ => {
                    let (figure, path) = (figure(&name)?, scanner.path()?);
                    let (operator, place, limit) = relation(scanner)?;
                    let question = Question::Figure(figure, path, limit);
                    return Ok(Self {
                        text,
                        question,
                        operator,
                        place,
                    });
                }
            };
        let stages = syntax::sequence(scanner)?;
        let (operator, place, limit) = relation(scanner)?;
        let limit = read_limit(&limit)?;
        let question = question(stages, limit.clone());
        let claim = Self {
            text,
            question,
            operator,
            place,
        };
        claim.refuse_impossible(&[bounds], &limit)?;
        Ok(claim)
    }
}

fn figure(name: &Word) -> Result<Figure> {
    let found = match name.text.to_lowercase().as_str() {
        "min" | "p0" => Some(Figure::Min),
        "mean" => Some(Figure::Mean),
        "max" | "p100" => Some(Figure::Max),
        other => other
            .strip_prefix('p')
            .and_then(millionths)
            .map(Figure::Percentile),
    };
    found.ok_or_else(|| {
        let meant = match name.text.to_lowercase().as_str() {
            "avg" | "average" => "mean",
            "median" => "p50",
            _ => &name.text,
        };
        let cause = format!("there is no measure `{}`", shorten(&name.text));
        Syntax.at(&name.place, cause, suggest(meant, "measures", MEASURES))
    })
}

/// Reads a percentile's digits. Above 90 the point may be left out: `999` is 99.9.
fn millionths(digits: &str) -> Option<u32> {
    let (percent, "") = Decimal::split(digits)? else {
        return None;
    };
    let implied_places = match digits.starts_with('9') && !digits.contains('.') {
        true => digits.len().saturating_sub(2),
        false => 0,
    };
    let millionths = percent.times_ten_to(4 - i32::try_from(implied_places).ok()?);
    let is_plain = digits.chars().all(|c| c.is_ascii_digit() || c == '.');
    (millionths.whole()?.try_into().ok()).filter(|it| is_plain && (1..=1_000_000).contains(it))
}

impl FromStr for Claim {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self> {
        syntax::whole(text.trim(), Self::read)
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&printable(&self.text))
    }
}
