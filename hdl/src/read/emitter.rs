//! The keys at the top of a description.

use super::connect::Connect;
use super::design::{self, Elaborate, Target};
use super::error::Fault;
use super::names::{self, Names};
use super::toml_value::Table;
use super::{limits, link, program, status, stream, trigger};
use crate::description::{Description, Port, ports};
use crate::design::{Copy, End, Expression, Join};
use crate::units;

pub(super) const KEYS: [&str; 9] = [
    "name", "clock", "flush", "announce", "control", "design", "link", "trigger", "stream",
];

pub(super) fn read(
    root: &Table,
    elaborate: Elaborate,
    every_span: bool,
) -> Result<Description, Fault> {
    let target = root.get("design").map(|it| design::read(it, elaborate));
    let target = target.transpose()?;
    let mut description = describe(root, target.as_ref(), (true, every_span))?;
    if let Err(fault) = limits::check_packets(&description, root) {
        // Spans go without their counts if the packets have room for all but those.
        description = describe(root, target.as_ref(), (false, every_span))?;
        limits::check_packets(&description, root).or(Err(fault))?;
    }
    limits::check_load(&description, root)?;
    Ok(description)
}

fn describe(
    root: &Table,
    target: Option<&Target>,
    (counts_spans, every_span): (bool, bool),
) -> Result<Description, Fault> {
    let name = root.require("name", "name = \"my_trace\" at the top")?;
    let clock_hz = root
        .require("clock", "clock = \"100MHz\" at the top")?
        .quantity(units::hertz)?;
    let flush_cycles = match root.get("flush") {
        Some(value) => value.cycles(clock_hz)?,
        None => clock_hz / 100,
    };
    let announce_cycles = match root.get("announce").map(|value| (value, value.flag())) {
        None | Some((_, Some(true))) => Some(clock_hz),
        Some((_, Some(false))) => None,
        Some((value, None)) => Some(value.cycles(clock_hz)?),
    };
    let control = control(root)?;
    let (link, packet) = link::read(root, clock_hz, control)?;
    let trigger_table = root
        .get("trigger")
        .map(|v| v.table(&[trigger::KEYS, program::KEYS].concat()));
    let trigger_table = trigger_table.transpose()?;
    let trigger = trigger_table.as_ref().map(|t| trigger::read(t, clock_hz));

    let mut description = Description {
        name: names::read(name)?.to_owned(),
        clock_hz,
        flush_cycles,
        announce_cycles,
        link,
        ported_link: link,
        packet,
        control,
        trigger: trigger.transpose()?,
        streams: Vec::new(),
        copy: None,
    };
    let mut names = Names::new(&description);
    let owner = "the name of the top module".into();
    names
        .verilog
        .claim_identifier(&description.name, owner, name)?;
    let (streams, joins) = stream::read_all(
        root,
        (&description, target),
        (counts_spans, every_span),
        &mut names,
    )?;
    description.streams = streams;
    let own = own_joins(root, &description, target)?;
    description.copy = target.map(|target| Copy {
        design: target.design.clone(),
        joins: [own, joins].concat(),
    });
    if target.is_some_and(|it| it.design.has_module(&description.name)) {
        return Err(name.fault(
            "the design has a module of this name",
            "choose another for the emitter, such as \"trace\"",
        ));
    }
    if let Some((trigger, table)) = description.trigger.as_mut().zip(trigger_table) {
        trigger::connect(trigger, &table, &description.streams)?;
    }
    description.streams.extend(status::stream(&description));
    Ok(description)
}

/// Whatever is chosen at run time brings the control channel with it.
fn control(root: &Table) -> Result<bool, Fault> {
    let waves = root
        .list("stream")
        .into_iter()
        .flat_map(|it| it.lists(&["wave"]));
    let programmable = root.get("trigger").and_then(|it| it.get("programmable"));
    let programmable = programmable.filter(|it| it.flag() == Some(true));
    let need = waves
        .filter_map(|it| it.get("width"))
        .chain(programmable)
        .next();
    match (root.get("control"), need) {
        (None, need) => Ok(need.is_some()),
        (Some(value), Some(need)) if !value.switch()? => {
            let cause = format!("`{}` needs the control channel", need.key);
            Err(value.fault(cause, "leave this line out"))
        }
        (Some(value), _) => value.switch(),
    }
}

/// Those of the clock, the reset, the link and the trigger, if there is a design.
fn own_joins(
    root: &Table,
    description: &Description,
    target: Option<&Target>,
) -> Result<Vec<Join>, Fault> {
    let connect = |key| {
        root.get(key)
            .map(|it| Connect::of(it, target, None))
            .transpose()
    };
    let (Some(link), trigger) = (connect("link")?.flatten(), connect("trigger")?.flatten()) else {
        return Ok(Vec::new());
    };
    let target = link.target;
    let in_top = |port: &Port| {
        let is_taken = target.design.top_names.contains(&port.name);
        let name = format!("{}{}", if is_taken { "hwtrace_" } else { "" }, port.name);
        End::InTop { name, is_new: true }
    };
    let power_up = End::PowerUp {
        clock: "clk".into(),
    };
    let mut joins = vec![
        Port::input("clk", 1).join(End::Value(Expression::of(target.clock))),
        Port::input("rst", 1).join(target.reset.clone().map_or(power_up, End::Value)),
    ];
    joins.extend(
        link.joins("", ports::to_host(description).iter(), |_, port| {
            Some(in_top(port))
        })?,
    );
    if let Some((trigger, table)) = trigger.zip(root.get("trigger")) {
        let keys = table
            .lists(&["ports"])
            .into_iter()
            .map(|it| Ok(["in", "out"][it.choice(&["in", "out"])?]));
        let brought: Vec<_> = keys.collect::<Result<_, Fault>>()?;
        let usual = |key: &str, port: &Port| match key {
            _ if brought.contains(&key) => Some(in_top(port)),
            "in" => Some(End::Value(Expression::constant(0_u8, 1))),
            _ => Some(End::Open),
        };
        joins.extend(trigger.on(target.clock).joins(
            "trigger",
            ports::of_trigger().iter(),
            usual,
        )?);
    }
    Ok(joins)
}
