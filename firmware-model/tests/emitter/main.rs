//! Both Babeltraces judge the emitter's packets as they are sent, with one file for each stream.

mod backends;
mod bare;
mod clocks;
mod context;
mod differential;
mod fields;
mod metadata;
mod packets;
#[cfg(feature = "std")]
mod pre17;
#[cfg(feature = "std")]
mod proposal;
mod rig;
mod shared;
