//! An open device.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rusb::{Context, Error};

use super::claim::Claim;
use super::ftdi;
use super::open::Target;
use super::options::UsbOptions;
use super::ring::Ring;
use crate::error::{LinkError, SystemError};
use crate::link::{Link, News, POLL_INTERVAL, Received, Reopen, SEND_TIMEOUT};
use crate::medium::{About, Medium, UsbSetup};
use crate::system;

/// How soon a quiet transfer is called back, once a device has been found to send no short packets.
const EAGER_FLUSH_AFTER: Duration = Duration::from_millis(250);

/// How long the transfers get to come back when the link winds down.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

/// An endpoint that stalls so many times without a byte in between is given up on.
const MAX_STALLS: u32 = 3;

/// Silence this long after a stall was cleared is a warning, and no more: the device may be idle.
const RESUME_TIMEOUT: Duration = Duration::from_secs(5);

/// An open device, with reads queued.
pub struct UsbLink {
    target: Target,
    /// Comes before `claim`, so that its transfers are back before the interface is released.
    ring: Ring,
    claim: Claim,
    /// Set while the transfers are being called back.
    draining: Option<Drain>,
    last_transfer: Instant,
    flush_after: Duration,
    stalls: u32,
    /// When a stall was cleared, until bytes come or their absence has been reported.
    stall_cleared: Option<Instant>,
    /// Overruns come in floods, so they are told together.
    overruns: u64,
    overruns_told: Instant,
}

#[derive(Clone, Copy)]
enum Drain {
    Stopped,
    Failed(Error),
}

impl UsbLink {
    /// Opens the one device that `options` mean, for our use alone.
    pub fn open(options: UsbOptions) -> Result<Self, LinkError> {
        Self::claim(Target::find(options)?)
    }

    fn claim((target, device): (Target, rusb::Device<Context>)) -> Result<Self, LinkError> {
        Self::start(target.clone(), &device).map_err(|error| target.failure(error))
    }

    fn start(target: Target, device: &rusb::Device<Context>) -> rusb::Result<Self> {
        let claim = Claim::new(device, target.plan)?;
        let endpoint = target.plan.pipe.endpoint;
        let mut link = Self {
            ring: Ring::new(Arc::clone(&claim.handle), endpoint, target.transfers()),
            flush_after: target.flush_after(),
            target,
            claim,
            draining: None,
            last_transfer: Instant::now(),
            stalls: 0,
            stall_cleared: None,
            overruns: 0,
            overruns_told: Instant::now(),
        };
        link.claim.prepare()?;
        link.ring.fill()?;
        link.claim.start()?;
        Ok(link)
    }

    /// Copies the next transfer's data to `buffer` and queues it again, if one ends in time.
    fn take(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let plan = self.target.plan;
        let is_overdue = system::CANCEL_KEEPS_BYTES
            && plan.chip.is_none()
            && self.last_transfer.elapsed() >= self.flush_after;
        if is_overdue {
            self.ring.cancel_oldest();
        }
        let (bytes, status) = self.ring.take(POLL_INTERVAL)?;
        let (length, overruns) = match plan.chip {
            Some(_) => ftdi::unwrap(bytes, plan.pipe.packet_bytes, buffer),
            None => {
                buffer[..bytes.len()].copy_from_slice(bytes);
                (bytes.len(), 0)
            }
        };
        self.overruns += overruns;
        self.last_transfer = Instant::now();
        if length > 0 {
            (self.stalls, self.stall_cleared) = (0, None);
            if is_overdue && length.is_multiple_of(plan.pipe.packet_bytes) {
                self.flush_after = self.flush_after.min(EAGER_FLUSH_AFTER);
            }
        }
        if self.draining.is_none()
            && let Err(error) = status.and_then(|()| self.ring.fill())
        {
            self.drain(Drain::Failed(error));
        }
        Some(length)
    }

    fn drain(&mut self, why: Drain) {
        self.ring.cancel_all();
        self.stall_cleared = None;
        (self.draining, self.last_transfer) = (Some(why), Instant::now());
    }

    /// What becomes of the link once its transfers are back, or have had their time.
    fn drained(&mut self, why: Drain) -> Result<Received, LinkError> {
        let name = &self.target.name;
        let cause = match why {
            Drain::Stopped => return Ok(Received::End),
            Drain::Failed(Error::Pipe) if self.ring.is_empty() => return self.clear_stall(),
            // Transfers are taken in order, so new ones would wait behind these for ever.
            Drain::Failed(Error::Pipe) => {
                format!("{name} stalled, and its reads could not be cancelled")
            }
            Drain::Failed(Error::NoDevice) => format!("{name} went away"),
            // Most host controllers fail a transfer before they notice that the plug is out.
            Drain::Failed(Error::Io) => format!("{name} stopped answering"),
            Drain::Failed(error) => format!("a transfer from {name} failed: {error}"),
        };
        Ok(Received::Gone { cause })
    }

    fn clear_stall(&mut self) -> Result<Received, LinkError> {
        let name = &self.target.name;
        self.stalls += 1;
        let cleared = self.claim.handle.clear_halt(self.target.plan.pipe.endpoint);
        if self.stalls == MAX_STALLS || cleared == Err(Error::Pipe) {
            return Err(LinkError::Stalled { name: name.clone() });
        }
        let message = format!("{name} stalled; clearing that");
        (self.draining, self.stall_cleared) = (None, Some(Instant::now()));
        if let Err(error) = cleared.and_then(|()| self.ring.fill()) {
            self.drain(Drain::Failed(error));
        }
        Ok(Received::News(News::Warning(message)))
    }

    /// Gives a warning, once, if no byte has followed the clearing of a stall in time.
    fn silence_after_stall(&mut self) -> Option<News> {
        self.stall_cleared
            .take_if(|cleared| cleared.elapsed() >= RESUME_TIMEOUT)?;
        let message = format!(
            "nothing has come from {} in the {} s since its stall was cleared; \
             if it should be sending, plug it in again",
            self.target.name,
            RESUME_TIMEOUT.as_secs()
        );
        Some(News::Warning(message))
    }
}

impl Link for UsbLink {
    fn about(&self) -> About {
        let setup = self.target.plan.setup;
        About {
            name: self.target.name.clone(),
            medium: Medium::Usb(setup),
            bytes_per_second: match setup {
                UsbSetup::Uart { baud } => Some(u64::from(baud) / 10),
                _ => None,
            },
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        let is_due = self.draining.is_some() || self.overruns_told.elapsed() >= POLL_INTERVAL;
        if self.overruns > 0 && is_due {
            self.overruns_told = Instant::now();
            let count = std::mem::take(&mut self.overruns);
            return Ok(Received::News(News::Overrun { count }));
        }
        let length = self.take(buffer);
        let is_over = self.ring.is_empty() || self.last_transfer.elapsed() >= DRAIN_TIMEOUT;
        match (length, self.draining) {
            (None, Some(why)) if is_over => self.drained(why),
            (None | Some(0), _) => Ok(self
                .silence_after_stall()
                .map_or(Received::Bytes(0), Received::News)),
            (Some(length), _) => Ok(Received::Bytes(length)),
        }
    }

    fn send(&mut self, mut bytes: &[u8]) -> Result<(), LinkError> {
        let name = &self.target.name;
        let endpoint = self.target.plan.pipe.out_endpoint;
        let endpoint = endpoint.ok_or_else(|| LinkError::NoOutEndpoint { name: name.clone() })?;
        while !bytes.is_empty() {
            let written = self.claim.handle.write_bulk(endpoint, bytes, SEND_TIMEOUT);
            bytes = &bytes[written.map_err(|error| LinkError::Write {
                name: name.clone(),
                medium: self.about().medium,
                cause: SystemError::other(error),
            })?..];
        }
        Ok(())
    }

    fn stop(&mut self) -> bool {
        self.drain(Drain::Stopped);
        true
    }

    fn reopener(&self) -> Option<Reopen> {
        let target = self.target.clone();
        Some(Box::new(move || {
            Ok(Box::new(Self::claim(target.find_again()?)?))
        }))
    }
}
