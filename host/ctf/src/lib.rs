//! Read and write the Common Trace Format.
//!
//! | Module | Its job |
//! |---|---|
//! | `model` | [`Metadata`]: what a trace's bytes mean, whichever dialect said so |
//! | `load` | a `metadata` file of any dialect: [`Metadata::from_bytes`] |
//! | `tsdl` | the metadata language of CTF 1.8 and of the proposal before it: [`Metadata::to_tsdl`] |
//! | `ctf2` | CTF 2's metadata: [`Metadata::to_ctf2`] |
//! | `metadata_error` | what is wrong with metadata, and where: [`MetadataError`] |
//! | `metadata_packet` | the packets that carry metadata text: [`MetadataHeader`] |
//! | `text_checksum` | a check on text that came in several of those |
//! | `proposal_packet` | the fixed header and the metadata packets from before CTF 1.7 |
//! | `decode` | [`Decoder`]: the envelope, events and values of a packet in memory |
//! | `schemes` | [`Unpacker`]: compressed, encrypted and hashed packets |
//! | `dates` | [`Dates`]: when each count of a drifting clock was |
//! | `shape` | [`Shaper`]: a stream's packets, as all stock readers need them |
//! | `trace` | [`Trace`] and [`Reader`]: folders of traces, merged in time, with seeks and losses |
//! | `text` | [`Printer`]: events as Babeltrace prints them |
//! | `workers` | the threads that share the work of those two |
//! | [`bits`] | integers at any bit offset, in either byte order |
//! | [`limits`] | the sizes past which input is refused |
//!
//! To read a trace, start at [`Trace`]. The modules above `trace` do no I/O: bytes go in and values
//! come out.

pub mod bits;
mod ctf2;
mod dates;
mod decode;
pub mod limits;
mod load;
mod metadata_error;
mod metadata_packet;
mod model;
mod proposal_packet;
mod schemes;
mod shape;
mod text;
mod text_checksum;
mod trace;
mod tsdl;
mod workers;

pub use bits::ByteOrder;
pub use dates::{Dates, Knot};
pub use decode::{
    Bookmark, Cause, Checksum, DecodeError, Decoder, Envelope, EnvelopeError, Event, Events, Leaf,
    Member, Reading, Scan, Value, WideInteger,
};
pub use metadata_error::{MetadataError, SourcePosition};
pub use metadata_packet::{MetadataHeader, MetadataPacketError};
pub use model::{
    Array, Base, BitMap, Choice, Clock, Dialect, Encoding, Enumeration, EnvValue, EventClass,
    Field, FieldType, Float, Identity, Integer, Length, Location, Mapping, Metadata, ModelError,
    Origin, Role, Scope, StreamClass, Struct, Variant,
};
pub use schemes::{Key, KeyError, SchemeError, Unpacker};
pub use shape::{ANNEX_KEY, Amendment, Batch, Counters, Gap, Shaper, Slots, Tail};
pub use text::{Printer, TimeStyle};
pub use text_checksum::{fails_text_checksum, with_text_checksum};
pub use trace::{
    ClockRecord, Coverage, GAPS_KEY, Item, Items, Notice, NoticeKind, OpenOptions, Reader, Record,
    Repair, Run, SaveOptions, Settled, Sidecar, Stream, SyncRecord, Totals, Trace, TraceError,
    TraceErrorKind, Verdict,
};
pub use uuid::Uuid;

/// The value of a data packet's [`Role::Magic`] field.
pub const PACKET_MAGIC: u32 = 0xC1FC_1FC1;
