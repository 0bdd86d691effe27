//! The flight recorder: stands before the store, and lets through the packets around each trigger.
//!
//! A trigger opens a *window*. The `history` goes to the store, and so does all that follows, until
//! every stream has passed the window's end. Another trigger meanwhile moves that end. Without a
//! history everything is stored, and the window only says when a capture that is to stop is done.

mod history;
mod recorder;

pub(crate) use self::recorder::{FlightRecorder, Passed};
