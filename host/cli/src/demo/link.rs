//! The demo device as a link, which runs it in step with the host's clock.

use std::collections::VecDeque;
use std::thread;
use std::time::{Duration, Instant};

use hwtrace_link::{About, Link, LinkError, Medium, Received};

use super::{Demo, LINK_BYTES_PER_SECOND};

const STEP: Duration = Duration::from_millis(20);

pub struct DemoLink {
    /// `None` once it has sent its last packets.
    device: Option<Demo>,
    powered_on: Instant,
    /// How far the device has run, and how far it is to run.
    time: Duration,
    duration: Duration,
    unread: VecDeque<u8>,
}

impl DemoLink {
    pub fn new(lossy: bool, duration: Duration) -> Self {
        Self {
            device: Some(Demo::new(lossy)),
            powered_on: Instant::now(),
            time: Duration::ZERO,
            duration,
            unread: VecDeque::new(),
        }
    }

    fn step(&mut self, mut device: Demo) {
        let mut sent = Vec::new();
        if self.time < self.duration {
            self.time = self.duration.min(self.time + STEP);
            thread::sleep(self.time.saturating_sub(self.powered_on.elapsed()));
            device.run_until(self.time, &mut sent);
            self.device = Some(device);
        } else {
            device.finish(&mut sent);
        }
        self.unread = sent.into();
    }
}

impl Link for DemoLink {
    fn about(&self) -> About {
        About {
            name: "the demo device".into(),
            medium: Medium::Demo,
            bytes_per_second: Some(LINK_BYTES_PER_SECOND),
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        if self.unread.is_empty() {
            match self.device.take() {
                Some(device) => self.step(device),
                None => return Ok(Received::End),
            }
        }
        let count = std::io::Read::read(&mut self.unread, buffer).unwrap_or(0);
        Ok(Received::Bytes(count))
    }

    fn stop(&mut self) -> bool {
        self.duration = self.time;
        true
    }
}
