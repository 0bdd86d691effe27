//! What a command has of a program that runs it inside itself, on a thread of its own.
//!
//! Such a command leaves the process's terminal and its signals alone.

#![cfg_attr(not(feature = "embedded"), allow(dead_code))]

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hwtrace_analysis::Orders;
use hwtrace_capture::listen::Backlog;

/// A capture may warn for weeks. Its log has those that nobody took in time.
const MOST_WARNINGS: usize = 1000;

thread_local!(static HOST: OnceCell<Arc<Host>> = const { OnceCell::new() });

#[derive(Default)]
pub struct Host {
    /// Stands for Ctrl-C.
    pub stop: Arc<AtomicBool>,
    said: Mutex<Said>,
    pub capture: OnceLock<Running>,
}

/// What a command would have printed.
#[derive(Default)]
pub struct Said {
    /// On standard output.
    pub output: String,
    /// Without their label.
    pub warnings: Vec<String>,
    /// The same.
    pub errors: Vec<String>,
}

/// A capture whose links are open.
pub struct Running {
    pub dir: PathBuf,
    pub backlog: Backlog,
    pub devices: usize,
    pub orders: Orders,
    /// If it has a flight recorder.
    pub trigger: Option<Trigger>,
}

/// It takes the cause.
pub type Trigger = Box<dyn Fn(&'static str) + Send + Sync>;

impl Host {
    /// That of the command on this thread, if it has one.
    pub fn current() -> Option<Arc<Self>> {
        HOST.with(|it| it.get().cloned())
    }

    pub fn adopt_this_thread(self: Arc<Self>) {
        HOST.with(|it| _ = it.set(self));
    }

    pub fn with_said<T>(&self, change: impl FnOnce(&mut Said) -> T) -> T {
        let mut said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
        said.warnings.truncate(MOST_WARNINGS);
        change(&mut said)
    }
}
