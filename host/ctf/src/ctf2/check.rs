//! The rules of CTF 2 that depend on where a type is used: those of locations and roles.

use std::sync::Arc;

use crate::model::walk::{Member, Walk, check_alignment};
use crate::{
    Field, FieldType, Length, Location, Metadata, ModelError, Role, Scope, Struct, Variant,
};

/// Tells one shared type from every other.
pub(super) type Address = *const ();

/// `None` for a type that is held by value.
pub(super) fn address(ty: &FieldType) -> Option<Address> {
    Some(match ty {
        FieldType::Enum(shared) => Arc::as_ptr(shared).cast(),
        FieldType::BitMap(shared) => Arc::as_ptr(shared).cast(),
        FieldType::Struct(shared) => Arc::as_ptr(shared).cast(),
        FieldType::Array(shared) => Arc::as_ptr(shared).cast(),
        FieldType::Variant(shared) => Arc::as_ptr(shared).cast(),
        _ => return None,
    })
}

/// A broken rule, and the types around the place, outermost first.
pub(super) struct Breach {
    pub error: ModelError,
    pub within: Vec<Address>,
}

pub(super) fn check(metadata: &Metadata) -> Result<(), Breach> {
    let within = Vec::new();
    let mut checker = match Walk::new(metadata) {
        Ok(walk) => Checker { walk, within },
        Err(error) => return Err(Breach { error, within }),
    };
    checker.trace(metadata).map_err(|error| Breach {
        error,
        within: checker.within,
    })
}

struct Checker<'m> {
    walk: Walk<'m>,
    within: Vec<Address>,
}

impl<'m> Checker<'m> {
    fn trace(&mut self, metadata: &'m Metadata) -> Result<(), ModelError> {
        self.scope(Scope::PacketHeader, &metadata.packet_header)?;
        for stream in &metadata.streams {
            self.walk.owner = format!("stream {}", stream.id);
            self.scope(Scope::PacketContext, &stream.packet_context)?;
            self.scope(Scope::EventHeader, &stream.event_header)?;
            self.scope(Scope::StreamEventContext, &stream.event_context)?;
            for event in &stream.events {
                self.walk.owner = format!("event {:?}", event.name);
                self.scope(Scope::EventContext, &event.context)?;
                self.scope(Scope::Payload, &event.payload)?;
            }
        }
        Ok(())
    }

    fn scope(&mut self, scope: Scope, root: &'m Option<Arc<Struct>>) -> Result<(), ModelError> {
        self.walk.begin_scope(scope, root.as_deref());
        let Some(root) = root else { return Ok(()) };
        self.within = vec![Arc::as_ptr(root).cast()];
        check_alignment(root.alignment()).map_err(|cause| self.walk.error(cause))?;
        self.members(root)
    }

    fn members(&mut self, parent: &'m Struct) -> Result<(), ModelError> {
        for (index, field) in parent.fields().iter().enumerate() {
            self.walk.open.push(Member { parent, index });
            self.visit(&field.ty, Some(field))?;
            self.walk.open.pop();
        }
        Ok(())
    }

    fn visit(&mut self, ty: &'m FieldType, field: Option<&Field>) -> Result<(), ModelError> {
        let outer = self.within.len();
        self.walk.enter(ty, field)?;
        if let Some(role) = field.and_then(|field| field.role) {
            self.role(role, ty)?;
        }
        self.within.extend(address(ty));
        match ty {
            FieldType::Struct(structure) => self.members(structure)?,
            FieldType::Variant(variant) => self.variant(variant)?,
            FieldType::Array(array) => {
                if let Length::Field(location) = &array.length {
                    self.source(location, "an unsigned integer", is_unsigned)?;
                }
                self.visit(&array.element, None)?;
            }
            _ => {}
        }
        self.within.truncate(outer);
        self.walk.leave();
        Ok(())
    }

    fn role(&self, role: Role, ty: &FieldType) -> Result<(), ModelError> {
        let is_first = matches!(self.walk.open[..], [Member { index: 0, .. }]);
        let rule = match role {
            Role::Magic if !is_first || ty.fixed_bits() != Some(32) => {
                "the magic number must be a packet's first 32 bits"
            }
            Role::Timestamp if self.walk.scope != Scope::EventHeader => {
                "only an event's header can set the clock"
            }
            Role::Uuid | Role::Checksum => return Ok(()),
            _ if !is_unsigned(ty) => "a field with a role must be an unsigned integer",
            _ => return Ok(()),
        };
        Err(self.walk.error(format!("in CTF 2 {rule}")))
    }

    fn variant(&mut self, variant: &'m Variant) -> Result<(), ModelError> {
        if variant.is_optional {
            let suits = |ty: &FieldType| !matches!(ty, FieldType::BitMap(_));
            self.source(&variant.selector, "a boolean or an integer", suits)?;
        } else {
            self.source(&variant.selector, "an integer", is_integer)?;
            self.check_disjoint(variant)?;
        }
        let mut choices = variant.choices.iter();
        choices.try_for_each(|choice| self.visit(&choice.field.ty, Some(&choice.field)))
    }

    fn check_disjoint(&mut self, variant: &Variant) -> Result<(), ModelError> {
        let mut ranges = Vec::new();
        for (index, choice) in variant.choices.iter().enumerate() {
            self.walk
                .budget
                .spend_ranges(choice.ranges.len())
                .map_err(ModelError)?;
            ranges.extend(
                choice
                    .ranges
                    .iter()
                    .map(|range| (*range.start(), *range.end(), index)),
            );
        }
        ranges.sort_unstable();
        let mut reach = None;
        for (start, end, index) in ranges {
            if reach.is_some_and(|(reached, owner)| start <= reached && owner != index) {
                return Err(self
                    .walk
                    .error(format!("two options take the value {start}")));
            }
            reach = reach.max(Some((end, index)));
        }
        Ok(())
    }

    fn source(
        &mut self,
        location: &Location,
        kind: &str,
        suits: impl Fn(&FieldType) -> bool,
    ) -> Result<(), ModelError> {
        let routes = self.walk.resolve_all(location)?;
        if routes.iter().all(|route| suits(&route.field.ty)) {
            return Ok(());
        }
        let path = location.path.join(".");
        Err(self.walk.error(format!("in CTF 2 `{path}` must be {kind}")))
    }
}

fn is_integer(ty: &FieldType) -> bool {
    matches!(ty, FieldType::Integer(_) | FieldType::Enum(_))
}

fn is_unsigned(ty: &FieldType) -> bool {
    is_integer(ty) && ty.integer().is_some_and(|integer| !integer.signed)
}
