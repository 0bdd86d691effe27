//! Bytes that may turn out to be packets, once their metadata arrives.

use std::collections::VecDeque;

/// The most that waits: over 100 s of a 3 Mbaud UART, and most of a second of USB 2.
pub const LIMIT_BYTES: usize = 32 << 20;

/// What was skipped from the first packet that lacks its metadata on. The oldest bytes give way.
#[derive(Default)]
pub struct Backlog {
    bytes: VecDeque<u8>,
    open: bool,
    /// How many of the packets in it were counted as corrupt.
    pub blamed: u64,
}

impl Backlog {
    /// Begins to keep what is skipped.
    pub fn open(&mut self) {
        self.open = true;
    }

    pub fn keep(&mut self, skipped: &[u8]) {
        if self.open {
            let newest = &skipped[skipped.len().saturating_sub(LIMIT_BYTES)..];
            let excess = (self.bytes.len() + newest.len()).saturating_sub(LIMIT_BYTES);
            if excess > 0 {
                self.bytes.drain(..excess);
                self.blamed = 0;
            }
            let grown = (self.bytes.len() + newest.len()).next_power_of_two();
            self.bytes.reserve_exact(grown - self.bytes.len());
            self.bytes.extend(newest);
        }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_open(&self) -> bool {
        self.open
    }

    /// Gives all that was kept, and keeps nothing more until it is opened again.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(self).bytes.into()
    }
}
