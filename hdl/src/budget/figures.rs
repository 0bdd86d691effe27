//! The budget's figures.

use serde::Serialize;

use super::area::{self, NamedMemory};
use crate::description::{Cadence, Link, Stream};
use crate::metadata::Announcement;
use crate::plan::{Blocks, Load, Plan, Store};
use crate::units::grouped;

/// What an emitter can carry, and what it costs. It displays as `gen` prints it, and serializes as
/// `gen --json` does.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Budget {
    /// None for a file, which takes everything at once.
    pub(super) link: Option<LinkShares>,
    pub(super) events: Vec<EventFigures>,
    pub(super) memories: Vec<NamedMemory>,
    /// For all the memories.
    pub ram_blocks: Blocks,
    /// An estimate of the LUTs of four inputs that it takes.
    pub luts: u64,
    pub(super) notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct LinkShares {
    pub bytes_per_second: u64,
    /// Whether the far end can slow it down.
    pub can_stall: bool,
    pub periodic_share: f64,
    pub metadata_share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct EventFigures {
    pub name: String,
    pub stream: String,
    /// With the short header.
    pub bytes: u64,
    /// Its own rate if it is periodic, and otherwise the most that is sustained.
    pub per_second: f64,
    pub periodic: bool,
    pub burst: u64,
    /// From one event of a burst to the next.
    pub cycles_apart: u64,
}

impl Budget {
    pub(crate) fn of(plan: &Plan, announcement: Option<&Announcement>) -> Self {
        let description = plan.description;
        if description.link == Link::File {
            return Self {
                link: None,
                events: Vec::new(),
                memories: Vec::new(),
                ram_blocks: Blocks::default(),
                luts: 0,
                notes: notes(plan),
            };
        }
        let metadata_bytes = announcement.map_or(0, |it| it.packets * it.packet_bytes);
        let load = Load::of(plan, metadata_bytes);
        let memories = area::memories(plan, announcement);
        let warning = (load.standing_share() >= 1.0).then(|| {
            "Warning: the metadata leaves no room for events. Lengthen `announce`, or set it to false.".into()
        });
        let savings = plan
            .streams()
            .filter_map(|(stream, store)| saving(plan, stream, store));
        Self {
            link: Some(LinkShares {
                bytes_per_second: (description.clock_hz as f64 / plan.rhythm.byte_cycles).round()
                    as u64,
                can_stall: !matches!(description.link, Link::Uart { .. }),
                periodic_share: load.periodic_share(),
                metadata_share: load.metadata_share(),
            }),
            events: events(plan, &load),
            ram_blocks: memories.iter().map(|named| named.memory).sum(),
            memories,
            luts: area::luts(plan),
            notes: warning
                .into_iter()
                .chain(notes(plan))
                .chain(savings)
                .collect(),
        }
    }
}

fn events(plan: &Plan, load: &Load) -> Vec<EventFigures> {
    let mut figures = Vec::new();
    for (index, (stream, store)) in plan.streams().enumerate().filter(|it| !it.1.0.is_status) {
        for (id, event) in stream.events().enumerate() {
            let bytes = plan.wire.event_bytes(event);
            let periodic = matches!(event.cadence, Cadence::Sample { .. });
            let own_rate = plan.samples_per_cycle(stream, event).filter(|_| periodic);
            let per_cycle = own_rate.unwrap_or_else(|| load.sustained_per_cycle(index, id, event));
            figures.push(EventFigures {
                name: event.name.clone(),
                stream: stream.name.clone(),
                bytes,
                per_second: per_cycle * plan.description.clock_hz as f64,
                periodic,
                burst: store.burst(id, bytes),
                cycles_apart: if store.waits(id) {
                    store.cycles_for(id, bytes)
                } else {
                    1
                },
            });
        }
    }
    figures
}

/// What the histories keep, and what the sources have to say.
fn notes(plan: &Plan) -> Vec<String> {
    let histories = plan.streams().filter(|(stream, _)| stream.history);
    let histories = histories.map(|(stream, store)| {
        format!(
            "Until the trigger fires, `{}` sends nothing and keeps about its last {} events.",
            stream.name,
            grouped(plan.history_events(stream, store)),
        )
    });
    let sources = plan
        .description
        .sources()
        .filter_map(|source| source.note.clone());
    let program = plan.description.program().map(|it| {
        format!(
            "A capture's --device-trigger can have {} comparisons and {} steps. It fires {} cycles after it holds.",
            it.comparators,
            it.steps,
            it.delay_cycles()
        )
    });
    histories.chain(program).chain(sources).collect()
}

/// What `at_once = 1` would do for a stream without the key, if that is less RAM.
fn saving(plan: &Plan, stream: &Stream, store: &Store) -> Option<String> {
    let narrow = Stream {
        at_once: Some(1),
        ..stream.clone()
    };
    let now = store.blocks(stream).ice40;
    let then = Store::of(plan.description, &plan.wire, &narrow)
        .blocks(&narrow)
        .ice40;
    (stream.at_once.is_none() && !stream.is_status && then < now).then(|| {
        format!(
            "With at_once = 1, `{}` would take {then} RAM blocks of an iCE40 instead of {now}.",
            stream.name
        )
    })
}
