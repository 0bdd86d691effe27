//! A command on a thread of its own.

use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use anyhow::{Result, anyhow};
use clap::Parser;
use hwtrace_capture::listen::{ListenError, Listener};

use super::{survey, table};
use crate::exit::{Status, Usage};
use crate::host::{Host, Said};

/// As much as the program's own main thread has.
const STACK_BYTES: usize = 8 << 20;

/// A running command. Dropping it stops it.
pub struct Job {
    host: Arc<Host>,
    ending: Arc<(Mutex<Option<Status>>, Condvar)>,
}

impl Job {
    /// Any of the program's, from the words after `hwtrace`.
    pub fn command(words: Vec<OsString>) -> Self {
        Self::start(|| crate::parse(after_name(words)).map_err(usage)?())
    }

    /// One that prints the names and the runs of a trace, as JSON.
    pub fn survey(words: Vec<OsString>) -> Self {
        Self::start(|| {
            survey::run(&survey::Args::try_parse_from(after_name(words)).map_err(usage)?)
        })
    }

    /// One that makes a table ready, and prints what that lacks, as JSON.
    pub fn table(words: Vec<OsString>) -> (Self, table::Table) {
        let table = table::Table::default();
        let own = table.clone();
        let parse = || table::Args::try_parse_from(after_name(words)).map_err(usage);
        (Self::start(move || own.prepare(&parse()?)), table)
    }

    fn start(work: impl FnOnce() -> Result<Status> + Send + 'static) -> Self {
        let job = Self {
            host: Arc::default(),
            ending: Arc::default(),
        };
        let (host, ending) = (Arc::clone(&job.host), Arc::clone(&job.ending));
        let run = move || {
            host.adopt_this_thread();
            let outcome = panic::catch_unwind(AssertUnwindSafe(work));
            let status = crate::conclude(
                outcome.unwrap_or_else(|_| Err(anyhow!("hwtrace has a fault of its own"))),
            );
            *ending.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(status);
            ending.1.notify_all();
        };
        let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn(run);
        if let Err(error) = spawned {
            (job.host).with_said(|it| it.errors.push(format!("cannot start a thread: {error}")));
            *job.ending.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Status::Failure);
        }
        job
    }

    /// How it has ended, if it has by then.
    pub fn wait(&self, timeout: Duration) -> Option<Status> {
        let status = self.ending.0.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = (self.ending.1).wait_timeout_while(status, timeout, |it| it.is_none());
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }

    /// As Ctrl-C: a capture ends in order. What another command goes on to say is not to be used.
    pub fn stop(&self) {
        self.host.stop.store(true, Ordering::Relaxed);
    }

    /// What it has said since the last call.
    pub fn take_said(&self) -> Said {
        self.host.with_said(mem::take)
    }

    /// The folder of a capture, once its links are open.
    pub fn folder(&self) -> Option<&Path> {
        Some(&self.host.capture.get()?.dir)
    }

    /// Triggers such a capture's flight recorder, and tells whether it has one.
    pub fn trigger(&self, cause: &'static str) -> bool {
        let trigger = self.host.capture.get().and_then(|it| it.trigger.as_ref());
        trigger.map(|trigger| trigger(cause)).is_some()
    }

    /// For what happens in such a capture from `since_ns` on.
    pub fn listen(
        &self,
        condition: Option<&str>,
        since_ns: i64,
    ) -> Option<Result<Listener, ListenError>> {
        let capture = self.host.capture.get()?;
        let about = (capture.devices, capture.orders.clone());
        let query = condition
            .map(str::parse)
            .transpose()
            .map_err(ListenError::Query);
        Some(query.and_then(|query| Listener::new(&capture.backlog, query, since_ns, about)))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if self.wait(Duration::ZERO).is_none() {
            self.stop();
        }
    }
}

fn after_name(words: Vec<OsString>) -> impl Iterator<Item = OsString> {
    ["hwtrace".into()].into_iter().chain(words)
}

/// The parser's message, without its label and what only a shell can use.
fn usage(error: clap::Error) -> anyhow::Error {
    let text = error.render().to_string();
    let parts = text.trim_start_matches("error: ").split("\n\n");
    let parts = parts.take_while(|it| !it.starts_with("Usage:") && !it.starts_with("For more"));
    Usage(Vec::from_iter(parts).join("\n")).into()
}
