//! Lets the workers write their batches in order.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::trace::Note;
use crate::workers::lock;

pub(super) struct Turns<'o> {
    output: Mutex<Output<'o>>,
    passed: Condvar,
    has_failed: AtomicBool,
}

struct Output<'o> {
    /// The batch whose turn it is.
    serial: u64,
    out: &'o mut (dyn Write + Send),
    noted: &'o mut (dyn FnMut(Note) + Send),
    outcome: io::Result<()>,
}

impl<'o> Turns<'o> {
    pub fn new(out: &'o mut (dyn Write + Send), noted: &'o mut (dyn FnMut(Note) + Send)) -> Self {
        Self {
            output: Mutex::new(Output {
                serial: 0,
                out,
                noted,
                outcome: Ok(()),
            }),
            passed: Condvar::new(),
            has_failed: AtomicBool::new(false),
        }
    }

    /// Whether there is still any point in formatting.
    pub fn are_open(&self) -> bool {
        !self.has_failed.load(Ordering::Relaxed)
    }

    /// The turn of the batch with this serial number, which may not have come yet.
    pub fn of(&self, serial: u64) -> Turn<'_, 'o> {
        Turn {
            turns: self,
            serial,
        }
    }

    pub fn finish(self) -> io::Result<()> {
        self.output
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .outcome
    }
}

/// Dropping it passes the turn on, so not even a panic leaves the others waiting.
pub(super) struct Turn<'t, 'o> {
    turns: &'t Turns<'o>,
    serial: u64,
}

impl<'t, 'o> Turn<'t, 'o> {
    /// Waits for the turn, writes and clears `text`, and then hands over `note`.
    pub fn write(&self, text: &mut Vec<u8>, note: Option<Note>) {
        let output = &mut *self.wait();
        if output.outcome.is_ok() {
            output.outcome = output.out.write_all(text).and_then(|()| output.out.flush());
        }
        text.clear();
        match output.outcome {
            Ok(()) => note.into_iter().for_each(&mut output.noted),
            Err(_) => self.turns.has_failed.store(true, Ordering::Relaxed),
        }
    }

    fn wait(&self) -> MutexGuard<'t, Output<'o>> {
        let mut output = lock(&self.turns.output);
        while output.serial != self.serial {
            output = self
                .turns
                .passed
                .wait(output)
                .unwrap_or_else(PoisonError::into_inner);
        }
        output
    }
}

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        self.wait().serial += 1;
        self.turns.passed.notify_all();
    }
}
