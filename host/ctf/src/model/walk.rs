//! What every pass over a model needs: where it is, what a [`Location`] names, and the limits.

use std::collections::HashSet;
use std::fmt::Display;

use super::{
    Clock, Field, FieldType, Integer, Location, Mapping, Metadata, ModelError, Origin, Scope,
    Struct,
};
use crate::limits;

/// The work that a pass may still do. Shared types make a small model as large as it likes, so
/// every pass pays for each field that it meets, and for whatever else it copies or compares.
pub(crate) struct Budget(usize);

impl Budget {
    /// What a field costs. A byte of a name costs 1.
    const FIELD: usize = 256;

    pub fn new() -> Self {
        Self(limits::FIELDS * Self::FIELD)
    }

    pub fn spend_field(&mut self, name: &str) -> Result<(), String> {
        self.spend(name.len().max(Self::FIELD))
    }

    /// Pays what a name adds to the cost of its field.
    pub fn spend_long_name(&mut self, name: &str) -> Result<(), String> {
        self.spend(name.len().saturating_sub(Self::FIELD))
    }

    /// Pays for the labels that a structure copies if it makes a member of type `ty` bit-packed.
    pub fn spend_copy(&mut self, ty: &FieldType) -> Result<(), String> {
        match ty {
            FieldType::Array(array) => self.spend_copy(&array.element),
            _ if ty.integer().is_some_and(Integer::is_odd_bytes) => self.spend_labels(ty),
            _ => Ok(()),
        }
    }

    /// Pays for a copy of the labels that `ty` has, if any.
    pub fn spend_labels(&mut self, ty: &FieldType) -> Result<(), String> {
        let FieldType::Enum(labelled) = ty else {
            return Ok(());
        };
        labelled.mappings.iter().try_for_each(|mapping| {
            self.spend(size_of::<Mapping>() + 32)?;
            self.spend_mapping(mapping)
        })
    }

    pub fn left(&self) -> usize {
        self.0
    }

    /// Pays for `count` labels or ranges.
    pub fn spend_ranges(&mut self, count: usize) -> Result<(), String> {
        self.spend(count.saturating_mul(Self::FIELD / 4))
    }

    pub fn spend_mapping(&mut self, mapping: &Mapping) -> Result<(), String> {
        self.spend(mapping.label.len())?;
        self.spend_ranges(mapping.ranges.len())
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(too_many_fields)?;
        Ok(())
    }
}

pub(crate) const NO_STREAM_ID: &str =
    "with several streams, the packet header must have the stream's id";

pub(crate) fn too_many_fields() -> String {
    format!(
        "with its aliases expanded, the metadata passes the limit of {} fields",
        limits::FIELDS
    )
}

pub(crate) fn too_deep() -> String {
    format!("types nest deeper than the limit of {}", limits::NESTING)
}

/// A member of a structure.
#[derive(Clone, Copy)]
pub(crate) struct Member<'m> {
    pub parent: &'m Struct,
    pub index: usize,
}

impl<'m> Member<'m> {
    pub fn field(self) -> &'m Field {
        &self.parent.fields()[self.index]
    }
}

/// The field that a [`Location`] names.
pub(crate) struct Target<'m> {
    pub scope: Scope,
    /// The index in [`Walk::open`] of the structure where `steps` begin, or `None` for the root
    /// of an earlier scope.
    pub level: Option<usize>,
    /// The members that lead to the field, itself included.
    pub steps: Vec<Member<'m>>,
    pub field: &'m Field,
}

/// One of the fields that a [`Location`] may name.
#[derive(Clone)]
#[allow(dead_code)]
pub(crate) struct Route<'m> {
    pub scope: Scope,
    /// As [`Target::level`].
    pub level: Option<usize>,
    /// The index of each member or option that leads to the field, itself included.
    pub parts: Vec<usize>,
    pub field: &'m Field,
}

impl<'m> Route<'m> {
    /// Adds the integers that `path` leads to from here, and tells whether every way ends at one.
    fn follow(
        self,
        path: &[String],
        routes: &mut Vec<Self>,
        budget: &mut Budget,
    ) -> Result<bool, String> {
        budget.spend(64 + 8 * self.parts.len() + path.first().map_or(0, String::len))?;
        let step = |index, field| Self {
            parts: [&self.parts[..], &[index]].concat(),
            field,
            ..self
        };
        match (&self.field.ty, path) {
            (FieldType::Variant(variant), _) => {
                let present = if variant.is_optional { 1 } else { usize::MAX };
                for (index, choice) in variant.choices.iter().enumerate().take(present) {
                    if !step(index, &choice.field).follow(path, routes, budget)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (FieldType::Struct(parent), [name, rest @ ..]) => match parent.index_of(name) {
                Some(index) => step(index, &parent.fields()[index]).follow(rest, routes, budget),
                None => Ok(false),
            },
            (ty, []) if ty.integer().is_some() => {
                routes.push(self);
                Ok(true)
            }
            _ => Ok(false),
        }
    }
}

/// The state of a depth-first pass over the scopes of a trace, in their order.
pub(crate) struct Walk<'m> {
    pub scope: Scope,
    /// The member being visited in each enclosing structure, outermost first.
    pub open: Vec<Member<'m>>,
    pub budget: Budget,
    /// The stream or event being visited, for errors.
    pub owner: String,
    roots: [Option<&'m Struct>; Scope::ALL.len()],
    depth: usize,
}

impl<'m> Walk<'m> {
    /// Checks what lies outside the field types.
    pub fn new(metadata: &Metadata) -> Result<Self, ModelError> {
        check_classes(metadata).map_err(ModelError)?;
        Ok(Self {
            scope: Scope::PacketHeader,
            open: Vec::new(),
            budget: Budget::new(),
            owner: "the packet header".to_owned(),
            roots: Default::default(),
            depth: 0,
        })
    }

    pub fn begin_scope(&mut self, scope: Scope, root: Option<&'m Struct>) {
        self.scope = scope;
        self.roots[scope as usize] = root;
    }

    /// Checks a type, but not its parts, on the way in. [`Walk::leave`] must follow.
    pub fn enter(&mut self, ty: &FieldType, field: Option<&Field>) -> Result<(), ModelError> {
        self.depth += 1;
        let name = field.map_or("", |field| &field.name);
        let checked = self.budget.spend_field(name).and_then(|()| check_type(ty));
        checked.map_err(|cause| self.error(cause))?;
        let compound = matches!(
            ty,
            FieldType::Struct(_) | FieldType::Array(_) | FieldType::Variant(_)
        );
        // The scope's root is a level too.
        if compound && self.depth >= limits::NESTING {
            return Err(ModelError(too_deep()));
        }
        match field.and_then(|field| field.role) {
            Some(role) if !role.suits(ty) || !self.scope.roles().contains(&role) => {
                Err(self.error(format!("it cannot have the role `{}`", role.name())))
            }
            _ => Ok(()),
        }
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Finds the earlier integer that `location` names.
    pub fn resolve(&mut self, location: &Location) -> Result<Target<'m>, ModelError> {
        let bytes = location.path.iter().map(|name| name.len() + 16).sum();
        self.budget.spend(bytes).map_err(ModelError)?;
        self.find(location)
            .ok_or_else(|| self.not_an_integer(location))
    }

    /// Finds every earlier integer that `location` may name: one, unless it leads into a variant.
    /// They are all signed or all unsigned, and the last that was read holds the value.
    pub fn resolve_all(&mut self, location: &Location) -> Result<Vec<Route<'m>>, ModelError> {
        let mut routes = Vec::new();
        let found = self
            .start(location)
            .and_then(|(scope, level, parent, path)| {
                let (index, rest) = (parent.index_of(path.first()?)?, &path[1..]);
                level
                    .is_none_or(|level| index < self.open[level].index)
                    .then_some(())?;
                let field = &parent.fields()[index];
                let route = Route {
                    scope,
                    level,
                    parts: vec![index],
                    field,
                };
                Some(route.follow(rest, &mut routes, &mut self.budget))
            });
        let kind = |route: &Route| route.field.ty.integer().map(|integer| integer.signed);
        let found = found.transpose().map_err(ModelError)? == Some(true);
        if found && !routes.is_empty() && routes.iter().all(|route| kind(route) == kind(&routes[0]))
        {
            return Ok(routes);
        }
        Err(self.not_an_integer(location))
    }

    fn not_an_integer(&self, location: &Location) -> ModelError {
        let path = location.path.join(".");
        self.error(format!(
            "`{path}` is not an earlier integer of at most 64 bits"
        ))
    }

    /// The scope, level and structure where `location` leaves the members that are open, and the
    /// rest of its path.
    fn start<'l>(
        &self,
        location: &'l Location,
    ) -> Option<(Scope, Option<usize>, &'m Struct, &'l [String])> {
        let mut path = location.path.as_slice();
        let (scope, mut level) = match location.origin {
            Origin::Enclosing(up) => (
                self.scope,
                Some(self.open.len().checked_sub(up)?.checked_sub(1)?),
            ),
            Origin::Scope(scope) if scope == self.scope => (scope, Some(0)),
            Origin::Scope(scope) if scope < self.scope => (scope, None),
            Origin::Scope(_) => return None,
        };
        while let Some(level) = &mut level
            && self.open.get(*level)?.field().name == *path.first()?
        {
            (*level, path) = (*level + 1, &path[1..]);
        }
        let parent = match level {
            Some(level) => self.open[level].parent,
            None => self.roots[scope as usize]?,
        };
        Some((scope, level, parent, path))
    }

    fn find(&self, location: &Location) -> Option<Target<'m>> {
        let (scope, level, parent, path) = self.start(location)?;
        let mut parent = Some(parent);
        let mut steps = Vec::new();
        for name in path {
            let step = Member {
                parent: parent?,
                index: parent?.index_of(name)?,
            };
            parent = if let FieldType::Struct(inner) = &step.field().ty {
                Some(inner)
            } else {
                None
            };
            steps.push(step);
        }
        let field = steps.last()?.field();
        let earlier = level.is_none_or(|level| steps[0].index < self.open[level].index);
        (earlier && field.ty.integer().is_some()).then_some(Target {
            scope,
            level,
            steps,
            field,
        })
    }

    /// An error that names the field being visited.
    pub fn error(&self, cause: impl Display) -> ModelError {
        let names: Vec<&str> = self
            .open
            .iter()
            .map(|member| &*member.field().name)
            .collect();
        ModelError(match names.as_slice() {
            [] => format!("{}: {cause}", self.owner),
            _ => format!("field `{}` of {}: {cause}", names.join("."), self.owner),
        })
    }
}

/// Checks a type's own numbers.
pub(crate) fn check_type(ty: &FieldType) -> Result<(), String> {
    if ty.integer().is_some_and(|integer| integer.bits == 0) {
        return Err("an integer must have 1 bit or more".into());
    }
    if let Some(integer) = ty.integer()
        && integer.bits > 64
    {
        return Err(format!(
            "this integer must have 1 to 64 bits, not {}",
            integer.bits
        ));
    }
    if let FieldType::WideInteger(integer) = ty {
        let (bits, most) = (integer.bits, limits::INTEGER_BITS);
        if bits > most {
            return Err(format!(
                "an integer of {bits} bits passes the limit of {most}"
            ));
        }
        if bits <= 64 || integer.variable_length {
            return Err("a wide integer must have a fixed length of over 64 bits".into());
        }
    }
    if let FieldType::Float(float) = ty
        && !((2..=11).contains(&float.exponent_bits) && (2..=53).contains(&float.mantissa_bits))
    {
        return Err(
            "a floating-point number must have 2 to 11 bits of exponent and 2 to 53 of mantissa"
                .into(),
        );
    }
    check_alignment(ty.alignment())
}

pub(crate) fn check_alignment(alignment: u32) -> Result<(), String> {
    if alignment.is_power_of_two() {
        Ok(())
    } else {
        Err(format!(
            "an alignment must be a power of two, not {alignment}"
        ))
    }
}

fn check_classes(metadata: &Metadata) -> Result<(), String> {
    let mut clocks = HashSet::new();
    for Clock {
        name, frequency_hz, ..
    } in &metadata.clocks
    {
        if !clocks.insert(name) {
            return Err(format!("two clocks are named `{name}`"));
        }
        if *frequency_hz == 0 {
            return Err(format!("clock `{name}` has a frequency of 0"));
        }
    }
    let mut streams = HashSet::new();
    for stream in &metadata.streams {
        if !streams.insert(stream.id) {
            return Err(format!("two streams have the id {}", stream.id));
        }
        if let Some(name) = stream.clock.as_ref().filter(|name| !clocks.contains(name)) {
            return Err(format!(
                "stream {} uses the undeclared clock `{name}`",
                stream.id
            ));
        }
        let mut events = HashSet::new();
        if let Some(event) = stream.events.iter().find(|event| !events.insert(event.id)) {
            return Err(format!(
                "two events of stream {} have the id {}",
                stream.id, event.id
            ));
        }
    }
    Ok(())
}
