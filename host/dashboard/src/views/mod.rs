//! The views. They use the terminal's own sixteen colours, and say nothing by colour alone.
//!
//! | Module | Its job |
//! |---|---|
//! | `screen` | the header, one view and the last line: [`draw`] |
//! | `overview`, `streams`, `signals`, `spans`, `events`, `log`, `threads`, `waves`, `buses`, `profile` | one view each |
//! | `keys` | the last line, the help, and why a filter was refused |
//! | `sources` | a device's sources |
//! | `readings` | a signal's values and figures, as text |
//! | `parts`, `plot` | what several views are made of, and those with an axis of time |

mod buses;
mod events;
mod keys;
mod log;
mod overview;
mod parts;
mod plot;
mod profile;
mod readings;
mod screen;
mod signals;
mod sources;
mod spans;
mod streams;
mod threads;
mod waves;

pub use screen::draw;
