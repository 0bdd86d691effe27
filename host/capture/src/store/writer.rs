//! The thread that appends to files, so that checking packets need not wait for the kernel.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use hwtrace_ctf::Batch;

use super::error::{StoreError, writing};
use super::guard::Guard;

/// So many batches wait to be written, and as many are kept for their memory.
const WAITING_BATCHES: usize = 4;

/// A smaller batch is not worth keeping.
pub const LARGE_BYTES: usize = 64 << 10;

pub struct Append {
    pub path: Arc<Path>,
    /// The file's length before it.
    pub offset: u64,
    pub batch: Batch,
}

pub struct Writer {
    /// Present until it is dropped.
    thread: Option<(Sender<Append>, JoinHandle<()>)>,
    done: Receiver<(Batch, Result<(), StoreError>)>,
    unanswered: usize,
    spares: Vec<Batch>,
}

impl Writer {
    pub fn start(mut guard: Option<Guard>) -> Self {
        let ((jobs, queue), (answers, done)) = (bounded::<Append>(WAITING_BATCHES), unbounded());
        let thread = thread::spawn(move || {
            // If one file cannot be written, the others still are.
            let mut failed = HashSet::new();
            for job in queue {
                let outcome = match failed.contains(&job.path) {
                    true => Ok(()),
                    false => job.run(guard.as_mut()).map_err(writing(&job.path)),
                };
                failed.extend(outcome.is_err().then_some(job.path));
                let _ = answers.send((job.batch, outcome));
            }
        });
        Self {
            thread: Some((jobs, thread)),
            done,
            unanswered: 0,
            spares: Vec::new(),
        }
    }

    /// Its failure shows in a later [`collect`](Self::collect).
    pub fn append(&mut self, job: Append) {
        let (jobs, _) = self.thread.as_ref().expect("it has not been dropped");
        jobs.send(job).expect("the writer does not panic");
        self.unanswered += 1;
    }

    /// A batch that has been written, for its memory.
    pub fn spare(&mut self) -> Batch {
        self.spares.pop().unwrap_or_default()
    }

    /// Takes the outcomes so far, or `waits` for all.
    pub fn collect(&mut self, waits: bool) -> Result<(), StoreError> {
        while self.unanswered > 0 && (waits || !self.done.is_empty()) {
            let (batch, outcome) = self.done.recv().expect("the writer does not panic");
            self.unanswered -= 1;
            if batch.bytes.capacity() >= LARGE_BYTES && self.spares.len() < WAITING_BATCHES {
                self.spares.push(batch);
            }
            outcome?;
        }
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.thread.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

impl Append {
    /// Writes all or, failing that, the whole units that fit. The file is open only meanwhile, so
    /// any number of streams need one descriptor.
    fn run(&self, guard: Option<&mut Guard>) -> io::Result<()> {
        let mut file = File::options().append(true).open(&self.path)?;
        let Batch { bytes, ends } = &self.batch;
        if let Some(guard) = guard {
            guard.announce(&self.path, self.offset, self.offset + bytes.len() as u64);
        }
        file.write_all(bytes).inspect_err(|_| {
            let reached = file.metadata().map_or(0, |metadata| metadata.len());
            let ends = ends.iter().map(|end| self.offset + *end as u64);
            let whole = ends.take_while(|end| *end <= reached).last();
            let _ = file.set_len(whole.unwrap_or(self.offset));
        })
    }
}
