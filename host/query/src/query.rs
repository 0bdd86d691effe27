//! A condition whose names are still to be found, and the look-up of a single name.

use std::fmt;
use std::str::FromStr;

use crate::compile;
use crate::error::{ErrorKind, QueryError, Result, printable};
use crate::expression::Node;
use crate::names::{Names, lone_field, positions};
use crate::scanner::{Scanner, Word};
use crate::syntax::{self, Clause, Stage};
use crate::tree::Condition;
use crate::vocabulary::{Field, Kind, Subject, SubjectId, Type};

/// A condition whose syntax is right.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    text: String,
    stages: Vec<Stage>,
}

impl Query {
    /// As it was written, less the spaces around it. Every place is counted in this.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The name, without its quotes, if the text is nothing but that.
    pub fn bare_name(&self) -> Option<&str> {
        match (&self.stages[0].expression.node, self.stages.len()) {
            (Node::Leaf(Clause::Name(name)), 1) => Some(&name.text),
            _ => None,
        }
    }

    /// Finds its names among `subjects`, and refuses it if it can never hold.
    pub fn check(&self, subjects: &[Subject]) -> Result<Condition> {
        compile::condition(&self.stages, &Names::new(subjects)).map_err(|it| it.in_text(&self.text))
    }
}

impl FromStr for Query {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let stages = syntax::whole(text, syntax::sequence)?;
        let text = text.into();
        Ok(Self { text, stages })
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&printable(&self.text))
    }
}

/// The fields that `EVENT.FIELD`, `FIELD` or an `EVENT` with a lone field means, each as a subject
/// and a position. A bare `FIELD` of a span gives the span, and not its parts.
pub fn find_field(text: &str, subjects: &[Subject]) -> Result<Vec<(SubjectId, usize)>> {
    let names = Names::new(subjects);
    find(text, |path| {
        Ok(names.each_once(names.fields(path, &lone_field)?))
    })
}

/// The one integer field that such a text means, where a gauge stands for its `last` value.
pub fn find_sampled_field(text: &str, subjects: &[Subject]) -> Result<(SubjectId, usize)> {
    let names = Names::new(subjects);
    let implied = |subject: &Subject| match subject.kind {
        Kind::Gauge => positions(subject, |field| field.name == "last"),
        _ => lone_field(subject),
    };
    find(text, |path| {
        let mut fields = names.fields(path, &implied)?.fields;
        fields.retain(|&(id, _)| subjects[id].kind != Kind::Span);
        let is_address = |id| {
            matches!(
                names.field(id),
                Field {
                    ty: Type::Integer { bits: ..=64, .. },
                    is_list: false,
                    ..
                }
            )
        };
        match fields[..] {
            [only] if is_address(only) => Ok(only),
            _ => {
                let help = "name one gauge or state, or one event's field of up to 64 bits";
                Err(ErrorKind::Meaning.at(&path.place, "this is not one program counter", help))
            }
        }
    })
}

/// The events and spans of that name.
pub fn find_event(text: &str, subjects: &[Subject]) -> Result<Vec<SubjectId>> {
    let names = Names::new(subjects);
    find(text, |name| names.subjects(name))
}

/// The spans of that name.
pub fn find_span(text: &str, subjects: &[Subject]) -> Result<Vec<SubjectId>> {
    let names = Names::new(subjects);
    find(text, |name| names.spans(name))
}

/// A name that stands alone needs no quotes, whatever it holds.
fn find<T>(text: &str, look_up: impl Fn(&Word) -> Result<T>) -> Result<T> {
    let path = syntax::whole(text, Scanner::path).unwrap_or_else(|_| Word {
        text: text.into(),
        place: 0..text.len(),
    });
    look_up(&path).map_err(|error| error.in_text(text))
}
