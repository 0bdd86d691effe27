//! Work on a thread of its own, which shows its results as it goes and ends once nobody looks.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::{mem, panic};

pub struct Job<T> {
    outlet: Outlet<T>,
    thread: Option<JoinHandle<()>>,
}

/// Where the work leaves its latest result.
pub struct Outlet<T>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce(&Outlet<T>) + Send + 'static) -> Self {
        let slot = Arc::new(Mutex::new(None));
        let outlet = Outlet(Arc::clone(&slot));
        Self {
            outlet: Outlet(slot),
            thread: Some(thread::spawn(move || work(&outlet))),
        }
    }

    /// The latest result, if it is new. A panic of the work goes on here.
    pub fn take(&mut self) -> Option<T> {
        let ended = self.thread.take_if(|thread| thread.is_finished());
        if let Some(Err(cause)) = ended.map(JoinHandle::join) {
            panic::resume_unwind(cause);
        }
        self.outlet.swap(None)
    }

    /// Whether [`Job::take`] has given the last result.
    pub fn is_done(&self) -> bool {
        self.thread.is_none()
    }
}

impl<T> Outlet<T> {
    pub fn is_wanted(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub fn give(&self, result: T) {
        self.swap(Some(result));
    }

    fn swap(&self, new: Option<T>) -> Option<T> {
        mem::replace(
            &mut self.0.lock().unwrap_or_else(PoisonError::into_inner),
            new,
        )
    }
}
