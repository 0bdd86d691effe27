//! The text of types, with each distinct one held once, so that a large type that is used in many
//! places is written as one alias.

use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

use super::names::ALIAS_PREFIX;

/// A repeated type up to this long reads better in place.
const INLINE_BYTES: usize = 256;

/// Babeltrace 2.0 forgets the underscores before the names in an alias, and then misses what refers
/// to them. A type that has any stays in place unless it is longer than this.
const INLINE_ESCAPED_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ShapeId(usize);

/// A type specifier: one line, or lines in braces.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub head: String,
    pub body: Option<Vec<Line>>,
    pub tail: String,
}

/// A member's type and declarator, or an enumerator.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Line {
    pub ty: Option<ShapeId>,
    pub text: String,
}

struct Entry {
    shape: Rc<Shape>,
    /// About how long it would be with all its parts in place.
    bytes: usize,
    /// Whether a name within it begins with an underscore.
    is_escaped: bool,
    uses: usize,
}

#[derive(Default)]
pub(super) struct Shapes {
    ids: HashMap<Rc<Shape>, ShapeId>,
    /// Parts come before the shapes that use them.
    entries: Vec<Entry>,
}

impl Shapes {
    pub fn intern(&mut self, shape: Shape) -> ShapeId {
        if let Some(&id) = self.ids.get(&shape) {
            return id;
        }
        let (mut bytes, mut is_escaped) = (shape.head.len(), false);
        for line in shape.body.iter().flatten() {
            bytes = bytes.saturating_add(line.text.len());
            if let Some(part) = line.ty {
                self.note_use(part);
                bytes = bytes.saturating_add(self.entries[part.0].bytes);
                is_escaped |= line.text.starts_with('_') || self.entries[part.0].is_escaped;
            }
        }
        let (id, shape) = (ShapeId(self.entries.len()), Rc::new(shape));
        self.ids.insert(shape.clone(), id);
        self.entries.push(Entry {
            shape,
            bytes,
            is_escaped,
            uses: 0,
        });
        id
    }

    pub fn note_use(&mut self, id: ShapeId) {
        self.entries[id.0].uses += 1;
    }

    fn is_alias(&self, id: ShapeId) -> bool {
        let entry = &self.entries[id.0];
        let inline_bytes = if entry.is_escaped {
            INLINE_ESCAPED_BYTES
        } else {
            INLINE_BYTES
        };
        entry.uses > 1 && entry.bytes > inline_bytes
    }

    /// Writes the aliases among the shapes from number `next` to `last`, and returns the number
    /// to go on from.
    pub fn write_aliases(&self, out: &mut String, next: usize, last: Option<ShapeId>) -> usize {
        let end = last.map_or(0, |last| last.0 + 1).max(next);
        for id in (next..end).map(ShapeId).filter(|&id| self.is_alias(id)) {
            if self.is_structure(id) {
                let _ = write!(out, "\nstruct {ALIAS_PREFIX}{}", id.0);
                self.spell_out_body(out, id, 0);
                out.push_str(";\n");
            } else {
                out.push_str("\ntypealias ");
                self.spell_out(out, id, 0);
                let _ = writeln!(out, " := {ALIAS_PREFIX}{};", id.0);
            }
        }
        end
    }

    pub fn write(&self, out: &mut String, id: ShapeId, indent: usize) {
        if self.is_alias(id) {
            let keyword = if self.is_structure(id) { "struct " } else { "" };
            let _ = write!(out, "{keyword}{ALIAS_PREFIX}{}", id.0);
        } else {
            self.spell_out(out, id, indent);
        }
    }

    fn spell_out(&self, out: &mut String, id: ShapeId, indent: usize) {
        out.push_str(&self.entries[id.0].shape.head);
        self.spell_out_body(out, id, indent);
    }

    /// Trace Compass refuses an event header that is an alias, so a structure has a name of its own.
    fn is_structure(&self, id: ShapeId) -> bool {
        self.entries[id.0].shape.head == "struct"
    }

    fn spell_out_body(&self, out: &mut String, id: ShapeId, indent: usize) {
        let shape = &self.entries[id.0].shape;
        if let Some(lines) = &shape.body {
            out.push_str(" {\n");
            for line in lines {
                out.extend(std::iter::repeat_n('\t', indent + 1));
                if let Some(ty) = line.ty {
                    self.write(out, ty, indent + 1);
                    out.push(' ');
                }
                out.extend([&line.text, "\n"]);
            }
            out.extend(std::iter::repeat_n('\t', indent));
            out.push('}');
        }
        out.push_str(&shape.tail);
    }
}
