//! `[[stream.span]]`: something that takes time, and the count that lets a reader pair its ends
//! after a gap.
//!
//! A span is two sources of one name, its begin and its end, because they may lie in different
//! streams. One that the chip measures is a single source, which `measured` builds.

use hwtrace_query::Kind;

use super::kind::{Definition, Place, Sources, Visitor, add_ported_event, input_when};
use super::measured::{self, Carried, Stopwatch};
use super::timing::{self, Pairing, Timing};
use crate::description::{Cell, Event, Field, Net, Source, Stream};
use crate::read::connect::Fit;
use crate::read::error::{Fault, suggest};
use crate::read::field;
use crate::read::toml_value::{Table, Value};
use crate::units::grouped;

pub(super) const KIND: Definition = Definition {
    table: "span",
    keys: &[
        "tag",
        "order",
        "begin_fields",
        "end_fields",
        "cancel",
        "end_stream",
        "period",
        "slower_than",
        "in_flight",
        "timeout",
    ],
    read,
};

/// The field that says how many spans are open, where both ends are on one clock.
const OPEN: &str = "open";
/// The field by which each end numbers its own events, where they are not.
const SERIAL: &str = "serial";
pub(in crate::read) const COUNTS: [&str; 2] = [OPEN, SERIAL];
/// The fields that a reader finds in a span, whatever its description says.
const OWN_FIELDS: [&str; 4] = ["tag", OPEN, SERIAL, "duration"];
/// An end closes the oldest open span of its tag, or the newest.
const ORDERS: [&str; 2] = [IN_ORDER, NESTED];
const IN_ORDER: &str = "in-order";
pub(super) const NESTED: &str = "nested";
/// Each further bit doubles the number of counters.
const MAX_COUNTED_TAG_BITS: u32 = 6;
/// The width of a count that all tags share.
const SHARED_COUNT_BITS: u32 = 16;
/// A tag and its own count of open spans have this many bits together, so that all the counts hold
/// about 1,000 spans.
const TAG_AND_COUNT_BITS: u32 = 10;

/// A span's events, as its table describes them.
pub(super) struct Shape {
    pub begin: Event,
    pub end: Event,
    /// One or none. It is the first field of each event.
    pub tag: Vec<Field>,
    pub order: &'static str,
}

impl Shape {
    /// No field may have one of the `reserved` names.
    pub fn read(
        name: &str,
        table: &Table,
        order: &'static str,
        reserved: &[&str],
    ) -> Result<Self, Fault> {
        let tag = table.get("tag");
        let tag = tag.map(|value| field::one_integer(field::of_type("tag", value)?, value));
        let tag = Vec::from_iter(tag.transpose()?);
        let chosen = table.get("order").map(|value| value.choice(&ORDERS));
        let order = chosen.transpose()?.map_or(order, |index| ORDERS[index]);

        // A reader gives a span the fields of both ends, and pairs it by those that they share.
        let own = OWN_FIELDS.iter().chain(reserved);
        let lists = [
            (table.list("begin_fields"), "a field of the span's begin"),
            (table.list("end_fields"), "a field of the span's end"),
        ];
        field::check_names(
            &Vec::from_iter(own.map(|&it| (it, "a span's own field"))),
            &lists,
        )?;
        let event = |suffix| Event::new(format!("{name}_{suffix}"), tag.clone());
        let (mut begin, mut end) = (event("begin"), event("end"));
        field::append(&mut begin, &lists[0].0, SHARED_COUNT_BITS)?;
        field::append(&mut end, &lists[1].0, SHARED_COUNT_BITS)?;
        Ok(Self {
            begin,
            end,
            tag,
            order,
        })
    }
}

fn read<'a>(name: &str, table: &Table<'a>, place: &Place) -> Result<Sources<'a>, Fault> {
    let is_measured = timing::KEYS.iter().any(|key| table.get(key).is_some());
    let reserved = if is_measured {
        &measured::OWN_FIELDS[..]
    } else {
        &[]
    };
    let shape = Shape::read(name, table, IN_ORDER, reserved)?;
    let cancels = table.get("cancel").map_or(Ok(false), |v| v.switch())?;
    let cancel = cancels.then(|| Event::new(format!("{name}_cancel"), shape.tag.clone()));

    let end_stream = table.get("end_stream");
    let end_stream = end_stream.map(|value| Ok((stream_named(value, place.streams)?, value)));
    let end_stream = end_stream.transpose()?;
    let (here, there) = (
        place.stream,
        end_stream.map_or(place.stream, |it| &place.streams[it.0]),
    );
    let is_on_one_clock = here.name == there.name || here.clock.or(there.clock).is_none();
    if is_measured {
        if let Some((_, value)) = end_stream.filter(|_| !is_on_one_clock) {
            let help = "leave out `period`, `slower_than`, `in_flight` and `timeout`, and the host measures it";
            return Err(value.fault(
                "the chip cannot measure a span from one clock to another",
                help,
            ));
        }
        return Ok(measured(name, shape, cancel, table, place)?.into());
    }

    let Shape {
        begin,
        end,
        tag,
        order,
    } = shape;
    let ends = [end].into_iter().chain(cancel);
    let (mut begin, mut end) = (side(name, vec![begin]), side(name, ends.collect()));
    begin.declare("order", name, order);
    end.is_continuation = true;

    let tag_bits = tag.first().map_or(0, |tag| tag.bits);
    match (place.counts_spans, is_on_one_clock) {
        (true, true) => Counters::of(tag_bits, 0).count_open(&mut begin, &end),
        (true, false) => Counters::of(tag_bits, 1).count_serials(&mut begin, &mut end),
        (false, _) => {
            begin.note = Some(format!(
                "Warning: the packets are too small for `{name}` to count its open spans, \
                 so its latencies after a gap may be unknown."
            ));
        }
    }
    let (here, elsewhere) = match end_stream {
        None => (vec![begin, end], None),
        Some((stream, named_by)) => (
            vec![begin],
            Some(Visitor {
                source: end,
                stream,
                named_by,
            }),
        ),
    };
    Ok(Sources {
        here,
        elsewhere,
        usual: Vec::new(),
        fit: Fit::Exact,
    })
}

/// Each event is fired by a port of its own name.
fn side(name: &str, events: Vec<Event>) -> Source {
    let mut source = Source::new(name, Kind::Span, events.clone());
    for (index, event) in events.iter().enumerate() {
        add_ported_event(&mut source, index, &event.name);
    }
    source
}

/// A span that the chip measures. It has the same ports as any other.
fn measured(
    name: &str,
    shape: Shape,
    cancel: Option<Event>,
    table: &Table,
    place: &Place,
) -> Result<Source, Fault> {
    let mut source = Source::new(name, Kind::Span, Vec::new());
    let mut ports = |event: &Event| {
        let valid = source.input(&event.name, 1);
        let port = |field: &Field| {
            let port = format!("{}_{}", event.name, field.name);
            Carried::new(
                field.clone(),
                input_when(&mut source, port, field.bits, &event.name),
            )
        };
        (valid, Vec::from_iter(event.fields.iter().map(port)))
    };
    let ((begins, begin), (ends, mut end)) = (ports(&shape.begin), ports(&shape.end));
    let cancel = cancel.as_ref().map(ports);
    let tag_of = |fields: &[Carried]| {
        shape
            .tag
            .first()
            .map_or(Net::LOW, |_| fields[0].net.clone())
    };
    let mut pins = vec![
        ("begins", begins),
        ("begin_tag", tag_of(&begin)),
        ("ends", ends),
        ("end_tag", tag_of(&end)),
    ];
    let mut totals = Vec::new();
    if let Some((cancels, fields)) = &cancel {
        pins.extend([("cancels", cancels.clone()), ("cancel_tag", tag_of(fields))]);
        totals.push(Carried::new(
            Field::unsigned("cancelled", 1),
            cancels.clone(),
        ));
    }
    end.drain(..shape.tag.len());
    let pairing = Pairing {
        tag_bits: shape.tag.first().map_or(0, |tag| tag.bits),
        is_nested: shape.order == NESTED,
        cancels: cancel.is_some(),
        is_instant: true,
        ..Pairing::default()
    };
    let timing = Timing::read(table, place, &pairing, None)?;
    let stopwatch = Stopwatch {
        name: name.to_owned(),
        pairing,
        begin,
        end,
        totals,
        pins,
        ..Stopwatch::default()
    };
    let now = timing.add_clock(&mut source);
    let overdue = stopwatch.add(&mut source, &timing, &now);
    measured::add_stuck(&mut source, vec![overdue]);
    source.at_once = Some(1);
    Ok(source)
}

fn stream_named(value: Value, streams: &[Stream]) -> Result<usize, Fault> {
    let name = value.text()?;
    let names = Vec::from_iter(streams.iter().map(|stream| stream.name.as_str()));
    let index = names.iter().position(|&each| each == name);
    index.ok_or_else(|| {
        value.fault(
            format!("there is no stream {name:?}"),
            suggest(name, &names),
        )
    })
}

/// The counters of one span, or of one of its ends.
#[derive(Clone, Copy)]
struct Counters {
    bits: u32,
    /// There are 2^`tag_bits` of them.
    tag_bits: u32,
    /// Whether the span has tags, but so wide that they share one counter.
    lumps_tags: bool,
}

impl Counters {
    /// The difference of two serials has a sign, which takes one more bit.
    fn of(tag_bits: u32, sign_bits: u32) -> Self {
        let (counted_tag_bits, bits) = match tag_bits {
            1..=MAX_COUNTED_TAG_BITS => (tag_bits, TAG_AND_COUNT_BITS - tag_bits + sign_bits),
            _ => (0, SHARED_COUNT_BITS),
        };
        Self {
            bits,
            tag_bits: counted_tag_bits,
            lumps_tags: tag_bits > counted_tag_bits,
        }
    }

    fn count_open(self, begin: &mut Source, end: &Source) {
        let cell = self.cell("open_spans", &begin.name, 1 + end.events.len());
        let cell = self.watch(cell, "begin", begin.events.first());
        let cell = self.watch(cell, "end", end.events.first());
        let cell = self.watch(cell, "cancel", end.events.get(1));
        let cell = cell.pin("open", self.add_field(begin, 0, OPEN));
        begin.cells.push(cell);
        self.describe(begin, (1 << self.bits) - 2, 1);
    }

    fn count_serials(self, begin: &mut Source, end: &mut Source) {
        for side in [&mut *begin, end] {
            let mut cell = self.cell("serials", &side.events[0].name, side.events.len());
            for (index, prefix) in ["first", "second"].into_iter().enumerate() {
                cell = self.watch(cell, prefix, side.events.get(index));
                cell = cell.pin(
                    format!("{prefix}_serial"),
                    self.add_field(side, index, SERIAL),
                );
            }
            side.cells.push(cell);
        }
        self.describe(begin, (1 << (self.bits - 1)) - 1, 2);
    }

    /// One that watches so many `events`.
    fn cell(self, module: &'static str, name: &str, events: usize) -> Cell {
        let luts = (2 * self.bits + 4 * events as u32) << self.tag_bits;
        Cell::new(module, format!("{name}_{module}"), luts)
            .parameter("TAG_BITS", self.tag_bits)
            .parameter("BITS", self.bits)
    }

    /// Connects two of the cell's inputs to `event`, or ties them low if the span has no such event.
    fn watch(self, cell: Cell, prefix: &str, event: Option<&Event>) -> Cell {
        let valid = event.map_or(Net::Zeros(1), |event| Net::Port(event.name.clone()));
        let tag = match event {
            Some(event) if self.tag_bits > 0 => Net::Port(format!("{}_tag", event.name)),
            _ => Net::Zeros(self.tag_bits.max(1)),
        };
        cell.pin(format!("{prefix}_valid"), valid)
            .pin(format!("{prefix}_tag"), tag)
    }

    /// Makes the count the last field of the event `index`, if there is one, and returns its net.
    fn add_field(self, source: &mut Source, index: usize, name: &str) -> Net {
        let Some(event) = source.events.get_mut(index) else {
            return Net::Unused(self.bits);
        };
        let low = event.payload_bits();
        event.fields.push(Field::unsigned(name, self.bits));
        event.rests_at_zero = false;
        Net::Payload {
            event: index,
            low,
            bits: self.bits,
        }
    }

    /// Tells the reader and the user what is counted, in so many `sets` of counters.
    fn describe(self, begin: &mut Source, most_open: u64, sets: u64) {
        if self.lumps_tags {
            begin.declare(OPEN, &begin.name.clone(), "all");
        }
        begin.note = Some(format!(
            "`{}` counts up to {} open spans{}, in {} flip-flops.",
            begin.name,
            grouped(most_open),
            if self.tag_bits > 0 {
                " of each tag"
            } else {
                ""
            },
            grouped((sets * u64::from(self.bits)) << self.tag_bits),
        ));
    }
}
