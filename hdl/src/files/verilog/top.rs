//! The top module, which only wires library modules together.

use super::control::Control;
use super::module::{self, Body, Domain, any, range};
use super::steering::Steering;
use super::trigger::Trigger;
use super::{packets, simulation};
use crate::description::ports::{self, TEST_PARAMETERS};
use crate::description::{Description, Link};
use crate::files::constraints::Crossing;
use crate::metadata::Metadata;
use crate::plan::Plan;

/// The module, and its instances that have two clocks.
pub fn text(plan: &Plan, metadata: &Metadata) -> (String, Vec<Crossing>) {
    let description = plan.description;
    let ports = ports::all(description).into_iter().map(|port| port.name);
    let mut body = Body::new(&description.name, ports, description.lag_cycles());
    let uuid = body.name("UUID");
    let digits = metadata.uuid.to_string().replace('-', "_");
    body.line(format_args!("localparam [127:0] {uuid} = 128'h{digits};"));
    body.may_go_unused("without_counters", &[&"TOTAL_AT_RESET"]);
    add_reset(&mut body, description);
    watch_inputs(&mut body, description);

    let add_control = || Control::add(&mut body, description, metadata.uuid);
    let control = description.control.then(add_control);
    let trigger = description.trigger.as_ref();
    let trigger = trigger.map(|trigger| Trigger::declare(&mut body, trigger));
    let steering = Steering {
        control: control.as_ref(),
        trigger: trigger.as_ref(),
    };
    match description.link {
        Link::File => simulation::add(&mut body, plan, steering, &uuid),
        _ => packets::add(
            &mut body,
            plan,
            steering,
            &uuid,
            metadata.announcement.as_ref(),
        ),
    }

    let comment = format!(
        "An hwtrace emitter for a clock of {} Hz. The file `metadata` says what its\n\
         packets mean. To change it, edit its description and run `hwtrace gen` again.",
        description.clock_hz
    );
    let text = module::file(&comment, &(header(description) + &body.text));
    (text, body.crossings)
}

fn header(description: &Description) -> String {
    let parameters = TEST_PARAMETERS.map(|parameter| {
        let (name, range) = (parameter.name, range(parameter.bits));
        let meaning = parameter.meaning;
        format!("    // For tests: {meaning}.\n    parameter {range}{name} = 0")
    });
    let ports = ports::all(description).into_iter().map(|port| {
        let (direction, range) = (port.direction, range(port.bits));
        format!("    {direction:6} wire {range:7}{}", port.name)
    });
    format!(
        "// A port may have a name that C++ uses, such as `queue`.\n\
         /* verilator lint_off SYMRSVDWORD */\n\
         module {} #(\n{}\n) (\n{}\n);\n\
         /* verilator lint_on SYMRSVDWORD */\n",
        description.name,
        parameters.join(",\n"),
        ports.collect::<Vec<_>>().join(",\n")
    )
}

fn add_reset(body: &mut Body, description: &Description) {
    body.heading(
        "In a simulation, a reset that has no value yet is read as 1. This takes no logic.",
    );
    body.watch_reset("rst");
    for stream in description
        .declared_streams()
        .filter(|it| it.clock.is_some())
    {
        let [_, rst] = ports::of_own_clock(&stream.name);
        body.watch_reset(&rst.name);
    }
    let mut causes = vec![body.known("rst")];
    if let cycles @ 1.. = description.lag_cycles() {
        body.heading(format_args!(
            "All runs {cycles} cycle(s) behind the ports, and so does the time."
        ));
        causes.push(body.lagged_port("rst"));
    }
    let name = body.name(Domain::MAIN_RESET);
    body.line(format_args!("wire {name} = {};", any(causes)));
}

fn watch_inputs(body: &mut Body, description: &Description) {
    body.heading("In a simulation, an input with an X or a Z is reported, and read as 0. This takes no logic.");
    for stream in description.declared_streams() {
        let domain = Domain::own(body, stream).unwrap_or_else(Domain::main);
        let ports = stream.sources.iter().flat_map(|source| &source.ports);
        for port in ports.filter(|port| port.direction == "input") {
            body.watch(&domain, port);
        }
    }
    if description.trigger.is_some() {
        body.watch(&Domain::main(), &ports::trigger_in());
    }
}
