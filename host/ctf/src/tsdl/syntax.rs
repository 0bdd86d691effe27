//! TSDL as it was written, with each alias replaced by a pointer to its type.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::attributes::Attributes;
use super::names::unescape;
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk::{too_deep, too_many_fields};
use crate::{FieldType, limits};

/// `trace { … };` and its like.
pub(super) struct Block<'t> {
    pub keyword: &'t str,
    pub attributes: Attributes<'t>,
}

pub(super) struct Type<'t> {
    pub at: usize,
    pub kind: Kind<'t>,
    /// How many compound types nest in it, itself included.
    depth: usize,
    /// How many types it holds with its aliases expanded, itself included.
    weight: usize,
    /// What its latest uses became, so that equal ones are shared.
    pub lowered: RefCell<Vec<FieldType>>,
}

pub(super) enum Kind<'t> {
    /// A type that means the same wherever it is used, and the clock that it is mapped to.
    Scalar(FieldType, Option<&'t str>),
    Struct {
        members: Members<'t>,
        alignment: u32,
    },
    Variant {
        options: Rc<Members<'t>>,
        tag: Option<Reference<'t>>,
    },
    Array(Rc<Type<'t>>, Count<'t>),
}

pub(super) enum Count<'t> {
    Fixed(u64),
    Field(Reference<'t>),
}

/// A sequence's length or a variant's tag.
pub(super) struct Reference<'t> {
    pub at: usize,
    pub path: Vec<&'t str>,
    /// The [`Members::at`] of the structure around the reference, as written, that has its first
    /// name. If none has, the name is looked for around each use.
    pub declared_in: Option<usize>,
}

pub(super) struct Member<'t> {
    pub at: usize,
    pub identifier: &'t str,
    pub ty: Rc<Type<'t>>,
}

/// The body of a structure or a variant.
pub(super) struct Members<'t> {
    /// Where the body begins, which tells it from all others.
    pub at: usize,
    pub list: Vec<Member<'t>>,
    by_name: HashMap<&'t str, usize>,
}

impl<'t> Members<'t> {
    pub fn new(at: usize) -> Self {
        Self {
            at,
            list: Vec::new(),
            by_name: HashMap::new(),
        }
    }

    pub fn push(&mut self, member: Member<'t>) -> Parsed<()> {
        let name = unescape(member.identifier);
        if self.by_name.insert(name, self.list.len()).is_some() {
            return Err(Fault::new(
                member.at,
                format!("two fields are named `{name}`"),
            ));
        }
        self.list.push(member);
        Ok(())
    }

    /// The position of the member that is spelled exactly so.
    pub fn index_of(&self, identifier: &str) -> Option<usize> {
        let index = *self.by_name.get(unescape(identifier))?;
        (self.list[index].identifier == identifier).then_some(index)
    }
}

impl<'t> Type<'t> {
    /// Refuses a type past the limits, so that no later step meets one.
    pub fn new(at: usize, kind: Kind<'t>) -> Parsed<Rc<Self>> {
        let around = |members: &Members| {
            let parts = members.list.iter().map(|member| &member.ty);
            parts.fold((1, 1_usize), |(depth, weight), part| {
                (
                    depth.max(part.depth + 1),
                    weight.saturating_add(part.weight),
                )
            })
        };
        let (depth, weight) = match &kind {
            Kind::Scalar(..) => (0, 1),
            Kind::Struct { members, .. } => around(members),
            Kind::Variant { options, .. } => around(options),
            Kind::Array(element, _) => (element.depth + 1, element.weight.saturating_add(1)),
        };
        if depth > limits::NESTING {
            return Err(Fault::new(at, too_deep()));
        }
        Ok(Rc::new(Self {
            at,
            kind,
            depth,
            weight,
            lowered: RefCell::default(),
        }))
    }

    /// This variant under another tag. Any other type stays as it is.
    pub fn with_tag(self: Rc<Self>, at: usize, tag: Reference<'t>) -> Rc<Self> {
        let Kind::Variant { options, .. } = &self.kind else {
            return self;
        };
        let kind = Kind::Variant {
            options: options.clone(),
            tag: Some(tag),
        };
        Rc::new(Self {
            at,
            kind,
            lowered: RefCell::default(),
            ..*self
        })
    }

    /// Refuses at once a type that is too large to use. One that is never used does no harm.
    pub fn check_weight(&self) -> Parsed<()> {
        if self.weight > limits::FIELDS {
            Err(Fault::new(self.at, too_many_fields()))
        } else {
            Ok(())
        }
    }
}
