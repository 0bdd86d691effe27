//! The capture, fed bytes directly. Babeltrace judges what it stores.

mod announcements;
mod damage;
mod framing;
mod recording;
mod sequences;
mod store;
