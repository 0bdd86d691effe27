//! What a trace's own files may not say.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::{Clock, Key};

/// How to open a [`Trace`](super::Trace).
///
/// ```
/// let trace = hwtrace_ctf::OpenOptions::default()
///     .frequency_hz(48_000_000)
///     .open("examples/trace")?;
/// # Ok::<(), hwtrace_ctf::TraceError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct OpenOptions {
    pub(super) assumed_hz: u64,
    pub(super) true_hz: Option<u64>,
    pub(super) uses_dates: bool,
    pub(super) key: Option<Key>,
    pub(super) stop: Arc<AtomicBool>,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self {
            assumed_hz: Clock::DEFAULT_HZ,
            true_hz: None,
            uses_dates: false,
            key: None,
            stop: Arc::default(),
        }
    }
}

impl OpenOptions {
    /// The frequency of timestamps that have no clock, in place of [`Clock::DEFAULT_HZ`].
    pub fn frequency_hz(self, frequency_hz: u64) -> Self {
        let assumed_hz = frequency_hz.max(1);
        Self { assumed_hz, ..self }
    }

    /// The frequency of all timestamps, in place of any that the metadata declares.
    pub fn true_frequency_hz(self, frequency_hz: u64) -> Self {
        let true_hz = Some(frequency_hz.max(1));
        Self { true_hz, ..self }.frequency_hz(frequency_hz)
    }

    /// Whether times follow the [`Dates`](crate::Dates) that a capture has kept beside its trace,
    /// where it has. By default they follow the metadata's clock, as in Babeltrace.
    pub fn dates(self, uses_dates: bool) -> Self {
        Self { uses_dates, ..self }
    }

    /// The key of encrypted packets.
    pub fn key(self, key: Option<Key>) -> Self {
        Self { key, ..self }
    }

    /// A flag by which another thread can call all reading off. Once it is set, each stream ends
    /// where it is with no error, so what has been read is not to be used.
    ///
    /// ```
    /// let stop = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(true));
    /// let trace = hwtrace_ctf::OpenOptions::default().stop(stop).open("examples/trace")?;
    /// assert!(trace.reader().read()?.is_none());
    /// # Ok::<(), hwtrace_ctf::TraceError>(())
    /// ```
    pub fn stop(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }
}
