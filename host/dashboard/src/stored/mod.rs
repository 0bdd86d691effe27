//! A stored trace as a model. Opening reads only its ends, and each longer task is a job.
//!
//! | Module | Its job |
//! |---|---|
//! | `job` | work on a thread of its own |
//! | `survey` | one pass over all the trace, and another over what is zoomed in on |
//! | `checkpoints` | where that first pass lets others begin |
//! | `logger` | the log of what the trace shows |
//! | `journal` | what a capture wrote beside it |
//! | `search`, `pages` | the rows before or after a place, and those around the cursor |
//! | `account` | how the trace stands |
//! | `jump` | the times that a user types |
//! | `model` | all that, as the views need it: [`StoredModel`] |

mod account;
mod checkpoints;
mod job;
mod journal;
mod jump;
mod logger;
mod model;
mod pages;
mod search;
mod survey;

pub use model::StoredModel;
