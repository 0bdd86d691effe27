//! Feeds an analysis with a trace on disk.
//!
//! | Module | Its job |
//! |---|---|
//! | `trace` | a trace with its names: [`StoredTrace`] |
//! | `origin` | what its streams are called, and which capture they are of |
//! | `triggers`, `completeness` | where that capture's triggers fired, and what it lacks |
//! | `windows` | where a device's windows end, if it lacks the report of that |
//! | `overlap` | separate captures that a condition would mix up |
//! | `excerpt` | the times and events that are taken: [`Excerpt`] |
//! | `copied` | the events that a copy of those needs: [`Copied`] |
//! | `pass` | one reading of an excerpt: [`Pass`] |
//! | `checkpoint` | where another reading can go on: [`Checkpoint`] |
//! | `parallel` | two readings at once |
//! | `filters` | the conditions by which a chip dropped events |
//! | `gate` | keeps from an observer what lies outside the excerpt |
//! | `selection` | finds the excerpt that conditions ask for: [`Selection`] |

mod checkpoint;
mod completeness;
mod copied;
mod excerpt;
mod filters;
mod gate;
mod origin;
mod overlap;
mod parallel;
mod pass;
mod selection;
mod trace;
mod triggers;
mod windows;

pub use checkpoint::Checkpoint;
pub(crate) use completeness::lacks_a_stream;
pub use copied::Copied;
pub use excerpt::{Excerpt, NameFilter};
pub(crate) use parallel::both;
pub use pass::{FieldError, Pass, Reading};
pub use selection::{Around, Scout, Selection, SelectionError};
pub use trace::StoredTrace;
