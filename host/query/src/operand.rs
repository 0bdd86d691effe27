//! Reads a comparison's mask and value as one field's type needs them.

use std::ops::RangeInclusive;

use num_bigint::BigInt;

use crate::error::ErrorKind::{Meaning, UnknownName};
use crate::error::{QueryError, Result, shorten};
use crate::names::FieldId;
use crate::number::{Decimal, integer};
use crate::scanner::Word;
use crate::spelling::{meant, suggest};
use crate::syntax::Comparison;
use crate::tree::{Operand, Operator, Test};
use crate::vocabulary::{Field, Label, Type};

/// Why a comparison does not suit a field.
pub struct Misfit {
    pub error: QueryError,
    /// Whether every value of the field passes even so, as any byte is `< 300`.
    pub always_holds: bool,
}

impl From<QueryError> for Misfit {
    fn from(error: QueryError) -> Self {
        let always_holds = false;
        Self {
            error,
            always_holds,
        }
    }
}

type Fit<T> = std::result::Result<T, Misfit>;

/// The test of one field.
pub fn test(comparison: &Comparison, id: FieldId, field: &Field) -> Fit<Test> {
    let mask = comparison.mask.as_ref().map(|word| mask(word, field));
    let mask = mask.transpose()?;
    let (operator, operand) = match &comparison.relation {
        None => (Operator::NotEqual, Operand::Integer(BigInt::ZERO)),
        Some((operator, word)) => (*operator, operand(word, *operator, field, mask.is_some())?),
    };
    Ok(Test {
        subject: id.0,
        field: id.1,
        mask,
        operator,
        operand,
        place: comparison.place.clone(),
    })
}

/// A test that any value of an integer passes, and so an empty list does not.
pub fn presence(comparison: &Comparison, id: FieldId) -> Test {
    Test {
        subject: id.0,
        field: id.1,
        mask: Some(BigInt::ZERO),
        operator: Operator::Equal,
        operand: Operand::Integer(BigInt::ZERO),
        place: comparison.place.clone(),
    }
}

/// The values of an integer type.
pub fn range(bits: u32, signed: bool) -> RangeInclusive<BigInt> {
    let count = BigInt::from(1) << bits;
    let least = if signed {
        -(&count >> 1_u8)
    } else {
        BigInt::ZERO
    };
    least.clone()..=least + count - 1
}

/// Says what an integer type holds.
pub fn describe_range(bits: u32, signed: bool) -> String {
    match (bits, signed) {
        (..=64, _) => {
            let (least, most) = range(bits, signed).into_inner();
            format!("its values go from {least} to {most}")
        }
        (_, true) => format!("its values go from -2^{0} to 2^{0} - 1", bits - 1),
        (_, false) => format!("its values go from 0 to 2^{bits} - 1"),
    }
}

/// 0.1 as a narrow field holds it is not the 0.1 of a wide one.
pub fn rounded(number: f64, bits: u32) -> f64 {
    match bits {
        32 => (number as f32).into(),
        _ => number,
    }
}

fn mask(word: &Word, field: &Field) -> Result<BigInt> {
    let refuse = |help: String| {
        let cause = format!("this is no mask for `{}`", shorten(&field.name));
        Meaning.at(&word.place, cause, help)
    };
    let Type::Integer { bits, signed, .. } = field.ty else {
        return Err(refuse("& tests the bits of a whole number".into()));
    };
    let (mask, ones) = (one_value(word, field)?, range(bits, false).into_inner().1);
    match mask <= ones && mask >= *range(bits, signed).start() {
        true => Ok(mask & ones),
        false => Err(refuse(format!("the field has {bits} bits"))),
    }
}

fn operand(word: &Word, operator: Operator, field: &Field, is_masked: bool) -> Fit<Operand> {
    let refuse = |cause: String, help: &str| Err(Meaning.at(&word.place, cause, help).into());
    let labels = labels(field).iter().map(|label| label.name.as_str());
    match field.ty {
        _ if word.has_bare_sign() && meant(&word.text, labels).is_none() => refuse(
            format!("`{}` is no single value", shorten(&word.text)),
            "join tests with && or ||, and quote text that holds one of = ! < > & |",
        ),
        Type::Integer { bits, signed, .. } => {
            whole_operand(word, operator, field, bits, signed && !is_masked)
        }
        Type::Float { bits } => {
            let whole = || Some(Decimal::from(integer(&word.text)?).float());
            match word.text.replace('_', "").parse().ok().or_else(whole) {
                Some(number) => Ok(Operand::Float(rounded(number, bits))),
                None => refuse(
                    format!("`{}` is not a number", shorten(&word.text)),
                    "write one such as 12, -0.5 or 1e6",
                ),
            }
        }
        Type::Text if operator.is_equality() => Ok(Operand::Text(word.text.clone())),
        Type::Text => refuse(
            format!("`{}` is text", shorten(&field.name)),
            "text is compared by == and != alone",
        ),
        Type::Duration => match word.time() {
            Ok(time) => Ok(Operand::Time(time)),
            Err(error) => refuse(error.cause, &error.help),
        },
    }
}

fn whole_operand(
    word: &Word,
    operator: Operator,
    field: &Field,
    bits: u32,
    signed: bool,
) -> Fit<Operand> {
    let labels = labels(field);
    // A label that is spelled exactly goes before the number that it looks like.
    let is_label = labels.iter().any(|label| label.name == word.text);
    if operator.is_equality() && !labels.is_empty() && (is_label || integer(&word.text).is_none()) {
        let values = label_values(word, field).map_err(|error| Misfit {
            error,
            always_holds: operator == Operator::NotEqual,
        })?;
        return Ok(match only_value(&values) {
            Some(value) if range(bits, signed).contains(&value) => Operand::Integer(value),
            _ => Operand::Label(values),
        });
    }
    let (value, range) = (one_value(word, field)?, range(bits, signed));
    if range.contains(&value) {
        return Ok(Operand::Integer(value));
    }
    let (name, typed) = (shorten(&field.name), shorten(&word.text));
    let cause = format!("`{name}` cannot hold {typed}");
    Err(Misfit {
        error: Meaning.at(&word.place, cause, describe_range(bits, signed)),
        always_holds: operator.accepts(range.start().cmp(&value)),
    })
}

pub fn labels(field: &Field) -> &[Label] {
    match &field.ty {
        Type::Integer { labels, .. } => labels,
        _ => &[],
    }
}

/// A number, or a label that has one value.
pub fn one_value(word: &Word, field: &Field) -> Result<BigInt> {
    let typed = shorten(&word.text);
    match integer(&word.text) {
        Some(number) => Ok(number),
        None if labels(field).is_empty() => Err(Meaning.at(
            &word.place,
            format!("`{typed}` is not a number such as 12 or 0xC"),
            format!(
                "`{}` holds whole numbers, has no labels, and cannot be compared with another field",
                shorten(&field.name)
            ),
        )),
        None => only_value(&label_values(word, field)?).ok_or_else(|| {
            let cause = format!("`{typed}` could mean more than one value");
            Meaning.at(&word.place, cause, "write the number that you mean")
        }),
    }
}

fn label_values(word: &Word, field: &Field) -> Result<Vec<RangeInclusive<i128>>> {
    let names = labels(field).iter().map(|label| label.name.as_str());
    let Some(name) = meant(&word.text, names.clone()) else {
        let cause = format!(
            "`{}` has no label `{}`",
            shorten(&field.name),
            shorten(&word.text)
        );
        return Err(UnknownName.at(&word.place, cause, suggest(&word.text, "labels", names)));
    };
    let named = labels(field).iter().filter(|label| label.name == name);
    Ok(named.flat_map(|label| label.values.clone()).collect())
}

fn only_value(values: &[RangeInclusive<i128>]) -> Option<BigInt> {
    match values {
        [only] if only.start() == only.end() => Some((*only.start()).into()),
        _ => None,
    }
}
