//! What follows from a description, before any file is written.
//!
//! | Module | Decides |
//! |---|---|
//! | `wire` | the layout of packets and events |
//! | `store` | each stream's queues, and when its packets are full |
//! | `rhythm` | how often packets close, and how late another clock's stamps are |
//! | `load` | how the link's time is shared |

mod emitter;
mod load;
mod memory;
mod rhythm;
mod store;
mod wire;

pub use emitter::Plan;
pub use load::Load;
pub use memory::{Blocks, Memory};
pub use rhythm::late_ns;
pub use store::Store;
pub use wire::{Envelope, Wire};
