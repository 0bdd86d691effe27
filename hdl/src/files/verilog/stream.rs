//! The time, and each stream's store.

use super::control::Control;
use super::module::{Body, Instance, Slice, any, mask};
use super::row::Row;
use super::steering::Steering;
use crate::description::{Event, Stream};
use crate::plan::{Plan, Store};

/// The outputs of `hwtrace_timebase` that every stream takes as they are, and their widths.
const RHYTHM: [(&str, u32); 7] = [
    ("window_end", 1),
    ("settle", 1),
    ("step", 4),
    ("started", 1),
    ("time_slice", 16),
    ("near_tick", 1),
    ("age_tick", 1),
];

/// What a stream tells its sources and the trigger.
pub struct Answers {
    pub accepting: Slice,
    pub roomy: String,
    pub resumed: String,
    pub drained: String,
}

impl Answers {
    pub fn declare(body: &mut Body, stream: &Stream) -> Self {
        let name = &stream.name;
        body.heading(format_args!("What the stream `{name}` answers."));
        let accepting = body.vector(format!("{name}_accepting"), stream.places().count() as u32);
        let [roomy, resumed, drained] =
            ["roomy", "resumed", "drained"].map(|net| body.wire(format!("{name}_{net}"), 1));
        body.may_go_unused(name, &[&accepting, &roomy, &resumed, &drained]);
        Self {
            accepting,
            roomy,
            resumed,
            drained,
        }
    }
}

/// The nets that all streams share: those of the time, and those to the packetizer.
pub struct Streams<'a> {
    plan: &'a Plan<'a>,
    stamp: String,
    rhythm: [(&'static str, String); 7],
    flush_tick: String,
    idle_tick: String,
    /// The packetizer's ports, each with its net, and with how many bits of that a stream has to itself.
    pub exits: [(&'static str, Slice, Option<u32>); 8],
}

impl<'a> Streams<'a> {
    pub fn declare(body: &mut Body, plan: &'a Plan) -> Self {
        body.heading("The time.");
        let stamp = body.wire("stamp", plan.wire.stamp_bits()[1]);
        let rhythm = RHYTHM.map(|(port, bits)| (port, body.wire(port, bits)));
        let (flush_tick, idle_tick) = (body.wire("flush_tick", 1), body.wire("idle_tick", 1));
        body.add(
            Instance::library("timebase", "timebase")
                .parameter("ID_BITS", plan.wire.id_bits)
                .parameter("FLUSH_LOG2", plan.rhythm.flush_log2)
                .parameter("IDLE_LOG2", plan.rhythm.idle_log2)
                .parameter("CYCLE_AT_RESET", "CYCLE_AT_RESET")
                .port("stamp", &stamp)
                .port("flush_tick", &flush_tick)
                .port("idle_tick", &idle_tick)
                .ports(&rhythm),
        );
        body.heading("Between the streams and the packetizer; stream 0 is lowest.");
        let count = plan.description.streams.len() as u32;
        let exits = [
            ("has_mark", 1, true),
            ("mark_read", 1, false),
            ("mark_index", 4, false),
            ("mark_slice", 16, true),
            ("mark_retire", 1, true),
            ("events_valid", 1, true),
            ("events_ready", 1, true),
            ("events_data", plan.wire.beat_bits, true),
        ];
        let exits = exits.map(|(port, bits, is_own)| {
            let net = body.vector(port, if is_own { bits * count } else { bits });
            (port, net, is_own.then_some(bits))
        });
        Self {
            plan,
            stamp,
            rhythm,
            flush_tick,
            idle_tick,
            exits,
        }
    }

    /// Adds the stream `id`, which takes `row`.
    pub fn add(
        &self,
        body: &mut Body,
        id: usize,
        row: &Row,
        answers: &Answers,
        steering: Steering,
    ) {
        let (stream, store) = self.plan.stream(id);
        let trigger = steering.trigger.filter(|_| stream.history);
        let (flush_tick, idle_tick) = self.ticks_for(stream, steering.control);
        body.heading(format_args!("The stream `{}`.", stream.name));
        let instance = Instance::library("stream", format!("{}_stream", stream.name));
        let mut instance = self
            .sized(
                row.connect(instance),
                stream,
                store,
                steering.control.is_some(),
            )
            .port("stamp", &self.stamp)
            .ports(&self.rhythm)
            .port("flush_tick", flush_tick)
            .port("idle_tick", idle_tick)
            .port("armed", any(trigger.map(|trigger| &trigger.armed)))
            .port("draining", any(trigger.map(|trigger| &trigger.draining)))
            .port("drained", &answers.drained)
            .port("accepting", &answers.accepting)
            .port("roomy", &answers.roomy)
            .port("resumed", &answers.resumed);
        for (port, net, own_bits) in &self.exits {
            let own = own_bits.map(|bits| net.part(bits * id as u32, bits));
            instance = instance.port(port, own.as_ref().unwrap_or(net));
        }
        body.add(instance);
    }

    fn sized(
        &self,
        instance: Instance,
        stream: &Stream,
        store: &Store,
        is_switched: bool,
    ) -> Instance {
        let wire = &self.plan.wire;
        let instance = instance
            .parameter(
                "WIDEST_BITS",
                stream.events().map(Event::payload_bits).fold(1, u32::max),
            )
            .parameter("IDS", stream.events().count())
            .parameter("ID_BITS", wire.id_bits)
            .parameter("BEAT_BITS", wire.beat_bits)
            .parameter("ENVELOPE_BYTES", wire.envelope as u32)
            .parameter("ROWS_LOG2", store.rows_log2.unwrap_or(0))
            .parameter("BEATS_LOG2", store.beats_log2.unwrap_or(0))
            .parameter("MARKS_LOG2", store.marks_log2)
            .parameter("FULL_BYTES", store.full_bytes)
            .parameter("FULL_ROWS", store.full_rows)
            .parameter("SIZE_BITS", self.plan.size_bits(store))
            .parameter("HISTORY", u8::from(stream.history))
            .parameter("DISCARDED_AT_RESET", "DISCARDED_AT_RESET");
        let Some(slots) = &store.slots else {
            return instance;
        };
        // A switch or a crossing clears `fired`, and leaves the payload.
        let keeps_zeros = !is_switched && stream.clock.is_none();
        let zeroed = Vec::from_iter(
            stream
                .places()
                .map(|event| keeps_zeros && event.rests_at_zero),
        );
        instance
            .parameter("STAGED", u8::from(slots.is_staged))
            .parameter("SLOTS", slots.count)
            .parameter("SLOT_BITS", slots.bits)
            .parameter(
                "RIDERS",
                mask(slots.riders.repeat(stream.lanes() as usize).into_iter()),
            )
            .parameter("ZEROED", mask(zeroed.into_iter()))
    }

    /// The host waits for what the emitter says of itself, so that goes at once. The host's flush
    /// ends even an empty packet, as an idle tick does.
    fn ticks_for(&self, stream: &Stream, control: Option<&Control>) -> (&str, String) {
        if stream.is_status {
            return ("1'b1", self.idle_tick.clone());
        }
        let flush = control.map(|control| &control.flush);
        (
            &self.flush_tick,
            any([&self.idle_tick].into_iter().chain(flush)),
        )
    }
}
