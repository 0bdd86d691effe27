//! Where the chip's comparators see each event and field.

use std::collections::HashMap;

use crate::layout::Lane;

/// Our emitter's comparators see no more bits and events than these.
const MAX_BITS: u32 = 8192;
const MAX_EVENTS: usize = 256;

pub struct Inputs {
    by_name: HashMap<String, Input>,
    listed: usize,
}

pub struct Input {
    /// Its bit in a term's mask of events. States come last, and have none.
    pub position: usize,
    /// For each of its fields, the bit of the words at which it begins, if it is seen.
    pub places: Vec<Option<u32>>,
}

impl Inputs {
    /// From a list such as `req:0:32,ack,phase:40`. A signal is seen where its lane is.
    pub fn new(list: &str, lanes: &[Lane]) -> Self {
        let entries = list.split(',').enumerate().filter_map(|(position, entry)| {
            let mut parts = entry.split(':');
            let place = |text: &str| text.parse().ok().filter(|&it| it < MAX_BITS);
            let (name, places) = (parts.next()?.to_owned(), parts.map(place).collect());
            Some((name, Input { position, places }))
        });
        let mut inputs: HashMap<String, Input> = entries.collect();
        for lane in lanes {
            let Some(Input { position, places }) = inputs.remove(&lane.name) else {
                continue;
            };
            let place = places.last().copied().flatten();
            for signal in lane.banks.iter().flatten() {
                let places = vec![place.map(|it| it + signal.offset_bits)];
                inputs.insert(signal.name.clone(), Input { position, places });
            }
        }
        Self {
            by_name: inputs,
            listed: list.split(',').count(),
        }
    }

    pub fn get(&self, event: &str) -> Option<&Input> {
        self.by_name.get(event)
    }

    /// How many words a term's mask of events may have.
    pub fn event_words(&self) -> usize {
        self.listed.min(MAX_EVENTS).div_ceil(32)
    }
}

impl Input {
    pub fn event_bit(&self) -> Option<usize> {
        Some(self.position).filter(|&it| it < MAX_EVENTS)
    }
}
