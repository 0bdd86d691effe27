//! Internal to hwtrace: the language of conditions and measures, from text to a checked tree.
//!
//! | Module | Its job |
//! |---|---|
//! | `vocabulary` | the names that a text may use: [`Subject`] |
//! | `tree` | what a text means: [`Condition`] and [`Requirement`] |
//! | `time` | a length of time, as it was written: [`Time`] |

mod time;
mod tree;
mod vocabulary;

pub use num_bigint::BigInt;
pub use time::Time;
pub use tree::{
    Case, Condition, Figure, Formula, Limit, Measure, Occasion, Operand, Operator, Requirement,
    Step, Test,
};
pub use vocabulary::{Field, Kind, Label, Subject, SubjectId, Type};
