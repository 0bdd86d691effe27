//! Fields: their types, their meanings, and how one refers to another.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Base, BitMap, Encoding, Enumeration, Float, Integer, Struct};

/// A member of a structure, or an option of a variant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The name that readers show.
    pub name: String,
    /// Its layout.
    pub ty: FieldType,
    /// What it means to a reader, if it is more than data.
    pub role: Option<Role>,
}

impl Field {
    /// A field of plain data.
    pub fn new(name: impl Into<String>, ty: impl Into<FieldType>) -> Self {
        Self {
            name: name.into(),
            ty: ty.into(),
            role: None,
        }
    }

    /// A field with a meaning, under the name that CTF 1.8 gives it.
    pub fn with_role(role: Role, ty: impl Into<FieldType>) -> Self {
        Self {
            role: Some(role),
            ..Self::new(role.name(), ty)
        }
    }
}

/// What a field means to a reader. All are integers, but for `Uuid` and perhaps `Checksum`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Packet header: [`PACKET_MAGIC`](crate::PACKET_MAGIC).
    Magic,
    /// Packet header: the trace's UUID, as 16 bytes.
    Uuid,
    /// Packet header: the id of the stream class.
    StreamId,
    /// Packet header: which stream of that class.
    StreamInstanceId,
    /// Packet context: the packet's size with its padding, in its [`Dialect`](super::Dialect)'s unit.
    PacketSize,
    /// Packet context: the packet's size up to the end of its last event, in the same unit.
    ContentSize,
    /// Packet context: the clock when the packet was opened.
    TimestampBegin,
    /// Packet context: the clock when the packet was closed.
    TimestampEnd,
    /// Packet context: counts the stream's packets.
    PacketSeqNum,
    /// Packet context, before CTF 1.7: how many low bits of `PacketSeqNum` count. 0 stands for all.
    PacketSeqNumBits,
    /// Packet context: counts the events that the stream has dropped.
    EventsDiscarded,
    /// Packet context: how the content is compressed.
    CompressionScheme,
    /// Packet context: how the content is encrypted.
    EncryptionScheme,
    /// Packet context: how `Checksum` is computed.
    ChecksumScheme,
    /// Packet context: the content's checksum, as an integer or an array of bytes.
    Checksum,
    /// Event header: the id of the event class. Of several, the last one read counts.
    EventId,
    /// Anywhere in an event: the low bits of the stream's clock.
    Timestamp,
}

impl Role {
    /// The name by which CTF 1.8 knows it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Magic => "magic",
            Self::Uuid => "uuid",
            Self::StreamId => "stream_id",
            Self::StreamInstanceId => "stream_instance_id",
            Self::PacketSize => "packet_size",
            Self::ContentSize => "content_size",
            Self::TimestampBegin => "timestamp_begin",
            Self::TimestampEnd => "timestamp_end",
            Self::PacketSeqNum => "packet_seq_num",
            Self::PacketSeqNumBits => "stream_packet_count_bits",
            Self::EventsDiscarded => "events_discarded",
            Self::CompressionScheme => "compression_scheme",
            Self::EncryptionScheme => "encryption_scheme",
            Self::ChecksumScheme => "checksum_scheme",
            Self::Checksum => "checksum",
            Self::EventId => "id",
            Self::Timestamp => "timestamp",
        }
    }

    /// Whether the field counts the cycles of its stream's clock.
    pub fn is_time(self) -> bool {
        matches!(
            self,
            Self::Timestamp | Self::TimestampBegin | Self::TimestampEnd
        )
    }

    /// Whether a field of type `ty` can have this role.
    pub(crate) fn suits(self, ty: &FieldType) -> bool {
        match self {
            Self::Uuid => ty.byte_array_len() == Some(16),
            Self::Checksum => ty.integer().is_some() || ty.byte_array_len().is_some(),
            _ => ty.integer().is_some(),
        }
    }
}

/// The parts of a packet and of an event, in the order in which they are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// [`Metadata::packet_header`](super::Metadata::packet_header).
    PacketHeader,
    /// [`StreamClass::packet_context`](super::StreamClass::packet_context).
    PacketContext,
    /// [`StreamClass::event_header`](super::StreamClass::event_header).
    EventHeader,
    /// [`StreamClass::event_context`](super::StreamClass::event_context).
    StreamEventContext,
    /// [`EventClass::context`](super::EventClass::context).
    EventContext,
    /// [`EventClass::payload`](super::EventClass::payload).
    Payload,
}

impl Scope {
    /// Every scope, in order.
    pub const ALL: [Self; 6] = [
        Self::PacketHeader,
        Self::PacketContext,
        Self::EventHeader,
        Self::StreamEventContext,
        Self::EventContext,
        Self::Payload,
    ];

    /// The roles that belong to this scope.
    pub(crate) fn roles(self) -> &'static [Role] {
        use Role::*;
        match self {
            Self::PacketHeader => &[Magic, Uuid, StreamId, StreamInstanceId],
            Self::PacketContext => &[
                PacketSize,
                ContentSize,
                TimestampBegin,
                TimestampEnd,
                PacketSeqNum,
                PacketSeqNumBits,
                EventsDiscarded,
                CompressionScheme,
                EncryptionScheme,
                ChecksumScheme,
                Checksum,
            ],
            Self::EventHeader => &[EventId, Timestamp],
            _ => &[Timestamp],
        }
    }
}

/// The layout of a field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldType {
    /// An integer of up to 64 bits.
    Integer(Integer),
    /// An integer of fixed length, with over 64 bits. It is plain data: it has no role, and is no
    /// length or selector.
    WideInteger(Integer),
    /// An integer with labels.
    Enum(Arc<Enumeration>),
    /// False if all the bits of this unsigned integer are 0, and else true.
    Boolean(Integer),
    /// A bit array or a bit map.
    BitMap(Arc<BitMap>),
    /// A floating-point number.
    Float(Float),
    /// Text that ends with a [code unit](Encoding::unit_bytes) of zero.
    String(Encoding),
    /// Named fields, one after another.
    Struct(Arc<Struct>),
    /// An array or a sequence.
    Array(Arc<Array>),
    /// One of several types, as an earlier field selects.
    Variant(Arc<Variant>),
}

impl FieldType {
    /// An integer of any width.
    pub(crate) fn of_integer(integer: Integer) -> Self {
        match integer.bits {
            ..=64 => Self::Integer(integer),
            _ => Self::WideInteger(integer),
        }
    }

    /// An array of `length` elements.
    pub fn array(element: impl Into<Self>, length: u64) -> Self {
        Array::new(element, Length::Fixed(length)).into()
    }

    /// An array whose length an earlier field holds.
    pub fn sequence(element: impl Into<Self>, length: Location) -> Self {
        Array::new(element, Length::Field(length)).into()
    }

    /// What stands for a number that is stored as `wide` is, if that has more than 64 bits: a
    /// structure with an array of its bytes, or else of its bits, in the order stored.
    pub(crate) fn opaque(wide: Integer) -> Option<Self> {
        let (name, bits) = if wide.bits.is_multiple_of(8) {
            ("bytes", 8)
        } else {
            ("bits", 1)
        };
        let part = Integer {
            byte_order: wide.byte_order,
            ..Integer::unsigned(bits)
                .aligned(1)
                .in_base(Base::Hexadecimal)
        };
        (wide.bits > 64).then(|| {
            let parts = Self::array(part, (wide.bits / bits).into());
            Struct::aligned(vec![Field::new(name, parts)], wide.alignment).into()
        })
    }

    /// The type and role of each member or option, or of the element.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&Self, Option<Role>)> {
        let (members, choices, element): (&[Field], &[Choice], _) = match self {
            Self::Struct(structure) => (structure.fields(), &[], None),
            Self::Variant(variant) => (&[], &variant.choices, None),
            Self::Array(array) => (&[], &[], Some((&array.element, None))),
            _ => (&[], &[], None),
        };
        let fields = members
            .iter()
            .chain(choices.iter().map(|choice| &choice.field));
        fields.map(|field| (&field.ty, field.role)).chain(element)
    }

    /// How the value is stored, if this is an integer of up to 64 bits, an enumeration, a boolean
    /// or a bit map.
    pub fn integer(&self) -> Option<&Integer> {
        match self {
            Self::Integer(integer) | Self::Boolean(integer) => Some(integer),
            Self::BitMap(map) => Some(&map.integer),
            Self::Enum(enumeration) => Some(&enumeration.integer),
            _ => None,
        }
    }

    /// In bits from the packet's start. A variant has none of its own: each option has.
    #[inline]
    pub fn alignment(&self) -> u32 {
        match self {
            Self::Integer(integer) | Self::WideInteger(integer) | Self::Boolean(integer) => {
                integer.alignment
            }
            Self::BitMap(map) => map.integer.alignment,
            Self::Enum(enumeration) => enumeration.integer.alignment,
            Self::Float(float) => float.alignment,
            Self::String(_) => 8,
            Self::Struct(structure) => structure.alignment(),
            Self::Array(array) => array.element.alignment().max(array.least_alignment),
            Self::Variant(_) => 1,
        }
    }

    /// The size from an aligned start to the last field's last bit, if it never varies.
    pub fn fixed_bits(&self) -> Option<u64> {
        match self {
            Self::Integer(_) | Self::Enum(_) | Self::Boolean(_) | Self::BitMap(_) => {
                let integer = self.integer().filter(|integer| !integer.variable_length)?;
                Some(integer.bits.into())
            }
            Self::WideInteger(integer) => Some(integer.bits.into()),
            Self::Float(float) => Some(float.bits().into()),
            Self::Struct(structure) => structure.fixed_bits(),
            Self::Array(array) => array.fixed_bits(),
            Self::String(_) | Self::Variant(_) => None,
        }
    }

    /// The length, if this is a fixed array of bytes with no gaps between them.
    pub(crate) fn byte_array_len(&self) -> Option<u64> {
        let Self::Array(array) = self else {
            return None;
        };
        let byte = array.element.integer()?;
        match array.length {
            Length::Fixed(length) if byte.bits == 8 && byte.alignment <= 8 => Some(length),
            _ => None,
        }
    }
}

macro_rules! field_type_from {
    ($($variant:ident($source:ty)),*) => {$(
        impl From<$source> for FieldType {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}
field_type_from!(
    Integer(Integer),
    Enum(Enumeration),
    BitMap(BitMap),
    Float(Float),
    Struct(Struct),
    Struct(Arc<Struct>),
    Array(Array),
    Variant(Variant)
);

/// Elements of one type, each aligned as that type asks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Array {
    /// The type of each element.
    pub element: FieldType,
    /// How many there are.
    pub length: Length,
    /// The array's start is aligned to this many bits, if its element asks for less.
    pub least_alignment: u32,
    /// Set on an array of plain bytes, it makes them a BLOB of this IANA media type.
    pub media_type: Option<String>,
}

impl Array {
    /// An array or a sequence, as `length` says.
    pub fn new(element: impl Into<FieldType>, length: Length) -> Self {
        Self {
            element: element.into(),
            length,
            least_alignment: 1,
            media_type: None,
        }
    }

    /// Whether readers show it as text, which ends at its first code unit of zero.
    pub fn is_text(&self) -> bool {
        matches!(
            self.element,
            FieldType::Integer(Integer {
                bits: 8,
                alignment: 8,
                encoding: Some(_),
                ..
            })
        )
    }

    pub(crate) fn fixed_bits(&self) -> Option<u64> {
        match self.length {
            Length::Fixed(0) => Some(0),
            Length::Fixed(length) => {
                let last = self.element.fixed_bits()?;
                let stride = last.checked_next_multiple_of(self.element.alignment().into())?;
                stride.checked_mul(length - 1)?.checked_add(last)
            }
            Length::Field(_) => None,
        }
    }
}

/// The number of elements in an array.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Length {
    /// Always this many.
    Fixed(u64),
    /// The value of an earlier integer.
    Field(Location),
}

/// One of several types, as an earlier integer selects.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variant {
    /// The integer. CTF 1.8 needs an enumeration, with a mapping for the ranges of each choice.
    pub selector: Location,
    /// The options. The first that has the selector's value is taken.
    pub choices: Vec<Choice>,
    /// Whether readers show it as an optional field: the first choice is the field, and the second
    /// an empty structure, which takes every other value and stands for its absence.
    pub is_optional: bool,
}

impl Variant {
    /// The values of a boolean selector that is true.
    pub const TRUE: RangeInclusive<i128> = 1..=u64::MAX as i128;

    /// A variant that `selector` decides.
    pub fn new(selector: Location, choices: Vec<Choice>) -> Self {
        Self {
            selector,
            choices,
            is_optional: false,
        }
    }

    /// A field that is there only if `selector` has one of the values in `ranges`.
    pub fn optional(
        selector: Location,
        ranges: Vec<RangeInclusive<i128>>,
        ty: impl Into<FieldType>,
    ) -> Self {
        let field = Field::new("some", ty);
        let absent = Choice::new("none", i128::MIN..=i128::MAX, Struct::new(Vec::new()));
        Self {
            selector,
            choices: vec![Choice { field, ranges }, absent],
            is_optional: true,
        }
    }
}

/// An option of a variant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// Its name, which CTF 2 may leave empty, and its type.
    pub field: Field,
    /// The selector's values that choose it.
    pub ranges: Vec<RangeInclusive<i128>>,
}

impl Choice {
    /// An option that one range of values chooses.
    pub fn new(
        name: impl Into<String>,
        range: RangeInclusive<i128>,
        ty: impl Into<FieldType>,
    ) -> Self {
        Self {
            field: Field::new(name, ty),
            ranges: vec![range],
        }
    }
}

/// Where an earlier field lies. There is no search through outer scopes.
///
/// In CTF 2 a path may pass through, or end at, an earlier variant. It then goes on in each option,
/// and names the one field among them that was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The structure at which `path` begins.
    pub origin: Origin,
    /// The names of the members that lead from there to the field.
    pub path: Vec<String>,
}

impl Location {
    /// An earlier member of the closest enclosing structure.
    pub fn sibling(name: impl Into<String>) -> Self {
        Self {
            origin: Origin::Enclosing(0),
            path: vec![name.into()],
        }
    }
}

/// The structure at which a [`Location`] begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// One that encloses the referring field: 0 is the closest, 1 the one around that.
    Enclosing(usize),
    /// A scope's root.
    Scope(Scope),
}
