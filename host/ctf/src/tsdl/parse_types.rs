//! TSDL's grammar of type specifiers.

use std::collections::HashMap;
use std::rc::Rc;

use super::attributes::Attributes;
use super::lex::Token;
use super::parse::{Parser, Specifier};
use super::syntax::{Kind, Member, Members, Type};
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk::{check_alignment, too_deep};
use crate::{Enumeration, FieldType, Mapping, limits};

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
        let Some(keyword) = KEYWORDS.into_iter().find(|keyword| self.lexer.is(keyword)) else {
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

    fn basic_type(&mut self, at: usize, keyword: &str) -> Parsed<Rc<Type<'t>>> {
        let kind = match keyword {
            "integer" => self.attributes(at)?.integer(),
            "floating_point" => self.attributes(at)?.float(),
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
        let specifier = self.specifier()?;
        if matches!(specifier, Specifier::Type(_)) && self.lexer.is(";") {
            return Ok(Vec::new());
        }
        let members = self.named_declarators(at, specifier)?;
        if self.lexer.is(":") {
            let advice = "C bit fields are not supported; declare an integer of that size";
            return Err(Fault::new(self.lexer.at, advice));
        }
        Ok(members)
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
            members.try_for_each(|member| parser.structures[level].push(member))
        })?;
        let members = self.structures.remove(level);
        let alignment = if self.lexer.eat("align")? {
            self.alignment()?
        } else {
            1
        };
        self.define_tagged(at, "struct", name, Kind::Struct { members, alignment })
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
                .try_for_each(|option| options.push(option))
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
        let container = if self.lexer.eat(":")? {
            self.unnamed_type()?
        } else if self.lexer.is("{") {
            self.look_up(at, &["int"])?
        } else {
            return self.tagged(at, "enum", name);
        };
        let Kind::Scalar(FieldType::Integer(integer), clock) = container.kind else {
            return Err(Fault::new(
                at,
                "an enumeration must be stored in an integer",
            ));
        };
        let enumeration = Enumeration::new(integer, self.mappings(integer.signed)?);
        self.define_tagged(at, "enum", name, Kind::Scalar(enumeration.into(), clock))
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
