//! Internal to hwtrace: what events mean. Its API may change in any release.
//!
//! ```text
//! stored -\                         /- stats, watch, verdict
//!          >- engine -> Observer --<
//! live   -/      ^                  \- the exports and the dashboard
//!             catalog
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | `catalog` | what the metadata says that each event is |
//! | `stored`, `live` | feed the engine: [`StoredTrace`], [`Live`] |
//! | `engine` | pairs spans, and follows states, counters, threads and gaps |
//! | `observer`, `both` | what it tells: [`Observer`]; two of those as one |
//! | `summary` | what a chip's histogram says of one period: [`Summary`] |
//! | `symbols`, `profile` | what addresses and logs mean, and where the time went: [`Elf`], [`Profiles`] |
//! | `fit` | whether an ELF file is of the build that was traced: [`Fit`] |
//! | `stream`, `value` | where an event comes from, and what its fields hold |
//! | `timebase` | lengths by a device's clock, between dates |
//! | `completeness` | whether anything is missing: [`Completeness`] |
//! | `coverage` | for how long each subject was observed |
//! | `watch` | finds where a condition holds: [`Watch`] |
//! | `stats`, `histogram` | counts, rates, shares and latencies: [`Stats`] |
//! | `verdict` | whether requirements are met: [`judge()`] |
//! | `diff` | compares two traces: [`Figures`] |
//! | [`notes`] | what the copy of an excerpt says of itself |
//! | [`figures`] | numbers and names as people read them |

mod both;
mod catalog;
mod completeness;
mod coverage;
mod diff;
mod engine;
pub mod figures;
mod fit;
mod histogram;
mod live;
pub mod notes;
mod observer;
mod profile;
mod stats;
mod stored;
mod stream;
mod summary;
mod symbols;
mod timebase;
mod value;
mod verdict;
mod watch;

pub use both::Both;
pub use catalog::{Catalog, DURATION, Order, Orders, cpu_field};
pub use completeness::{Completeness, Flaw};
pub use coverage::{Coverage, Lack, Length};
pub use diff::{Difference, Figures, Unit};
pub use engine::LOADED_CAUSE;
pub use fit::{Fit, Known};
pub use histogram::{Bucket, Histogram};
pub use live::{Live, Packet, SharedDecoder};
pub use observer::{
    Amount, Cut, Duration, Event, Increase, Loss, Mark, MarkKind, Meaning, Missing, Observer,
    Outcome, Side, Sight, SightChange, Span, Thread, ThreadRun, Traffic,
};
pub use profile::{Function, Profile, Profiles, sampled_field};
pub use stats::{
    BusTraffic, Example, Groups, Handshake, Latencies, PERCENTILES, Periods, Range, Shares, Stats,
    StatsOptions, StreamTally, Tally, ThreadTally,
};
pub use stored::{
    Around, Checkpoint, Copied, Excerpt, FieldError, NameFilter, Pass, Reading, Scout, Selection,
    SelectionError, StoredTrace,
};
pub use stream::{
    DEVICE_KEY, GRACE_NS, Stream, StreamId, UNDATED_KEY, counts_losses, declared_name,
    declared_ranges, has_history,
};
pub use summary::{Batch, Load, Summary};
pub use symbols::{Elf, ElfError, Place, format_log};
pub use timebase::Timebase;
pub use value::Value;
pub use verdict::{Doubt, Measured, Verdict, judge};
pub use watch::{Hit, Kept, Watch};
