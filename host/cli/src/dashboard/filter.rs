//! Which rows the list of events shows.

use std::cmp::Ordering;

use hwtrace_ctf::{EventClass, FieldType, StreamClass};

use super::row::Row;

/// Words that must all hold for a row. See `docs/dashboard.md`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    text: String,
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
struct Term {
    is_negated: bool,
    /// One of them must pass.
    tests: Vec<Test>,
}

/// All in lower case.
#[derive(Clone, Debug, PartialEq)]
enum Test {
    /// The stream, the name or a field contains it; or it is `stream:name`, or half of that.
    Word(String),
    /// A field's value is less than, equal to or greater than this.
    Field(String, Ordering, String),
}

impl Filter {
    /// Any text is a filter.
    pub fn new(text: &str) -> Self {
        let term = |word: &str| {
            let negated = word.strip_prefix('!');
            let tests = negated.unwrap_or(word).split('|');
            let tests: Vec<_> = tests.filter(|t| !t.is_empty()).map(Test::new).collect();
            let is_negated = negated.is_some();
            (!tests.is_empty()).then_some(Term { is_negated, tests })
        };
        Self {
            text: text.trim().to_owned(),
            terms: text
                .to_lowercase()
                .split_whitespace()
                .filter_map(term)
                .collect(),
        }
    }

    /// One that passes just the events of this name in this stream.
    pub fn of_kind(stream: &str, name: &str) -> Self {
        let text = format!("{stream}:{name}");
        let tests = vec![Test::Word(text.to_lowercase())];
        Self {
            text,
            terms: vec![Term {
                is_negated: false,
                tests,
            }],
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it compares a field's value.
    pub fn looks_at_fields(&self) -> bool {
        let mut tests = self.terms.iter().flat_map(|term| &term.tests);
        tests.any(|test| matches!(test, Test::Field(..)))
    }

    pub fn passes(&self, row: &Row) -> bool {
        if self.terms.is_empty() {
            return true;
        }
        let row = Row {
            stream: row.stream.to_lowercase().into(),
            name: row.name.to_lowercase().into(),
            text: row.text.to_lowercase(),
            ..Row::default()
        };
        let holds = |term: &Term| term.tests.iter().any(|t| t.passes(&row)) != term.is_negated;
        self.terms.iter().all(holds)
    }

    /// Whether any event of `class` can pass. It spares a search the decoding of all others.
    pub fn may_pass(&self, stream: &str, shared: &StreamClass, class: &EventClass) -> bool {
        let (stream, name) = (stream.to_lowercase(), class.name.to_lowercase());
        let vocabulary = vocabulary(shared, class);
        let may_spell = |text: &str| {
            let is_numeric = |part: &str| part.chars().all(|c| "abcdefxo".contains(c));
            let mut parts = text.split(|c: char| !c.is_alphabetic());
            (vocabulary.as_ref())
                .is_none_or(|known| parts.all(|part| is_numeric(part) || known.contains(part)))
        };
        // None where it depends on the fields.
        let verdict = |test: &Test| match test {
            _ if test.is_of(&stream, &name) => Some(true),
            Test::Word(text) | Test::Field(text, ..) => (!may_spell(text)).then_some(false),
        };
        self.terms.iter().all(|term| match term.is_negated {
            true => term.tests.iter().all(|test| verdict(test) != Some(true)),
            false => term.tests.iter().any(|test| verdict(test) != Some(false)),
        })
    }
}

impl Test {
    fn new(text: &str) -> Self {
        let signs = [
            ('<', Ordering::Less),
            ('=', Ordering::Equal),
            ('>', Ordering::Greater),
        ];
        let comparison = signs.into_iter().find_map(|(sign, order)| {
            let (field, value) = text.split_once(sign)?;
            Some(Self::Field(field.into(), order, value.into()))
        });
        comparison.unwrap_or_else(|| Self::Word(text.into()))
    }

    /// Whether these names alone pass it.
    fn is_of(&self, stream: &str, name: &str) -> bool {
        match self {
            Self::Word(word) => {
                let is = |part: &str, whole| part.is_empty() || part == whole;
                let parts = word.split_once(':');
                parts.is_some_and(|(a, b)| is(a, stream) && is(b, name))
                    || stream.contains(word)
                    || name.contains(word)
            }
            Self::Field(..) => false,
        }
    }

    fn passes(&self, row: &Row) -> bool {
        self.is_of(&row.stream, &row.name)
            || match self {
                Self::Word(word) => row.text.contains(word),
                Self::Field(field, order, wanted) => row.fields().any(|(name, value)| {
                    name == field && compare(value.trim_matches('"'), wanted) == Some(*order)
                }),
            }
    }
}

/// As integers if both are, or else as any numbers. Text is only equal, or not.
fn compare(value: &str, wanted: &str) -> Option<Ordering> {
    let integer = |text: &str| match text.split_at_checked(2) {
        Some(("0x", digits)) => i128::from_str_radix(digits, 16).ok(),
        Some(("0o", digits)) => i128::from_str_radix(digits, 8).ok(),
        Some(("0b", digits)) => i128::from_str_radix(digits, 2).ok(),
        _ => text.parse().ok(),
    };
    match (integer(value), integer(wanted)) {
        (Some(value), Some(wanted)) => Some(value.cmp(&wanted)),
        _ if value == wanted => Some(Ordering::Equal),
        _ => value
            .parse::<f64>()
            .ok()?
            .partial_cmp(&wanted.parse().ok()?),
    }
}

/// All the words that the fields of `class` can show, unless they can show any.
fn vocabulary(shared: &StreamClass, class: &EventClass) -> Option<String> {
    let roots = [&class.payload, &class.context, &shared.event_context];
    let mut words = vec!["nan inf"];
    for field in roots.into_iter().flatten().flat_map(|root| root.fields()) {
        words.push(&field.name);
        match &field.ty {
            FieldType::Integer(_) | FieldType::Float(_) => {}
            FieldType::Enum(labels) => words.extend(labels.mappings.iter().map(|m| &*m.label)),
            _ => return None,
        }
    }
    Some(words.join(" ").to_lowercase())
}

#[cfg(test)]
mod tests {
    use hwtrace_ctf::{Field, Integer, Struct};

    use super::*;

    #[test]
    fn each_form_passes_what_it_says_and_no_search_skips_a_class_that_passes() {
        let row = Row {
            stream: "motor".into(),
            name: "Commutation".into(),
            text: "rpm=-1200\taddress=0xffffffffffffff01".into(),
            ..Row::default()
        };
        let fields = ["rpm", "address"].map(|name| Field::new(name, Integer::unsigned(64)));
        let mut class = EventClass::new(0, "Commutation");
        class.payload = Some(Struct::new(fields.into()).into());
        for (text, passes, may_pass) in [
            ("", true, true),
            (" ! | ", true, true),
            ("COMM motor", true, true),
            ("fault", false, false),
            ("fault|rpm", true, true),
            ("!comm", false, false),
            ("!fault", true, true),
            ("motor:commutation", true, true),
            ("motor:", true, true),
            ("can:commutation", false, false),
            ("ff01", true, true),
            ("rpm=-120", false, true),
            ("rpm<-999.5", true, true),
            ("!rpm>0", true, true),
            ("speed>0", false, false),
            ("address>0xffffffffffffff00", true, true),
            ("address=18446744073709551361", true, true),
        ] {
            let filter = Filter::new(text);
            let may = filter.may_pass("motor", &StreamClass::new(0), &class);
            assert_eq!((filter.passes(&row), may), (passes, may_pass), "{text}");
        }
    }
}
