//! TSDL's grammar above the types: blocks, attributes, aliases and declarators.

use std::collections::HashMap;
use std::rc::Rc;

use super::attributes::{Attribute, Attributes, Value};
use super::lex::{Lexer, Token};
use super::syntax::{Block, Count, Kind, Member, Members, Reference, Type};
use crate::limits;
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk::too_deep;

const BLOCKS: [&str; 6] = ["trace", "env", "clock", "stream", "event", "callsite"];

/// No type's name has this many words, and each declarator looks them all up again.
const MOST_WORDS: usize = 16;

/// The blocks of `text`, in order.
pub(super) fn parse(text: &str) -> Parsed<Vec<Block<'_>>> {
    let mut parser = Parser {
        lexer: Lexer::new(text),
        aliases: vec![HashMap::new()],
        structures: Vec::new(),
        depth: 0,
    };
    parser.blocks().map_err(|fault| {
        // A cut can turn any token into another, so the fault itself says nothing.
        if !fault.incomplete && parser.lexer.in_unfinished_declaration() {
            Fault::incomplete(fault.at, &fault.message)
        } else {
            fault
        }
    })
}

pub(super) struct Parser<'t> {
    pub lexer: Lexer<'t>,
    /// The type names of each open lexical scope, such as `unsigned long *` or `struct point`.
    aliases: Vec<HashMap<String, Rc<Type<'t>>>>,
    /// The open structures, with their members so far.
    pub structures: Vec<Members<'t>>,
    /// How many type specifiers are open.
    pub depth: usize,
}

/// What a declaration begins with.
pub(super) enum Specifier<'t> {
    Type(Rc<Type<'t>>),
    /// An alias, whose name the stars of each declarator complete.
    Words(Vec<&'t str>),
}

impl<'t> Parser<'t> {
    fn blocks(&mut self) -> Parsed<Vec<Block<'t>>> {
        let mut blocks = Vec::new();
        self.lexer.advance()?;
        while self.lexer.token != Token::End {
            if let Some(keyword) = BLOCKS.into_iter().find(|keyword| self.lexer.is(keyword)) {
                let at = self.lexer.at;
                self.lexer.advance()?;
                blocks.push(Block {
                    keyword,
                    attributes: self.attributes(at)?,
                });
            } else if !self.type_declaration()? {
                return Err(self.lexer.unexpected("a block or a type declaration"));
            }
            self.lexer.expect(";")?;
        }
        Ok(blocks)
    }

    /// Reads `{ entry; … }`, which is a lexical scope.
    pub fn braces(&mut self, mut entry: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.lexer.expect("{")?;
        self.aliases.push(HashMap::new());
        while !self.lexer.eat("}")? {
            entry(self)?;
            self.lexer.expect(";")?;
        }
        self.aliases.pop();
        Ok(())
    }

    /// The body of the block or basic type that begins at `at`.
    pub fn attributes(&mut self, at: usize) -> Parsed<Attributes<'t>> {
        let mut list = Vec::new();
        self.braces(|parser| {
            if !parser.type_declaration()? {
                list.push(parser.attribute()?);
            }
            Ok(())
        })?;
        Ok(Attributes { at, list })
    }

    fn attribute(&mut self) -> Parsed<Attribute<'t>> {
        let at = self.lexer.at;
        let key = self.path("an attribute or `}`")?.join(".");
        let value = if self.lexer.eat(":=")? {
            Value::Type(self.unnamed_type()?)
        } else {
            self.lexer.expect("=")?;
            self.value()?
        };
        Ok(Attribute { at, key, value })
    }

    fn value(&mut self) -> Parsed<Value<'t>> {
        match &mut self.lexer.token {
            Token::Word(_) => self.path("a value").map(Value::Path),
            Token::Text(text) => {
                let text = std::mem::take(text);
                self.lexer.advance().map(|()| Value::Text(text))
            }
            _ => self.number().map(Value::Number),
        }
    }

    /// A constant, with any signs and parentheses around it.
    pub fn number(&mut self) -> Parsed<i128> {
        let (mut sign, mut open) = (1, 0_usize);
        let magnitude = loop {
            match self.lexer.token {
                Token::Number(magnitude) => break magnitude,
                Token::Symbol("-") => sign = -sign,
                Token::Symbol("+") => {}
                Token::Symbol("(") => open += 1,
                _ => return Err(self.lexer.unexpected("a number")),
            }
            self.lexer.advance()?;
        };
        self.lexer.advance()?;
        (0..open).try_for_each(|_| self.lexer.expect(")"))?;
        Ok(sign * i128::from(magnitude))
    }

    fn path(&mut self, expected: &str) -> Parsed<Vec<&'t str>> {
        let mut path = vec![
            self.lexer
                .word()?
                .ok_or_else(|| self.lexer.unexpected(expected))?,
        ];
        while self.lexer.eat(".")? {
            path.push(
                self.lexer
                    .word()?
                    .ok_or_else(|| self.lexer.unexpected("a name"))?,
            );
        }
        Ok(path)
    }

    pub fn reference(&mut self) -> Parsed<Reference<'t>> {
        let at = self.lexer.at;
        let path = self.path("a field's name")?;
        let owner = self
            .structures
            .iter()
            .rfind(|members| members.index_of(path[0]).is_some());
        Ok(Reference {
            at,
            declared_in: owner.map(|members| members.at),
            path,
        })
    }

    /// Reads a declaration that only names types, if one is next.
    fn type_declaration(&mut self) -> Parsed<bool> {
        let mut found = self.alias_declaration()?;
        while ["struct", "variant", "enum"]
            .iter()
            .any(|keyword| self.lexer.is(keyword))
        {
            self.specifier()?;
            found = true;
        }
        Ok(found)
    }

    /// Reads a `typedef` or a `typealias`, if one is next.
    pub fn alias_declaration(&mut self) -> Parsed<bool> {
        if self.lexer.eat("typedef")? {
            let at = self.lexer.at;
            let specifier = self.specifier()?;
            for Member { at, identifier, ty } in self.named_declarators(at, specifier)? {
                self.define(at, identifier.to_owned(), ty)?;
            }
        } else if self.lexer.eat("typealias")? {
            let ty = self.unnamed_type()?;
            self.lexer.expect(":=")?;
            let at = self.lexer.at;
            let mut words = self.words()?;
            words.extend(self.stars()?);
            self.define(at, words.join(" "), ty)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub fn define(&mut self, at: usize, name: String, ty: Rc<Type<'t>>) -> Parsed<()> {
        let innermost = self.aliases.len() - 1;
        if self.aliases[innermost].contains_key(&name) {
            return Err(Fault::new(at, format!("type `{name}` is already defined")));
        }
        self.aliases[innermost].insert(name, ty);
        Ok(())
    }

    pub fn look_up(&self, at: usize, words: &[&str]) -> Parsed<Rc<Type<'t>>> {
        let find = |name: &str| self.aliases.iter().rev().find_map(|scope| scope.get(name));
        let unqualified = || {
            words
                .iter()
                .copied()
                .filter(|&word| word != "const")
                .collect::<Vec<_>>()
        };
        let name = words.join(" ");
        let found = find(&name).or_else(|| find(&unqualified().join(" ")));
        found
            .cloned()
            .ok_or_else(|| Fault::new(at, format!("unknown type `{name}`")))
    }

    /// One word or more.
    pub fn words(&mut self) -> Parsed<Vec<&'t str>> {
        let mut words = Vec::new();
        while let Some(word) = self.lexer.word()? {
            if words.len() == MOST_WORDS {
                return Err(self.lexer.unexpected("`;`"));
            }
            words.push(word);
        }
        if words.is_empty() {
            Err(self.lexer.unexpected("a type"))
        } else {
            Ok(words)
        }
    }

    fn stars(&mut self) -> Parsed<Vec<&'t str>> {
        let mut stars = Vec::new();
        while self.lexer.eat("*")? {
            stars.push("*");
            if self.lexer.eat("const")? {
                stars.push("const");
            }
        }
        Ok(stars)
    }

    /// A type with no name after it.
    pub fn unnamed_type(&mut self) -> Parsed<Rc<Type<'t>>> {
        let at = self.lexer.at;
        let specifier = self.specifier()?;
        match self.declarator(at, &specifier, None)? {
            (None, ty) => Ok(ty),
            _ => Err(Fault::new(at, "this type takes no name")),
        }
    }

    /// The list `a, *b, c[4]` after the specifier at `at`.
    pub fn named_declarators(
        &mut self,
        at: usize,
        mut specifier: Specifier<'t>,
    ) -> Parsed<Vec<Member<'t>>> {
        // Only what follows a row of words shows that the last of them was no part of the type.
        let mut first_name = match &mut specifier {
            Specifier::Words(words)
                if words.len() > 1 && !self.lexer.is("*") && !self.lexer.is("(") =>
            {
                words.pop()
            }
            _ => None,
        };
        let mut declared = Vec::new();
        loop {
            let (name, ty) = self.declarator(at, &specifier, first_name.take())?;
            let identifier = name.ok_or_else(|| self.lexer.unexpected("a name"))?;
            declared.push(Member { at, identifier, ty });
            if !self.lexer.eat(",")? {
                return Ok(declared);
            }
        }
    }

    /// Reads stars, a name unless `name` was read already, and array lengths.
    fn declarator(
        &mut self,
        at: usize,
        specifier: &Specifier<'t>,
        mut name: Option<&'t str>,
    ) -> Parsed<(Option<&'t str>, Rc<Type<'t>>)> {
        let (mut stars, mut open) = (self.stars()?, 0_usize);
        while name.is_none() && self.lexer.eat("(")? {
            stars.extend(self.stars()?);
            open += 1;
        }
        let mut ty = match specifier {
            Specifier::Words(words) => self.look_up(at, &[&words[..], &stars].concat())?,
            Specifier::Type(ty) if stars.is_empty() => ty.clone(),
            Specifier::Type(_) => return Err(Fault::new(at, "a pointer needs a `typealias`")),
        };
        if name.is_none() {
            name = self.lexer.word()?;
        }
        let mut counts = self.counts()?;
        for _ in 0..open {
            self.lexer.expect(")")?;
            counts.extend(self.counts()?);
        }
        for count in counts.into_iter().rev() {
            ty = Type::new(at, Kind::Array(ty, count))?;
        }
        Ok((name, ty))
    }

    fn counts(&mut self) -> Parsed<Vec<Count<'t>>> {
        let mut counts = Vec::new();
        while self.lexer.eat("[")? {
            let at = self.lexer.at;
            if counts.len() == limits::NESTING {
                return Err(Fault::new(at, too_deep()));
            }
            counts.push(match self.lexer.token {
                Token::Word(_) => Count::Field(self.reference()?),
                _ => {
                    let negative = |_| Fault::new(at, "an array's length cannot be negative");
                    Count::Fixed(self.number()?.try_into().map_err(negative)?)
                }
            });
            self.lexer.expect("]")?;
        }
        Ok(counts)
    }
}
