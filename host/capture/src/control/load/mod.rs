//! What is chosen at run time, as values for an emitter's registers.
//!
//! | Module | Its job |
//! |---|---|
//! | `loader` | from an order to the registers that it sets: [`Loader`] |
//! | `watch` | the bank and the mask of each lane |
//! | `inputs` | where the chip's comparators see each field |
//! | `logic` | a formula, as a sum of products of comparisons of words |
//! | `terms` | a whole condition's comparators and terms |

mod inputs;
mod loader;
mod logic;
mod terms;
mod watch;

pub(super) use loader::Loader;
