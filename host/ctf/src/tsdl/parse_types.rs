//! TSDL's grammar of type specifiers.

use std::collections::HashMap;
use std::rc::Rc;

use super::attributes::Attributes;
use super::bit_fields::stored_as;
use super::lex::Token;
use super::parse::{MOST_WORDS, Parser, Specifier};
use super::syntax::{Kind, Member, Members, Type};
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk::{check_alignment, check_type, too_deep};
use crate::{Dialect, Enumeration, FieldType, Integer, Mapping, limits};

const KEYWORDS: [&str; 6] = [
    "integer",
    "floating_point",
    "string",
    "struct",
    "variant",
    "enum",
];

impl<'t> Parser<'t> {
    pub fn specifier(&mut self) -> Parsed<Specifier<'t>> {
        let at = self.lexer.at;
        let qualified = self.lexer.eat("const")?;
        if qualified {
            self.lexer.eat("typedef")?;
        }
        let keyword = KEYWORDS.into_iter().find(|keyword| self.lexer.is(keyword));
        let Some(keyword) = keyword.filter(|_| !self.is_tagged_pointer()) else {
            let qualifier = qualified.then_some("const");
            return Ok(Specifier::Words(
                qualifier.into_iter().chain(self.words()?).collect(),
            ));
        };
        // Within the deepest structure, an enumeration and its integer are still to come.
        if self.depth >= limits::NESTING + 2 {
            return Err(Fault::new(at, too_deep()));
        }
        self.depth += 1;
        self.lexer.advance()?;
        let ty = match keyword {
            "struct" => self.structure(at),
            "variant" => self.variant(at),
            "enum" => self.enumeration(at),
            _ => self.basic_type(at, keyword),
        }?;
        self.depth -= 1;
        self.lexer.eat("const")?;
        Ok(Specifier::Type(ty))
    }

    /// Whether `struct page *`, or its like, is next. Only an alias can give that a meaning.
    fn is_tagged_pointer(&self) -> bool {
        let mut ahead = self.lexer.ahead();
        matches!(ahead.next(), Some(Token::Word(_))) && ahead.next() == Some(Token::Symbol("*"))
    }

    fn basic_type(&mut self, at: usize, keyword: &str) -> Parsed<Rc<Type<'t>>> {
        let kind = match keyword {
            "integer" => self.attributes(at)?.integer(self.dialect),
            "floating_point" => self.attributes(at)?.float(self.dialect),
            _ if self.lexer.is("{") => self.attributes(at)?.string(),
            _ => Attributes {
                at,
                list: Vec::new(),
            }
            .string(),
        };
        Type::new(at, kind?)
    }

    /// The type that `struct name`, or its like, stands for when no body follows.
    fn tagged(&self, at: usize, keyword: &str, name: Option<&str>) -> Parsed<Rc<Type<'t>>> {
        let name = name.ok_or_else(|| self.lexer.unexpected("a name or `{`"))?;
        self.look_up(at, &[keyword, name])
    }

    fn define_tagged(
        &mut self,
        at: usize,
        keyword: &str,
        name: Option<&str>,
        kind: Kind<'t>,
    ) -> Parsed<Rc<Type<'t>>> {
        let ty = Type::new(at, kind)?;
        if let Some(name) = name {
            self.define(at, format!("{keyword} {name}"), ty.clone())?;
        }
        Ok(ty)
    }

    /// One entry in the body of a structure or a variant: the fields that it declares, if any.
    fn members(&mut self) -> Parsed<Vec<Member<'t>>> {
        if self.alias_declaration()? {
            return Ok(Vec::new());
        }
        let at = self.lexer.at;
        let is_anonymous = (self.lexer.is("struct") || self.lexer.is("variant"))
            && !matches!(self.lexer.ahead().next(), Some(Token::Word(_)));
        let specifier = self.specifier()?;
        if matches!(specifier, Specifier::Type(_)) && self.lexer.is(";") {
            // C would give it room, and Babeltrace gives it none.
            return match is_anonymous {
                true => Err(Fault::new(at, "this field needs a name")),
                false => Ok(Vec::new()),
            };
        }
        if self.lexer.eat("typedef")? {
            return self.typedef(at, specifier).map(|()| Vec::new());
        }
        self.named_declarators(at, specifier)
    }

    fn structure(&mut self, at: usize) -> Parsed<Rc<Type<'t>>> {
        let name = self.lexer.word()?;
        if !self.lexer.is("{") {
            return self.tagged(at, "struct", name);
        }
        let level = self.structures.len();
        self.structures.push(Members::new(self.lexer.at));
        self.braces(|parser| {
            let mut members = parser.members()?.into_iter();
            members.try_for_each(|member| parser.structures[level].push_flat(member))
        })?;
        let mut members = self.structures.remove(level);
        members.list.shrink_to_fit();
        let alignment = if self.lexer.eat("align")? {
            self.alignment()?
        } else {
            1
        };
        self.define_tagged(
            at,
            "struct",
            name,
            Kind::Struct {
                members,
                alignment,
                is_sequence: false,
            },
        )
    }

    fn alignment(&mut self) -> Parsed<u32> {
        self.lexer.expect("(")?;
        let at = self.lexer.at;
        let alignment = self.number()?.try_into();
        let alignment = alignment.map_err(|_| Fault::new(at, "this alignment is out of range"))?;
        check_alignment(alignment).map_err(|cause| Fault::new(at, cause))?;
        self.lexer.expect(")")?;
        Ok(alignment)
    }

    fn variant(&mut self, at: usize) -> Parsed<Rc<Type<'t>>> {
        let name = self.lexer.word()?;
        let mut tag = None;
        if self.lexer.eat("<")? {
            tag = Some(self.reference()?);
            self.lexer.expect(">")?;
        }
        if !self.lexer.is("{") {
            let declared = self.tagged(at, "variant", name)?;
            return Ok(match tag {
                Some(tag) => declared.with_tag(at, tag),
                None => declared,
            });
        }
        let mut options = Members::new(self.lexer.at);
        self.braces(|parser| {
            parser
                .members()?
                .into_iter()
                .try_for_each(|option| match option.identifier {
                    "" => Err(Fault::new(option.at, "a variant's option needs a name")),
                    _ => options.push(option),
                })
        })?;
        self.define_tagged(
            at,
            "variant",
            name,
            Kind::Variant {
                options: options.into(),
                tag,
            },
        )
    }

    fn enumeration(&mut self, at: usize) -> Parsed<Rc<Type<'t>>> {
        let name = self.lexer.word()?;
        let container = if self.container_follows() {
            self.lexer.advance()?;
            self.unnamed_type()?
        } else if self.eat_early("<")? {
            self.angled_container()?
        } else if self.lexer.is("{") {
            let cause = "this enumeration needs a type, as in `enum : uint8_t`, or an alias `int`";
            (self.look_up(at, &["int"])).map_err(|_| Fault::new(at, cause))?
        } else {
            return self.tagged(at, "enum", name);
        };
        // The model has labels only for 64 bits, but the number can still be read.
        if let Kind::Scalar(wide @ FieldType::WideInteger(integer), _) = &container.kind {
            self.mappings(integer.signed)?;
            return self.define_tagged(at, "enum", name, Kind::Scalar(wide.clone(), None));
        }
        let Kind::Scalar(FieldType::Integer(integer), clock) = container.kind else {
            return Err(Fault::new(
                at,
                "an enumeration must be stored in an integer",
            ));
        };
        if self.dialect == Dialect::Proposal && !self.lexer.is("{") {
            let declared = self.tagged(at, "enum", name)?;
            let Kind::Scalar(labelled, _) = &declared.kind else {
                return Err(Fault::new(at, "this is no enumeration"));
            };
            self.pay(at, |budget| budget.spend_labels(labelled))?;
            return Type::new(at, Kind::Scalar(stored_as(labelled, integer), clock));
        }
        let enumeration = Enumeration::new(integer, self.mappings(integer.signed)?);
        self.define_tagged(at, "enum", name, Kind::Scalar(enumeration.into(), clock))
    }

    /// Whether `: type {` is next. A colon may also begin a bitfield's width, or an alias's name.
    fn container_follows(&self) -> bool {
        let ends = |token: &Token| matches!(token, Token::Symbol(";" | "," | "}" | "{"));
        self.lexer.is(":")
            && self
                .lexer
                .ahead()
                .take(4 * MOST_WORDS)
                .find(ends)
                .is_none_or(|end| end == Token::Symbol("{"))
    }

    /// Reads the rest of `<type>` or `<bits>`.
    fn angled_container(&mut self) -> Parsed<Rc<Type<'t>>> {
        let at = self.lexer.at;
        let container = match self.lexer.token {
            Token::Word(_) => self.unnamed_type()?,
            _ => {
                let integer =
                    Integer::unsigned(self.number()?.try_into().unwrap_or(u32::MAX)).into();
                check_type(&integer).map_err(|cause| Fault::new(at, cause))?;
                Type::new(at, Kind::Scalar(integer, None))?
            }
        };
        self.lexer.expect(">").map(|()| container)
    }

    /// Reads `{ a, b = 4, "c" = 5 ... 9 }`, and gathers the ranges of a repeated label.
    fn mappings(&mut self, signed: bool) -> Parsed<Vec<Mapping>> {
        let possible = if signed {
            i64::MIN.into()..=i64::MAX.into()
        } else {
            0..=i128::from(u64::MAX)
        };
        let (mut mappings, mut by_label) = (Vec::new(), HashMap::new());
        let mut next = 0;
        self.lexer.expect("{")?;
        loop {
            let at = self.lexer.at;
            let label = self.label()?;
            let first = if self.lexer.eat("=")? {
                self.number()?
            } else {
                next
            };
            let last = if self.lexer.eat("...")? {
                self.number()?
            } else {
                first
            };
            if first > last || !possible.contains(&first) || !possible.contains(&last) {
                return Err(Fault::new(
                    at,
                    format!("this enumeration cannot hold {first} ... {last}"),
                ));
            }
            let index = *by_label.entry(label.clone()).or_insert_with(|| {
                mappings.push(Mapping {
                    label,
                    ranges: Vec::new(),
                });
                mappings.len() - 1
            });
            self.pay(at, |budget| budget.spend_field(""))?;
            mappings[index].ranges.push(first..=last);
            next = last + 1;
            if !self.lexer.eat(",")? || self.lexer.is("}") {
                return self.lexer.expect("}").map(|()| mappings);
            }
        }
    }

    fn label(&mut self) -> Parsed<String> {
        let label = match &self.lexer.token {
            Token::Word(word) => (*word).to_owned(),
            Token::Text(text) => text.clone(),
            _ => return Err(self.lexer.unexpected("a label")),
        };
        self.lexer.advance().map(|()| label)
    }
}
