//! A no_std emitter of Common Trace Format packets.
