//! TSDL's grammar above the types: blocks, attributes, aliases and declarators.

use std::collections::HashMap;
use std::rc::Rc;

use super::attributes::{Attribute, Attributes, Block, Value};
use super::bit_fields::BitField;
use super::lex::{Lexer, Token};
use super::syntax::{Count, Kind, Member, Members, Reference, Type};
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk::{Budget, too_deep};
use crate::{Dialect, Integer, limits};

const BLOCKS: [&str; 6] = ["trace", "env", "clock", "stream", "event", "callsite"];

/// No type's name has this many words, and each declarator looks them all up again.
pub(super) const MOST_WORDS: usize = 16;

/// A scope's name, then a member at each level.
const MOST_STEPS: usize = limits::NESTING + 3;

/// A basic type has no use for more attributes, and holds them only until it has been read.
const FREE_ATTRIBUTES: usize = 8;

/// The blocks of `text`, in order.
pub(super) fn parse(text: &str, dialect: Dialect) -> Parsed<Vec<Block<'_>>> {
    let mut parser = Parser {
        lexer: Lexer::new(text),
        aliases: vec![HashMap::new()],
        structures: Vec::new(),
        depth: 0,
        dialect,
        budget: Budget::new(),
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
    pub dialect: Dialect,
    /// Pays for all that is kept.
    budget: Budget,
}

/// What stands between square brackets.
enum Bracket<'t> {
    Count(Count<'t>),
    /// The type of a sequence's own length, and where that is written.
    Length(usize, Rc<Type<'t>>),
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
                self.pay(at, |budget| budget.spend(2 * size_of::<Block>()))?;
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

    pub fn pay(
        &mut self,
        at: usize,
        spend: impl FnOnce(&mut Budget) -> Result<(), String>,
    ) -> Parsed<()> {
        spend(&mut self.budget).map_err(|cause| Fault::new(at, cause))
    }

    /// Takes the next token if it is `symbol`, which only the proposal's grammar has here.
    pub fn eat_early(&mut self, symbol: &str) -> Parsed<bool> {
        if self.lexer.is(symbol) && self.dialect != Dialect::Proposal {
            let cause = "this is the syntax from before CTF 1.7, but the `trace` block says 1.8";
            return Err(Fault::new(self.lexer.at, cause));
        }
        self.lexer.eat(symbol)
    }

    /// Reads `{ entry; … }`, which is a lexical scope.
    pub fn braces(&mut self, mut entry: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.lexer.expect("{")?;
        self.aliases.push(HashMap::new());
        while !self.lexer.eat("}")? {
            entry(self)?;
            if self.dialect != Dialect::Proposal || !self.lexer.is("}") {
                self.lexer.expect(";")?;
            }
        }
        self.aliases.pop();
        Ok(())
    }

    /// The body of the block or basic type that begins at `at`.
    pub fn attributes(&mut self, at: usize) -> Parsed<Attributes<'t>> {
        let mut list = Vec::new();
        self.entries("", &mut list)?;
        list.shrink_to_fit();
        Ok(Attributes { at, list })
    }

    /// Reads `{ key = value; … }`, and puts `prefix` before each key.
    fn entries(&mut self, prefix: &str, list: &mut Vec<Attribute<'t>>) -> Parsed<()> {
        self.braces(|parser| {
            if parser.type_declaration()? {
                return Ok(());
            }
            let at = parser.lexer.at;
            let key = prefix.to_owned() + &parser.path("an attribute or `}`")?.join(".");
            // One of the proposal's examples has `event { context := … }` for `event.context`.
            if parser.dialect == Dialect::Proposal && key == "event" && parser.lexer.is("{") {
                return parser.entries("event.", list);
            }
            if parser.depth == 0 || list.len() >= FREE_ATTRIBUTES {
                parser.pay(at, |budget| budget.spend(2 * size_of::<Attribute>()))?;
            }
            list.push(parser.attribute(at, key)?);
            Ok(())
        })
    }

    fn attribute(&mut self, at: usize, key: String) -> Parsed<Attribute<'t>> {
        let value = if self.lexer.eat(":=")? {
            Value::Type(self.unnamed_type()?)
        } else {
            self.lexer.expect("=")?;
            // One of the proposal's examples assigns a structure so.
            if self.dialect == Dialect::Proposal && self.lexer.is("struct") {
                Value::Type(self.unnamed_type()?)
            } else {
                self.value()?
            }
        };
        Ok(Attribute { at, key, value })
    }

    fn value(&mut self) -> Parsed<Value<'t>> {
        let is_constant = self.lexer.constant().is_some();
        match &mut self.lexer.token {
            Token::Word(_) => self.path("a value").map(Value::Path),
            Token::Text(text) if !is_constant => {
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
                _ if let Some(magnitude) = self.lexer.constant() => break magnitude,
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
        while self.lexer.eat(".")? || self.lexer.eat("->")? {
            if path.len() == MOST_STEPS {
                return Err(Fault::new(self.lexer.at, too_deep()));
            }
            self.pay(self.lexer.at, |budget| budget.spend(2 * size_of::<&str>()))?;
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
            let at = self.lexer.at;
            let specifier = self.specifier()?;
            if self.lexer.eat("typedef")? {
                self.typedef(at, specifier)?;
            }
            found = true;
        }
        Ok(found)
    }

    /// Reads a `typedef` or a `typealias`, if one is next.
    pub fn alias_declaration(&mut self) -> Parsed<bool> {
        if self.lexer.eat("typealias")? {
            self.typealias()?;
        } else if self.lexer.eat("typedef")? || self.typedef_follows() {
            let at = self.lexer.at;
            let specifier = self.specifier()?;
            self.lexer.eat("typedef")?;
            self.typedef(at, specifier)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// As in C, `typedef` may stand anywhere among the words of a type.
    fn typedef_follows(&self) -> bool {
        let is_word = |token: &Token| matches!(token, Token::Word(_));
        let mut words = self.lexer.ahead().take(MOST_WORDS).take_while(is_word);
        is_word(&self.lexer.token) && words.any(|word| word == Token::Word("typedef"))
    }

    pub fn typedef(&mut self, at: usize, specifier: Specifier<'t>) -> Parsed<()> {
        for member in self.named_declarators(at, specifier)? {
            if member.bit_field.is_some() {
                return Err(Fault::new(at, "only a field can be a bitfield"));
            }
            self.define(at, member.identifier.to_owned(), member.ty)?;
        }
        Ok(())
    }

    /// Reads `type := name`. Before CTF 1.7 the sign is `:`. In a list of names, one that is only
    /// stars has the words of the one before.
    fn typealias(&mut self) -> Parsed<()> {
        let ty = self.unnamed_type()?;
        if !self.eat_early(":")? {
            self.lexer.expect(":=")?;
        }
        let mut words = Vec::new();
        loop {
            let at = self.lexer.at;
            if words.is_empty() || !self.lexer.is("*") {
                words = self.words()?;
            }
            let mut name = words.clone();
            self.stars(&mut name)?;
            self.define(at, name.join(" "), ty.clone())?;
            if !self.lexer.eat(",")? {
                return Ok(());
            }
        }
    }

    pub fn define(&mut self, at: usize, name: String, ty: Rc<Type<'t>>) -> Parsed<()> {
        self.pay(at, |budget| budget.spend_field(&name))?;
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
        // One of the proposal's examples names a structure by its tag alone.
        let tagged =
            || find(&format!("struct {name}")).filter(|_| self.dialect == Dialect::Proposal);
        let found = find(&name)
            .or_else(|| find(&unqualified().join(" ")))
            .or_else(tagged);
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
            words.extend((word != "typedef").then_some(word));
        }
        if words.is_empty() {
            Err(self.lexer.unexpected("a type"))
        } else {
            Ok(words)
        }
    }

    /// Adds any stars, and their qualifiers, to the words of a type's name.
    fn stars(&mut self, words: &mut Vec<&'t str>) -> Parsed<()> {
        while self.lexer.is("*") {
            if words.len() >= 2 * MOST_WORDS {
                return Err(self.lexer.unexpected("a name"));
            }
            self.lexer.advance()?;
            words.push("*");
            words.extend(self.lexer.eat("const")?.then_some("const"));
        }
        Ok(())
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
            Specifier::Words(words) if self.lexer.is(":") && self.is_type(words) => None,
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
            let bit_field = self.bit_field(&ty, name.is_some())?;
            let identifier = name
                .or(bit_field.and(Some("")))
                .ok_or_else(|| self.lexer.unexpected("a name"))?;
            self.pay(at, |budget| budget.spend_field(identifier))?;
            declared.push(Member {
                at,
                identifier,
                ty,
                bit_field,
            });
            if !self.lexer.eat(",")? {
                return Ok(declared);
            }
        }
    }

    /// Reads `:width`, if that is next.
    fn bit_field(&mut self, ty: &Type, is_named: bool) -> Parsed<Option<BitField>> {
        let at = self.lexer.at;
        if !self.lexer.eat(":")? {
            return Ok(None);
        }
        let unit = ty.integer().ok_or_else(|| {
            Fault::new(
                at,
                "a bitfield's type must be an integer of at most 64 bits",
            )
        })?;
        let least = u32::from(is_named);
        match u32::try_from(self.number()?) {
            Ok(width) if (least..=unit.bits).contains(&width) => Ok(Some(BitField { unit, width })),
            _ => Err(Fault::new(
                at,
                format!("this bitfield must have {least} to {} bits", unit.bits),
            )),
        }
    }

    /// Reads stars, a name unless `name` was read already, and array lengths.
    fn declarator(
        &mut self,
        at: usize,
        specifier: &Specifier<'t>,
        mut name: Option<&'t str>,
    ) -> Parsed<(Option<&'t str>, Rc<Type<'t>>)> {
        let (mut stars, mut open) = (Vec::new(), 0_usize);
        self.stars(&mut stars)?;
        while name.is_none() && self.lexer.eat("(")? {
            self.stars(&mut stars)?;
            open += 1;
        }
        let mut ty = match specifier {
            Specifier::Words(words) => {
                // Each declarator of a list spells the type's name out again.
                let bytes = words.iter().map(|word| word.len()).sum::<usize>();
                self.pay(at, |budget| budget.spend(bytes.saturating_sub(64)))?;
                self.look_up(at, &[&words[..], &stars].concat())?
            }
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
            if counts.len() > limits::NESTING {
                return Err(Fault::new(at, too_deep()));
            }
        }
        for count in counts.into_iter().rev() {
            self.pay(at, |budget| budget.spend_field(""))?;
            ty = match count {
                Bracket::Count(count) => Type::new(at, Kind::Array(ty, count))?,
                Bracket::Length(at, length) => Type::sequence(at, length, ty)?,
            };
        }
        Ok((name, ty))
    }

    fn counts(&mut self) -> Parsed<Vec<Bracket<'t>>> {
        let mut counts = Vec::new();
        while self.lexer.eat("[")? {
            let at = self.lexer.at;
            if counts.len() == limits::NESTING {
                return Err(Fault::new(at, too_deep()));
            }
            counts.push(match self.lexer.token {
                Token::Word(word) if self.is_length_type(word) => {
                    Bracket::Length(at, self.length_type()?)
                }
                Token::Word(_) => Bracket::Count(Count::Field(self.reference()?)),
                _ => {
                    let negative = |_| Fault::new(at, "an array's length cannot be negative");
                    Bracket::Count(Count::Fixed(self.number()?.try_into().map_err(negative)?))
                }
            });
            self.lexer.expect("]")?;
        }
        Ok(counts)
    }

    fn is_type(&self, words: &[&str]) -> bool {
        self.look_up(0, words).is_ok()
    }

    /// Whether `word`, after a bracket, begins a type and not the name of a field.
    fn is_length_type(&self, word: &str) -> bool {
        let goes_on = || {
            matches!(
                self.lexer.ahead().next(),
                Some(Token::Word(_) | Token::Symbol("{" | "<"))
            )
        };
        self.dialect == Dialect::Proposal && (self.is_type(&[word]) || goes_on())
    }

    /// The proposal allows any integer, even `int`. Babeltrace needs one that is plain and unsigned.
    fn length_type(&mut self) -> Parsed<Rc<Type<'t>>> {
        let at = self.lexer.at;
        let ty = match self.specifier()? {
            Specifier::Type(ty) => ty,
            Specifier::Words(words) => self.look_up(at, &words)?,
        };
        let not_integer = || Fault::new(at, "a sequence's length must be an integer");
        let length = Integer {
            signed: false,
            ..ty.integer().ok_or_else(not_integer)?
        };
        // The length, its elements and the structure around them are three types more.
        (0..3).try_for_each(|_| self.pay(at, |budget| budget.spend_field("")))?;
        Type::new(at, Kind::Scalar(length.into(), None))
    }
}
