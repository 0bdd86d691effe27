//! Internal to hwtrace: traces in the formats of other tools. Its API may change in any release.
//!
//! The analysis says what events mean. This crate only spells that in each [`Format`].
//!
//! | Module | Its job |
//! |---|---|
//! | `export` | writes an excerpt of a trace in a format: [`Export`] |
//! | `output` | where that goes, and what it may replace: [`Destination`] |
//! | `feed`, `sink` | observe the analysis, and pass on what it tells to a format |
//! | `jsonl`, `tables`, `perfetto`, `vcd` | those formats; with the feature `arrow`, also one table in memory |
//! | `ctf` | the trace itself, cut down or in another dialect |
//! | `columns`, `spans`, `histograms` | an event, a span and a chip's histogram as flat rows, the same in all formats |
//! | `cell`, `json` | a value in such a row |
//! | `names` | a device's names, made fit for files, columns and signals |
//! | `error` | what can go wrong: [`ExportError`], [`Warning`] |

mod cell;
mod columns;
mod ctf;
mod error;
mod export;
mod feed;
mod histograms;
mod json;
mod jsonl;
mod names;
mod output;
mod perfetto;
mod sink;
mod spans;
mod tables;
mod vcd;

pub use error::{ExportError, Refusal, Warning};
pub use export::{Export, Format};
pub use feed::Report;
pub use output::{Destination, Key};
#[cfg(feature = "arrow")]
pub use tables::ArrowTable;
