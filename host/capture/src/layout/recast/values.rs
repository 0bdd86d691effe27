//! Writes events anew, from their values, in their recast layout.

use hwtrace_ctf::{
    Array, ByteOrder, DecodeError, Event, Field, FieldType, Length, Location, Origin, Scope,
    StreamClass, Value, bits,
};

use super::types::{Copies, Tags};

/// A packet that is being written.
pub struct Writer {
    pub bytes: Vec<u8>,
    /// In bits.
    pub offset: u64,
    order: ByteOrder,
}

/// The values of an event as it was sent, by [`Scope`], and the structures that are open in them.
struct Sent<'v> {
    scopes: &'v [Option<Value<'v>>],
    open: Vec<&'v Value<'v>>,
}

impl Writer {
    /// Goes on from the first `offset` bits of `packet`.
    pub fn after(packet: &[u8], offset: u64, order: ByteOrder) -> Self {
        let bytes = packet[..offset.div_ceil(8) as usize].to_vec();
        Self {
            bytes,
            offset,
            order,
        }
    }

    /// Appends `event` as `stream` lays it out.
    pub fn event(
        &mut self,
        event: &Event,
        stream: &StreamClass,
        copies: &Copies,
    ) -> Result<(), DecodeError> {
        let scopes = Scope::ALL.into_iter().map(|scope| event.value(scope));
        let scopes = scopes.collect::<Result<Vec<_>, _>>()?;
        let class = &stream.events[event.class_index()];
        let [context_tags, payload_tags] = &copies.events[event.class_index()];
        for (scope, root, tags) in [
            (Scope::EventHeader, &stream.event_header, &copies.header),
            (
                Scope::StreamEventContext,
                &stream.event_context,
                &copies.context,
            ),
            (Scope::EventContext, &class.context, context_tags),
            (Scope::Payload, &class.payload, payload_tags),
        ] {
            let Some(root) = root else { continue };
            self.align(root.alignment());
            let mut fields = root.fields();
            let was_moved = class.context.is_none() && event.class().context.is_some();
            if scope == Scope::Payload
                && was_moved
                && let [
                    Field {
                        ty: FieldType::Struct(context),
                        ..
                    },
                    rest @ ..,
                ] = fields
            {
                self.scope(Scope::EventContext, context.fields(), context_tags, &scopes);
                fields = rest;
            }
            self.scope(scope, fields, tags, &scopes);
        }
        Ok(())
    }

    /// Writes the copies of `tags`, then what was sent as `scope`.
    fn scope(&mut self, scope: Scope, fields: &[Field], tags: &Tags, scopes: &[Option<Value>]) {
        let own = scopes[scope as usize].as_ref().unwrap_or(&Value::Absent);
        let mut sent = Sent {
            scopes,
            open: vec![own],
        };
        let tags: Vec<_> = tags.iter().map(|tag| sent.find(tag)).collect();
        let own = own.members().iter().map(|member| &member.value);
        self.members(fields, tags.into_iter().chain(own), &mut sent);
    }

    fn members<'v>(
        &mut self,
        fields: &[Field],
        values: impl Iterator<Item = &'v Value<'v>>,
        sent: &mut Sent<'v>,
    ) {
        for (field, value) in fields.iter().zip(values) {
            self.value(&field.ty, value, sent);
        }
    }

    fn value<'v>(&mut self, ty: &FieldType, value: &'v Value<'v>, sent: &mut Sent<'v>) {
        self.align(ty.alignment());
        match (ty, value) {
            (FieldType::Struct(structure), Value::Struct(members)) => {
                sent.open.push(value);
                self.members(
                    structure.fields(),
                    members.iter().map(|member| &member.value),
                    sent,
                );
                sent.open.pop();
            }
            (FieldType::Variant(variant), Value::Variant(chosen)) => {
                let mut options = variant.choices.iter().map(|choice| &choice.field);
                let option = options.find(|option| option.name == chosen.field.name);
                self.value(
                    &option.expect("every option is kept").ty,
                    &chosen.value,
                    sent,
                );
            }
            (FieldType::Array(array), Value::Array(elements)) => {
                for element in elements {
                    self.value(&array.element, element, sent);
                }
            }
            (FieldType::Array(array), Value::Text(text)) => self.text(text, sent.length(array)),
            (_, Value::Text(text)) => self.text(text, text.len() + 1),
            (FieldType::Float(float), &Value::Float(number)) => {
                let raw = match float.bits() {
                    32 => (number as f32).to_bits().into(),
                    _ => number.to_bits(),
                };
                self.put(float.bits(), float.byte_order, raw);
            }
            _ => {
                let both = ty.integer().zip(value.integer());
                let (integer, number) = both.expect("the proposal has no other types");
                self.put(integer.bits, integer.byte_order, number as u64);
            }
        }
    }

    /// Fills `length` bytes from a byte boundary, with zeros after the text.
    fn text(&mut self, text: &[u8], length: usize) {
        self.bytes.extend(text);
        self.move_to(self.offset + 8 * length as u64);
    }

    fn put(&mut self, width: u32, order: Option<ByteOrder>, raw: u64) {
        let (start, order) = (self.offset, order.unwrap_or(self.order));
        self.move_to(start + u64::from(width));
        bits::write(&mut self.bytes, start, width, order, raw).expect("room was made");
    }

    fn align(&mut self, alignment: u32) {
        self.move_to(self.offset.next_multiple_of(alignment.into()));
    }

    fn move_to(&mut self, offset: u64) {
        self.offset = offset;
        self.bytes.resize(offset.div_ceil(8) as usize, 0);
    }
}

impl<'v> Sent<'v> {
    fn length(&self, array: &Array) -> usize {
        match &array.length {
            Length::Field(length) => self.find(length).integer().unwrap_or(0) as usize,
            Length::Fixed(length) => *length as usize,
            _ => unreachable!("the proposal has no other lengths"),
        }
    }

    fn find(&self, location: &Location) -> &'v Value<'v> {
        let scope = |scope: Scope| self.scopes[scope as usize].as_ref();
        let (start, path) = match location.origin {
            Origin::Enclosing(up) => (self.open.iter().copied().nth_back(up), &location.path[..]),
            // Only a length in a context that was moved is named from the payload's root.
            Origin::Scope(Scope::Payload) => (scope(Scope::EventContext), &location.path[1..]),
            Origin::Scope(earlier) => (scope(earlier), &location.path[..]),
        };
        let found = path.iter().fold(start, |value, name| value?.get(name));
        found.expect("the event was decoded by it")
    }
}
