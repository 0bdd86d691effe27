//! From the sources to a file, in a simulation. Nothing waits on the way, so nothing is dropped.

use super::module::{Body, Domain, Instance, any};
use super::pipe::Bytes;
use super::rom;
use super::row::{Feedback, Row};
use super::steering::Steering;
use crate::description::ports;
use crate::plan::Plan;

/// `uuid` names a parameter.
pub fn add(body: &mut Body, plan: &Plan, steering: Steering, uuid: &str) {
    let description = plan.description;
    let file = open_file(body, plan);
    let mut heard = Vec::new();
    for (id, (stream, store)) in plan.streams().enumerate() {
        let row = if stream.is_status {
            steering.report(body, plan, stream, &heard, &[])
        } else {
            let feedback = Feedback {
                room: None,
                restate: steering.restate(stream),
            };
            Row::of_sources(body, stream, &feedback, steering.control)
        };
        let trigger = steering.trigger.filter(|_| stream.history);
        let domain = Domain::own(body, stream).unwrap_or_else(Domain::main);
        body.heading(format_args!("The stream `{}`.", stream.name));
        let instance =
            Instance::unclocked("hwtrace_file_stream", format!("{}_stream", stream.name))
                .parameter("UUID", uuid)
                .parameter("STREAM_ID", id)
                .parameter("ID_BITS", plan.wire.id_bits)
                .parameter("OWN_CLOCK", u8::from(stream.clock.is_some()))
                .parameter(
                    "HISTORY_ROWS",
                    trigger.map_or(0, |_| plan.history_events(stream, store)),
                )
                .parameter("IDLE_CYCLES", 1 << plan.rhythm.idle_log2)
                .parameter("SEQUENCE_AT_RESET", "SEQUENCE_AT_RESET")
                .parameter("DISCARDED_AT_RESET", "DISCARDED_AT_RESET")
                .port("clk", domain.clk)
                .ports(&file)
                .port("armed", any(trigger.map(|trigger| &trigger.armed)))
                .port("draining", any(trigger.map(|trigger| &trigger.draining)));
        body.add(row.connect(instance));
        if steering.trigger.is_some() && !stream.is_status {
            let row = row.heard(body, stream, None);
            row.may_go_unused(body, &stream.name);
            heard.push(row);
        }
    }

    body.heading("The link rests, and no commands come.");
    if let Some(control) = steering.control {
        let Bytes([valid, ready, data]) = &control.commands;
        body.line(format_args!("assign {{{valid}, {data}}} = 9'd0;"));
        body.may_go_unused("control", &[ready, &control.flush, &control.on]);
    }
    for port in ports::to_host(description) {
        let (name, bits) = (&port.name, port.bits);
        if port.direction == "output" {
            let level = u8::from(name == "uart_tx" || name.ends_with("_n"));
            body.line(format_args!("assign {name} = {bits}'d{level};"));
        } else {
            body.may_go_unused(name, &[name]);
        }
    }
}

/// Returns the ports by which a stream writes to it, and their nets.
fn open_file(body: &mut Body, plan: &Plan) -> [(&'static str, String); 3] {
    let name = &plan.description.name;
    body.heading("The file, and the time.");
    let nets = [("file", 32), ("running", 1), ("cycle", 64)];
    let nets = nets.map(|(port, bits)| (port, body.wire(port, bits)));
    body.add(
        Instance::library("file", "writer")
            .parameter("PATH", format_args!("\"{name}.bin\""))
            .parameter("PLUSARG", format_args!("\"{name}=%s\""))
            .parameter("CYCLE_AT_RESET", "CYCLE_AT_RESET")
            .ports(&nets),
    );
    if plan.description.announces() {
        body.add(Instance::unclocked(rom::MODULE, "rom").ports(&nets[..2]));
    }
    nets
}
