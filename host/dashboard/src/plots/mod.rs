//! Values over time, in memory that does not grow with a trace's length.
//!
//! | Module | Its job |
//! |---|---|
//! | `series` | a value over time, with no peak averaged away |
//! | `signal` | what can be plotted of a type of event, and how its samples become a series |
//! | `course` | what the chip's histograms say of a span over time |
//! | `plotter` | the observer that keeps all signals, and the marks on their axis |
//! | `rate` | the observer that keeps the rate of all events |

pub mod course;
mod plotter;
mod rate;
pub mod series;
mod signal;

pub use plotter::{Marks, Plots, Plotter};
pub use rate::EventRate;
pub use signal::{Shape, Signal};
