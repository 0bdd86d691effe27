//! The wait for all that a device held when its capture was told to stop.

use std::time::Duration;

use super::command::{Code, Command};
use super::device::{Device, TriggerState};

/// A device that runs this long without answering does not hear. The time is the device's own, since
/// a simulation's passes slowly.
const DEAF_AFTER_SECONDS: u64 = 3;

/// The longest wait for a packet, and for them all.
const SILENCE_LIMIT: Duration = Duration::from_secs(10);
const TOTAL_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Flush {
    began: Duration,
    began_cycle: u64,
    obeyed_cycle: Option<u64>,
    /// The streams' `ends`, and when they last changed.
    latest: (Vec<u64>, Duration),
}

pub(super) enum Progress {
    Waiting,
    Finished,
    GivenUp,
}

impl Flush {
    /// Its value tells its answer from that to any other flush.
    pub const COMMAND: Command = Command::to_all(Code::Flush, 1);

    pub fn begin(device: &Device, now: Duration) -> Self {
        Self {
            began: now,
            began_cycle: device.cycle(),
            obeyed_cycle: None,
            latest: (device.ends.clone(), now),
        }
    }

    pub fn obeyed(&mut self, cycle: u64) {
        self.obeyed_cycle.get_or_insert(cycle);
    }

    pub fn progress(&mut self, device: &Device, now: Duration) -> Progress {
        let is_fired = device
            .trigger
            .iter()
            .any(|t| t.state == TriggerState::Fired);
        let streams = device.ends.iter().zip(&device.histories);
        let mut sending = streams.filter(|(_, history)| is_fired || !**history);
        let is_draining = (device.trigger.iter()).any(|it| it.state == TriggerState::Draining);
        if let Some(cycle) = self.obeyed_cycle.filter(|_| !is_draining)
            && sending.all(|(&end, _)| end >= cycle.saturating_sub(1))
        {
            return Progress::Finished;
        }
        if self.latest.0 != device.ends {
            self.latest = (device.ends.clone(), now);
        }
        // After a reset there is nothing left to wait for.
        let Some(cycles) = device.cycle().checked_sub(self.began_cycle) else {
            return Progress::GivenUp;
        };
        let is_deaf = self.obeyed_cycle.is_none() && cycles / DEAF_AFTER_SECONDS > device.hz;
        if is_deaf || now - self.latest.1 >= SILENCE_LIMIT || now - self.began >= TOTAL_LIMIT {
            return Progress::GivenUp;
        }
        Progress::Waiting
    }
}
