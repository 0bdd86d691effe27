//! A Perfetto trace, in its native protocol buffers.
//!
//! | Module | Its job |
//! |---|---|
//! | `timeline` | hands what the analysis tells to those below: [`Perfetto`] |
//! | `events` | instants, and the samples of counters, gauges and handshakes |
//! | `states`, `spans`, `threads`, `functions` | their slices |
//! | `histograms` | the figures of the spans that the chip sums up |
//! | `gaps` | losses, the time that was not recorded, triggers and resets |
//! | `tracks` | the tracks of each stream, and what can be drawn on them |
//! | `details` | a slice's name and arguments |
//! | `proto` | the encoding |

mod details;
mod events;
mod functions;
mod gaps;
mod histograms;
mod proto;
mod spans;
mod states;
mod threads;
mod timeline;
mod tracks;

pub use timeline::Perfetto;
pub use tracks::is_ours;
