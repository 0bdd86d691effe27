//! Checks a model, and ties each length and selector to the field that holds it.
//!
//! A shared type may refer to different fields at each use, so what is learned lies in a tree of
//! nodes beside the model, with one node for each use of a type.

use std::sync::Arc;

use crate::model::walk::{self, Member, Walk};
use crate::{Field, FieldType, Length, Location, Metadata, ModelError, Role, Scope, Struct};

/// An index into [`Links::nodes`].
pub(crate) type NodeId = usize;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    /// The members, the options or the element lie together from here.
    pub first_part: NodeId,
    /// For a sequence or a variant, the integer that decides it.
    pub source: NodeId,
    /// Whether this integer is the source of another node.
    pub is_source: bool,
    /// The source whose slot this one shares. It is another only among the options of a variant.
    pub keeper: NodeId,
    /// Whether this source is signed.
    pub signed: bool,
    /// Where this source's value is kept while decoding. `compile` chooses it.
    pub slot: u32,
}

/// The node of each scope's root, for one kind of event.
pub(super) type Roots = [NodeId; Scope::ALL.len()];

pub(super) struct Links {
    pub nodes: Vec<Node>,
    pub packet_header: NodeId,
    pub streams: Vec<StreamLinks>,
}

pub(super) struct StreamLinks {
    /// The roots of the packet's and the stream's scopes.
    pub roots: Roots,
    /// Each event's roots.
    pub events: Vec<Roots>,
    /// Whether an event refers to a field of the packet's header or context.
    pub refers_to_packet: bool,
    /// Whether an event's later scopes refer to a field of its header.
    pub refers_to_header: bool,
    /// Whether any field counts cycles.
    pub has_time: bool,
}

pub(super) fn link(metadata: &Metadata) -> Result<Links, ModelError> {
    let mut linker = Linker {
        walk: Walk::new(metadata)?,
        nodes: Vec::new(),
        roots: Roots::default(),
        open: Vec::new(),
        refers_to_packet: false,
        refers_to_header: false,
        has_time: false,
    };
    linker.scope(Scope::PacketHeader, &metadata.packet_header)?;
    if metadata.streams.len() > 1 && !metadata.tells_streams_apart() {
        return Err(ModelError(walk::NO_STREAM_ID.into()));
    }
    let mut streams = Vec::new();
    for stream in &metadata.streams {
        linker.walk.owner = format!("stream {}", stream.id);
        linker.refers_to_packet = false;
        linker.refers_to_header = false;
        linker.has_time = stream.clock.is_some();
        linker.scope(Scope::PacketContext, &stream.packet_context)?;
        linker.scope(Scope::EventHeader, &stream.event_header)?;
        linker.scope(Scope::StreamEventContext, &stream.event_context)?;
        let mut events = Vec::new();
        for event in &stream.events {
            linker.walk.owner = format!("event {:?}", event.name);
            linker.scope(Scope::EventContext, &event.context)?;
            linker.scope(Scope::Payload, &event.payload)?;
            events.push(linker.roots);
        }
        streams.push(StreamLinks {
            roots: linker.roots,
            events,
            refers_to_packet: linker.refers_to_packet,
            refers_to_header: linker.refers_to_header,
            has_time: linker.has_time,
        });
    }
    let packet_header = linker.roots[Scope::PacketHeader as usize];
    Ok(Links {
        nodes: linker.nodes,
        packet_header,
        streams,
    })
}

struct Linker<'m> {
    walk: Walk<'m>,
    nodes: Vec<Node>,
    roots: Roots,
    /// The node of each structure in `walk.open`.
    open: Vec<NodeId>,
    refers_to_packet: bool,
    refers_to_header: bool,
    has_time: bool,
}

impl<'m> Linker<'m> {
    fn scope(&mut self, scope: Scope, root: &'m Option<Arc<Struct>>) -> Result<(), ModelError> {
        self.walk.begin_scope(scope, root.as_deref());
        let Some(root) = root else { return Ok(()) };
        walk::check_alignment(root.alignment()).map_err(|cause| self.walk.error(cause))?;
        let node = self.nodes.len();
        self.nodes.push(Node::default());
        self.roots[scope as usize] = node;
        self.structure(node, root)
    }

    /// Makes room for the parts of `node`, and returns the first.
    fn parts(&mut self, node: NodeId, count: usize) -> NodeId {
        let first = self.nodes.len();
        self.nodes.resize(first + count, Node::default());
        self.nodes[node].first_part = first;
        first
    }

    fn structure(&mut self, node: NodeId, parent: &'m Struct) -> Result<(), ModelError> {
        let first = self.parts(node, parent.fields().len());
        self.open.push(node);
        for (index, field) in parent.fields().iter().enumerate() {
            self.walk.open.push(Member { parent, index });
            self.link(first + index, &field.ty, Some(field))?;
            self.walk.open.pop();
        }
        self.open.pop();
        Ok(())
    }

    fn link(
        &mut self,
        node: NodeId,
        ty: &'m FieldType,
        field: Option<&Field>,
    ) -> Result<(), ModelError> {
        self.walk.enter(ty, field)?;
        let role = field.and_then(|field| field.role);
        self.has_time |= role.is_some_and(Role::is_time);
        match ty {
            FieldType::Struct(structure) => self.structure(node, structure)?,
            FieldType::Array(array) => {
                if let Length::Field(location) = &array.length {
                    self.tie(node, location)?;
                }
                let element = self.parts(node, 1);
                self.link(element, &array.element, None)?;
            }
            FieldType::Variant(variant) => {
                self.tie(node, &variant.selector)?;
                let first = self.parts(node, variant.choices.len());
                for (part, choice) in (first..).zip(&variant.choices) {
                    self.walk
                        .budget
                        .spend_ranges(choice.ranges.len())
                        .map_err(ModelError)?;
                    self.link(part, &choice.field.ty, Some(&choice.field))?;
                }
            }
            _ => {}
        }
        self.walk.leave();
        Ok(())
    }

    fn tie(&mut self, node: NodeId, location: &Location) -> Result<(), ModelError> {
        let mut first = None;
        for route in self.walk.resolve_all(location)? {
            let origin = route
                .level
                .map_or(self.roots[route.scope as usize], |level| self.open[level]);
            let parts = route.parts.iter();
            let source = parts.fold(origin, |parent, index| {
                self.nodes[parent].first_part + index
            });
            let keeper = *first.get_or_insert(source);
            self.nodes[node].source = keeper;
            self.nodes[source].is_source = true;
            self.nodes[source].keeper = keeper;
            self.nodes[source].signed = route
                .field
                .ty
                .integer()
                .is_some_and(|integer| integer.signed);
            let header = Scope::EventHeader;
            self.refers_to_packet |= route.scope < header && self.walk.scope >= header;
            self.refers_to_header |= route.scope == header && self.walk.scope > header;
        }
        Ok(())
    }
}
