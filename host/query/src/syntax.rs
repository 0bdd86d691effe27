//! The grammar of conditions. It knows no names.
//!
//! ```text
//! sequence = step { "then" ( step | "no" any ) [ "within" time ] }
//! step     = [ number "times" ] any
//! any      = all { "||" all }
//! all      = unary { "&&" unary }
//! unary    = "!" unary | "(" any ")" | wait | edge | path [ "&" value ] [ operator value ]
//! wait     = ( "silent" | "open" ) "(" name ")" ">" time
//! edge     = ( "rises" | "falls" | "changes" ) "(" name ")"
//! ```

use std::ops::Range;

use crate::error::ErrorKind::Syntax;
use crate::error::{QueryError, Result};
use crate::expression::{Expression, Node};
use crate::scanner::{Scanner, Word};
use crate::time::Time;
use crate::tree::Operator;

const MOST_STEPS: usize = 16;
const MOST_CLAUSES: usize = 256;
/// Of parentheses and `!`. It bounds every recursion in this crate.
const MOST_DEPTH: usize = 32;

/// What lies between one `then` and the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    pub expression: Expression<Clause>,
    pub is_absent: bool,
    pub times: u32,
    pub within: Option<Time>,
    pub place: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    Name(Word),
    Comparison(Comparison),
    Silent(Word, Time),
    Open(Word, Time),
    /// With the bit that the state changes to, unless any change will do.
    Edge(Word, Option<bool>),
}

/// It has a mask, a relation, or both.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub path: Word,
    pub mask: Option<Word>,
    pub relation: Option<(Operator, Word)>,
    pub place: Range<usize>,
}

/// Reads a sequence, and leaves what follows it.
pub fn sequence(scanner: &mut Scanner) -> Result<Vec<Stage>> {
    let mut parser = Parser {
        scanner,
        clauses: 0,
    };
    let mut stages: Vec<Stage> = vec![parser.stage(None)?];
    loop {
        let start = parser.scanner.start();
        if !parser.scanner.take_keyword("then") {
            return Ok(stages);
        }
        let then = start..parser.scanner.end;
        if stages.len() == MOST_STEPS {
            let cause = format!("a sequence has at most {MOST_STEPS} steps");
            return Err(Syntax.at(&then, cause, "split it into several conditions"));
        }
        if stages.last().is_some_and(|stage| stage.is_absent) {
            return Err(Syntax.at(
                &then,
                "nothing can follow `then no`",
                "make it the last step",
            ));
        }
        parser.scanner.is_in_sequence = true;
        stages.push(parser.stage(Some(start))?);
    }
}

/// Takes the `)` of the `(` that begins at `start`.
pub fn close(scanner: &mut Scanner, start: usize) -> Result<()> {
    match scanner.take(")") {
        true => Ok(()),
        false if scanner.rest().is_empty() => Err(unclosed(start)),
        false => Err(unexpected(scanner)),
    }
}

fn unclosed(start: usize) -> QueryError {
    Syntax.at(
        &(start..start + 1),
        "a parenthesis is not closed",
        "add a )",
    )
}

/// Reads all of `text` with `read`.
pub fn whole<'t, T>(text: &'t str, read: impl Fn(&mut Scanner<'t>) -> Result<T>) -> Result<T> {
    let all = Scanner::new(text).and_then(|mut scanner| match read(&mut scanner)? {
        read if scanner.rest().is_empty() => Ok(read),
        _ => Err(unexpected(&scanner)),
    });
    all.map_err(|error| error.in_text(text))
}

fn unexpected(scanner: &Scanner) -> QueryError {
    let is_next = |keyword| scanner.clone().take_keyword(keyword);
    let (cause, help) = match scanner.rest().chars().next() {
        Some(')') => ("this parenthesis closes none", "leave it out"),
        Some('|') => (
            "a single | means nothing",
            "for either of two conditions, write ||",
        ),
        _ if is_next("then") => (
            "`then` cannot stand here",
            "it joins whole conditions, outside any parentheses: a || b then c",
        ),
        _ if is_next("within") => ("`within` cannot stand here", "write A then B within TIME"),
        _ => (
            "this cannot follow what comes before it",
            "join tests with && or ||, and quote text that holds one of = ! < > & |",
        ),
    };
    scanner.refuse(cause, help)
}

struct Parser<'s, 't> {
    scanner: &'s mut Scanner<'t>,
    clauses: usize,
}

impl Parser<'_, '_> {
    /// `then` is where the keyword before it begins.
    fn stage(&mut self, then: Option<usize>) -> Result<Stage> {
        let start = then.unwrap_or(self.scanner.start());
        let is_absent = then.is_some() && self.scanner.take_keyword("no");
        let times = self.times()?;
        let expression = self.any(0)?;
        let within = match then.is_some() && self.scanner.take_keyword("within") {
            true => Some(self.time()?),
            false => None,
        };
        let place = start..self.scanner.end;
        if is_absent && within.is_none() {
            let cause = "`then no` needs to know how long to wait";
            return Err(Syntax.at(&place, cause, "write A then no B within TIME"));
        }
        if times > 1 && within.is_some() {
            let help = "time each one, as in A then B within TIME then B within TIME";
            return Err(Syntax.at(&place, "a step has a count or a time, not both", help));
        }
        Ok(Stage {
            expression,
            is_absent,
            times,
            within,
            place,
        })
    }

    fn times(&mut self) -> Result<u32> {
        let Some(count) = self.scanner.take_count() else {
            return Ok(1);
        };
        let times = count.text.replace('_', "").parse().ok();
        times.filter(|&times| times > 0).ok_or_else(|| {
            let cause = format!("a count lies from 1 to {}", u32::MAX);
            Syntax.at(&count.place, cause, "write one such as 3 times EVENT")
        })
    }

    fn any(&mut self, depth: usize) -> Result<Expression<Clause>> {
        self.joined("||", Node::Any, |parser| {
            parser.joined("&&", Node::All, |parser| parser.unary(depth))
        })
    }

    fn joined(
        &mut self,
        sign: &str,
        join: fn(Vec<Expression<Clause>>) -> Node<Clause>,
        part: impl Fn(&mut Self) -> Result<Expression<Clause>>,
    ) -> Result<Expression<Clause>> {
        let start = self.scanner.start();
        let mut parts = vec![part(self)?];
        while self.scanner.take(sign) {
            parts.push(part(self)?);
        }
        Ok(match <[_; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) => self.since(start, join(parts)),
        })
    }

    fn since(&self, start: usize, node: Node<Clause>) -> Expression<Clause> {
        let place = start..self.scanner.end;
        Expression { node, place }
    }

    fn unary(&mut self, depth: usize) -> Result<Expression<Clause>> {
        if depth > MOST_DEPTH {
            let cause = format!("parentheses and ! nest at most {MOST_DEPTH} deep");
            return Err(self
                .scanner
                .refuse(cause, "split it into several conditions"));
        }
        let start = self.scanner.start();
        if self.scanner.take("!") {
            let inner = self.unary(depth + 1)?;
            return Ok(self.since(start, Node::Not(Box::new(inner))));
        }
        if self.scanner.rest().starts_with('(') && !self.scanner.is_at_name_in_parentheses() {
            return self.group(depth);
        }
        self.clauses += 1;
        if self.clauses > MOST_CLAUSES {
            let cause = format!("a condition has at most {MOST_CLAUSES} names and tests");
            return Err(self
                .scanner
                .refuse(cause, "split it into several conditions"));
        }
        let clause = match self.call()? {
            Some(call) => call,
            None => self.name_or_comparison()?,
        };
        Ok(self.since(start, Node::Leaf(clause)))
    }

    fn group(&mut self, depth: usize) -> Result<Expression<Clause>> {
        let start = self.scanner.start();
        self.scanner.take("(");
        self.scanner.open_groups += 1;
        let mut node = self.any(depth + 1)?.node;
        close(self.scanner, start)?;
        self.scanner.open_groups -= 1;
        // As C and Verilog need it: `(x & 0xF0) == 0x10`.
        if let Node::Leaf(Clause::Comparison(masked @ Comparison { relation: None, .. })) =
            &mut node
        {
            masked.relation = self.relation()?;
            masked.place = start..self.scanner.end;
        }
        Ok(self.since(start, node))
    }

    fn name_or_comparison(&mut self) -> Result<Clause> {
        let path = self.scanner.path()?;
        let has_mask = !self.scanner.rest().starts_with("&&") && self.scanner.take("&");
        let mask = has_mask.then(|| self.scanner.value()).transpose()?;
        Ok(match (mask, self.relation()?) {
            (None, None) => Clause::Name(path),
            (mask, relation) => Clause::Comparison(Comparison {
                place: path.place.start..self.scanner.end,
                path,
                mask,
                relation,
            }),
        })
    }

    fn relation(&mut self) -> Result<Option<(Operator, Word)>> {
        let operator = self.scanner.take_operator();
        (operator.map(|operator| Ok((operator, self.scanner.operand()?)))).transpose()
    }

    /// A wait or an edge.
    fn call(&mut self) -> Result<Option<Clause>> {
        let mut ahead = self.scanner.clone();
        let function = ahead.take_call().map(|name| name.text.to_lowercase());
        let Some(function @ ("silent" | "open" | "rises" | "falls" | "changes")) =
            function.as_deref()
        else {
            return Ok(None);
        };
        *self.scanner = ahead;
        let parenthesis = self.scanner.end - 1;
        let name = self.scanner.argument()?;
        close(self.scanner, parenthesis)?;
        Ok(Some(match function {
            "silent" => Clause::Silent(name, self.wait("write silent(EVENT) > TIME")?),
            "open" => Clause::Open(name, self.wait("write open(SPAN) > TIME")?),
            "changes" => Clause::Edge(name, None),
            _ => Clause::Edge(name, Some(function == "rises")),
        }))
    }

    fn wait(&mut self, help: &str) -> Result<Time> {
        if self.scanner.rest().starts_with(">=") || !self.scanner.take(">") {
            return Err(self.scanner.refuse("a wait needs > and a time", help));
        }
        self.time()
    }

    fn time(&mut self) -> Result<Time> {
        let missing = self
            .scanner
            .refuse("a time is missing", "write one such as 5ms");
        self.scanner.value().map_err(|_| missing)?.time()
    }
}
