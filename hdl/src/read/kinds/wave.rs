//! `[[stream.wave]]`: many signals, each sent when it changes. Each is a state of its own.

use std::collections::HashMap;

use hwtrace_query::Kind;

use super::kind::{Definition, Place, Sources};
use crate::description::{Cadence, Cell, Event, Field, Net, Source, identifier};
use crate::design::{End, Expression, SignalId};
use crate::read::connect::Connect;
use crate::read::error::Fault;
use crate::read::field;
use crate::read::toml_value::{Table, Value};

pub(super) const KIND: Definition = Definition {
    table: "wave",
    keys: &["signals", "fields", "period"],
    read,
};

const MAX_BITS: u32 = 2048;
/// All is stated so many times a second, unless `period` says otherwise.
const DEFAULT_PER_SECOND: u64 = 10;

fn read<'a>(name: &str, table: &Table<'a>, place: &Place) -> Result<Sources<'a>, Fault> {
    let period = table
        .get("period")
        .map(|it| it.cycles(place.clock_hz))
        .transpose()?;
    let period = period.unwrap_or(place.clock_hz.div_ceil(DEFAULT_PER_SECOND));
    let mut source = Source::new(name, Kind::State, Vec::new());
    // Each has its name in the trace, its port, and its field.
    let (mut signals, mut usual) = (Vec::new(), Vec::new());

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
        for id in chosen(connect, &table.list("signals"), &mut source)? {
            let signal = &connect.target.design.signals[id];
            let path = signal.path.replace(
                |c: char| !c.is_ascii_alphanumeric() && !"_.[]".contains(c),
                "_",
            );
            usual.push((identifier(&path), End::Value(Expression::of(id))));
            signals.push((
                path.clone(),
                identifier(&path),
                field::of_signal("value", signal),
            ));
        }
    }
    match signals.iter().map(|it| it.2.bits).sum() {
        0 => {
            return Err(table.fault(
                "this wave has no signal",
                "add signals = [\"cpu.mem_*\"], or `fields` as for an event",
            ));
        }
        bits @ ..=MAX_BITS => _ = bits,
        bits => {
            let cause =
                format!("these signals have {bits} bits, and a wave has at most {MAX_BITS}");
            return Err(table.get("signals").map_or(table.fault(&cause, ""), |it| {
                it.fault(&cause, "choose fewer")
            }));
        }
    }

    let tick = match place.stream.history {
        false => Net::Tick,
        true => add_refresh(&mut source, signals.len()),
    };
    for (event, key, field) in signals {
        let (bits, wire_bits) = (field.bits, field.wire_bits());
        let value = Net::joined([
            source.input(format!("{name}_{key}"), bits),
            Net::Zeros(wire_bits - bits),
        ]);
        source.declare("kind", &identifier(&event), Kind::State.name());
        let field = Field {
            name: "value".into(),
            ..field
        };
        let event = source.event(Event::new(event, vec![field]).at(Cadence::Restated { period }));
        let cell = Cell::new("state", format!("{name}_{key}_source"), 2 + 3 * bits / 4)
            .parameter("BITS", wire_bits)
            .pin("tick", tick.clone())
            .pin("value", value)
            .pin("restate", Net::Restate)
            .pin("fired", Net::Fired(event))
            .pin("payload", source.payload(event));
        source.cells.push(cell);
    }
    let events = Vec::from_iter(source.events.iter().map(|event| event.name.as_str())).join(",");
    source.declare("wave", name, events.as_str());
    Ok(Sources {
        usual,
        ..source.into()
    })
}

/// A pattern leaves out what cannot be probed, and the clock; a name of such is refused.
fn chosen(
    connect: &Connect,
    patterns: &[Value],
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
