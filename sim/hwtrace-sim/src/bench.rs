//! A design under simulation: its clock and reset, the peer on its link, and the record.

use std::mem;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use verilator_sys::{Model, Pin};

use crate::description::Description;
use crate::designs::Design;
use crate::link::{self, Host, Peer, Stalls};
use crate::packets::Packets;
use crate::probe::Probe;
use crate::truth::{Record, Recorder};

/// Twice the longest that an emitter keeps a packet open.
const DRAIN_LIMIT_CYCLES: u64 = 1 << 27;

/// Runs a design, and collects both what it did and what its emitter sent.
pub struct Bench {
    model: Model,
    clk: Pin,
    rst: Pin,
    peer: Box<dyn Peer>,
    recorder: Recorder,
    random: Rng,
    bytes: Vec<u8>,
    packets: Packets,
    /// The last cycle of each stream's latest packet in this run.
    sent_cycles: Vec<Option<u64>>,
}

impl Bench {
    /// Powers up `design`, which must be [`reset`](Self::reset) before it runs. `seed` chooses all
    /// that is random: the registers' first values, the stimulus and the link's `stalls`.
    pub fn new(design: &Design, stalls: Stalls, seed: u64) -> Result<Self> {
        let description: Description = toml::from_str(design.description)?;
        let model = Model::new(design.compiled, seed);
        let mut random = Rng::with_seed(seed);
        Ok(Self {
            clk: model.pin("clk"),
            rst: model.pin("rst"),
            peer: link::peer(&model, &description, stalls, random.fork()),
            recorder: Recorder::new(&model, &description, design.at_reset)?,
            random,
            bytes: Vec::new(),
            packets: Packets::default(),
            sent_cycles: vec![None; description.stream_count()],
            model,
        })
    }

    /// The design, for driving its other inputs.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Holds `rst` high for as few cycles as the peer allows, and so starts a run.
    pub fn reset(&mut self) -> Result<()> {
        self.rst.set(true);
        for _ in 0..self.peer.reset_cycles() {
            self.set_clock(false);
            let linked = self.peer.reset_cycle(&self.model, &mut self.bytes);
            linked.context("during a reset")?;
            self.set_clock(true);
        }
        self.rst.set(false);
        self.recorder.reset();
        self.packets = Packets::default();
        self.sent_cycles.fill(None);
        Ok(())
    }

    /// Tells an FT245 link's chip what its host is doing from now on. At first it is reading.
    pub fn set_host(&mut self, host: Host) {
        self.peer.set_host(host);
    }

    /// Runs with the inputs as they are. Fails if the emitter breaks its link's protocol.
    pub fn run(&mut self, cycles: u64) -> Result<()> {
        (0..cycles).try_for_each(|_| self.cycle())
    }

    /// Runs a bare emitter on random inputs. In each cycle, each event fires with `chance`.
    pub fn run_random(&mut self, cycles: u64, chance: f32) -> Result<()> {
        for _ in 0..cycles {
            for probe in self.recorder.probes() {
                probe.drive(&mut self.random, chance);
            }
            self.cycle()?;
        }
        self.recorder.probes().for_each(Probe::release);
        Ok(())
    }

    /// Runs until the emitter has sent or reported all that was recorded so far, and stops between
    /// two packets. This ends the run.
    ///
    /// Counters never stop, so the emitter is never done. Of the samples that fall due meanwhile,
    /// the record keeps those that the packets sent have covered.
    pub fn drain(&mut self) -> Result<()> {
        let owed_cycles = self.recorder.latest_cycles.clone();
        let (kept, limit) = (
            self.recorder.records.len(),
            self.recorder.cycle + DRAIN_LIMIT_CYCLES,
        );
        while !self.has_sent(&owed_cycles, kept) {
            ensure!(
                self.recorder.cycle < limit,
                "the emitter does not drain: its streams have sent up to cycles {:?} of {owed_cycles:?}",
                self.sent_cycles
            );
            self.cycle()?;
        }
        let mut late = self.recorder.records.split_off(kept);
        late.retain(|record| Some(record.cycle) < self.sent_cycles[record.stream_id]);
        self.recorder.records.extend(late);
        Ok(())
    }

    /// The link's bytes since the last call.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        mem::take(&mut self.bytes)
    }

    /// What the design did since the last call, in order of cycle, stream and declaration.
    pub fn take_truth(&mut self) -> Vec<Record> {
        mem::take(&mut self.recorder.records)
    }

    /// Whether every stream has sent past the cycle that it owes. A packet may end in the very cycle
    /// of a drop that the next one reports, so none may end at a record from `first_late` on.
    fn has_sent(&self, owed_cycles: &[Option<u64>], first_late: usize) -> bool {
        let in_doubt = |record: &Record| Some(record.cycle) == self.sent_cycles[record.stream_id];
        self.packets.at_boundary()
            && self
                .sent_cycles
                .iter()
                .zip(owed_cycles)
                .all(|(sent, owed)| sent > owed)
            && !self.recorder.records[first_late..].iter().any(in_doubt)
    }

    #[inline]
    fn cycle(&mut self) -> Result<()> {
        self.set_clock(false);
        self.recorder.sample();
        let linked = self.follow_link();
        linked.with_context(|| format!("in cycle {}", self.recorder.cycle - 1))?;
        self.set_clock(true);
        Ok(())
    }

    #[inline]
    fn follow_link(&mut self) -> Result<()> {
        let known = self.bytes.len();
        self.peer.cycle(&self.model, &mut self.bytes)?;
        for &byte in &self.bytes[known..] {
            if let Some(sent) = self.packets.push(byte)? {
                let stream = self.sent_cycles.get_mut(sent.stream_id);
                *stream.context("a packet has an unknown stream id")? = Some(sent.end_cycle);
            }
        }
        Ok(())
    }

    #[inline]
    fn set_clock(&self, high: bool) {
        self.clk.set(high);
        self.model.eval();
    }
}
