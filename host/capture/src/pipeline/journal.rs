//! A device's notices on their way to the log.

use crate::amount::{Moment, system_time};
use crate::notice::{Notice, Stamped};
use crate::packet::Damage;

#[derive(Default)]
pub struct Journal {
    device: String,
    /// The time of the input that is being worked on.
    pub now: Moment,
    notices: Vec<Stamped>,
    /// Corrupt packets come in floods, so they are logged together: how many, and the last.
    corrupt: Option<(u64, Damage)>,
    /// The last warning that is not to be logged twice running.
    last_warning: Option<Notice>,
}

impl Journal {
    pub fn new(device: &str) -> Self {
        Self {
            device: device.into(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, notice: Notice) {
        self.add_at(self.now, notice);
    }

    /// For what a packet shows that arrived at another time.
    pub fn add_at(&mut self, time: Moment, notice: Notice) {
        self.close_flood();
        self.notices.push(Stamped {
            time: system_time(time),
            device: self.device.clone(),
            notice,
        });
    }

    /// Adds a warning, unless it was the last that was added so.
    pub fn add_unless_repeated(&mut self, warning: Notice) {
        if self.last_warning.replace(warning.clone()).as_ref() != Some(&warning) {
            self.add(warning);
        }
    }

    pub fn add_corrupt(&mut self, damage: Damage) {
        let earlier = self.corrupt.map_or(0, |(count, _)| count);
        self.corrupt = Some((earlier + 1, damage));
    }

    /// Takes back so many of those, as far as they have not been logged.
    pub fn withdraw_corrupt(&mut self, count: u64) {
        let more = self.corrupt.filter(|(unlogged, _)| *unlogged > count);
        self.corrupt = more.map(|(unlogged, damage)| (unlogged - count, damage));
    }

    pub fn close_flood(&mut self) {
        if let Some((count, damage)) = self.corrupt.take() {
            let cause = damage.to_string();
            self.add(Notice::PacketsCorrupt { count, cause });
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.notices.is_empty()
    }

    pub fn take(&mut self) -> Vec<Stamped> {
        std::mem::take(&mut self.notices)
    }
}
