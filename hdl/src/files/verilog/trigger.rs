//! The trigger, and the conditions that it waits for.

use hwtrace_query::BigInt;

use super::control::Control;
use super::module::{Body, Instance, Slice, any, concatenation_or_zero};
use super::nets::Nets;
use super::program;
use super::row::Row;
use crate::description::{self, Comparison, Condition, Description, Event, Logic, Program};

/// The outputs of `hwtrace_trigger` that the streams with a history hear.
pub struct Trigger<'a> {
    described: &'a description::Trigger,
    pub armed: String,
    pub draining: String,
    pub changed: String,
}

impl<'a> Trigger<'a> {
    pub fn declare(body: &mut Body, described: &'a description::Trigger) -> Self {
        body.heading("What the trigger says.");
        let [armed, draining, changed] =
            ["armed", "draining", "changed"].map(|name| body.wire(format!("trigger_{name}"), 1));
        body.may_go_unused("trigger", &[&armed, &draining, &changed]);
        Self {
            described,
            armed,
            draining,
            changed,
        }
    }

    /// Adds the instance, which watches `rows` and waits for each of the `drained` nets. Returns the
    /// event in which it reports.
    pub fn add(
        &self,
        body: &mut Body,
        description: &Description,
        control: Option<&Control>,
        rows: &[Row],
        drained: &[String],
    ) -> Nets {
        let events = description.status_events();
        let event = events.last().expect("a trigger has an event");
        body.heading("The trigger.");
        let conditions = self.described.conditions.iter().enumerate();
        let mut conditions: Vec<String> = conditions
            .map(|(index, condition)| {
                let name = body.name(format!("condition_{index}"));
                body.line(format_args!("wire {name} = {};", test(condition, rows)));
                name
            })
            .collect();
        let trigger_in = body.lagged_port("trigger_in");
        let mut loaded = ["1'b0"; 3].map(String::from);
        if let Some((program, control)) = program::built(description).zip(control) {
            let [is_loaded, is_deaf, fires, has_after, is_over] =
                self.add_program(body, program, control, rows);
            conditions
                .iter_mut()
                .for_each(|it| *it += &format!(" && !{is_loaded}"));
            conditions.push(fires);
            loaded = [is_deaf, has_after, is_over];
        }
        let [is_deaf, has_after, is_over] = loaded;
        let after_cycles = self.described.after_cycles.unwrap_or(0);
        let count = control.map_or("16'd0".into(), |c| c.value.part(0, 16).to_string());
        let drained = match drained {
            [] => "1'b1".into(),
            nets => nets.join(" && "),
        };
        let report = Nets::declare(body, event);
        report.drive(
            body,
            Instance::library("trigger", "trigger")
                .parameter("CONDITIONS", conditions.len().max(1))
                .parameter("CAUSE_BITS", event.fields[1].bits)
                .parameter("AFTER", format_args!("64'd{after_cycles}"))
                .port("trigger_in", trigger_in)
                .port("is_deaf", is_deaf)
                .pins(&["trigger_out"])
                .port("conditions", concatenation_or_zero(conditions))
                .port("arm", any(control.map(|c| &c.arm)))
                .port("fire", any(control.map(|c| &c.fire)))
                .port("named_count", count)
                .port("restate", any(control.map(|c| &c.restate)))
                .port("has_after", has_after)
                .port("is_over", is_over)
                .port("armed", &self.armed)
                .port("draining", &self.draining)
                .port("changed", &self.changed)
                .port("drained", drained),
        );
        report
    }

    /// Returns the outputs of `hwtrace_program`.
    fn add_program(
        &self,
        body: &mut Body,
        program: &Program,
        control: &Control,
        rows: &[Row],
    ) -> [String; 5] {
        let nets = |event: &Event| {
            let mut places = rows.iter().flat_map(|row| row.places_of(&event.name));
            places
                .next()
                .expect("it sees only the streams' events")
                .clone()
        };
        let field = |event: &Event, index: usize| {
            let (offset, field) = event.layout().nth(index).expect("it is the event's own");
            let payload = nets(event).payload.expect("the event has fields");
            payload.part(offset, field.bits).to_string()
        };
        let inputs = &program.trigger;
        let events = inputs.list[..inputs.events as usize].iter();
        let fired = concatenation_or_zero(events.map(|it| nets(&it.event).fired).collect());
        let outputs = ["is_loaded", "is_deaf", "fires", "has_after", "is_over"];
        let outputs = outputs.map(|port| (port, body.wire(format!("program_{port}"), 1)));
        body.may_go_unused("program", &[&outputs[0].1]);
        body.add(
            program::matcher(
                Instance::library("program", "loaded"),
                (program, inputs),
                field,
            )
            .parameter("STEPS", program.steps)
            .port("writes", &control.writes)
            .port("fired", fired)
            .port("armed", &self.armed)
            .port("arm", &control.arm)
            .pins(&["trigger_out"])
            .ports(&outputs),
        );
        outputs.map(|(_, net)| net)
    }
}

/// A row from another clock may hold an event more than once, each time with the states' values.
fn test(condition: &Condition, rows: &[Row]) -> String {
    let tests = condition.cases.iter().flat_map(|(event, logic)| {
        let places = rows.iter().flat_map(|row| row.places_of(event));
        places.enumerate().map(move |(lane, nets)| {
            let payload = |event: &str| {
                let mut places = rows.iter().flat_map(|row| row.places_of(event));
                let payload = places.nth(lane).and_then(|nets| nets.payload.clone());
                payload.expect("what is tested has fields, and is on the event's clock")
            };
            match logic {
                Logic::Constant(true) => format!("({})", nets.fired),
                _ => format!("({} && {})", nets.fired, expression(logic, &payload)),
            }
        })
    });
    Vec::from_iter(tests).join("\n        || ")
}

/// It binds at least as tightly as `&&`.
fn expression(logic: &Logic, payload: &dyn Fn(&str) -> Slice) -> String {
    let each = |parts: &[Logic]| Vec::from_iter(parts.iter().map(|it| expression(it, payload)));
    match logic {
        Logic::Constant(holds) => format!("1'b{}", u8::from(*holds)),
        Logic::Comparison(comparison) => compare(comparison, &payload(&comparison.event)),
        Logic::Not(inner) => format!("!({})", expression(inner, payload)),
        Logic::All(parts) => each(parts).join(" && "),
        Logic::Any(parts) => format!("({})", each(parts).join(" || ")),
    }
}

fn compare(comparison: &Comparison, payload: &Slice) -> String {
    let (bits, operator) = (comparison.bits, comparison.operator.symbol());
    let field = payload.part(comparison.offset_bits, bits);
    let value = &comparison.value & ((BigInt::from(1) << bits) - 1_u8);
    match &comparison.mask {
        Some(mask) => format!("({field} & {bits}'h{mask:x}) {operator} {bits}'h{value:x}"),
        None if comparison.signed => format!("$signed({field}) {operator} {bits}'sh{value:x}"),
        None => format!("{field} {operator} {bits}'h{value:x}"),
    }
}
