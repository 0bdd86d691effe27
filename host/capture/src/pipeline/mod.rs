//! One device's stages, from its bytes to its folder. Each hands on to the next, and none looks back.
//!
//! | Module | Its job |
//! |---|---|
//! | `stages` | takes each input through them: [`Pipeline`] |
//! | `framing` | the first stage, for packets or for bare events |
//! | `rear` | those from the ledger on |
//! | `sink` | the last stages: the flight recorder and the store |
//! | `account` | counts what passes, and what is missing from it |
//! | `edges` | looks for signs of loss before a stream's first packet and after its last |
//! | `absence` | whether a device was reset unseen while it was away |
//! | `journal` | the notices on their way to the log |
//! | `shared` | what all of a session's pipelines feed: [`Shared`] |

mod absence;
mod account;
mod edges;
mod framing;
mod journal;
mod rear;
mod shared;
mod sink;
mod stages;

pub(crate) use self::shared::Shared;
pub(crate) use self::stages::Pipeline;
