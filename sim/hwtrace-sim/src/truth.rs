//! The record of what a design did, taken from its own signals and never from the emitter's output.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use verilator_sys::Model;

use crate::AtReset;
use crate::description::Description;
use crate::probe::{Fields, Probe};

/// One event that the design offered to the emitter, and one line of a `--truth` file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// How many resets came between power-up's and this event.
    pub run: u32,
    /// The cycle within the run.
    pub cycle: u64,
    /// The stream's place in the description, which is its id in the trace.
    pub stream_id: usize,
    /// The event's name.
    pub event: String,
    /// Its fields, in order. Each is a number, or the label of one.
    pub fields: Fields,
}

/// Watches all the sources of a design.
pub(crate) struct Recorder {
    sources: Vec<Watched>,
    at_reset: AtReset,
    /// `None` until the first reset.
    run: Option<u32>,
    pub cycle: u64,
    pub records: Vec<Record>,
    /// The cycle of each stream's latest record in this run.
    pub latest_cycles: Vec<Option<u64>>,
}

struct Watched {
    stream_id: usize,
    name: String,
    probe: Probe,
}

impl Recorder {
    pub fn new(model: &Model, description: &Description, at_reset: AtReset) -> Result<Self> {
        let mut sources = Vec::new();
        for (stream_id, stream) in description.streams.iter().enumerate() {
            for source in stream.sources() {
                let probe = Probe::new(model, &source, description.clock_hz)?;
                sources.push(Watched {
                    stream_id,
                    name: source.name().get_ref().clone(),
                    probe,
                });
            }
        }
        Ok(Self {
            sources,
            at_reset,
            run: None,
            cycle: at_reset.cycle,
            records: Vec::new(),
            latest_cycles: vec![None; description.streams.len()],
        })
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.sources.iter().map(|source| &source.probe)
    }

    /// Starts the next run.
    pub fn reset(&mut self) {
        self.run = Some(self.run.map_or(0, |run| run + 1));
        self.cycle = self.at_reset.cycle;
        self.latest_cycles.fill(None);
        for source in &mut self.sources {
            source.probe.reset(self.at_reset.total);
        }
    }

    /// Records one cycle, whose signals have settled.
    #[inline]
    pub fn sample(&mut self) {
        for source in &mut self.sources {
            if let Some(fields) = source.probe.sample() {
                self.latest_cycles[source.stream_id] = Some(self.cycle);
                self.records.push(Record {
                    run: self.run.expect("a bench starts with a reset"),
                    cycle: self.cycle,
                    stream_id: source.stream_id,
                    event: source.name.clone(),
                    fields,
                });
            }
        }
        self.cycle += 1;
    }
}
