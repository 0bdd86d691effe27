//! Reads the right side of a requirement, in the units that its measure has.

use std::cmp::Ordering;

use num_bigint::BigInt;

use crate::error::ErrorKind::{Meaning, Syntax};
use crate::error::{ErrorKind, QueryError, Result, shorten};
use crate::number::{Decimal, integer};
use crate::operand::{labels, one_value, range, rounded};
use crate::scanner::Word;
use crate::time::Time;
use crate::tree::{Figure, Limit, Operator};
use crate::vocabulary::{Field, Type};

const PREFIXES: [(char, i32); 5] = [('k', 3), ('K', 3), ('M', 6), ('G', 9), ('T', 12)];

/// The number at the start of `word`, times its prefix, and the unit that follows.
fn quantity(word: &Word) -> Option<(Decimal, &str)> {
    if let Some(whole) = integer(&word.text) {
        return Some((whole.into(), ""));
    }
    let (number, unit) = Decimal::split(&word.text)?;
    let unit = unit.trim_start();
    Some(
        match PREFIXES
            .iter()
            .find(|(prefix, _)| unit.starts_with(*prefix))
        {
            Some((_, power)) => (number.times_ten_to(*power), unit[1..].trim_start()),
            None => (number, unit),
        },
    )
}

fn refuse(kind: ErrorKind, word: &Word, what: &str, help: &str) -> QueryError {
    kind.at(
        &word.place,
        format!("`{}` is no {what}", shorten(&word.text)),
        help,
    )
}

fn plain(number: &Decimal) -> Limit {
    number
        .whole()
        .map_or_else(|| Limit::Number(number.float()), Limit::Integer)
}

pub fn count(word: &Word) -> Result<Limit> {
    match quantity(word) {
        Some((number, "")) => Ok(plain(&number)),
        _ => Err(refuse(
            Syntax,
            word,
            "count",
            "a count has no unit: write 0, 1500, 2k or 1e6",
        )),
    }
}

pub fn rate(word: &Word) -> Result<Limit> {
    let no_rate = || {
        refuse(
            Syntax,
            word,
            "rate",
            "write one such as 100/s, 2.5k/ms, 3/min or 1MHz",
        )
    };
    let (number, unit) = quantity(word).ok_or_else(no_rate)?;
    if unit.is_empty() || unit.eq_ignore_ascii_case("hz") {
        return Ok(Limit::Number(number.float()));
    }
    let unit = unit.strip_prefix('/').ok_or_else(no_rate)?.trim_start();
    let Time::Femtoseconds(length) =
        Time::unit(unit, word.tail(word.text.len() - unit.len()).place.start)?
    else {
        return Err(no_rate());
    };
    Ok(Limit::Number(number.times_ten_to(15).over(length).float()))
}

pub fn share(word: &Word) -> Result<Limit> {
    match quantity(word) {
        Some((number, "%")) => Ok(Limit::Number(number.times_ten_to(-2).float())),
        Some((number, "")) if number.float() <= 1.0 => Ok(Limit::Number(number.float())),
        _ => Err(refuse(
            Syntax,
            word,
            "share",
            "write it from 0 to 1, or with %, as in 25%",
        )),
    }
}

/// The limit for a figure of one field.
pub fn figure(word: &Word, figure: Figure, field: &Field) -> Result<Limit> {
    let name = shorten(&field.name);
    match (&field.ty, quantity(word)) {
        (Type::Duration, _) => match word.time() {
            Ok(time) => Ok(Limit::Time(time)),
            Err(error) => Err(QueryError {
                kind: Meaning,
                ..error
            }),
        },
        (Type::Text, _) => {
            let help = "count the events that have some text: count(EVENT.FIELD == TEXT)";
            Err(Meaning.at(
                &word.place,
                format!("`{name}` is text, and no number"),
                help,
            ))
        }
        (Type::Float { bits }, Some((number, ""))) if figure != Figure::Mean => {
            Ok(Limit::Number(rounded(number.float(), *bits)))
        }
        (Type::Float { .. }, Some((number, ""))) => Ok(Limit::Number(number.float())),
        (_, Some((number, ""))) => Ok(plain(&number)),
        _ if !labels(field).is_empty() => one_value(word, field).map(Limit::Integer),
        _ => {
            let help = format!("`{name}` has no unit and no labels: write 12, 0.5, 2k or 1e6");
            Err(refuse(Meaning, word, "plain number", &help))
        }
    }
}

/// The values that a measure can have. A missing end is unbounded.
pub struct Bounds {
    least: Option<BigInt>,
    most: Option<BigInt>,
    is_whole: bool,
}

impl Bounds {
    pub const COUNT: Self = Self::from_zero(true);
    pub const RATE: Self = Self::from_zero(false);

    const fn from_zero(is_whole: bool) -> Self {
        Self {
            least: Some(BigInt::ZERO),
            most: None,
            is_whole,
        }
    }

    pub fn share() -> Self {
        let most = Some(1.into());
        Self { most, ..Self::RATE }
    }

    pub fn of_figure(figure: Figure, field: &Field) -> Self {
        let (least, most) = match field.ty {
            Type::Integer { bits, signed, .. } => {
                let (least, most) = range(bits, signed).into_inner();
                (Some(least), Some(most))
            }
            Type::Duration => (Some(BigInt::ZERO), None),
            _ => (None, None),
        };
        let is_whole = most.is_some() && figure != Figure::Mean;
        Self {
            least,
            most,
            is_whole,
        }
    }

    /// Whether one of the values compares so with the limit.
    pub fn can_meet(&self, operator: Operator, limit: &Limit) -> bool {
        let order = |end: &BigInt| match limit {
            Limit::Integer(limit) => end.cmp(limit),
            Limit::Time(limit) => end.cmp(&limit.count().into()),
            Limit::Number(limit) => Decimal::from(end.clone()).float().total_cmp(limit),
        };
        let least = self.least.as_ref().map_or(Ordering::Less, order);
        let most = self.most.as_ref().map_or(Ordering::Greater, order);
        let can_equal = !(self.is_whole && matches!(limit, Limit::Number(_)));
        [Ordering::Less, Ordering::Equal, Ordering::Greater]
            .into_iter()
            .filter(|order| (least..=most).contains(order) && (can_equal || order.is_ne()))
            .any(|order| operator.accepts(order))
    }

    /// Says what they are.
    pub fn describe(&self) -> String {
        let what = if self.is_whole {
            "a whole number"
        } else {
            "a number"
        };
        match (&self.least, &self.most) {
            (Some(least), Some(most)) => {
                let [least, most] = [least, most].map(|end| shorten(&end.to_string()));
                format!("this measure is {what} from {least} to {most}")
            }
            _ => format!("this measure is {what}, and never negative"),
        }
    }
}
