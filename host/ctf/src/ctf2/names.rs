//! CTF 2's words for what the model has.

use crate::{ByteOrder, Encoding, Role, Scope};

/// In a packet context the clock's value is [`Role::TimestampBegin`], and else [`Role::Timestamp`].
pub(super) const ROLES: [(&str, Role); 11] = [
    ("packet-magic-number", Role::Magic),
    ("metadata-stream-uuid", Role::Uuid),
    ("data-stream-class-id", Role::StreamId),
    ("data-stream-id", Role::StreamInstanceId),
    ("packet-total-length", Role::PacketSize),
    ("packet-content-length", Role::ContentSize),
    ("default-clock-timestamp", Role::Timestamp),
    ("packet-end-default-clock-timestamp", Role::TimestampEnd),
    ("packet-sequence-number", Role::PacketSeqNum),
    (
        "discarded-event-record-counter-snapshot",
        Role::EventsDiscarded,
    ),
    ("event-record-class-id", Role::EventId),
];

pub(super) const ORIGINS: [(&str, Scope); 6] = [
    ("packet-header", Scope::PacketHeader),
    ("packet-context", Scope::PacketContext),
    ("event-record-header", Scope::EventHeader),
    ("event-record-common-context", Scope::StreamEventContext),
    ("event-record-specific-context", Scope::EventContext),
    ("event-record-payload", Scope::Payload),
];

pub(super) const BYTE_ORDERS: [(&str, ByteOrder); 2] = [
    ("little-endian", ByteOrder::Little),
    ("big-endian", ByteOrder::Big),
];

/// Each with the byte order for which it is the usual one.
pub(super) const BIT_ORDERS: [(&str, ByteOrder); 2] = [
    ("first-to-last", ByteOrder::Little),
    ("last-to-first", ByteOrder::Big),
];

pub(super) const ENCODINGS: [(&str, Encoding); 5] = [
    ("utf-8", Encoding::Utf8),
    ("utf-16le", Encoding::Utf16(ByteOrder::Little)),
    ("utf-16be", Encoding::Utf16(ByteOrder::Big)),
    ("utf-32le", Encoding::Utf32(ByteOrder::Little)),
    ("utf-32be", Encoding::Utf32(ByteOrder::Big)),
];

/// The exponent and mantissa of each floating-point length up to 64 bits.
pub(super) const FLOATS: [(u32, u32); 3] = [(5, 11), (8, 24), (11, 53)];

pub(super) const PLAIN_BYTES: &str = "application/octet-stream";

/// The namespaces of the attributes that hold an event's log level and model.
pub(super) const ATTRIBUTE_OWNERS: [&str; 2] = ["babeltrace.org,2020", "lttng.org,2009"];

/// From level 0 up.
pub(super) const LOG_LEVELS: [&str; 15] = [
    "emergency",
    "alert",
    "critical",
    "error",
    "warning",
    "notice",
    "info",
    "debug:system",
    "debug:program",
    "debug:process",
    "debug:module",
    "debug:unit",
    "debug:function",
    "debug:line",
    "debug",
];

/// The word for `meaning` in one of the tables above.
pub(super) fn word<T: PartialEq>(table: &[(&'static str, T)], meaning: T) -> Option<&'static str> {
    let found = table.iter().find(|(_, known)| *known == meaning);
    found.map(|(word, _)| *word)
}

/// The property that holds a scope's root.
pub(super) fn scope_property(scope: Scope) -> &'static str {
    match scope {
        Scope::PacketHeader => "packet-header-field-class",
        Scope::PacketContext => "packet-context-field-class",
        Scope::EventHeader => "event-record-header-field-class",
        Scope::StreamEventContext => "event-record-common-context-field-class",
        Scope::EventContext => "specific-context-field-class",
        Scope::Payload => "payload-field-class",
    }
}
