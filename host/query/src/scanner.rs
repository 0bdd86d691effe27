//! Takes signs, keywords, names and values off the front of a text.
//!
//! Names and values need no quotes, and may hold spaces. So there are no tokens: the grammar says
//! what it expects next.

use std::ops::Range;

use crate::error::ErrorKind::Syntax;
use crate::error::{QueryError, Result};
use crate::time::Time;
use crate::tree::Operator;

const MOST_BYTES: usize = 16_384;
const SIGNS: [char; 6] = ['=', '!', '<', '>', '&', '|'];
const QUOTES: [char; 2] = ['"', '\''];

/// Each is tried before those that it begins with.
const OPERATORS: [(&str, Operator); 7] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::LessOrEqual),
    (">=", Operator::GreaterOrEqual),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
];

/// A name, a path or a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// Without its quotes.
    pub text: String,
    pub place: Range<usize>,
}

impl Word {
    /// Its end, from byte `offset` on. If it has quotes, the place stays that of the whole.
    pub fn tail(&self, offset: usize) -> Self {
        Self {
            text: self.text[offset..].into(),
            place: self.place.start + if self.is_quoted() { 0 } else { offset }..self.place.end,
        }
    }

    pub fn is_quoted(&self) -> bool {
        self.text.len() != self.place.len()
    }

    /// Whether it holds a sign outside quotes, as only a label may.
    pub fn has_bare_sign(&self) -> bool {
        !self.is_quoted() && self.text.contains(SIGNS)
    }

    pub fn time(&self) -> Result<Time> {
        Time::read(&self.text, self.place.start + usize::from(self.is_quoted()))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Name,
    /// A mask, a time or a limit.
    Value,
    /// What a field is compared with. A label such as `idle->busy` may hold signs.
    Operand,
}

#[derive(Clone)]
pub struct Scanner<'t> {
    text: &'t str,
    /// The end of what has been taken.
    pub end: usize,
    /// How many parentheses of the grammar are open.
    pub open_groups: usize,
    /// Whether a `then` has been taken. Before that, `within` may be part of a value.
    pub is_in_sequence: bool,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Result<Self> {
        if text.len() > MOST_BYTES {
            let place = text.floor_char_boundary(MOST_BYTES)..text.len();
            let cause = format!("the text is longer than {MOST_BYTES} bytes");
            return Err(Syntax.at(&place, cause, "split it into several"));
        }
        Ok(Self {
            text,
            end: 0,
            open_groups: 0,
            is_in_sequence: false,
        })
    }

    /// What is left, from its first character that is no space.
    pub fn rest(&self) -> &'t str {
        self.text[self.end..].trim_start()
    }

    /// Where the next thing begins.
    pub fn start(&self) -> usize {
        self.text.len() - self.rest().len()
    }

    /// A refusal of the next thing.
    pub fn refuse(&self, cause: impl Into<String>, help: impl Into<String>) -> QueryError {
        let next = self.rest().split(char::is_whitespace).next().unwrap_or("");
        Syntax.at(&(self.start()..self.start() + next.len()), cause, help)
    }

    fn advance(&mut self, bytes: usize) -> Word {
        let start = self.start();
        self.end = start + bytes;
        Word {
            text: self.text[start..self.end].into(),
            place: start..self.end,
        }
    }

    /// Takes `sign` if it comes next.
    pub fn take(&mut self, sign: &str) -> bool {
        let is_next = self.rest().starts_with(sign);
        if is_next {
            self.advance(sign.len());
        }
        is_next
    }

    /// Takes `keyword` if it comes next, in either case.
    pub fn take_keyword(&mut self, keyword: &str) -> bool {
        let is_next = after_keyword(self.rest(), keyword).is_some();
        if is_next {
            self.advance(keyword.len());
        }
        is_next
    }

    /// Takes a number and `times`, if they come next and something follows them.
    pub fn take_count(&mut self) -> Option<Word> {
        let rest = self.rest();
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_');
        let counted = after_keyword(
            after.strip_prefix(char::is_whitespace)?.trim_start(),
            "times",
        )?;
        (rest.starts_with(|c: char| c.is_ascii_digit()) && !counted.trim().is_empty()).then(|| {
            let count = self.advance(rest.len() - after.len());
            self.take_keyword("times");
            count
        })
    }

    pub fn take_operator(&mut self) -> Option<Operator> {
        let found = OPERATORS.iter().find(|(sign, _)| self.take(sign));
        found.map(|(_, operator)| *operator)
    }

    /// Takes the name of a function and its `(`, if they come next.
    pub fn take_call(&mut self) -> Option<Word> {
        let rest = self.rest();
        let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "._".contains(c));
        (after.len() < rest.len() && after.trim_start().starts_with('(')).then(|| {
            let name = self.advance(rest.len() - after.len());
            self.take("(");
            name
        })
    }

    /// Whether the `(` that comes next begins a name, such as `(idle) task`, and no group.
    pub fn is_at_name_in_parentheses(&self) -> bool {
        let plain = &self.rest()[..self.plain_bytes(Role::Name)];
        !plain.contains(QUOTES) && closing(&plain[1..]).is_some_and(|at| at + 2 < plain.len())
    }

    /// Takes a name, or several joined by dots. The whole, or any of them, may be quoted.
    pub fn path(&mut self) -> Result<Word> {
        let mut path = self.word(Role::Name)?;
        while self.text[self.end..].starts_with('.') {
            self.end += 1;
            let next = self.word(Role::Name)?;
            path.text = format!("{}.{}", path.text, next.text);
            path.place.end = next.place.end;
        }
        Ok(path)
    }

    /// Takes the name in `silent(NAME)`, which needs no quotes whatever signs it holds.
    pub fn argument(&mut self) -> Result<Word> {
        match closing(self.rest()) {
            Some(at @ 1..) if !self.rest().starts_with(QUOTES) => {
                Ok(self.advance(self.rest()[..at].trim_end().len()))
            }
            _ => self.path(),
        }
    }

    pub fn value(&mut self) -> Result<Word> {
        self.word(Role::Value)
    }

    pub fn operand(&mut self) -> Result<Word> {
        self.word(Role::Operand)
    }

    fn word(&mut self, role: Role) -> Result<Word> {
        let rest = self.rest();
        if let Some(quote) = rest.chars().next().filter(|c| QUOTES.contains(c)) {
            let Some((inside, _)) = rest[1..].split_once(quote) else {
                return Err(self.refuse("a quote is not closed", format!("end it with {quote}")));
            };
            let place = self.advance(inside.len() + 2).place;
            let text = inside.into();
            return Ok(Word { text, place });
        }
        match (self.plain_bytes(role), role) {
            (0, Role::Name) => Err(self.refuse(
                "a name is missing",
                "write EVENT or EVENT.FIELD == VALUE, and join those with && or ||",
            )),
            (0, _) => Err(self.refuse(
                "a value is missing",
                "write a number, a label, a time or text; quote text that holds one of = ! < > & |",
            )),
            (bytes, _) => Ok(self.advance(bytes)),
        }
    }

    /// The length of the unquoted word that comes next.
    fn plain_bytes(&self, role: Role) -> usize {
        let rest = self.rest();
        let (mut depth, mut is_apart) = (0, false);
        let stop = rest.char_indices().find(|&(at, c)| {
            let may_be_keyword = is_apart && depth == 0;
            is_apart = c.is_whitespace() || c == ')';
            match c {
                '(' => depth += 1,
                ')' if depth > 0 => depth -= 1,
                ')' => return role == Role::Name || self.open_groups > 0,
                '.' => return role == Role::Name && rest[at + 1..].starts_with(QUOTES),
                _ => {}
            }
            match SIGNS.contains(&c) {
                true => role != Role::Operand || !continues_label(&rest[..at], &rest[at..]),
                false => may_be_keyword && self.is_keyword(&rest[at..], role),
            }
        });
        rest[..stop.map_or(rest.len(), |(at, _)| at)]
            .trim_end()
            .len()
    }

    /// Whether `text` begins with a keyword that ends a word. Where it could not be one, it is none.
    fn is_keyword(&self, text: &str, role: Role) -> bool {
        let is_then = |after: &str| role == Role::Name || !after.is_empty();
        let is_within = |after: &str| {
            let is_timed = after.trim_start().starts_with(|c: char| c.is_ascii_digit());
            self.is_in_sequence || role == Role::Name && is_timed
        };
        after_keyword(text, "then").is_some_and(is_then)
            || after_keyword(text, "within").is_some_and(is_within)
    }
}

/// Whether the sign that begins `rest` may belong to a label that begins with `head`.
fn continues_label(head: &str, rest: &str) -> bool {
    let follows_number = head.ends_with(' ') && head.starts_with(|c: char| c.is_ascii_digit());
    !(head.is_empty() || follows_number || rest.starts_with("&&") || rest.starts_with("||"))
}

/// What follows `keyword`, if `text` begins with it as a word of its own.
fn after_keyword<'t>(text: &'t str, keyword: &str) -> Option<&'t str> {
    let (head, after) = text.split_at_checked(keyword.len())?;
    let is_apart = |c: char| c.is_whitespace() || "(!".contains(c) || QUOTES.contains(&c);
    (head.eq_ignore_ascii_case(keyword) && after.chars().next().is_none_or(is_apart))
        .then_some(after)
}

/// Where the first `)` lies that `text` does not open.
fn closing(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    })
}
