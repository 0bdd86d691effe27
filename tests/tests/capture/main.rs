//! The capture, fed bytes directly. Babeltrace judges what it stores.

mod announcements;
mod bare;
mod bench;
mod damage;
mod dates;
mod devices;
mod evidence;
mod flight;
mod framing;
mod layouts;
mod proposal;
mod recording;
mod rotation;
mod sequences;
mod store;
mod sync;
mod verdict;
