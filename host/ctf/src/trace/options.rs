//! What a trace's own files may not say.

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
    pub(super) key: Option<Key>,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self {
            assumed_hz: Clock::DEFAULT_HZ,
            key: None,
        }
    }
}

impl OpenOptions {
    /// The frequency of timestamps that have no clock, in place of [`Clock::DEFAULT_HZ`].
    pub fn frequency_hz(self, frequency_hz: u64) -> Self {
        let assumed_hz = frequency_hz.max(1);
        Self { assumed_hz, ..self }
    }

    /// The key of encrypted packets.
    pub fn key(self, key: Option<Key>) -> Self {
        Self { key, ..self }
    }
}
