//! Where an export goes. It takes its name only once it is whole.
//!
//! | Module | Its job |
//! |---|---|
//! | `destination` | checks a place, has it filled, and checks it again: [`Destination`] |
//! | `dataset` | one export among many, in a partition |
//! | `guard` | what may be replaced, and what never is |
//! | `earlier` | knows an earlier export by its content |
//! | `staging` | holds an export until it is whole, and then gives it its name |

mod dataset;
mod destination;
mod earlier;
mod guard;
mod staging;

pub use dataset::Key;
pub use destination::Destination;
pub use guard::Content;
