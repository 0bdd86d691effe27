//! The device behind `capture --demo`: a model of a servo drive's firmware, traced with
//! `hwtrace-firmware`. The model is deterministic, reads no clock and does no I/O.
//!
//! It has a fault to find. Erasing a flash sector masks interrupts for three periods of the current
//! loop. That is harmless, unless the motor is near the end of a hard acceleration: then the current
//! runs away and the drive trips.
//!
//! | Module | Job |
//! |---|---|
//! | `events` | what the firmware traces |
//! | `motor`, `can`, `system` | the workload of each stream |
//! | `gauge` | a value's range over a period |
//! | `backend` | each stream's clock and back end |
//! | `uart` | the link, which drains the back ends |
//! | `mishaps` | what goes wrong in the lossy demo |
//! | `link` | the device as a capture sees it, in real time |

mod backend;
mod can;
mod events;
mod gauge;
mod link;
mod mishaps;
mod motor;
mod system;
#[cfg(test)]
mod tests;
mod uart;

use std::time::Duration;

use fastrand::Rng;
use hwtrace_firmware::backend::Blocking;
use hwtrace_firmware::{Backend, Stream, StreamClass};

use backend::{Clock, Fifo, TIMEOUTS, at};
use can::Can;
pub use link::DemoLink;
use mishaps::Mishaps;
use motor::Motor;
use system::System;
use uart::Uart;

/// The capacity of the modelled link: a UART at 12 Mbaud.
pub const LINK_BYTES_PER_SECOND: u64 = 1_200_000;

const CLOCK_HZ: u64 = 160_000_000;

/// The model advances in ticks, each one period of the current loop.
const TICKS_PER_SECOND: u64 = 10_000;
const TICKS_PER_MS: u64 = TICKS_PER_SECOND / 1000;
const CYCLES_PER_TICK: u64 = CLOCK_HZ / TICKS_PER_SECOND;

/// Chosen so that the drive trips once in the demo's default ten seconds.
const SEED: u64 = 3;

/// The device, from power-on.
pub struct Demo {
    tick: u64,
    random: Rng,
    motor: Motor,
    can: Can,
    system: System,
    uart: Uart,
    mishaps: Option<Mishaps>,
}

impl Demo {
    /// A device that loses nothing or, if `lossy`, one that overflows its buffers now and then and
    /// whose link drops and damages packets.
    pub fn new(lossy: bool) -> Demo {
        Demo {
            tick: 0,
            random: Rng::with_seed(SEED),
            motor: Motor::new(),
            can: Can::new(),
            system: System::new(),
            uart: Uart::default(),
            mishaps: lossy.then(Mishaps::new),
        }
    }

    /// Runs up to `time` since power-on, and appends what the link delivered. The bytes do not
    /// depend on how the time is divided between calls.
    pub fn run_until(&mut self, time: Duration, link: &mut Vec<u8>) {
        let ticks = time.as_nanos() * u128::from(TICKS_PER_SECOND) / 1_000_000_000;
        while u128::from(self.tick) < ticks {
            self.run_firmware();
            self.transmit((LINK_BYTES_PER_SECOND / TICKS_PER_SECOND) as usize, link);
            self.tick += 1;
        }
    }

    /// Closes the last packets, and appends all that was still to be sent.
    ///
    /// Every stream ends with an undamaged packet, so that the host can count every loss.
    pub fn finish(&mut self, link: &mut Vec<u8>) {
        self.mishaps = None;
        self.transmit(usize::MAX, link);
        sign_off(&mut self.motor.stream);
        sign_off(&mut self.can.stream);
        sign_off(&mut self.system.stream);
        self.transmit(usize::MAX, link);
    }

    fn run_firmware(&mut self) {
        let (tick, random) = (self.tick, &mut self.random);
        let masked = self.system.masks_interrupts(tick);
        self.motor.run(tick, masked, random);
        if !masked {
            self.can.run(tick, &self.motor, random);
        }
        self.system.run(tick, &self.motor, random);
        if let Some(mishaps) = &mut self.mishaps {
            self.motor.chatter(tick, mishaps.sensor_glitches(tick));
        }
        let end = CYCLES_PER_TICK - 1;
        at(&mut self.motor.stream, tick, end).poll(TIMEOUTS.announce_every(CLOCK_HZ));
        at(&mut self.can.stream, tick, end).poll(TIMEOUTS);
        at(&mut self.system.stream, tick, end).poll(TIMEOUTS);
    }

    fn transmit(&mut self, budget_bytes: usize, link: &mut Vec<u8>) {
        let motor = &mut self.motor.stream;
        self.uart.transmit(budget_bytes, link, || {
            // The interrupt at a transfer's end.
            motor.backend_mut().dma_mut().complete();
            motor.poll(TIMEOUTS);
            // By priority: a storm on the motor's stream must not starve the quieter ones.
            let Blocking(Fifo(written)) = self.system.stream.backend_mut();
            let mut packet = written
                .pop_front()
                .or_else(|| self.can.stream.backend_mut().take_oldest().map(Vec::from))
                .or_else(|| motor.backend_mut().dma_mut().grant())?;
            if let Some(mishaps) = &mut self.mishaps {
                mishaps.damage(self.tick, &mut packet);
            }
            Some(packet)
        });
    }
}

/// Sends the open packet, or else an empty one. The stream's back end must be idle.
fn sign_off(stream: &mut Stream<impl StreamClass<Clock>, Clock, impl Backend>) {
    // A report of discards takes the DMA channel, and the other buffer is then still free.
    stream.open_packet();
    stream.close_packet();
}
