//! Two readings of a trace at once. Reading is cheap beside what follows from an event, so two
//! observers that each take some subjects finish sooner than one that takes all.

use std::{panic, thread};

/// Runs `other` on a thread of its own meanwhile.
pub fn both<A, B: Send>(this: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let other = scope.spawn(other);
        (
            this(),
            other
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause)),
        )
    })
}
