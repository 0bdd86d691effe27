//! Internal to hwtrace: from a link's bytes to a trace folder. Its API may change in any release.
//!
//! ```text
//! link -> reader -> framer -> ledger -> books -> [flight] -> store
//!                   \________________ recorder ________________/
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | [`link`] | where bytes come from |
//! | `reader` | the thread that reads a link |
//! | `layout` | a producer's metadata, checked for what a capture needs |
//! | `bare` | wraps a stream of bare events into packets |
//! | `framer` | finds each good `packet`, and the metadata sent in-band |
//! | `recast` | what Babeltrace cannot read of the proposal before CTF 1.7 |
//! | `ledger` | gaps, wraps, repeats and resets |
//! | `books` | keeps the `summary`, and logs each `notice` |
//! | [`control`] | commands to a generated emitter, and its answers |
//! | `absence` | whether a device was reset unseen while it was away |
//! | `flight` | the flight recorder, which stores only what lies around a trigger |
//! | `names` | whether the metadata has what the options name: [`Names`] |
//! | `store` | the output folder |
//! | `tap` | copies of the packets, for the dashboard: [`Tap`] |
//! | `trouble` | why nothing is being stored |
//! | `options`, `amount` | what to record: [`Options`] |
//! | `recorder` | all from the framer on, for bytes that are handed to it: [`Recorder`] |
//! | `capture` | a recorder and a reader on their threads: [`Capture`] |
//!
//! Only the links and the store do I/O, and only `reader` and `capture` read a clock.

mod absence;
mod amount;
mod bare;
mod books;
mod capture;
pub mod control;
mod flight;
mod framer;
mod layout;
mod ledger;
pub mod link;
mod names;
mod notice;
mod options;
mod packet;
mod reader;
mod recast;
mod recorder;
mod store;
mod summary;
mod tap;
mod trouble;

pub use amount::Amount;
pub use capture::{Capture, CaptureError};
pub use framer::Ending;
pub use hwtrace_analysis::figures::printable;
pub use layout::{Layout, LayoutError};
pub use names::Names;
pub use notice::{Gap, Notice, Stamped};
pub use options::Options;
pub use packet::Damage;
pub use recorder::{Outcome, Recorder, Snapshot};
pub use store::{StoreError, check_folder};
pub use summary::{Counts, FlightSummary, Pieces, StreamId, StreamSummary, Summary, Totals};
pub use tap::{Batch, Inlet, Tap, TappedPacket, TappedStream};
pub use trouble::Trouble;
