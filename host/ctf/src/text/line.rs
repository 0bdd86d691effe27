//! An event's line, worked out once for its class: fixed text, with the fields to read in between.

use std::cell::OnceCell;

use super::fields::{Spill, Text};
use super::scalars::{self, Literal};
use crate::decode::{Content, FieldReader, Found, NodeId};
use crate::{
    Base, ByteOrder, Cause, EnvValue, Field, FieldType, Integer, Metadata, Role, Scope,
    StreamClass, bits,
};

/// The lines of a stream's classes of event, each made when it is first needed.
pub(super) struct Lines(Box<[OnceCell<Box<Line>>]>);

impl Lines {
    pub fn new(class: &StreamClass) -> Self {
        Self(class.events.iter().map(|_| OnceCell::new()).collect())
    }
}

struct Line {
    /// Up to the packet's context.
    name: Literal,
    steps: Vec<Step>,
    end: Literal,
}

/// Writes `text`, aligns, and then reads and writes a field.
struct Step {
    text: Literal,
    alignment: u32,
    field: Reading,
}

/// The commonest fields are read without a look at their type.
enum Reading {
    Unsigned(u32, ByteOrder),
    Signed(u32, ByteOrder),
    Hexadecimal(u32, ByteOrder),
    String,
    /// Text in an array of this many bytes.
    Characters(u64),
    Other(NodeId, FieldType),
    Hidden(NodeId, FieldType),
    /// A structure with no members is still aligned.
    Nothing,
}

impl Line {
    #[cold]
    fn new(content: Content, event: usize) -> Self {
        let name = match content.class().events[event].name.as_str() {
            "" => "<unknown>",
            name => name,
        };
        let context = content.root(Scope::PacketContext, event);
        let mut is_first =
            context.is_none_or(|(context, _)| !context.fields().iter().any(is_shown));
        let (mut text, mut steps) = (String::new(), Vec::new());
        for scope in [
            Scope::StreamEventContext,
            Scope::EventContext,
            Scope::Payload,
        ] {
            let Some((root, first)) = content.root(scope, event) else {
                continue;
            };
            // Babeltrace hides what is mapped to a clock, and a scope that has nothing else.
            let is_hidden = |(field, node): (&Field, NodeId)| {
                field.role == Some(Role::Timestamp) && !content.is_source(node)
            };
            let members = root.fields().iter().zip(first..);
            let has_braces = root.fields().is_empty() || !members.clone().all(is_hidden);
            if has_braces {
                text += if std::mem::take(&mut is_first) {
                    "{"
                } else {
                    ", {"
                };
            }
            let mut step = |text: &mut String, alignment, field| {
                let text = literal(&std::mem::take(text));
                steps.push(Step {
                    text,
                    alignment,
                    field,
                });
            };
            let mut comma = "";
            for (field, node) in members {
                let alignment = match node == first {
                    true => root.alignment(),
                    false => field.ty.alignment(),
                };
                let reading = if is_hidden((field, node)) {
                    Reading::Hidden(node, field.ty.clone())
                } else {
                    text += &format!("{} {} = ", std::mem::replace(&mut comma, ","), field.name);
                    Reading::new(content, node, &field.ty)
                };
                step(&mut text, alignment, reading);
            }
            if root.fields().is_empty() {
                step(&mut text, root.alignment(), Reading::Nothing);
            }
            if has_braces {
                text += " }";
            }
        }
        Self {
            name: literal(&format!("{}{name}: ", origin(content.decoder.metadata()))),
            steps,
            end: Literal::new((text + "\n").into_bytes()),
        }
    }
}

/// Text that has names in it.
fn literal(names: &str) -> Literal {
    let mut text = Vec::new();
    scalars::name(&mut text, names);
    Literal::new(text)
}

impl Reading {
    fn new(content: Content, node: NodeId, ty: &FieldType) -> Self {
        let other = || Self::Other(node, ty.clone());
        match ty {
            FieldType::Integer(
                integer @ Integer {
                    variable_length: false,
                    reversed_bits: false,
                    ..
                },
            ) if !content.is_source(node) => {
                let order = integer
                    .byte_order
                    .unwrap_or(content.decoder.metadata().byte_order);
                match (integer.base, integer.signed) {
                    (Base::Decimal, false) => Self::Unsigned(integer.bits, order),
                    (Base::Decimal, true) => Self::Signed(integer.bits, order),
                    (Base::Hexadecimal, false) => Self::Hexadecimal(integer.bits, order),
                    _ => other(),
                }
            }
            FieldType::String(encoding) if encoding.unit_bytes() == 1 => Self::String,
            FieldType::Array(array) if array.is_text() => {
                let encoding = array.element.integer().and_then(|byte| byte.encoding);
                let bits = ty
                    .fixed_bits()
                    .filter(|_| encoding.is_some_and(|encoding| encoding.unit_bytes() == 1));
                bits.map_or_else(other, |bits| Self::Characters(bits / 8))
            }
            _ => other(),
        }
    }
}

/// `host:process:(pid) `, or as much of it as the trace tells.
fn origin(metadata: &Metadata) -> String {
    let parts = ["hostname", "procname", "vpid"]
        .into_iter()
        .filter_map(|key| match (key, metadata.env(key)?) {
            ("vpid", EnvValue::Integer(pid)) => Some(format!("({pid})")),
            ("hostname" | "procname", EnvValue::Text(text)) => Some(text.clone()),
            _ => None,
        });
    let parts: Vec<String> = parts.collect();
    if parts.is_empty() {
        String::new()
    } else {
        parts.join(":") + " "
    }
}

/// Whether a member of the packet's context is printed. Babeltrace hides those that it acts on.
fn is_shown(field: &Field) -> bool {
    use Role::*;
    matches!(
        field.role,
        None | Some(CompressionScheme | EncryptionScheme | ChecksumScheme | Checksum)
    )
}

/// Writes the lines of one packet's events.
pub(super) struct PacketText<'a> {
    content: Content<'a>,
    lines: &'a Lines,
    reader: FieldReader<'a>,
    context: Result<Literal, Cause>,
}

impl<'a> PacketText<'a> {
    pub fn new(content: Content<'a>, lines: &'a Lines) -> Self {
        let mut reader = FieldReader::new(content);
        let context = context(content, &mut reader).map(Literal::new);
        Self {
            content,
            lines,
            reader,
            context,
        }
    }

    /// Writes all of an event's line but its time.
    #[inline]
    pub fn event(&mut self, text: &mut Vec<u8>, event: &Found, spill: Spill) -> Result<(), Cause> {
        let line = self.lines.0[event.class]
            .get_or_init(|| Box::new(Line::new(self.content, event.class)));
        line.name.write(text);
        self.context.as_ref().map_err(|&cause| cause)?.write(text);
        self.reader.pass_header(event)?;
        for step in &line.steps {
            step.text.write(text);
            let cursor = &mut self.reader.cursor;
            cursor.align(step.alignment)?;
            match step.field {
                Reading::Unsigned(bits, order) => {
                    scalars::unsigned(text, cursor.integer(bits, order)?)
                }
                Reading::Signed(bits, order) => {
                    scalars::signed(text, bits::sign_extend(cursor.integer(bits, order)?, bits))
                }
                Reading::Hexadecimal(bits, order) => {
                    scalars::hexadecimal(text, cursor.integer(bits, order)?)
                }
                Reading::String => scalars::quoted(text, cursor.string()?),
                Reading::Characters(count) => scalars::quoted(text, cursor.take_bytes(count)?),
                Reading::Other(node, ref ty) => {
                    self.reader.value(node, ty, &mut Text(text, spill))?
                }
                Reading::Hidden(node, ref ty) => self.reader.value(node, ty, &mut ())?,
                Reading::Nothing => {}
            }
        }
        line.end.write(text);
        Ok(())
    }
}

/// The text of a packet's context. It leaves in `reader` what the events need of the envelope.
fn context<'a>(content: Content<'a>, reader: &mut FieldReader<'a>) -> Result<Vec<u8>, Cause> {
    let mut text = Vec::new();
    let context = content.root(Scope::PacketContext, 0);
    let Some((root, first)) = context.filter(|(root, _)| root.fields().iter().any(is_shown)) else {
        return content
            .prepare(&mut reader.cursor)
            .map(|()| text)
            .map_err(|error| error.cause);
    };
    reader.pass_packet_header()?;
    reader.cursor.align(root.alignment())?;
    for (node, field) in (first..).zip(root.fields()) {
        if is_shown(field) {
            text.extend_from_slice(if text.is_empty() { b"{ " } else { b", " });
            scalars::name(&mut text, &field.name);
            text.extend_from_slice(b" = ");
            reader.value(node, &field.ty, &mut Text(&mut text, &|_| ()))?;
        } else {
            reader.value(node, &field.ty, &mut ())?;
        }
    }
    text.extend_from_slice(b" }");
    Ok(text)
}
