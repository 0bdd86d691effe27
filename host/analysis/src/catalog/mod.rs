//! What a trace's metadata says that its events are.
//!
//! | Module | Its job |
//! |---|---|
//! | `declared` | each event's kind and each span's events, as declared or else guessed |
//! | `fields` | an event's fields as a flat row, and the reading of that |
//! | `class` | what the engine does with each class of event |
//! | `measured` | the events of the spans that the chip measures |
//! | `row` | one class's fields, and the role that they give it |
//! | `subjects` | the [`Catalog`] of names, over all runs |

mod class;
mod declared;
mod fields;
mod measured;
mod row;
mod subjects;

pub(crate) use class::{Class, Count, Edge, Part, Role, SpanRule, StreamClasses, Switch};
pub use declared::Order;
pub(crate) use declared::{Context, FILTERED, JOINED, StreamFacts};
pub(crate) use measured::{Figures, Meter, Report};
pub(crate) use row::TRIGGER_EVENT;
pub use subjects::{Catalog, DURATION, Orders, cpu_field};
