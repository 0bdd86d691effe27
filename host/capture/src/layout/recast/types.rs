//! Recasts the types of a stream class.

use std::collections::{BTreeMap, HashSet};
use std::iter;
use std::sync::Arc;

use hwtrace_ctf::{
    Enumeration, EventClass, Field, FieldType, Float, Length, Location, Metadata, Origin, Scope,
    StreamClass, Struct,
};

use crate::layout::fields::each_field;

/// Where the tags come from whose copies begin a scope.
pub type Tags = Vec<Location>;

/// The copied tags of one stream class.
#[derive(Debug)]
pub struct Copies {
    pub header: Tags,
    pub context: Tags,
    /// Those of each event's own context, and of its payload.
    pub events: Vec<[Tags; 2]>,
}

/// Recasts `stream`, which was one of `wire`'s. `None` if that does not change it.
pub fn recast(wire: &Metadata, stream: &mut StreamClass) -> Option<Copies> {
    let sent = stream.clone();
    let rewriter = |scope, event| Rewriter {
        wire,
        stream: &sent,
        event,
        scope,
        depth: 0,
        context_name: None,
        tags: BTreeMap::new(),
        names: HashSet::new(),
    };
    let events = stream.events.iter_mut().zip(&sent.events);
    let events = events.map(|(event, sent)| {
        let context = rewriter(Scope::EventContext, Some(sent)).root(&mut event.context, None);
        let moved = event.context.take_if(|context| has(context, is_reference));
        [
            context,
            rewriter(Scope::Payload, Some(sent)).root(&mut event.payload, moved),
        ]
    });
    let copies = Copies {
        events: events.collect(),
        header: rewriter(Scope::EventHeader, None).root(&mut stream.event_header, None),
        context: rewriter(Scope::StreamEventContext, None).root(&mut stream.event_context, None),
    };
    (*stream != sent).then_some(copies)
}

/// Whether any type within `root` is of this kind.
fn has(root: &Struct, kind: fn(&FieldType) -> bool) -> bool {
    let mut found = false;
    each_field(root, &mut |field| {
        let mut types = iter::successors(Some(&field.ty), |ty| match ty {
            FieldType::Array(array) => Some(&array.element),
            _ => None,
        });
        found |= types.any(kind);
    });
    found
}

/// Babeltrace 2.0 aborts on these in an event's own context.
fn is_reference(ty: &FieldType) -> bool {
    match ty {
        FieldType::Array(array) => matches!(array.length, Length::Field(_)),
        _ => matches!(ty, FieldType::Variant(_)),
    }
}

fn is_unreadable(ty: &FieldType) -> bool {
    match ty {
        FieldType::Variant(variant) => matches!(variant.selector.origin, Origin::Scope(_)),
        FieldType::Float(float) => !is_of_c(float),
        _ => false,
    }
}

fn is_of_c(float: &Float) -> bool {
    [(8, 24), (11, 53)].contains(&(float.exponent_bits, float.mantissa_bits))
}

/// A tag's type, so stored that what follows it keeps its place within a byte.
fn in_whole_bytes(tag: &FieldType) -> Option<Enumeration> {
    let FieldType::Enum(tag) = tag else {
        return None;
    };
    let mut integer = tag.integer.aligned(1);
    (integer.bits, integer.byte_order) = (integer.bits.next_power_of_two().max(8), None);
    Some(Enumeration::new(integer, tag.mappings.clone()))
}

/// Rewrites one scope.
struct Rewriter<'m> {
    wire: &'m Metadata,
    stream: &'m StreamClass,
    event: Option<&'m EventClass>,
    scope: Scope,
    /// How many structures are open within the root.
    depth: usize,
    /// The member that the event's context has become.
    context_name: Option<String>,
    /// The copy of the tag at each scope and path.
    tags: BTreeMap<(Scope, Vec<String>), Field>,
    /// Of the members that the root has gained.
    names: HashSet<String>,
}

impl<'m> Rewriter<'m> {
    /// The new root holds the moved `context`, then the copies of tags, then its own members.
    fn root(mut self, root: &mut Option<Arc<Struct>>, context: Option<Arc<Struct>>) -> Tags {
        if context.is_none() && !root.as_deref().is_some_and(|root| has(root, is_unreadable)) {
            return Tags::new();
        }
        let moved = context.map(|context| Field::new(self.unused("context".into()), context));
        self.context_name = moved.as_ref().map(|moved| moved.name.clone());
        let mut own = root
            .as_ref()
            .map_or_else(Vec::new, |root| root.fields().to_vec());
        own.iter_mut().for_each(|field| self.rewrite(&mut field.ty));

        let (tags, copies): (Vec<_>, Vec<_>) = self.tags.into_iter().unzip();
        let fields = moved.into_iter().chain(copies).chain(own).collect();
        let alignment = root.as_ref().map_or(1, |root| root.alignment());
        *root = Some(Struct::aligned(fields, alignment).into());
        let location = |(scope, path)| Location {
            origin: Origin::Scope(scope),
            path,
        };
        tags.into_iter().map(location).collect()
    }

    fn rewrite(&mut self, ty: &mut FieldType) {
        match ty {
            FieldType::Float(float) if !is_of_c(float) => *float = Float::new(11, 53),
            FieldType::Struct(structure) => {
                let mut fields = structure.fields().to_vec();
                self.depth += 1;
                fields
                    .iter_mut()
                    .for_each(|field| self.rewrite(&mut field.ty));
                self.depth -= 1;
                *structure = Struct::aligned(fields, structure.alignment()).into();
            }
            FieldType::Array(array) => {
                let array = Arc::make_mut(array);
                if let (Length::Field(length), Some(name)) = (&mut array.length, &self.context_name)
                    && length.origin == Origin::Scope(Scope::EventContext)
                {
                    length.origin = Origin::Scope(Scope::Payload);
                    length.path.insert(0, name.clone());
                }
                self.rewrite(&mut array.element);
            }
            FieldType::Variant(variant) => {
                let variant = Arc::make_mut(variant);
                if let Some(copy) = self.copy_of(&variant.selector) {
                    variant.selector = Location {
                        origin: Origin::Enclosing(self.depth),
                        path: vec![copy],
                    };
                }
                let options = variant.choices.iter_mut();
                options.for_each(|choice| self.rewrite(&mut choice.field.ty));
            }
            _ => {}
        }
    }

    /// The name of the copy of a tag that lies in an earlier scope. Babeltrace takes only a bare
    /// name for a tag, and looks for it only in the variant's own scope.
    fn copy_of(&mut self, tag: &Location) -> Option<String> {
        let Origin::Scope(scope) = tag.origin else {
            return None;
        };
        let key = (scope, tag.path.clone());
        if let Some(copy) = self.tags.get(&key) {
            return Some(copy.name.clone());
        }
        let root = FieldType::Struct(self.sent(scope)?.clone());
        let ty = tag.path.iter().try_fold(&root, |ty, name| match ty {
            FieldType::Struct(parent) => Some(&parent.field(name)?.ty),
            _ => None,
        })?;
        let name = self.unused(format!("_{}_tag", tag.path.join("_")));
        self.tags
            .insert(key, Field::new(&name, in_whole_bytes(ty)?));
        Some(name)
    }

    /// `name`, with as many underscores after it as tell it from the root's other members.
    fn unused(&mut self, mut name: String) -> String {
        let root = self.sent(self.scope);
        while root.is_some_and(|root| root.field(&name).is_some())
            || !self.names.insert(name.clone())
        {
            name.push('_');
        }
        name
    }

    fn sent(&self, scope: Scope) -> Option<&'m Arc<Struct>> {
        match scope {
            Scope::PacketHeader => self.wire.packet_header.as_ref(),
            Scope::PacketContext => self.stream.packet_context.as_ref(),
            Scope::EventHeader => self.stream.event_header.as_ref(),
            Scope::StreamEventContext => self.stream.event_context.as_ref(),
            Scope::EventContext => self.event?.context.as_ref(),
            Scope::Payload => self.event?.payload.as_ref(),
        }
    }
}
