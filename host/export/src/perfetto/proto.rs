//! Protocol buffers, and the numbers that Perfetto's `perfetto_trace.proto` gives the fields we use.

pub mod trace {
    pub const PACKET: u32 = 1;
}

pub mod packet {
    pub const TIMESTAMP: u32 = 8;
    pub const TRUSTED_PACKET_SEQUENCE_ID: u32 = 10;
    pub const TRACK_EVENT: u32 = 11;
    pub const INTERNED_DATA: u32 = 12;
    pub const SEQUENCE_FLAGS: u32 = 13;
    pub const TRACK_DESCRIPTOR: u32 = 60;

    /// Values of `SEQUENCE_FLAGS`.
    pub const INCREMENTAL_STATE_CLEARED: u64 = 1;
    pub const NEEDS_INCREMENTAL_STATE: u64 = 2;
}

pub mod descriptor {
    pub const UUID: u32 = 1;
    pub const NAME: u32 = 2;
    pub const PARENT_UUID: u32 = 5;
    pub const COUNTER: u32 = 8;

    /// A field of `COUNTER`.
    pub const UNIT_NAME: u32 = 6;
}

pub mod interned {
    pub const EVENT_NAMES: u32 = 2;
    pub const DEBUG_ANNOTATION_NAMES: u32 = 3;

    /// The fields of each of those.
    pub const IID: u32 = 1;
    pub const NAME: u32 = 2;
}

pub mod event {
    pub const DEBUG_ANNOTATIONS: u32 = 4;
    pub const TYPE: u32 = 9;
    pub const NAME_IID: u32 = 10;
    pub const TRACK_UUID: u32 = 11;
    pub const NAME: u32 = 23;
    pub const COUNTER_VALUE: u32 = 30;
    pub const DOUBLE_COUNTER_VALUE: u32 = 44;

    /// Values of `TYPE`.
    pub const SLICE_BEGIN: u64 = 1;
    pub const SLICE_END: u64 = 2;
    pub const INSTANT: u64 = 3;
    pub const COUNTER: u64 = 4;
}

pub mod annotation {
    pub const NAME_IID: u32 = 1;
    pub const BOOL_VALUE: u32 = 2;
    pub const UINT_VALUE: u32 = 3;
    pub const INT_VALUE: u32 = 4;
    pub const DOUBLE_VALUE: u32 = 5;
    pub const STRING_VALUE: u32 = 6;
    pub const POINTER_VALUE: u32 = 7;
    pub const NAME: u32 = 10;
    pub const DICT_ENTRIES: u32 = 11;
    pub const ARRAY_VALUES: u32 = 12;
}

/// Encodes fields straight into the output, with no message built in between.
#[derive(Default)]
pub struct Encoder(pub Vec<u8>);

impl Encoder {
    /// An integer of any type, a boolean or an enumeration.
    #[inline(always)]
    pub fn number(&mut self, field: u32, value: u64) {
        self.key(field, 0);
        self.varint(value);
    }

    pub fn double(&mut self, field: u32, value: f64) {
        self.key(field, 1);
        self.0.extend_from_slice(&value.to_le_bytes());
    }

    pub fn string(&mut self, field: u32, utf8: impl AsRef<[u8]>) {
        self.message(field, |out| out.0.extend_from_slice(utf8.as_ref()));
    }

    #[inline(always)]
    pub fn message<T>(&mut self, field: u32, fields: impl FnOnce(&mut Self) -> T) -> T {
        self.key(field, 2);
        self.0.push(0);
        let start = self.0.len();
        let outcome = fields(self);
        match self.0.len() - start {
            length @ ..0x80 => self.0[start - 1] = length as u8,
            length => self.lengthen(start, length),
        }
        outcome
    }

    /// Gives the message at `start` a length of more than the one byte that was left for it.
    #[cold]
    fn lengthen(&mut self, start: usize, length: usize) {
        self.varint(length as u64);
        let varint_bytes = self.0.len() - start - length;
        self.0[start..].rotate_right(varint_bytes);
        self.0.remove(start - 1);
    }

    #[inline(always)]
    fn key(&mut self, field: u32, wire_type: u32) {
        self.varint((field << 3 | wire_type).into());
    }

    #[inline(always)]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }
}
