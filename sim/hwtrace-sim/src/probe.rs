//! Watches one source's ports, and says which events a perfect emitter would make of them.

use anyhow::Result;
use fastrand::Rng;
use indexmap::IndexMap;
use serde_json::Value;
use verilator_sys::{Model, Pin};

use crate::description::{Field, Source};

/// An event's fields, in order. Each is a number, or the label of one.
pub type Fields = IndexMap<String, Value>;

pub enum Probe {
    Event {
        valid: Pin,
        fields: Vec<(Field, Pin)>,
    },
    /// Sampled a period after reset and every period from then on, with the sum of the cycles before.
    Counter {
        add: Pin,
        period_cycles: u64,
        cycles_left: u64,
        total: u64,
    },
}

impl Probe {
    pub fn new(model: &Model, source: &Source, clock_hz: u64) -> Result<Self> {
        let pin = |suffix: &str| model.pin(&format!("{}_{suffix}", source.name().get_ref()));
        Ok(match source {
            Source::Event(event) => Self::Event {
                valid: pin("valid"),
                fields: event
                    .fields
                    .iter()
                    .map(|field| (field.clone(), pin(&field.name)))
                    .collect(),
            },
            Source::Counter(counter) => Self::Counter {
                add: pin("add"),
                period_cycles: counter.period_cycles(clock_hz)?,
                cycles_left: 0,
                total: 0,
            },
        })
    }

    pub fn reset(&mut self, total_at_reset: u64) {
        if let Self::Counter {
            period_cycles,
            cycles_left,
            total,
            ..
        } = self
        {
            (*cycles_left, *total) = (*period_cycles, total_at_reset);
        }
    }

    /// Looks at one cycle, and returns the fields of the event that it makes, if any.
    #[inline]
    pub fn sample(&mut self) -> Option<Fields> {
        match self {
            Self::Event { valid, fields } => valid.is_high().then(|| {
                let read = |(field, pin): &(Field, Pin)| (field.name.clone(), value(field, pin));
                fields.iter().map(read).collect()
            }),
            Self::Counter {
                add,
                period_cycles,
                cycles_left,
                total,
            } => {
                let sample = (*cycles_left == 0).then(|| {
                    *cycles_left = *period_cycles;
                    Fields::from([("total".to_owned(), Value::from(*total))])
                });
                *cycles_left -= 1;
                *total = total.wrapping_add(add.get());
                sample
            }
        }
    }

    /// Drives a bare emitter's ports for one cycle. An event fires with `chance`; its fields change
    /// whether it does or not.
    pub fn drive(&self, random: &mut Rng, chance: f32) {
        match self {
            Self::Event { valid, fields } => {
                valid.set(random.f32() < chance);
                fields.iter().for_each(|(_, pin)| pin.set(random.u64(..)));
            }
            Self::Counter { add, .. } => add.set(random.u64(..)),
        }
    }

    /// Stops driving a bare emitter's ports.
    pub fn release(&self) {
        match self {
            Self::Event { valid: pin, .. } | Self::Counter { add: pin, .. } => pin.set(false),
        }
    }
}

fn value(field: &Field, pin: &Pin) -> Value {
    let (bits, spare) = (pin.get(), 64 - pin.width_bits());
    match field.labels.get(bits as usize) {
        Some(label) => label.as_str().into(),
        None if field.is_signed() => ((bits << spare).cast_signed() >> spare).into(),
        None => bits.into(),
    }
}
