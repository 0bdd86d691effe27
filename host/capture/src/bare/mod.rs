//! Bare event streams, such as Zephyr's: no packets, no magic number, no checksum.
//!
//! Their events are gathered into packets, so that all later stages are as for any producer.
//!
//! | Module | Its job |
//! |---|---|
//! | `pace` | which steps of the clock are believable |
//! | `splitter` | finds where events begin |
//! | `rollover` | mends a 64-bit time that wraps with a narrower counter |
//! | `packer` | puts them in order, and makes the packets |
//! | `framer` | both together: [`BareFramer`] |

mod framer;
mod pace;
mod packer;
mod rollover;
mod splitter;

pub(crate) use self::framer::BareFramer;
