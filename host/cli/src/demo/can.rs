//! The CAN bus, on which a controller sends set points and the drive answers with its status.

use fastrand::Rng;

use super::TICKS_PER_MS;
use super::backend::{self, CanStream, at};
use super::events::can;
use super::motor::Motor;

const SET_POINT_ID: u16 = 0x205;
const STATUS_ID: u16 = 0x185;

pub struct Can {
    pub stream: CanStream,
    frames: u64,
    set_point_tick: u64,
    status_tick: Option<u64>,
}

impl Can {
    pub fn new() -> Self {
        Self {
            stream: backend::can(),
            frames: 0,
            set_point_tick: 3,
            status_tick: None,
        }
    }

    pub fn run(&mut self, tick: u64, motor: &Motor, random: &mut Rng) {
        let stream = at(&mut self.stream, tick, random.u64(5000..11_000));
        if tick >= self.set_point_tick {
            stream.trace(can::can_rx(SET_POINT_ID, motor.target_rpm));
            self.frames += 1;
            self.set_point_tick = tick + if motor.is_driven() { 5 } else { 20 };
            self.status_tick = Some(tick + random.u64(1..4));
        } else if self.status_tick.take_if(|due| tick >= *due).is_some() {
            let status = motor.current_ma.last << 16 | motor.rpm;
            stream.trace(can::can_tx(STATUS_ID, &status.to_le_bytes()));
            self.frames += 1;
        }
        if tick.is_multiple_of(10 * TICKS_PER_MS) {
            at(stream, tick, 11_500).trace(can::can_frames(self.frames));
        }
    }
}
