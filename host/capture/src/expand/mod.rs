//! Writes out what our emitter sends in a short form, as its [`Expansion`](crate::layout::Expansion) says.
//!
//! | Module | Its job |
//! |---|---|
//! | `expander` | takes each packet's events to their stored form |
//! | `signals` | takes the signals out of one lane's events |
//! | `settings` | puts conditions together from the answers to `set` |
//! | `writer` | the stored events' bits |

mod expander;
mod settings;
mod signals;
mod writer;

pub(crate) use expander::Expander;
