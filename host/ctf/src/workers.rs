//! Runs one job on several threads.

use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// One thread at a time reads the files, and it cannot keep more than these busy.
const MOST_CORES: usize = 8;

/// How many cores are worth using.
pub(crate) fn cores() -> usize {
    thread::available_parallelism()
        .map_or(1, NonZero::get)
        .min(MOST_CORES)
}

/// Runs `job` on this thread and on others, up to `count` in all, until each has returned.
pub(crate) fn run(count: usize, job: impl Fn() + Sync) {
    thread::scope(|scope| {
        for _ in 1..count {
            // If the system has no more threads to give, those that there are do all the work.
            let _ = thread::Builder::new().spawn_scoped(scope, &job);
        }
        job();
    });
}

/// A worker's panic is passed on by [`run`], so the others need not make more of it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
