//! Internal to hwtrace: from links' bytes to a trace folder. Its API may change in any release.
//!
//! ```text
//!            /-------------------------------- one pipeline a device ---------------------------------\
//! link -> runner -> framer | bare -> [order] -> [expand] -> ledger -> clock -> [flight recorder] -> store
//!                                                                       |            ^
//!                                                                       +-> conditions, sync, tap: one a session
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | `options`, `amount` | what to record: [`Options`] |
//! | `input` | all that a pipeline is ever told: [`Input`] |
//! | `layout` | a producer's metadata, checked for what a capture needs: [`Layout`] |
//! | `framer` | finds each good `packet`, and the metadata that is sent in-band |
//! | `bare` | does the same for a stream of bare events |
//! | `order` | puts late datagrams back in order |
//! | `registers`, `expand` | what the host can set in our emitter; writes out what that sends in a short form |
//! | `ledger` | rules on gaps, wraps, repeats and resets |
//! | `clock` | dates each run by the host's clock |
//! | `flight` | stores only what lies around a trigger |
//! | `store` | a device's folder |
//! | [`control`] | commands to a generated emitter, and its answers |
//! | `pipeline` | those stages for one device, and its account |
//! | `conditions`, `names` | the triggers and stops, which see all devices |
//! | `sync` | matches an event that all devices see at once |
//! | `tap` | copies of the packets, for the dashboard: [`Tap`] |
//! | [`listen`] | those copies, for a program that waits for a condition |
//! | `session` | holds the pipelines: [`Session`] |
//! | `summary`, `notice`, `snapshot`, `trouble` | what a capture says of itself |
//! | `raw` | a link's inputs in a file, to be replayed |
//! | `dump` | a memory image as a link: [`DumpLink`] |
//! | `runner` | a session and its links on their threads: [`Capture`] |
//!
//! Only `runner` reads a clock, so the same inputs always give the same trace.

mod amount;
mod bare;
mod clock;
mod conditions;
pub mod control;
mod dump;
mod expand;
mod flight;
mod framer;
mod input;
mod layout;
mod ledger;
pub mod listen;
mod names;
mod notice;
mod options;
mod order;
mod packet;
mod pipeline;
mod raw;
mod registers;
mod runner;
mod session;
mod snapshot;
mod store;
mod summary;
mod sync;
mod tap;
mod trouble;

pub use amount::Amount;
pub use dump::{DumpError, DumpLink};
pub use input::{Ending, Input};
pub use layout::{Layout, LayoutError};
pub use names::Names;
pub use notice::{Gap, Notice, Remedy, Stamped, TriggerTime};
pub use options::{DeviceOptions, Options};
pub use packet::Damage;
pub use raw::{Replay, ReplayError};
pub use runner::{Capture, CaptureError, Source};
pub use session::{Outcome, Session};
pub use snapshot::Snapshot;
pub use store::{Guard, StoreError, check_folder};
pub use summary::{
    Counts, DeviceSummary, FlightSummary, Pieces, StreamId, StreamSummary, Summary, Totals,
};
pub use tap::{Batch, Inlet, Tap, TappedPacket, TappedStream};
pub use trouble::Trouble;
