//! Runs `spans.toml` in Verilator, and keeps the record of what its pins were given.

use std::collections::VecDeque;

use crc::{CRC_32_ISO_HDLC, Crc};
use fastrand::Rng;
use hwtrace_sim::designs::SPANS;
use hwtrace_sim::{Bench, Model, Pin, Stalls};

use super::spans::{Driver, LIVE, Lives, PAST, SHAPES};

pub const CYCLE_NS: u64 = 10;
pub const CYCLE_PS: u64 = 1000 * CYCLE_NS;
/// Odd, so that the two clocks never share an edge.
const FAR_START_PS: u64 = 1;
const FAR_CYCLE_PS: u64 = 6400;
/// Each stream has closed its first packet by then, and the trigger has had time to fire.
pub const FIRST_WORK_CYCLE: u64 = 64;
const WORK_CYCLES: u64 = 50_000;
/// Then no span begins or ends, so those that are open hang.
const TAIL_CYCLES: u64 = 10_000;

/// A late host has joined by then. It could not know what a command had done before.
const JOIN_CYCLES: u64 = 12_000;

const ENABLE: u8 = 1;
const DISABLE: u8 = 2;
const FLUSH: u8 = 4;
const ARM: u8 = 5;
/// How many sources the host can switch.
const SOURCES: u16 = 20;

/// What happens besides the work.
#[derive(Clone, Copy, Debug)]
pub struct Steering {
    pub stalls: Stalls,
    /// Whether the trigger fires now and then, rather than once at the start.
    pub rearms: bool,
    pub switches_sources: bool,
}

/// What a stream's other sources were given, cycle by cycle.
pub struct Signals {
    /// Begins their names.
    pub prefix: &'static str,
    pub stream: usize,
    pub phase: Vec<u8>,
    pub bytes: Vec<u8>,
    pub valid: Vec<bool>,
    pub ready: Vec<bool>,
    pub tick: Vec<bool>,
}

pub struct Record {
    /// One for each of [`SHAPES`].
    pub lives: Vec<Lives>,
    pub signals: [Signals; 2],
    /// All that the link carried.
    pub link: Vec<u8>,
    /// How much of that a late host may miss.
    pub early_bytes: usize,
    pub cycles: u64,
}

pub fn simulate(steering: Steering, random: &mut Rng) -> Record {
    let mut bench = Bench::new(&SPANS, steering.stalls, random.u64(..)).unwrap();
    let [far_clk, far_rst] = ["far_clk", "far_rst"].map(|name| bench.model().pin(name));
    let far_edge = |model: &Model| {
        for level in [false, true] {
            far_clk.set(level);
            model.eval();
        }
    };
    far_rst.set(true);
    far_edge(bench.model());
    far_rst.set(false);
    // The synchronizers power up at random, and the far side's queue must be seen to be empty.
    (0..4).for_each(|_| bench.reset().unwrap());

    let mut drivers = SHAPES
        .each_ref()
        .map(|shape| Driver::new(bench.model(), shape));
    let mut signals = [("live", LIVE), ("past", PAST)].map(|s| SignalDriver::new(bench.model(), s));
    let mut host = Host::new(bench.model(), steering);
    let (mut link, mut far_ps) = (Vec::new(), FAR_START_PS);
    let (cycles, mut early_bytes) = (WORK_CYCLES + TAIL_CYCLES, 0);
    for cycle in 0..cycles {
        let is_working = (FIRST_WORK_CYCLE..WORK_CYCLES).contains(&cycle);
        while far_ps < cycle * CYCLE_PS {
            drivers
                .iter_mut()
                .for_each(|it| it.step(true, far_ps, is_working, random));
            far_edge(bench.model());
            far_ps += FAR_CYCLE_PS;
        }
        drivers
            .iter_mut()
            .for_each(|it| it.step(false, cycle * CYCLE_PS, is_working, random));
        signals.iter_mut().for_each(|it| it.step(random));
        host.step(cycle, &link, random);
        bench.run(1).unwrap();
        link.extend(bench.take_bytes());
        if cycle < JOIN_CYCLES {
            early_bytes = link.len();
        }
    }
    Record {
        lives: drivers.map(|driver| driver.lives).into(),
        signals: signals.map(|driver| driver.signals),
        link,
        early_bytes,
        cycles,
    }
}

struct SignalDriver {
    pins: [Pin; 5],
    signals: Signals,
}

impl SignalDriver {
    fn new(model: &Model, (prefix, stream): (&'static str, usize)) -> Self {
        let ports = ["phase", "bytes_add", "bus_valid", "bus_ready", "tick_valid"];
        Self {
            pins: ports.map(|port| model.pin(&format!("{prefix}_{port}"))),
            signals: Signals {
                prefix,
                stream,
                phase: Vec::new(),
                bytes: Vec::new(),
                valid: Vec::new(),
                ready: Vec::new(),
                tick: Vec::new(),
            },
        }
    }

    fn step(&mut self, random: &mut Rng) {
        let [phase, bytes, valid, ready, tick] = &self.pins;
        for (pin, chance) in [(phase, 0.004), (bytes, 0.01), (valid, 0.05), (ready, 0.05)] {
            if random.f32() < chance {
                pin.set(random.u64(..));
            }
        }
        tick.set(random.f32() < 0.004);
        let signals = &mut self.signals;
        signals.phase.push(phase.get() as u8);
        signals.bytes.push(bytes.get() as u8);
        signals.valid.push(valid.is_high());
        signals.ready.push(ready.is_high());
        signals.tick.push(tick.is_high());
    }
}

/// Fires the trigger and sends commands.
struct Host {
    steering: Steering,
    pins: [Pin; 5],
    unsent: VecDeque<u8>,
    firings: u32,
    was_fired: bool,
    off: Option<u16>,
}

impl Host {
    fn new(model: &Model, steering: Steering) -> Self {
        let ports = [
            "trigger_in",
            "trigger_out",
            "s_axis_tdata",
            "s_axis_tvalid",
            "s_axis_tready",
        ];
        Self {
            steering,
            pins: ports.map(|port| model.pin(port)),
            unsent: VecDeque::new(),
            firings: 0,
            was_fired: false,
            off: None,
        }
    }

    fn step(&mut self, cycle: u64, link: &[u8], random: &mut Rng) {
        let is_fired = self.pins[1].is_high();
        self.firings += u32::from(is_fired && !self.was_fired);
        self.was_fired = is_fired;
        // A command needs the UUID, from the first packet.
        if let Some(uuid) = link.get(4..20) {
            let command = self.command(cycle, random);
            self.unsent
                .extend(command.iter().flat_map(|&command| frame(command, uuid)));
        }
        let [trigger_in, _, data, valid, ready] = &self.pins;
        trigger_in.set(match self.steering.rearms {
            true => cycle % 16_000 == 12_000 || random.u32(..20_000) == 0,
            false => cycle == 1,
        });
        valid.set(!self.unsent.is_empty());
        data.set(self.unsent.front().copied().unwrap_or(0));
        self.unsent.pop_front_if(|_| ready.is_high());
    }

    fn command(&mut self, cycle: u64, random: &mut Rng) -> Option<(u8, u16, u32)> {
        if cycle == WORK_CYCLES + TAIL_CYCLES / 2 {
            return Some((FLUSH, 0, 0));
        }
        if cycle < JOIN_CYCLES {
            return None;
        }
        if self.steering.rearms && self.was_fired && random.u32(..3000) == 0 {
            return Some((ARM, 0, self.firings));
        }
        if !self.steering.switches_sources || random.u32(..1500) != 0 {
            return None;
        }
        Some(match self.off.take() {
            Some(source) => (ENABLE, source, 0),
            None => (DISABLE, *self.off.insert(random.u16(..=SOURCES)), 0),
        })
    }
}

/// A command as the wire format frames it.
fn frame((code, source, value): (u8, u16, u32), uuid: &[u8]) -> Vec<u8> {
    let mut bytes = [&[code][..], &source.to_le_bytes(), &value.to_le_bytes()].concat();
    let check = Crc::<u32>::new(&CRC_32_ISO_HDLC)
        .checksum(&bytes)
        .to_le_bytes();
    bytes.extend(check.iter().zip(uuid).map(|(check, key)| check ^ key));
    let escaped = bytes.into_iter().flat_map(|byte| match byte {
        0xC0 => vec![0xDB, 0xDC],
        0xDB => vec![0xDB, 0xDD],
        _ => vec![byte],
    });
    [0xC0].into_iter().chain(escaped).chain([0xC0]).collect()
}
