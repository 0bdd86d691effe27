//! Finds the emitter in a chain, and scans its register without a pause.

use std::time::{Duration, Instant};

use super::adapter::{Adapter, failure};
use super::family::{Instruction, user_instruction};
use super::frame::{self, ASKS_PER_SENT_BYTE, Unframer};
use super::mpsse::{Mpsse, MpsseOptions};
use super::openocd::OpenOcd;
use crate::error::{JtagFault, LinkError};
use crate::link::{Link, Received, Reopen};
use crate::medium::{About, Medium};

/// Scans grow or shrink to last about this long. That hides the wait between two, and delays no event by much.
const SCAN_TIME: Duration = Duration::from_millis(16);
const FEWEST_ASKS: usize = 8 * ASKS_PER_SENT_BYTE;
const MOST_ASKS: usize = 32 << 10;

/// How to reach the emitter.
#[derive(Clone, Copy, Debug)]
pub struct JtagOptions {
    /// Without these, the way leads to OpenOCD's Tcl server.
    pub mpsse: Option<MpsseOptions>,
    /// The device's place in the chain, from 0 at TDO. Without it, the one that has an emitter.
    pub tap: Option<usize>,
}

/// An emitter that has answered.
pub struct JtagLink {
    options: JtagOptions,
    way: Box<dyn Link>,
    adapter: Box<dyn Adapter>,
    tck_hz: Option<u32>,
    asks: usize,
    unframer: Unframer,
    /// What has come, and has not been read.
    received: Vec<u8>,
}

impl JtagLink {
    /// `way` is a USB link in the mode for JTAG, or a connection to OpenOCD.
    pub fn open(way: Box<dyn Link>, options: JtagOptions) -> Result<Self, LinkError> {
        let mut link = Self {
            options,
            way,
            adapter: match options.mpsse {
                Some(options) => Box::new(Mpsse::new(options)),
                None => Box::new(OpenOcd::default()),
            },
            tck_hz: None,
            asks: FEWEST_ASKS,
            unframer: Unframer::default(),
            received: Vec::new(),
        };
        let (position, instruction) = link.find_emitter()?;
        link.adapter.select(&mut *link.way, position, instruction)?;
        link.tck_hz = link.adapter.begin(&mut *link.way)?;
        if let Some(hz) = link.tck_hz
            && !link.exchange(0, &[])?
        {
            return Err(link.failure(JtagFault::TooFast { hz }));
        }
        Ok(link)
    }

    fn find_emitter(&mut self) -> Result<(usize, Instruction), LinkError> {
        let idcodes = self.adapter.idcodes(&mut *self.way)?;
        if let Some(tap) = self.options.tap.filter(|&tap| tap >= idcodes.len()) {
            return Err(self.failure(JtagFault::NoSuchTap { tap, idcodes }));
        }
        let known = |(position, &idcode)| Some((position, user_instruction(idcode)?));
        let mut fpgas = Vec::from_iter(idcodes.iter().enumerate().filter_map(known));
        fpgas.retain(|(position, _)| self.options.tap.is_none_or(|tap| tap == *position));
        if fpgas.is_empty() {
            return Err(self.failure(JtagFault::UnknownDevices { idcodes }));
        }
        let mut found = Vec::new();
        for (position, instruction) in fpgas {
            self.adapter.select(&mut *self.way, position, instruction)?;
            found.extend(self.exchange(0, &[])?.then_some((position, instruction)));
        }
        match found[..] {
            [] => Err(self.failure(JtagFault::NoEmitter)),
            [only] => Ok(only),
            _ => Err(self.failure(JtagFault::SeveralEmitters {
                taps: found.iter().map(|it| it.0).collect(),
            })),
        }
    }

    /// Makes one scan, and tells whether an emitter has answered it.
    fn exchange(&mut self, asks: usize, sent: &[u8]) -> Result<bool, LinkError> {
        let request = frame::request(asks, sent);
        let answer = self.adapter.scan(&mut *self.way, &request)?;
        Ok(self.unframer.take(&answer, &mut self.received).is_some())
    }

    fn poll(&mut self) -> Result<(), LinkError> {
        let began = Instant::now();
        if !self.exchange(self.asks, &[])? {
            return Err(self.failure(JtagFault::NoEmitter));
        }
        let asks = match began.elapsed() {
            time if time < SCAN_TIME / 2 => self.asks * 2,
            time if time > SCAN_TIME * 2 => self.asks / 2,
            _ => self.asks,
        };
        self.asks = asks.clamp(FEWEST_ASKS, MOST_ASKS);
        Ok(())
    }

    fn failure(&self, fault: JtagFault) -> LinkError {
        failure(&*self.way, fault)
    }
}

impl Link for JtagLink {
    fn about(&self) -> About {
        About {
            name: format!("JTAG through {}", self.way.about().name),
            medium: Medium::Jtag,
            bytes_per_second: self.tck_hz.map(|hz| u64::from(hz) / 8),
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        if self.received.is_empty()
            && let Err(error) = self.poll()
        {
            let cause = error.to_string();
            return Ok(Received::Gone { cause });
        }
        let count = self.received.len().min(buffer.len());
        buffer[..count].copy_from_slice(&self.received[..count]);
        self.received.drain(..count);
        Ok(Received::Bytes(count))
    }

    /// Whether the emitter is still there shows at the next read.
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        for part in bytes.chunks(self.asks / ASKS_PER_SENT_BYTE) {
            self.exchange(part.len() * ASKS_PER_SENT_BYTE, part)?;
        }
        Ok(())
    }

    fn reopener(&self) -> Option<Reopen> {
        let (reopen, options) = (self.way.reopener()?, self.options);
        Some(Box::new(move || {
            Ok(Box::new(Self::open(reopen()?, options)?))
        }))
    }
}
