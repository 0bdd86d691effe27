//! The main loop: a data logger that writes to flash, a thermometer and the text log.

use std::ops::Range;

use fastrand::Rng;

use super::TICKS_PER_MS;
use super::backend::{self, SystemStream, at};
use super::events::{DriveState, Level, system};
use super::motor::Motor;

const LOG_ADDRESS: u32 = 0x0810_0000;
const LOG_BYTES: u64 = 1 << 20;
const SECTOR_BYTES: u64 = 64 << 10;
const PAGE_BYTES: u64 = 256;
const MASKED_TICKS: u64 = 3;
const AMBIENT_CELSIUS: f32 = 31.0;

#[derive(Clone, Copy)]
enum Flash {
    Waiting,
    Writing,
    Erasing,
}

pub struct System {
    pub stream: SystemStream,
    flash: Flash,
    /// When the flash next changes state.
    flash_tick: u64,
    masked_ticks: Range<u64>,
    logged_bytes: u64,
    celsius: f32,
    logged_state: DriveState,
}

impl System {
    pub fn new() -> Self {
        let mut stream = backend::system();
        stream.trace(system::log(Level::Info, "servo drive ready"));
        Self {
            stream,
            flash: Flash::Waiting,
            flash_tick: 2 * TICKS_PER_MS,
            masked_ticks: 0..0,
            logged_bytes: 0,
            celsius: AMBIENT_CELSIUS,
            logged_state: DriveState::Idle,
        }
    }

    pub fn masks_interrupts(&self, tick: u64) -> bool {
        self.masked_ticks.contains(&tick)
    }

    pub fn run(&mut self, tick: u64, motor: &Motor, random: &mut Rng) {
        at(&mut self.stream, tick, random.u64(12_000..13_000));
        if tick >= self.flash_tick {
            self.step_flash(tick, random);
        }
        if motor.state != self.logged_state {
            self.log_change(tick, motor);
        }
        if tick.is_multiple_of(50 * TICKS_PER_MS) {
            at(&mut self.stream, tick, 14_000).trace(system::logged_bytes(self.logged_bytes));
            let settles_at = AMBIENT_CELSIUS + motor.current_ma.last.abs() as f32 / 100.0;
            self.celsius += (settles_at - self.celsius) / 200.0;
            at(&mut self.stream, tick, 14_600).trace(system::temperature(self.celsius));
        }
    }

    fn step_flash(&mut self, tick: u64, random: &mut Rng) {
        let (flash, ticks) = match self.flash {
            Flash::Waiting => {
                self.stream.trace(system::flash_write_begin(self.address()));
                (Flash::Writing, random.u64(4..9))
            }
            Flash::Writing => self.end_write(tick, random),
            Flash::Erasing => {
                self.stream.trace(system::flash_erase_end(self.address()));
                (Flash::Waiting, 1)
            }
        };
        (self.flash, self.flash_tick) = (flash, tick + ticks);
    }

    fn end_write(&mut self, tick: u64, random: &mut Rng) -> (Flash, u64) {
        let page = self.address();
        self.stream.trace(system::flash_write_end(page));
        self.logged_bytes += PAGE_BYTES;
        if !self.logged_bytes.is_multiple_of(SECTOR_BYTES) {
            return (Flash::Waiting, random.u64(10..40));
        }
        let sector = self.address();
        at(&mut self.stream, tick, 13_400).trace(system::flash_erase_begin(sector));
        self.masked_ticks = tick + 1..tick + 1 + MASKED_TICKS;
        (Flash::Erasing, random.u64(40..70) * TICKS_PER_MS)
    }

    fn address(&self) -> u32 {
        LOG_ADDRESS + (self.logged_bytes % LOG_BYTES) as u32
    }

    fn log_change(&mut self, tick: u64, motor: &Motor) {
        let before = std::mem::replace(&mut self.logged_state, motor.state);
        let (level, message) = match (before, motor.state) {
            (_, DriveState::Accelerating) => {
                (Level::Info, format!("move at {} rpm", motor.target_rpm))
            }
            (_, DriveState::Tripped) => (Level::Error, "overcurrent: bridge disabled".into()),
            (DriveState::Tripped, _) => (Level::Info, "trip cleared".into()),
            (_, DriveState::Idle) => (Level::Info, "move complete".into()),
            _ => return,
        };
        at(&mut self.stream, tick, 13_700).trace(system::log(level, &message));
    }
}
