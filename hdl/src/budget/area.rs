//! The RAM and the logic that an emitter takes.
//!
//! The counts of LUTs are fitted to what Yosys makes for an iCE40.

use serde::Serialize;

use crate::description::{Event, Inputs, JtagPort, Link, Net, Program, Stream};
use crate::metadata::Announcement;
use crate::plan::{Blocks, Memory, Plan, Store};

/// Each queue between two clocks has 2^4 rows.
const CROSSING_ROWS_LOG2: u32 = 4;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct NamedMemory {
    pub name: String,
    #[serde(flatten)]
    pub memory: Memory,
    pub ram_blocks: Blocks,
}

pub(super) fn memories(plan: &Plan, announcement: Option<&Announcement>) -> Vec<NamedMemory> {
    let mut all = Vec::new();
    let mut add = |name: String, memory: Memory| {
        all.push(NamedMemory {
            name,
            memory,
            ram_blocks: memory.blocks(),
        });
    };
    for (stream, store) in plan.streams() {
        let crossing = stream.clock.map(|_| {
            let places = stream.places().map(|event| 1 + event.payload_bits());
            (
                "crossing",
                Memory::ram(
                    CROSSING_ROWS_LOG2,
                    places.sum::<u32>() + Plan::lost_bits(stream),
                ),
            )
        });
        for (part, memory) in store.memories(stream).into_iter().chain(crossing) {
            add(format!("{} {part}", stream.name), memory);
        }
        for cell in stream.sources.iter().flat_map(|source| &source.cells) {
            for &(rows, bits) in &cell.memories {
                add(cell.name.clone(), Memory::of(rows, bits));
            }
        }
    }
    let link = plan.description.link;
    if matches!(link, Link::Ethernet { .. }) {
        let always = [
            ("packet", 11, 8),
            ("frames", 10, 8),
            ("templates", 8, 11),
            ("link crossing", CROSSING_ROWS_LOG2, 9),
            ("frame crossing", CROSSING_ROWS_LOG2, 9),
        ];
        let with_control = [
            ("commands", 9, 8),
            ("control crossing", CROSSING_ROWS_LOG2, 8),
        ];
        let with_control = with_control
            .into_iter()
            .filter(|_| plan.description.control);
        for (name, rows_log2, bits) in always.into_iter().chain(with_control) {
            add(format!("Ethernet {name}"), Memory::ram(rows_log2, bits));
        }
    }
    if matches!(link, Link::Ft245Sync | Link::Jtag { .. }) {
        add("link crossing".into(), Memory::ram(CROSSING_ROWS_LOG2, 8));
        if plan.description.control && link == Link::Ft245Sync {
            add(
                "control crossing".into(),
                Memory::ram(CROSSING_ROWS_LOG2, 8),
            );
        }
    }
    if let Some(announcement) = announcement {
        add("metadata ROM".into(), announcement.memory());
    }
    all
}

pub(super) fn luts(plan: &Plan) -> u64 {
    let description = plan.description;
    let beat_bits = f64::from(plan.wire.beat_bits);
    let link = match description.link {
        Link::Uart { .. } => 30.0,
        Link::Ft245Sync | Link::Ft245Async => 60.0,
        Link::Jtag {
            port: JtagPort::Pins | JtagPort::Intel(_),
            ..
        } => 100.0,
        Link::Jtag { .. } => 75.0,
        Link::Ethernet { .. } => 1050.0,
        Link::Axis { .. } | Link::File => 0.0,
    };
    let shared = 230.0 + link + 6.0 * beat_bits;
    let announcer = if description.announces() {
        70.0 + beat_bits
    } else {
        0.0
    };
    let control = if description.control { 170.0 } else { 0.0 };
    let trigger = description.trigger.as_ref();
    let trigger = trigger.map_or(0.0, |it| 90.0 + 12.0 * it.conditions.len() as f64);
    let trigger = trigger + description.program().map_or(0.0, program_luts);
    let streams = plan
        .streams()
        .map(|(stream, store)| stream_luts(plan, stream, store));
    (shared + announcer + control + trigger + streams.sum::<f64>()).round() as u64
}

fn program_luts(program: &Program) -> f64 {
    let comparators = f64::from(program.comparators);
    let matcher = |inputs: &Inputs, each: f64| {
        let choice = 24.0 * f64::from(inputs.words() - 1) + 0.7 * f64::from(inputs.events);
        comparators * (each + 2.0 * comparators + choice)
    };
    let filter = program.filter.as_ref().map_or(0.0, |it| matcher(it, 60.0));
    60.0 + 50.0 * f64::from(program.steps) + matcher(&program.trigger, 85.0) + filter
}

fn stream_luts(plan: &Plan, stream: &Stream, store: &Store) -> f64 {
    let beat_bits = f64::from(plan.wire.beat_bits);
    let cells = stream.sources.iter().flat_map(|source| &source.cells);
    let timer = |cycles: u64| match plan.description.control {
        true => 100.0,
        false => 3.0 + 1.5 * f64::from(cycles.ilog2()),
    };
    let paced = stream.sources.iter().filter(|it| it.hears(&Net::Tick));
    let timers: f64 = paced
        .filter_map(|it| it.events[0].period_cycles())
        .map(timer)
        .sum();
    let sources = f64::from(cells.map(|cell| cell.luts).sum::<u32>()) + timers;

    let places = stream.places().count() as f64;
    let payload_bits = || stream.places().map(Event::payload_bits);
    let picker = match places > 1.0 {
        true => 20.0 + 12.0 * places + 0.7 * f64::from(payload_bits().sum::<u32>()),
        false => 0.0,
    };
    let serializer = store
        .rows_log2
        .map_or(0.0, |_| 30.0 + f64::from(payload_bits().fold(0, u32::max)));
    let slots = store.slots.as_ref().map_or(0.0, |slots| {
        let events = stream
            .events()
            .zip(&slots.riders)
            .filter(|(_, rides)| **rides);
        let bits: u32 = events.map(|(event, _)| event.payload_bits()).sum();
        let filled = f64::from(slots.used_bits) / f64::from(slots.bits);
        100.0
            + 8.0 * places
            + 0.6 * (f64::from(bits * stream.lanes()) * filled + f64::from(slots.bits))
    });
    let packer = if beat_bits > 8.0 {
        4.5 * beat_bits
    } else {
        0.0
    };
    let history = if stream.history { 120.0 } else { 0.0 };
    let crossing = stream.clock.map_or(0.0, |_| 90.0);
    220.0 + sources + picker + serializer + slots + packer + history + crossing
}
