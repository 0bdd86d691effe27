//! From text to a [`Condition`].

use std::str::FromStr;
use std::time::Duration;

use super::{Clause, Condition, Form, Operator};

const FORMS: &str = "write EVENT, EVENT.FIELD == VALUE (or !=, <, <=, >, >=, &), several of those \
                     joined by &&, silent(EVENT) > TIME, or open(SPAN) > TIME";

/// Each is tried before those that it begins with.
const OPERATORS: [(&str, Operator); 8] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::LessOrEqual),
    (">=", Operator::GreaterOrEqual),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("&", Operator::And),
];

const OPERATOR_CHARACTERS: [char; 6] = ['=', '!', '<', '>', '&', '|'];

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let call = text.split_once('(');
        let call = call.map(|(function, rest)| (function.trim().to_lowercase(), rest));
        let form = match call {
            Some((function, rest)) if function == "silent" => timed(rest, Form::Silent)?,
            Some((function, rest)) if function == "open" => timed(rest, Form::Open)?,
            _ => Form::Match(clauses(text)?),
        };
        Ok(Self {
            text: text.into(),
            form,
        })
    }
}

/// Reads `NAME) > TIME`.
fn timed(text: &str, form: fn(String, Duration) -> Form) -> Result<Form, String> {
    let (name, rest) = text.rsplit_once(')').ok_or(FORMS)?;
    let time = rest.trim().strip_prefix('>').ok_or(FORMS)?.trim();
    let limit = humantime::parse_duration(&time.to_lowercase().replace('\u{3bc}', "u"))
        .map_err(|_| format!("`{time}` is no time with a unit, such as 500us, 5ms or 2s"))?;
    match name.trim() {
        "" => Err(FORMS.into()),
        name => Ok(form(name.into(), limit)),
    }
}

fn clauses(mut text: &str) -> Result<Vec<Clause>, String> {
    let mut clauses = Vec::new();
    loop {
        let (clause, rest) = clause(text)?;
        clauses.push(clause);
        text = match rest.trim_start() {
            "" => return Ok(clauses),
            rest if rest.starts_with('|') => {
                return Err("for either of two conditions, give the option twice".into());
            }
            rest => rest.strip_prefix("&&").ok_or(FORMS)?,
        };
    }
}

/// Reads one clause, and gives what is left.
fn clause(text: &str) -> Result<(Clause, &str), &'static str> {
    let (path, rest) = word(text)?;
    let operator = OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign));
    let (comparison, rest) = match operator.filter(|_| !rest.starts_with("&&")) {
        Some((sign, operator)) => {
            let (value, rest) = word(&rest[sign.len()..])?;
            (Some((*operator, value.into())), rest)
        }
        None => (None, rest),
    };
    let path = path.into();
    Ok((Clause { path, comparison }, rest))
}

/// Reads what stands between quotes, or else before the next operator, and gives what is left.
fn word(text: &str) -> Result<(&str, &str), &'static str> {
    let text = text.trim_start();
    if let Some(quote @ ('"' | '\'')) = text.chars().next() {
        let (word, rest) = text[1..].split_once(quote).ok_or("a quote is not closed")?;
        return Ok((word, rest.trim_start()));
    }
    let (word, rest) = text.split_at(text.find(OPERATOR_CHARACTERS).unwrap_or(text.len()));
    match word.trim_end() {
        "" => Err(FORMS),
        word => Ok((word, rest)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn form(text: &str) -> Result<Form, String> {
        text.parse().map(|condition: Condition| condition.form)
    }

    #[test]
    fn spaces_quotes_and_case_make_no_difference() {
        let clause = |path: &str, comparison: Option<(_, &str)>| Clause {
            path: path.into(),
            comparison: comparison.map(|(operator, value)| (operator, value.into())),
        };
        let both = Form::Match(vec![
            clause("a.b", Some((Operator::Equal, "timed out"))),
            clause("a.c", Some((Operator::And, "4"))),
            clause("a", None),
        ]);
        for text in [
            "a.b == timed out && a.c & 4 && a",
            " a.b='timed out'&&a.c&4&&a ",
            "\"a.b\"\t== \"timed out\" && a.c & 4 && a",
        ] {
            assert_eq!(form(text), Ok(both.clone()), "{text}");
        }
        for text in [
            "silent(a)>1500us",
            " SILENT ( a ) > 1.5 MS",
            "silent(a) > 1500\u{b5}s",
        ] {
            let silent = Form::Silent("a".into(), Duration::from_micros(1500));
            assert_eq!(form(text), Ok(silent), "{text}");
        }
    }

    #[test]
    fn what_is_no_condition_is_refused_with_its_cause() {
        for (text, cause) in [
            ("", "write EVENT"),
            ("a.b ==", "write EVENT"),
            ("a.b === 1", "write EVENT"),
            ("a &&", "write EVENT"),
            ("!a", "write EVENT"),
            ("open() > 1s", "write EVENT"),
            ("open(a) < 1s", "write EVENT"),
            ("a.b == 'x", "quote"),
            ("a || b", "twice"),
            ("silent(a) > 5", "unit"),
        ] {
            assert!(form(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
