//! Where reading can begin and still know the open spans and the states.

use hwtrace_analysis::{Checkpoint, Pass};

/// Past this many checkpoints or this much memory, every other one is let go.
const CHECKPOINTS: usize = 2048;
const BYTES: usize = 32 << 20;

#[derive(Clone)]
pub struct Checkpoints {
    list: Vec<Checkpoint>,
    bytes: usize,
    /// One is made in so many strides of the pass, and so many have gone by since the last.
    interval: u64,
    strides: u64,
    /// The time that they cover.
    pub reached: i64,
}

impl Checkpoints {
    pub fn new() -> Self {
        Self {
            list: Vec::new(),
            bytes: 0,
            interval: 1,
            strides: 0,
            reached: i64::MIN,
        }
    }

    /// Follows a pass that has read another stride.
    pub fn follow(&mut self, pass: &mut Pass) {
        if let Some(checkpoint) = pass.take_checkpoint() {
            self.bytes += checkpoint.bytes();
            self.list.push(checkpoint);
        }
        if self.list.len() > CHECKPOINTS || self.bytes > BYTES {
            let list = std::mem::take(&mut self.list);
            self.list = list.into_iter().skip(1).step_by(2).collect();
            self.bytes = self.list.iter().map(Checkpoint::bytes).sum();
            self.interval = self.interval.saturating_mul(2);
        }
        (self.reached, self.strides) = (pass.time(), self.strides + 1);
        if self.strides >= self.interval {
            self.strides = 0;
            pass.ask_for_checkpoint();
        }
    }

    /// The last one before `time`, however long before.
    pub fn before(&self, time: i64) -> Checkpoint {
        let earlier = &self.list[..self.list.partition_point(|it| it.time() < time)];
        earlier.last().cloned().unwrap_or(Checkpoint::START)
    }

    /// One shortly before `time`, which knows nothing if they have not reached that yet.
    pub fn near(&self, time: i64) -> Checkpoint {
        match time <= self.reached {
            true => self.before(time),
            false => Checkpoint::blank(time - 1),
        }
    }
}
