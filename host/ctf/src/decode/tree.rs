//! Field values, as a tree.

use std::ops::Range;

use super::{
    Compound, Content, DecodeError, Decoder, Envelope, Event, Extent, Found, Member, Value, Visitor,
};
use crate::{Field, FieldType, Scope};

impl Decoder {
    /// The fields of a packet's context, if it has one. `packet` need hold only the envelope.
    pub fn packet_context<'a>(
        &'a self,
        packet: &'a [u8],
        envelope: &Envelope,
    ) -> Result<Option<Value<'a>>, DecodeError> {
        let extent = Extent {
            end: envelope.events_offset,
            ..Extent::new(envelope, 0)
        };
        let content = Content::new(self, packet, envelope.stream_index, extent)?;
        Tree::read(content, Scope::PacketContext, &Found::default())
    }
}

impl<'a> Event<'a> {
    /// The fields of one of the event's scopes or its packet's, if that is declared.
    pub fn value(&self, scope: Scope) -> Result<Option<Value<'a>>, DecodeError> {
        Tree::read(self.content, scope, &self.found)
    }
}

/// Builds a value from the bottom up.
#[derive(Default)]
struct Tree<'a> {
    values: Vec<Value<'a>>,
    members: Vec<Member<'a>>,
    /// How many values and members came before each open compound.
    open: Vec<(usize, usize)>,
}

impl<'a> Tree<'a> {
    fn read(
        content: Content<'a>,
        scope: Scope,
        event: &Found,
    ) -> Result<Option<Value<'a>>, DecodeError> {
        let mut tree = Self::default();
        content.visit(scope, event, &mut tree)?;
        Ok(tree.values.pop())
    }
}

impl<'a> Visitor<'a> for Tree<'a> {
    fn scalar(&mut self, value: Value<'a>, _: &'a FieldType) {
        self.values.push(value);
    }

    fn begin(&mut self, _: Compound) {
        self.open.push((self.values.len(), self.members.len()));
    }

    fn end(&mut self, compound: Compound) {
        let value = self
            .open
            .pop()
            .and_then(|(values, members)| match compound {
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
