//! A running capture's events, for a program that asks for them when it likes.
//!
//! Such a program drives a board, and only then says what it waits for. So the tap's packets stay in a
//! [`Backlog`], and each [`Listener`] reads them from some way back with an analysis of its own. `notes`
//! keeps the fields of what its condition may come to hold for.

mod backlog;
mod listener;
mod notes;

pub use backlog::Backlog;
pub use listener::{ListenError, Listener, Next};
pub use notes::Heard;
