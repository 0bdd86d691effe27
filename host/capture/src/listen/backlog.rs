//! The latest packets of a capture.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use crate::tap::{Batch, Inlet, Tap};

/// All that is kept.
const KEPT_BYTES: usize = 64 << 20;

/// How far a listener reads back, to learn the states and the open spans.
const LEAD_IN_BYTES: usize = 8 << 20;

/// The latest packets of a capture. Clones share them.
#[derive(Clone, Default)]
pub struct Backlog(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    /// Each with when it came.
    batches: VecDeque<(Arc<Batch>, Instant)>,
    bytes: usize,
    /// How many are no longer kept, and the latest time in those.
    dropped: usize,
    dropped_until: Option<i64>,
    has_ended: bool,
}

/// What a batch's number stands for.
pub(super) enum Slot {
    Batch(Arc<Batch>, Instant),
    Dropped,
    ToCome,
    End,
}

impl Backlog {
    /// One that fills by itself, until the capture that has the inlet ends.
    pub fn open() -> (Inlet, Self) {
        let ((inlet, tap), backlog) = (Tap::open(), Self::default());
        let filling = backlog.clone();
        thread::spawn(move || {
            while let Some(batch) = tap.wait() {
                filling.lock().push(batch);
            }
            filling.lock().has_ended = true;
        });
        (inlet, backlog)
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The number of the batch to begin with for all from `time` on, if that is still kept.
    pub(super) fn start_for(&self, time: i64) -> Option<usize> {
        let (kept, mut bytes) = (self.lock(), 0);
        let past = kept
            .batches
            .iter()
            .take_while(|(it, _)| it.end_ns() < time)
            .count();
        let lead_in = kept.batches.range(..past).rev().take_while(|(it, _)| {
            bytes += it.size_bytes();
            bytes - it.size_bytes() < LEAD_IN_BYTES
        });
        (kept.dropped_until < Some(time)).then(|| kept.dropped + past - lead_in.count())
    }

    pub(super) fn get(&self, number: usize) -> Slot {
        let kept = self.lock();
        match number
            .checked_sub(kept.dropped)
            .map(|at| kept.batches.get(at))
        {
            None => Slot::Dropped,
            Some(Some((batch, came))) => Slot::Batch(Arc::clone(batch), *came),
            Some(None) if kept.has_ended => Slot::End,
            Some(None) => Slot::ToCome,
        }
    }
}

impl Kept {
    fn push(&mut self, batch: Batch) {
        self.bytes += batch.size_bytes();
        self.batches.push_back((batch.into(), Instant::now()));
        while let Some((old, _)) = self.batches.pop_front_if(|_| self.bytes > KEPT_BYTES) {
            (self.bytes, self.dropped) = (self.bytes - old.size_bytes(), self.dropped + 1);
            self.dropped_until = self.dropped_until.max(Some(old.end_ns()));
        }
    }
}
