//! Turns each scope into operations. Padding that is known in advance, and every field that need
//! not be read, merge into one skip.

use std::sync::Arc;

use super::link::{Links, Node, NodeId, Roots, StreamLinks};
use super::ops::{Count, Op, Read, Source, Switch};
use super::plan::{EventPlan, Ids, Plan, StreamPlan};
use super::rehearsal;
use super::table::{self, Table};
use crate::model::Phase;
use crate::{
    Array, ByteOrder, FieldType, Length, Metadata, Role, Scope, StreamClass, Struct, Variant,
};

pub(super) fn compile(metadata: &Metadata, links: Links) -> Plan {
    let mut compiler = Compiler {
        nodes: links.nodes,
        byte_order: metadata.byte_order,
        ops: Vec::new(),
        state: State {
            phase: Phase::aligned(1 << 31),
            next_slot: 0,
        },
        table_room: table::MOST_ENTRIES,
        largest_alignment: 8,
    };
    if let Some(header) = &metadata.packet_header {
        compiler.structure(links.packet_header, header);
    }
    let (packet_header, after_header) = (compiler.take_ops(), compiler.state);
    let streams = metadata
        .streams
        .iter()
        .zip(links.streams)
        .map(|(stream, links)| {
            compiler.state = after_header;
            compiler.stream(stream, links)
        });
    Plan {
        streams: streams.collect(),
        stream_ids: Ids::new(metadata.streams.iter().map(|stream| stream.id)),
        largest_alignment: compiler.largest_alignment,
        nodes: compiler.nodes,
        packet_header,
    }
}

/// What the fields before leave behind. Classes that exclude each other reuse the same slots.
#[derive(Clone, Copy)]
struct State {
    phase: Phase,
    next_slot: u32,
}

struct Compiler {
    nodes: Vec<Node>,
    byte_order: ByteOrder,
    ops: Vec<Op>,
    state: State,
    table_room: usize,
    largest_alignment: u32,
}

impl Compiler {
    fn stream(&mut self, stream: &StreamClass, links: StreamLinks) -> StreamPlan {
        let StreamLinks {
            roots,
            events,
            refers_to_packet,
            refers_to_header,
            has_time,
        } = links;
        self.scope(&roots, Scope::PacketContext, &stream.packet_context);
        let packet_context = self.take_ops();

        let event_alignment = stream
            .event_header
            .as_ref()
            .map_or(1, |header| header.alignment());
        self.state.phase = Phase::aligned(event_alignment);
        self.scope(&roots, Scope::EventHeader, &stream.event_header);
        let event_header = self.take_ops();
        self.scope(&roots, Scope::StreamEventContext, &stream.event_context);
        let (event_context, after_head) = (self.take_ops(), self.state);

        let events = stream.events.iter().zip(events).map(|(event, roots)| {
            self.state = after_head;
            self.scope(&roots, Scope::EventContext, &event.context);
            self.scope(&roots, Scope::Payload, &event.payload);
            EventPlan {
                roots,
                body: self.take_ops(),
            }
        });
        let mut plan = StreamPlan {
            roots,
            refers_to_packet,
            refers_to_header,
            has_time,
            packet_context,
            event_header,
            event_context,
            shared_slots: after_head.next_slot,
            event_alignment,
            events: events.collect(),
            event_ids: Ids::new(stream.events.iter().map(|event| event.id)),
            table: Table::default(),
        };
        plan.table = rehearsal::table(stream, &plan, &mut self.table_room);
        plan
    }

    fn scope(&mut self, roots: &Roots, scope: Scope, root: &Option<Arc<Struct>>) {
        if let Some(root) = root {
            self.structure(roots[scope as usize], root);
        }
    }

    fn take_ops(&mut self) -> Box<[Op]> {
        std::mem::take(&mut self.ops).into()
    }

    /// The operations of one type on their own, from `phase`.
    fn apart(
        &mut self,
        phase: Phase,
        node: NodeId,
        ty: &FieldType,
        role: Option<Role>,
    ) -> Box<[Op]> {
        let outer = (std::mem::take(&mut self.ops), self.state.phase);
        self.state.phase = phase;
        self.field(node, ty, role);
        let ops = self.take_ops();
        (self.ops, self.state.phase) = outer;
        ops
    }

    fn push_skip(&mut self, bits: u64) {
        match self.ops.last_mut() {
            Some(Op::Skip(before)) => *before = before.saturating_add(bits),
            _ if bits > 0 => self.ops.push(Op::Skip(bits)),
            _ => {}
        }
    }

    fn align(&mut self, alignment: u32) {
        self.largest_alignment = self.largest_alignment.max(alignment);
        match self.state.phase.align(alignment) {
            Some(padding) => self.push_skip(padding),
            None => self.ops.push(Op::Align(alignment)),
        }
    }

    fn structure(&mut self, node: NodeId, structure: &Struct) {
        self.align(structure.alignment());
        for (part, field) in (self.nodes[node].first_part..).zip(structure.fields()) {
            self.field(part, &field.ty, field.role);
        }
    }

    fn field(&mut self, node: NodeId, ty: &FieldType, role: Option<Role>) {
        self.align(ty.alignment());
        match (ty, role) {
            (FieldType::Struct(structure), _) => return self.structure(node, structure),
            (FieldType::Variant(variant), _) => self.variant(node, variant),
            (FieldType::String(encoding), _) => self.ops.push(match encoding.unit_bytes() {
                1 => Op::String,
                unit_bytes => Op::WideString { unit_bytes },
            }),
            (FieldType::Array(array), None) => self.array(node, array),
            (FieldType::Array(_), Some(role)) => {
                self.ops.push(Op::Bytes {
                    role,
                    bits: ty.fixed_bits().unwrap_or(0),
                });
            }
            _ => self.number(node, ty, role),
        }
        self.state.phase.pass(ty);
    }

    fn number(&mut self, node: NodeId, ty: &FieldType, role: Option<Role>) {
        let keep = self.nodes[node].is_source.then(|| self.keep(node));
        let Some(integer) = ty
            .integer()
            .filter(|integer| role.is_some() || keep.is_some() || integer.variable_length)
        else {
            return self.push_skip(ty.fixed_bits().unwrap_or(0));
        };
        let read = Read {
            bits: integer.bits,
            order: integer.byte_order.unwrap_or(self.byte_order),
            role,
            keep,
        };
        self.ops
            .push(if integer.variable_length || integer.reversed_bits {
                Op::ReadCoded(Box::new((read, *integer)))
            } else {
                Op::Read(read)
            });
    }

    /// Gives a source its slot.
    fn keep(&mut self, node: NodeId) -> Source {
        let keeper = self.nodes[node].keeper;
        if keeper == node {
            self.nodes[node].slot = self.state.next_slot;
            self.state.next_slot += 1;
        }
        self.nodes[node].slot = self.nodes[keeper].slot;
        self.nodes[node].as_source()
    }

    fn source_of(&self, node: NodeId) -> Source {
        self.nodes[self.nodes[node].source].as_source()
    }

    fn array(&mut self, node: NodeId, array: &Array) {
        let count = match array.length {
            Length::Fixed(count) => Count::Fixed(count),
            Length::Field(_) => Count::Slot(self.source_of(node).slot),
        };
        let body = self.apart(
            Phase::aligned(1),
            self.nodes[node].first_part,
            &array.element,
            None,
        );
        let last_bits = match *body {
            [] | [Op::Align(_)] => 0,
            [Op::Skip(bits)] | [Op::Align(_), Op::Skip(bits)]
                if array.element.fixed_bits() == Some(bits) =>
            {
                bits
            }
            _ => return self.ops.push(Op::Repeat { count, body }),
        };
        let stride_bits = last_bits.checked_next_multiple_of(array.element.alignment().into());
        match array.fixed_bits() {
            Some(bits) => self.push_skip(bits),
            None => self.ops.push(Op::Elements {
                count,
                stride_bits: stride_bits.unwrap_or(u64::MAX),
                last_bits,
            }),
        }
    }

    fn variant(&mut self, node: NodeId, variant: &Variant) {
        let mut switch = Switch {
            selector: self.source_of(node),
            ranges: Vec::new(),
            arms: Vec::new(),
        };
        for (index, choice) in variant.choices.iter().enumerate() {
            let part = self.nodes[node].first_part + index;
            switch
                .ranges
                .extend(choice.ranges.iter().map(|range| (range.clone(), index)));
            switch.arms.push(self.apart(
                self.state.phase,
                part,
                &choice.field.ty,
                choice.field.role,
            ));
        }
        self.ops.push(Op::Switch(Box::new(switch)));
    }
}

impl Node {
    pub fn as_source(&self) -> Source {
        Source {
            slot: self.slot,
            signed: self.signed,
        }
    }
}
