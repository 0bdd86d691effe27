//! A running capture as a model.
//!
//! | Module | Its job |
//! |---|---|
//! | `links` | what is being captured: [`Links`] |
//! | `history` | the link's rate and the log, from snapshots, whose counts are exact |
//! | `verdict` | how the capture is going, by those |
//! | `intake` | feeds the tap's packets to the analysis |
//! | `recent` | the latest rows of each type |
//! | `archive` | all the rows that are kept: those, a condition's hits, and what lay around a peak |
//! | `pace` | how often each type has come lately |
//! | `model` | all that, as the views need it: [`LiveModel`] |

mod archive;
mod history;
mod intake;
mod links;
mod model;
mod pace;
mod recent;
mod verdict;

pub use links::Links;
pub use model::LiveModel;
