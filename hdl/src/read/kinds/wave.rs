//! `[[stream.wave]]`: many signals, each sent when it changes. Each is a state of its own.
//!
//! With a `width`, the states that the chip sends are lanes, from which a capture takes the signals.

use std::collections::HashMap;

use hwtrace_query::Kind;

use super::kind::{Definition, Place, Sources};
use super::lanes;
use crate::description::{Cadence, Cell, Event, Field, Form, Net, Source, identifier};
use crate::design::{End, Expression, SignalId};
use crate::read::connect::Connect;
use crate::read::error::Fault;
use crate::read::field;
use crate::read::toml_value::{Table, Value};

pub(super) const KIND: Definition = Definition {
    table: "wave",
    keys: &["signals", "fields", "period", "width"],
    read,
};

const MAX_BITS: u32 = 2048;
/// With a `width`.
const MAX_CHOICE_BITS: u32 = 16_384;
const MAX_WIDTH: u32 = 1024;
/// All is stated so many times a second, unless `period` says otherwise.
const DEFAULT_PER_SECOND: u64 = 10;

fn read<'a>(name: &str, table: &Table<'a>, place: &Place) -> Result<Sources<'a>, Fault> {
    let period = table
        .get("period")
        .map(|it| it.cycles(place.clock_hz))
        .transpose()?;
    let period = period.unwrap_or(place.clock_hz.div_ceil(DEFAULT_PER_SECOND));
    let width = table.get("width");
    if let Some(width) = width.filter(|_| place.stream.clock.is_some()) {
        let help = "leave `width` out, or give that clock an emitter of its own";
        return Err(width.fault(
            "only a wave on the emitter's clock can choose its signals",
            help,
        ));
    }
    let width = width
        .map(|it| it.number(1..=MAX_WIDTH, "bits"))
        .transpose()?;
    let mut source = Source::new(name, Kind::State, Vec::new());
    // Each has its name in the trace, its port, and its field.
    let (mut signals, mut usual, mut ranges) = (Vec::new(), Vec::new(), Vec::new());

    let (mut listed, fields) = (Event::new(name, Vec::new()), table.list("fields"));
    field::append(&mut listed, &fields, 0)?;
    field::check_names(&[], &[(fields, "a field of this wave")])?;
    for field in listed.fields {
        signals.push((format!("{name}.{}", field.name), field.name.clone(), field));
    }
    if let Some(value) = table.get("signals") {
        let connect = place.connect.ok_or_else(|| {
            value.fault(
                "`signals` needs a design",
                "add a [design] table, or list `fields`",
            )
        })?;
        for id in chosen(connect, (&table.list("signals"), width), &mut source)? {
            let signal = &connect.target.design.signals[id];
            let path = signal.path.replace(
                |c: char| !c.is_ascii_alphanumeric() && !"_.[]".contains(c),
                "_",
            );
            let (left, right) = signal.range;
            ranges.extend((right != 0 || left < 0).then(|| format!("{path}:{left}:{right}")));
            usual.push((identifier(&path), End::Value(Expression::of(id))));
            signals.push((
                path.clone(),
                identifier(&path),
                field::of_signal("value", signal),
            ));
        }
    }
    let widths = Vec::from_iter(signals.iter().map(|it| it.2.bits));
    check_bits(table, &signals, width)?;

    let names = Vec::from_iter(signals.iter().map(|it| it.0.as_str())).join(",");
    source.declare("wave", name, names.as_str());
    if !ranges.is_empty() {
        source.declare("ranges", name, ranges.join(",").as_str());
    }
    let signals = signals.into_iter().map(|(event, key, field)| {
        let (port, name) = (format!("{name}_{key}"), "value".into());
        source.input(&port, field.bits);
        (Event::new(event, vec![Field { name, ..field }]), port)
    });
    let signals = Vec::from_iter(signals);
    let states = match width.filter(|&width| width < widths.iter().sum()) {
        Some(width) => add_lanes(&mut source, (&signals, width), place.next_register),
        None => {
            source.ported.extend(
                signals
                    .iter()
                    .map(|(_, port)| vec![port.clone()])
                    .enumerate(),
            );
            Vec::from_iter(
                signals
                    .into_iter()
                    .map(|(event, port)| (event, Net::Port(port))),
            )
        }
    };
    let tick = match place.stream.history {
        false => Net::Tick,
        true => add_refresh(&mut source, states.len()),
    };
    for (event, value) in states {
        let (bits, wire_bits) = (
            event.fields.iter().map(|it| it.bits).sum::<u32>(),
            event.payload_bits(),
        );
        let cell_name = format!("{}_source", identifier(&event.name));
        let event = source.event(event.at(Cadence::Restated { period }));
        let cell = Cell::new("state", cell_name, 2 + 3 * bits / 4)
            .parameter("BITS", wire_bits)
            .pin("tick", tick.clone())
            .pin("value", Net::joined([value, Net::Zeros(wire_bits - bits)]))
            .pin("restate", Net::Restate)
            .pin("fired", Net::Fired(event))
            .pin("payload", source.payload(event));
        source.cells.push(cell);
    }
    Ok(Sources {
        usual,
        ..source.into()
    })
}

fn check_bits(
    table: &Table,
    signals: &[(String, String, Field)],
    width: Option<u32>,
) -> Result<(), Fault> {
    let fault = |key, cause: String, help| {
        (table.get(key)).map_or(table.fault(&cause, help), |it| it.fault(&cause, help))
    };
    let bits: u32 = signals.iter().map(|it| it.2.bits).sum();
    let widest = signals.iter().map(|it| (it.2.bits, &it.0)).max();
    let (most, help) = match width {
        Some(_) => (MAX_CHOICE_BITS, "choose fewer"),
        None => (
            MAX_BITS,
            "choose fewer, or add width = 64 to choose among them at run time",
        ),
    };
    match widest {
        None => Err(table.fault(
            "this wave has no signal",
            "add signals = [\"cpu.mem_*\"], or `fields` as for an event",
        )),
        Some((widest, name)) if width.is_some_and(|width| widest > width) => Err(fault(
            "width",
            format!("`{name}` has {widest} bits"),
            "make it that wide",
        )),
        _ if bits > most => {
            let cause = format!("these signals have {bits} bits, and a wave has at most {most}");
            Err(fault("signals", cause, help))
        }
        _ => Ok(()),
    }
}

/// Takes the signals, each with its port. Returns each lane's event and value.
fn add_lanes(
    source: &mut Source,
    (signals, width): (&[(Event, String)], u32),
    first_register: u32,
) -> Vec<(Event, Net)> {
    let widths = Vec::from_iter(signals.iter().map(|(event, _)| event.fields[0].bits));
    let mut note = format!(
        "`{}` shows one bank of each lane at a time: the first, or those that --watch needs.",
        source.name
    );
    let mut states = Vec::new();
    for (index, lane) in lanes::divide(width, &widths).into_iter().enumerate() {
        let name = format!("{}_lane{index}", source.name);
        let (mut nets, mut lists) = (Vec::new(), Vec::new());
        for (number, bank) in lane.banks.iter().enumerate() {
            nets.extend(bank.iter().map(|&it| Net::Prompt(signals[it].1.clone())));
            nets.push(Net::Zeros(
                lane.bits - bank.iter().map(|&it| widths[it]).sum::<u32>(),
            ));
            let names = Vec::from_iter(bank.iter().map(|&it| signals[it].0.name.as_str()));
            note += &format!("\n  lane {index}, bank {number}: {}", names.join(" "));
            lists.push(names.join(","));
        }
        let address = first_register + source.registers;
        source.registers += 1 + lane.bits.div_ceil(32);
        source.declare("banks", &name, lists.join(";").as_str());
        source.declare("register", &name, i64::from(address));

        let bank_bits = lane.banks.len().next_power_of_two().ilog2().max(1);
        let bits = 2 + bank_bits + lane.bits;
        let shown = source.wire(format!("{name}_shown"), bits);
        let choice_bits: u32 = lane.banks.concat().iter().map(|&it| widths[it]).sum();
        let cell = Cell::new("lane", name.clone(), 4 + lane.bits + 3 * choice_bits / 4)
            .parameter("ADDRESS", format_args!("'h{address:x}"))
            .parameter("BITS", lane.bits)
            .parameter("BANKS", lane.banks.len())
            .pin("writes", Net::Writes)
            .pin("banks", Net::joined(nets))
            .pin("shown", shown.clone());
        source.cells.push(cell);
        let value = Field {
            form: if lane.bits > 64 {
                Form::Wide
            } else {
                Form::Integer
            },
            ..Field::hexadecimal("value", lane.bits)
        };
        let choice = [("is_off", 1), ("is_masked", 1), ("bank", bank_bits)];
        let fields = choice
            .map(|(name, bits)| Field::unsigned(name, bits))
            .into_iter();
        states.push((
            Event::new(name, fields.chain([value]).collect()),
            shown.lagged(bits),
        ));
    }
    source.carried = signals.iter().map(|(event, _)| event.clone()).collect();
    source.note = Some(Vec::from_iter(source.note.take().into_iter().chain([note])).join("\n"));
    states
}

/// A pattern leaves out what cannot be probed, and the clock; a name of such is refused.
fn chosen(
    connect: &Connect,
    (patterns, width): (&[Value], Option<u32>),
    source: &mut Source,
) -> Result<Vec<SignalId>, Fault> {
    let (design, mut chosen, mut left_out) = (&connect.target.design, Vec::new(), Vec::new());
    let clock = connect.clock.map(|id| &design.signals[id].root_clock);
    let mut owners = HashMap::new();
    for value in patterns {
        let pattern = value.text()?;
        let matches = design.matching_ids(pattern);
        if matches.is_empty() {
            return Err(value.fault(
                format!("nothing in the design matches `{pattern}`"),
                design.nearest(pattern),
            ));
        }
        for id in matches {
            let signal = &design.signals[id];
            let is_clock = clock == Some(&signal.root_clock);
            let first = *owners.get(&identifier(&signal.path)).unwrap_or(&id);
            let twin =
                (first != id).then(|| format!("spelt like `{}`", design.signals[first].path));
            match design
                .obstacle(signal)
                .or(is_clock.then(|| "its clock".into()))
                .or(twin.clone())
                .or(width
                    .filter(|&it| signal.bits > it)
                    .map(|_| "wider than the wave".into()))
            {
                Some(obstacle) if pattern.contains(['*', '?']) => {
                    left_out.push(format!("`{}`, which is {obstacle}", signal.path))
                }
                None if chosen.contains(&id) => {}
                Some(_) if is_clock => {
                    return Err(value.fault("a wave cannot sample its own clock", "leave it out"));
                }
                _ if let Some(twin) = twin => {
                    let help = "connect one of them to a [[stream.state]] with another name";
                    return Err(
                        value.fault(format!("`{}` is {twin} in the emitter", signal.path), help)
                    );
                }
                _ => {
                    connect.target.check(id, connect.clock, *value)?;
                    owners.insert(identifier(&signal.path), id);
                    chosen.push(id);
                }
            }
        }
    }
    source.note = (!left_out.is_empty())
        .then(|| format!("`{}` leaves out {}.", source.name, left_out.join("; ")));
    Ok(chosen)
}

/// Returns a tick that also comes every so many changes, so that a history soon has every value.
fn add_refresh(source: &mut Source, signals: usize) -> Net {
    let tick = source.wire(format!("{}_refresh", source.name), 1);
    let cell = Cell::new(
        "refresh",
        format!("{}_refresher", source.name),
        8 + signals as u32 / 3,
    )
    .parameter("SIGNALS", signals)
    .pin("tick", Net::Tick)
    .pin("fired", Net::joined((0..signals).map(Net::Fired)))
    .pin("refresh", tick.clone());
    source.cells.push(cell);
    tick
}
