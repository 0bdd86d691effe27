//! Field values, as a tree.

use std::ops::Range;

use super::events::Content;
use super::link::Roots;
use super::visit::{Compound, Reader, Visitor};
use super::{DecodeError, Decoder, Envelope, Event};
use crate::{Enumeration, EventClass, Field, Scope};

/// The value of a field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// An unsigned integer.
    Unsigned(u64),
    /// A signed integer.
    Signed(i64),
    /// An enumeration's value, and the type that has its [labels](Enumeration::labels).
    Enum(i128, &'a Enumeration),
    /// A floating-point number.
    Float(f64),
    /// A string or an array of characters, up to its first zero. It need not be valid UTF-8.
    Text(&'a [u8]),
    /// A structure's members.
    Struct(Vec<Member<'a>>),
    /// The elements of an array or a sequence.
    Array(Vec<Value<'a>>),
    /// A variant's chosen option.
    Variant(Box<Member<'a>>),
}

/// A member of a structure, or the chosen option of a variant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member<'a> {
    /// Its name, type and role.
    pub field: &'a Field,
    /// Where it lies in the packet.
    pub bits: Range<u64>,
    /// What it holds.
    pub value: Value<'a>,
}

impl<'a> Value<'a> {
    /// A structure's members or a variant's option; other values have none.
    pub fn members(&self) -> &[Member<'a>] {
        match self {
            Self::Struct(members) => members,
            Self::Variant(option) => std::slice::from_ref(option),
            _ => &[],
        }
    }

    /// The value of the member with this name.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let member = self
            .members()
            .iter()
            .find(|member| member.field.name == name);
        member.map(|member| &member.value)
    }

    /// The number in an integer or an enumeration.
    pub fn integer(&self) -> Option<i128> {
        match *self {
            Self::Unsigned(value) => Some(value.into()),
            Self::Signed(value) => Some(value.into()),
            Self::Enum(value, _) => Some(value),
            _ => None,
        }
    }
}

impl Decoder {
    /// The fields of a packet's context, if it has one. `packet` need hold only the envelope.
    pub fn packet_context<'a>(
        &'a self,
        packet: &'a [u8],
        envelope: &Envelope,
    ) -> Result<Option<Value<'a>>, DecodeError> {
        Content::new(self, packet, envelope, envelope.events_offset)?
            .value(Scope::PacketContext, None)
    }
}

impl<'a> Event<'a> {
    /// The fields of one of the event's scopes or its packet's, if that is declared.
    pub fn value(&self, scope: Scope) -> Result<Option<Value<'a>>, DecodeError> {
        self.content
            .value(scope, Some(self).filter(|_| scope >= Scope::EventHeader))
    }
}

impl<'a> Content<'a> {
    /// Reads on from the start of `event`, or else of the packet, to the end of `wanted`.
    fn value(
        &self,
        wanted: Scope,
        event: Option<&Event<'a>>,
    ) -> Result<Option<Value<'a>>, DecodeError> {
        let mut reader = Reader::new(self.decoder, self.cursor());
        let (mut first, mut roots): (_, &Roots) = (Scope::PacketHeader, &self.plan().roots);
        if let Some(event) = event {
            self.prepare(&mut reader.cursor)?;
            reader.cursor.offset = event.bits().start;
            (first, roots) = (
                Scope::EventHeader,
                &self.plan().events[event.class_index()].roots,
            );
        }
        let mut tree = Tree::default();
        for scope in Scope::ALL
            .into_iter()
            .filter(|scope| (first..=wanted).contains(scope))
        {
            let Some(root) = self.root(scope, event.map(Event::class)) else {
                continue;
            };
            let read = if scope == wanted {
                reader.structure(roots[scope as usize], root, &mut tree)
            } else {
                reader.structure(roots[scope as usize], root, &mut ())
            };
            read.map_err(|cause| cause.at(reader.cursor.offset))?;
        }
        Ok(tree.values.pop())
    }

    fn root(&self, scope: Scope, event: Option<&'a EventClass>) -> Option<&'a crate::Struct> {
        let metadata = &self.decoder.metadata;
        let stream = &metadata.streams[self.stream_index];
        match scope {
            Scope::PacketHeader => metadata.packet_header.as_deref(),
            Scope::PacketContext => stream.packet_context.as_deref(),
            Scope::EventHeader => stream.event_header.as_deref(),
            Scope::StreamEventContext => stream.event_context.as_deref(),
            Scope::EventContext => event?.context.as_deref(),
            Scope::Payload => event?.payload.as_deref(),
        }
    }
}

/// Builds a value from the bottom up.
#[derive(Default)]
struct Tree<'a> {
    values: Vec<Value<'a>>,
    members: Vec<Member<'a>>,
    /// Each open compound, and how many values and members came before it.
    open: Vec<(Compound, usize, usize)>,
}

impl<'a> Visitor<'a> for Tree<'a> {
    fn scalar(&mut self, value: Value<'a>) {
        self.values.push(value);
    }

    fn begin(&mut self, compound: Compound) {
        self.open
            .push((compound, self.values.len(), self.members.len()));
    }

    fn end(&mut self) {
        let value = self
            .open
            .pop()
            .and_then(|(compound, values, members)| match compound {
                Compound::Struct => Some(Value::Struct(self.members.split_off(members))),
                Compound::Array => Some(Value::Array(self.values.split_off(values))),
                Compound::Variant => self
                    .members
                    .pop()
                    .map(|option| Value::Variant(option.into())),
            });
        self.values.extend(value);
    }

    fn named(&mut self, field: &'a Field, bits: Range<u64>) {
        self.members
            .extend(self.values.pop().map(|value| Member { field, bits, value }));
    }
}
