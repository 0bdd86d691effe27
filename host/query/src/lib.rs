//! Internal to hwtrace: the language of conditions and measures, from text to a checked tree.
//!
//! | Module | Its job |
//! |---|---|
//! | `vocabulary` | the names that a text may use: [`Subject`] |
//! | `tree` | what a text means: [`Condition`] and [`Requirement`] |
//! | `time`, `number` | a length of time, as it was written: [`Time`]; numbers, read exactly |
//! | `query`, `claim` | a condition and a requirement whose syntax is right: [`Query`], [`Claim`] |
//! | `scanner`, `syntax`, `expression` | the words of a text, the grammar of conditions, and the logic that it finds |
//! | `names`, `spelling` | the subjects and fields that a path means, or was meant to |
//! | `term`, `operand` | what one clause means, and its value in a field's type |
//! | `conjunction` | what `&&` may join |
//! | `compile` | the occasions at which a step is tested, and its formula at each |
//! | `solver`, `values` | whether a formula can hold, and whether one value can pass some tests |
//! | `measure`, `limit` | the two sides of a requirement |
//! | `pattern` | patterns of signals' paths: [`path_matcher`] |
//! | `error` | a refusal, with its caret: [`QueryError`] |

mod claim;
mod compile;
mod conjunction;
mod error;
mod expression;
mod limit;
mod measure;
mod names;
mod number;
mod operand;
mod pattern;
mod query;
mod scanner;
mod solver;
mod spelling;
mod syntax;
mod term;
mod time;
mod tree;
mod values;
mod vocabulary;

pub use claim::Claim;
pub use error::{ErrorKind, QueryError};
pub use num_bigint::BigInt;
pub use pattern::path_matcher;
pub use query::{Query, find_event, find_field, find_sampled_field, find_span};
pub use spelling::suggest;
pub use time::Time;
pub use tree::{
    Case, Condition, Figure, Formula, Limit, Measure, Occasion, Operand, Operator, Requirement,
    Step, Test,
};
pub use vocabulary::{Field, Kind, Label, Lookup, Measured, Subject, SubjectId, Type};
