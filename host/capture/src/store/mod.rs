//! A device's folder.
//!
//! ```text
//! DIR/run-00000/[part-00000/]{metadata, stream_0, ..., .hwtrace.json}
//! DIR/capture.json      the summary
//! DIR/log.jsonl         notices
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | `folder` | all of it: [`Store`] |
//! | `series` | the stream files of a run, or of one trigger's window |
//! | `piece` | the folders that are traces, and their deletion |
//! | `log` | `log.jsonl`, within its room |
//! | `file` | a file that grows by whole packets or lines |
//! | `disk` | replaces and syncs files: [`Disk`] |
//! | `writer` | the thread that appends to them |
//! | `guard` | undoes half an append if the capture is killed: [`Guard`] |
//! | `error` | why writing fails |

mod disk;
mod error;
mod file;
mod folder;
mod guard;
mod log;
mod piece;
mod series;
mod writer;

pub(crate) use self::disk::Disk;
pub use self::error::StoreError;
pub(crate) use self::file::Appender;
pub use self::folder::check_folder;
pub(crate) use self::folder::{Folder, SUMMARY_FILE, Store};
pub use self::guard::Guard;
