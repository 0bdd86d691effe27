//! Both Babeltraces judge the emitter's packets as they are sent, with one file for each stream.

mod fields;
mod metadata;
mod packets;
mod rig;
