//! The current loop, and a motor that makes one move after another.

use fastrand::Rng;

use super::backend::{self, MotorStream, at};
use super::events::{DriveState, motor};
use super::gauge::Gauge;
use super::{TICKS_PER_MS, TICKS_PER_SECOND};

const CURRENT_LIMIT_MA: i32 = 12_000;
/// Six sectors for each of 21 pole pairs.
const COMMUTATIONS_PER_TURN: u64 = 126;
const TICKS_PER_MINUTE: u64 = 60 * TICKS_PER_SECOND;

pub struct Motor {
    pub stream: MotorStream,
    pub state: DriveState,
    pub rpm: i32,
    pub target_rpm: i32,
    pub current_ma: Gauge,
    /// When a state that lasts for a time ends.
    until_tick: u64,
    /// How far the rotor is into its sector, out of `TICKS_PER_MINUTE`.
    progress: u64,
    sector: u8,
    missed_loops: u64,
}

impl Motor {
    pub fn new() -> Self {
        Self {
            stream: backend::motor(),
            state: DriveState::Idle,
            rpm: 0,
            target_rpm: 0,
            current_ma: Gauge::default(),
            until_tick: 100 * TICKS_PER_MS,
            progress: 0,
            sector: 0,
            missed_loops: 0,
        }
    }

    pub fn is_driven(&self) -> bool {
        !matches!(self.state, DriveState::Idle | DriveState::Tripped)
    }

    pub fn run(&mut self, tick: u64, interrupts_masked: bool, random: &mut Rng) {
        if interrupts_masked {
            // With nothing to regulate it, the current climbs.
            self.missed_loops += 1;
            self.current_ma.set(self.current_ma.last * 8 / 7);
            return;
        }
        let before = self.state;
        // The loop slows down to save power while the bridge is off.
        if self.is_driven() || tick.is_multiple_of(4) {
            self.current_loop(tick, random);
        }
        self.missed_loops = 0;
        self.follow_profile(tick, random);
        if self.state != before || tick.is_multiple_of(250 * TICKS_PER_MS) {
            at(&mut self.stream, tick, 4200).trace(motor::drive_state(self.state));
        }
        if tick.is_multiple_of(TICKS_PER_MS) {
            let Gauge { min, max, last } = self.current_ma.end_period();
            at(&mut self.stream, tick, 4400).trace(motor::phase_current_ma(min, max, last));
        }
        self.commutate(tick, random);
    }

    /// The interrupts of a loose Hall sensor.
    pub fn chatter(&mut self, tick: u64, glitches: u64) {
        for glitch in 0..glitches {
            let pins = if glitch % 2 == 0 { 0b111 } else { 0b101 };
            at(&mut self.stream, tick, 11_000 + 120 * glitch).trace(motor::hall_glitch(pins));
        }
    }

    fn current_loop(&mut self, tick: u64, random: &mut Rng) {
        let begin = random.u64(12..60);
        at(&mut self.stream, tick, begin).trace(motor::current_loop_begin());
        if self.current_ma.last > CURRENT_LIMIT_MA {
            self.trip(tick);
        }
        self.current_ma
            .set(self.demand_ma() + random.i32(-120..=120));
        let work = if self.is_driven() { 1900 } else { 400 };
        let cache_misses = if random.u8(..50) == 0 {
            random.u64(..1600)
        } else {
            0
        };
        let end = begin + work + random.u64(..300) + cache_misses;
        at(&mut self.stream, tick, end).trace(motor::current_loop_end());
    }

    fn trip(&mut self, tick: u64) {
        let late_us = self.missed_loops * 1000 / TICKS_PER_MS;
        let stream = at(&mut self.stream, tick, 300);
        stream.trace(motor::overcurrent(
            self.current_ma.last,
            CURRENT_LIMIT_MA,
            late_us,
        ));
        self.state = DriveState::Tripped;
    }

    fn demand_ma(&self) -> i32 {
        match self.state {
            DriveState::Idle | DriveState::Tripped => 0,
            DriveState::Accelerating => 3000 + self.rpm,
            DriveState::Cruising => 500 + self.rpm / 3,
            DriveState::Braking => -2000 - self.rpm / 2,
        }
    }

    fn follow_profile(&mut self, tick: u64, random: &mut Rng) {
        match self.state {
            DriveState::Idle if tick >= self.until_tick => {
                self.target_rpm = 100 * random.i32(20..=60);
                self.state = DriveState::Accelerating;
            }
            DriveState::Accelerating if self.rpm < self.target_rpm => self.rpm += 1,
            DriveState::Accelerating => self.stay(DriveState::Cruising, tick, random),
            DriveState::Cruising if tick >= self.until_tick => {
                self.target_rpm = 0;
                self.state = DriveState::Braking;
            }
            DriveState::Braking if self.rpm > 0 => self.rpm = (self.rpm - 2).max(0),
            DriveState::Tripped if self.rpm > 0 => self.rpm -= 1,
            DriveState::Braking | DriveState::Tripped => self.stay(DriveState::Idle, tick, random),
            DriveState::Idle | DriveState::Cruising => {}
        }
    }

    fn stay(&mut self, state: DriveState, tick: u64, random: &mut Rng) {
        self.state = state;
        self.until_tick = tick + random.u64(250..900) * TICKS_PER_MS;
    }

    fn commutate(&mut self, tick: u64, random: &mut Rng) {
        self.progress += u64::from(self.rpm.unsigned_abs()) * COMMUTATIONS_PER_TURN;
        let mut cycles = 4600;
        while self.progress >= TICKS_PER_MINUTE {
            self.progress -= TICKS_PER_MINUTE;
            self.sector = (self.sector + 1) % 6;
            cycles += random.u64(500..3000);
            let measured_rpm = self.rpm + random.i32(-4..=4);
            at(&mut self.stream, tick, cycles).trace(motor::commutation(self.sector, measured_rpm));
        }
    }
}
