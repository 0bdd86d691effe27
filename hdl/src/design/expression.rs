//! A Verilog expression in which paths stand for signals.
//!
//! It is only cut into words here, so that nothing else can get into the copy. slang parses it there.

use std::ops::Range;

use super::model::{Design, SignalId};

const OPERATORS: &str = "!~&|^=<>+-*/%?:,()[]{} \t";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression(Vec<Word>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Word {
    Text(String),
    Signal(SignalId),
}

/// The bytes at fault, the cause, and what to try.
pub struct Refusal(pub Range<usize>, pub String, pub String);

impl Expression {
    pub fn of(signal: SignalId) -> Self {
        Self(vec![Word::Signal(signal)])
    }

    pub fn constant(value: impl Into<u64>, bits: u32) -> Self {
        Self(vec![Word::Text(format!("{bits}'d{}", value.into()))])
    }

    pub fn ones(bits: u32) -> Self {
        Self(vec![Word::Text(format!("{{{bits}{{1'b1}}}}"))])
    }

    #[must_use]
    pub fn within(&self, before: &str, after: &str) -> Self {
        let text = |text: &str| vec![Word::Text(text.to_owned())];
        Self([text(before), self.0.clone(), text(after)].concat())
    }

    /// A name that is no signal's may be a label of one of those in it.
    pub fn parse(text: &str, design: &Design) -> Result<Self, Refusal> {
        check_brackets(text)?;
        let (mut words, mut unknown, mut at) = (Vec::new(), Vec::new(), 0);
        while let Some(first) = text[at..].chars().next() {
            let rest = &text[at..];
            let (length, signal) = match first {
                'a'..='z' | 'A'..='Z' | '_' => path_in(rest, design),
                '0'..='9' | '\'' => (run(rest, |c| is_of_name(c) || c == '\''), None),
                _ if OPERATORS.contains(first)
                    && !["//", "/*"].iter().any(|it| rest.starts_with(it)) =>
                {
                    (1, None)
                }
                _ => {
                    let help = "write an expression of paths, numbers and Verilog's operators";
                    let cause = format!("{first:?} cannot stand here");
                    return Err(Refusal(at..at + first.len_utf8(), cause, help.into()));
                }
            };
            let array = signal
                .map(|id| &design.signals[id])
                .filter(|it| it.has_elements);
            if let Some(array) = array.filter(|_| rest[length..].trim_start().starts_with('[')) {
                return Err(Refusal(
                    at..at + length + 1,
                    format!(
                        "an element of `{}` is chosen by a plain number that it has",
                        array.path
                    ),
                    format!(
                        "write {0}[1]; or, for example, sel ? {0}[1] : {0}[0]",
                        array.path
                    ),
                ));
            }
            if signal.is_none() && (first.is_alphabetic() || first == '_') {
                unknown.push((words.len(), at..at + length));
            }
            words.push(signal.map_or_else(|| Word::Text(rest[..length].into()), Word::Signal));
            at += length;
        }
        let mut expression = Self(words);
        for (index, place) in unknown {
            let name = &text[place.clone()];
            let Some(literal) = expression.signals().find_map(|id| label(design, id, name)) else {
                return Err(Refusal(
                    place,
                    format!("the design has no `{name}`"),
                    design.nearest(name),
                ));
            };
            expression.0[index] = Word::Text(literal);
        }
        Ok(expression)
    }

    pub fn signals(&self) -> impl Iterator<Item = SignalId> {
        self.0.iter().filter_map(|word| match word {
            Word::Signal(id) => Some(*id),
            Word::Text(_) => None,
        })
    }

    /// Its signal, if it is no more than that.
    pub fn lone(&self) -> Option<SignalId> {
        let mut words = self
            .0
            .iter()
            .filter(|word| **word != Word::Text(" ".into()));
        match (words.next(), words.next()) {
            (Some(Word::Signal(id)), None) => Some(*id),
            _ => None,
        }
    }

    pub fn text(&self, name: impl Fn(SignalId) -> String) -> String {
        let word = |word: &Word| match word {
            Word::Signal(id) => name(*id),
            Word::Text(text) => text.clone(),
        };
        self.0.iter().map(word).collect()
    }
}

fn is_of_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

/// The length of the start of `text` whose characters all `belong`.
fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// The length of the path that `text` begins with, and its signal. Its last indices may select bits.
fn path_in(text: &str, design: &Design) -> (usize, Option<SignalId>) {
    let mut ends = vec![run(text, is_of_name)];
    loop {
        let end = ends[ends.len() - 1];
        let digits = text[end..]
            .strip_prefix('[')
            .map(|it| run(it, |c| c.is_ascii_digit() || c == '-'));
        match digits.filter(|digits| text[end + 1 + digits..].starts_with(']')) {
            Some(digits) => ends.push(end + digits + 2),
            None if text[end..].starts_with('.') => {
                ends = vec![end + 1 + run(&text[end + 1..], is_of_name)]
            }
            None => break,
        }
    }
    let known = ends
        .iter()
        .rev()
        .find_map(|&end| Some((end, Some(design.find(&text[..end])?))));
    known.unwrap_or((ends[0], None))
}

fn label(design: &Design, signal: SignalId, name: &str) -> Option<String> {
    let signal = &design.signals[signal];
    let (value, _) = signal.labels.iter().find(|it| it.1 == name)?;
    let sign = if signal.is_signed { "s" } else { "" };
    Some(format!("{}'{sign}d{value}", signal.bits))
}

/// A bracket that closed the holder's own, or a comma outside all, could begin another declaration.
fn check_brackets(text: &str) -> Result<(), Refusal> {
    let refusal = |place, cause: &str| {
        Err(Refusal(
            place,
            cause.into(),
            "write one whole expression".into(),
        ))
    };
    let mut open = Vec::new();
    for (at, c) in text.char_indices() {
        match ("([{".find(c), ")]}".find(c)) {
            (Some(kind), _) => open.push((kind, at)),
            (_, Some(kind)) if open.pop().is_none_or(|it| it.0 != kind) => {
                return refusal(at..at + 1, "this bracket closes none");
            }
            _ if c == ',' && open.is_empty() => return refusal(at..at + 1, "a list needs braces"),
            _ => {}
        }
    }
    match open.pop() {
        Some((_, at)) => refusal(at..at + 1, "this bracket is not closed"),
        None if text.trim().is_empty() => refusal(0..text.len(), "this is empty"),
        None => Ok(()),
    }
}
