//! The user's RTL: what it holds, and a copy of it that brings some of that to an emitter.
//!
//! | Module | Its job |
//! |---|---|
//! | `error` | why a design cannot be read or instrumented |
//! | `slang` | runs the front end, whose Python is in the folder beside it |
//! | `model` | what that finds: files, modules, scopes and signals |
//! | `project` | from the names of files to a [`Design`] |
//! | `lookup` | signals by path, by pattern, and by the names of a bus |
//! | `expression` | Verilog in which paths stand for signals |
//! | `taps` | the edits that bring signals up to the top |
//! | `holder` | the module in the top that holds the emitter |
//! | `copy` | the instrumented design's files, and the check of them |

mod copy;
mod error;
mod expression;
mod holder;
mod lookup;
mod model;
mod project;
mod slang;
mod taps;

pub(crate) use copy::Copy;
pub use error::DesignError;
pub(crate) use expression::{Expression, Refusal};
pub(crate) use holder::{End, Join};
pub(crate) use lookup::{Spellings, plain_name};
pub(crate) use model::SignalId;
pub use model::{Design, Signal};
pub use project::Project;
