//! The commands, for a program that runs them inside itself. They say what they would on a terminal.
//!
//! | Module | Its job |
//! |---|---|
//! | `job` | a command on a thread of its own: [`Job`] |
//! | `survey`, `table` | two commands that only such a program has |

mod job;
mod survey;
mod table;

pub use self::job::Job;
pub use self::table::Table;
pub use crate::host::Said;
