//! Which rows the list of events shows.

use hwtrace_analysis::Event;
use hwtrace_analysis::figures::printable;
use hwtrace_ctf::FieldType;
use hwtrace_query::{Condition, Kind, Occasion, Query, QueryError, Subject, Type};

use super::row::Row;
use super::terms::{self, Term, Test};

/// A bit for each of a filter's conditions that holds for a row.
pub type Hits = u64;

/// Words and conditions. See `docs/dashboard.md`.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    text: String,
    /// They name conditions by their positions.
    terms: Vec<Term<usize>>,
    conditions: Vec<(Query, Condition)>,
}

impl Filter {
    /// Refuses a condition that does not fit the `subjects`, or that can never hold.
    pub fn new(text: &str, subjects: &[Subject]) -> Result<Self, QueryError> {
        let text = text.trim();
        let parts = Self::of_terms(text, terms::terms(text), subjects);
        // A name or a label may have spaces.
        let is_doubtful = parts.is_err() || terms::has_spaced_sign(text);
        let whole = (is_doubtful && terms::is_condition(text))
            .then(|| Self::of_terms(text, vec![Term::of(Test::Condition(text.into()))], subjects));
        whole.and_then(Result::ok).map_or(parts, Ok)
    }

    fn of_terms(
        text: &str,
        terms: Vec<Term<String>>,
        subjects: &[Subject],
    ) -> Result<Self, QueryError> {
        let mut conditions = Vec::new();
        let mut test = |test| match test {
            Test::Word(word) => Ok(Test::Word(word)),
            Test::Condition(_) if conditions.len() == Hits::BITS as usize => {
                let cause = format!("a filter has at most {} conditions", Hits::BITS);
                Err(QueryError::new(
                    text,
                    0..text.len(),
                    cause,
                    "join them with ||",
                ))
            }
            Test::<String>::Condition(text) => {
                let query: Query = text.parse()?;
                let condition = query.check(subjects)?;
                conditions.push((query, condition));
                Ok(Test::Condition(conditions.len() - 1))
            }
        };
        let term = |Term { is_negated, tests }| {
            let tests = tests.into_iter().map(&mut test).collect::<Result<_, _>>()?;
            Ok(Term { is_negated, tests })
        };
        Ok(Self {
            text: printable(text),
            terms: terms.into_iter().map(term).collect::<Result<_, _>>()?,
            conditions,
        })
    }

    /// One that passes just the events of this name in this stream. Either may be empty.
    pub fn of_type(stream: &str, name: &str) -> Self {
        Self::of_word(format!("{stream}:{name}"))
    }

    /// One that searches for any text.
    pub fn of_word(word: String) -> Self {
        let is_plain = |c: char| c.is_alphanumeric() || ":_./-".contains(c);
        Self {
            terms: vec![Term::of(Test::Word(word.to_lowercase()))],
            conditions: Vec::new(),
            text: match word.chars().all(is_plain) {
                true => word,
                false => format!("\"{word}\""),
            },
        }
    }

    /// As it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// In the order of their bits in a row's hits.
    pub fn conditions(&self) -> &[(Query, Condition)] {
        &self.conditions
    }

    /// Whether no row passes unless a condition holds for it.
    pub fn needs_hit(&self) -> bool {
        self.terms.iter().any(Term::needs_hit)
    }

    /// Whether a condition depends on events before the one that it holds for.
    pub fn needs_history(&self, subjects: &[Subject]) -> bool {
        let is_lasting = |id: usize| matches!(subjects[id].kind, Kind::Span | Kind::State);
        let steps = self.conditions.iter().map(|(_, it)| &it.steps);
        let mut cases = steps.clone().flatten().flat_map(|step| &step.cases);
        steps.clone().any(|steps| steps.len() > 1)
            || cases.any(|case| {
                !matches!(case.occasion, Occasion::Subject(id) if !is_lasting(id))
                    || case.formula.tests().iter().any(|it| is_lasting(it.subject))
            })
    }

    /// How long before a hit its sequence or its wait may have begun, on a clock this slow.
    pub fn reach_ns(&self, frequency_hz: u64) -> u64 {
        let steps = (self.conditions.iter()).flat_map(|(_, it)| it.steps.iter().enumerate());
        let limits = steps.flat_map(|(index, step)| {
            let waits = step.cases.iter().filter_map(|case| match case.occasion {
                Occasion::Subject(_) => None,
                Occasion::Silent(_, limit) | Occasion::Open(_, limit) => Some(Some(limit)),
            });
            waits.chain((index > 0).then_some(step.within))
        });
        // A wait runs out in the cycle after its limit.
        let cycle_ns = 1_000_000_000_u64.div_ceil(frequency_hz.max(1));
        let lengths = limits.map(|it| it.map_or(u64::MAX, |it| it.nanoseconds(frequency_hz)));
        lengths.fold(0, |sum: u64, it| {
            sum.saturating_add(it).saturating_add(2 * cycle_ns)
        })
    }

    /// Whether a row is listed, given the conditions that hold for it.
    pub fn passes(&self, row: &Row, hits: Hits) -> bool {
        let mut texts = None;
        let mut passes = |test: &Test<usize>| match test {
            Test::Condition(index) => hits >> index & 1 == 1,
            Test::Word(word) => {
                let [stream, name, text] = texts.get_or_insert_with(|| {
                    [&*row.stream, &*row.name, &*row.text].map(str::to_lowercase)
                });
                is_named(word, stream, name) || text.contains(word)
            }
        };
        (self.terms.iter()).all(|term| term.tests.iter().any(&mut passes) != term.is_negated)
    }

    /// Whether any event of this one's type and stream can pass. It spares a search the text of
    /// all others.
    pub fn may_pass(&self, event: &Event, subjects: &[Subject]) -> bool {
        let [stream, name] = [&event.stream.full_name(), &event.about.name]
            .map(|name| printable(name).to_lowercase());
        let vocabulary = vocabulary(event, subjects);
        let may_spell = |text: &str| {
            let is_numeric = |part: &str| part.chars().all(|c| "abcdefxo".contains(c));
            let mut parts = text.split(|c: char| !c.is_alphabetic());
            (vocabulary.as_ref())
                .is_none_or(|known| parts.all(|part| is_numeric(part) || known.contains(part)))
        };
        // None where it depends on the fields.
        let verdict = |test: &Test<usize>| match test {
            Test::Word(word) if is_named(word, &stream, &name) => Some(true),
            Test::Word(word) => (!may_spell(word)).then_some(false),
            Test::Condition(_) => None,
        };
        self.terms.iter().all(|term| match term.is_negated {
            true => term.tests.iter().all(|test| verdict(test) != Some(true)),
            false => term.tests.iter().any(|test| verdict(test) != Some(false)),
        })
    }
}

/// Whether one of the names contains `word`, or that is `stream:name`, or half of it.
fn is_named(word: &str, stream: &str, name: &str) -> bool {
    let is = |part: &str, whole| part.is_empty() || part == whole;
    (word.split_once(':')).is_some_and(|(a, b)| is(a, stream) && is(b, name))
        || stream.contains(word)
        || name.contains(word)
}

/// All the words that the row of such an event can show, unless it can show any.
fn vocabulary(event: &Event, subjects: &[Subject]) -> Option<String> {
    let (class, shared) = (event.raw.class(), event.raw.stream_class());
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
    for field in event
        .about
        .part_of
        .iter()
        .flat_map(|&it| &subjects[it].fields)
    {
        words.push(&field.name);
        match &field.ty {
            Type::Integer { labels, .. } => words.extend(labels.iter().map(|it| &*it.name)),
            Type::Float { .. } => {}
            Type::Duration => words.push("unknown ns us ms min h"),
            Type::Text => return None,
        }
    }
    Some(words.join(" ").to_lowercase())
}
