//! TSDL as it was written, with each alias replaced by a pointer to its type.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::bit_fields::BitField;
use super::names::{self, unescape};
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk::{too_deep, too_many_fields};
use crate::{FieldType, Integer, limits};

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
        /// Whether it holds the length and the elements of a sequence from before CTF 1.7.
        is_sequence: bool,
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
    /// The member just before the array.
    Preceding,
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
    /// Empty for a sequence's own length, and for a bitfield that only takes room.
    pub identifier: &'t str,
    pub ty: Rc<Type<'t>>,
    pub bit_field: Option<BitField>,
}

impl<'t> Member<'t> {
    pub fn new(at: usize, identifier: &'t str, ty: Rc<Type<'t>>) -> Self {
        Self {
            at,
            identifier,
            ty,
            bit_field: None,
        }
    }
}

/// The body of a structure or a variant.
pub(super) struct Members<'t> {
    /// Where the body begins, which tells it from all others.
    pub at: usize,
    pub list: Vec<Member<'t>>,
    by_identifier: HashMap<&'t str, usize>,
    /// Worked out once the body is whole.
    keep_underscore: OnceCell<HashSet<usize>>,
}

impl<'t> Members<'t> {
    pub fn new(at: usize) -> Self {
        Self {
            at,
            list: Vec::new(),
            by_identifier: HashMap::new(),
            keep_underscore: OnceCell::new(),
        }
    }

    pub fn push(&mut self, member: Member<'t>) -> Parsed<()> {
        let (name, index) = (member.identifier, self.list.len());
        if !name.is_empty() && self.by_identifier.insert(name, index).is_some() {
            return Err(Fault::new(
                member.at,
                format!("two fields are named `{name}`"),
            ));
        }
        self.list.push(member);
        Ok(())
    }

    /// As [`push`](Self::push), for a structure. There a sequence's own length is a member too, so
    /// that it is aligned as its type asks and no more.
    pub fn push_flat(&mut self, member: Member<'t>) -> Parsed<()> {
        let Kind::Struct {
            members,
            is_sequence: true,
            ..
        } = &member.ty.kind
        else {
            return self.push(member);
        };
        let mut parts = members.list.iter().zip(["", member.identifier]);
        parts.try_for_each(|(part, name)| self.push(Member::new(member.at, name, part.ty.clone())))
    }

    /// The positions of the members whose leading underscore is shown.
    pub fn keep_underscore(&self) -> &HashSet<usize> {
        self.keep_underscore.get_or_init(|| {
            let kept = names::keep_underscore(self.by_identifier.keys().copied());
            kept.into_iter()
                .filter_map(|it| self.index_of(it))
                .collect()
        })
    }

    /// The name that readers show for a member's identifier.
    pub fn name_of<'i>(&self, identifier: &'i str) -> &'i str {
        let index = self.index_of(identifier);
        match index.is_some_and(|index| self.keep_underscore().contains(&index)) {
            true => identifier,
            false => unescape(identifier),
        }
    }

    /// `name`, with as many underscores after it as tell it from every member's.
    pub fn unused_name(&self, mut name: String) -> String {
        let is_taken = |name: &str| {
            let shows = |identifier: &str| {
                self.index_of(identifier).is_some() && self.name_of(identifier) == name
            };
            shows(name) || shows(&format!("_{name}"))
        };
        while is_taken(&name) {
            name.push('_');
        }
        name
    }

    /// The position of the member that is spelled exactly so.
    pub fn index_of(&self, identifier: &str) -> Option<usize> {
        self.by_identifier.get(identifier).copied()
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

    /// How the value is stored, if this is an integer or an enumeration.
    pub fn integer(&self) -> Option<Integer> {
        match &self.kind {
            Kind::Scalar(scalar, _) => scalar.integer().copied(),
            _ => None,
        }
    }

    /// `element[length]`, where `length` is a type: before CTF 1.7 a sequence begins with its own.
    pub fn sequence(at: usize, length: Rc<Self>, element: Rc<Self>) -> Parsed<Rc<Self>> {
        let mut members = Members::new(at);
        members.push(Member::new(at, "length", length))?;
        let elements = Self::new(at, Kind::Array(element, Count::Preceding))?;
        members.push(Member::new(at, "elements", elements))?;
        Self::new(
            at,
            Kind::Struct {
                members,
                alignment: 1,
                is_sequence: true,
            },
        )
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
