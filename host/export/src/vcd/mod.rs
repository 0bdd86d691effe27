//! A waveform, for GTKWave and Surfer.
//!
//! | Module | Its job |
//! |---|---|
//! | `waves` | turns what the analysis tells into changes: [`Vcd`] |
//! | `declare` | which signals there are |
//! | `probe` | when they change, and when they are unknown |
//! | `axis` | the unit of time, and the step of each cycle |
//! | `dump` | the text |

mod axis;
mod declare;
mod dump;
mod probe;
mod waves;

pub use waves::{Vcd, is_ours};
