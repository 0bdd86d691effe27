//! The macros that declare a trace.

/// Declares a trace: its clocks, its streams and their events. See the [crate] for an example.
///
/// Use it once in a module, outside any function. It defines there:
///
/// - `METADATA`, the trace's [`Metadata`](crate::Metadata), computed at compile time;
/// - for each stream a module, with the type `Class` that names it in a [`Stream`](crate::Stream);
/// - in that module, for each event, a function from its fields to an [`Event`](crate::Event);
/// - there too, if the stream has a `context`, the trait `Context` with a method for each member.
///   The stream's platform implements it, and is asked as each packet opens.
///
/// Frequencies are in hertz, and a stream that names no clock has the first.
/// [`Field`](crate::Field) lists the types of fields and members. A stream's first 31 events have a
/// header of 4 bytes and later ones of 16, so put the frequent ones first.
///
/// ```
/// hwtrace_firmware::trace! {
///     clock cpu = 48_000_000, rtc = 32_768;
///
///     stream power: rtc {
///         context(core: u8, rails_mv: [u16]);
///         event wake(source: u8);
///     }
/// }
///
/// struct Board { rails_mv: [u16; 3] }
///
/// impl power::Context for Board {
///     fn core(&self) -> u8 { 0 }
///     fn rails_mv(&self) -> &[u16] { &self.rails_mv }
/// }
/// # fn main() {}
/// ```
///
/// `as` says what an event means, so that readers need not guess it from the names:
///
/// | `as` | Is for |
/// |---|---|
/// | `plain` | an event that is only an event, whatever its fields are called |
/// | `counter` | a running sum, in the field `total` |
/// | `gauge` | a level's `min`, `max` and `last` |
/// | `state` | a `value` that holds until the next |
/// | `handshake` | a bus's `beats`, `stalls` and `longest_stall` |
/// | `span(nested)`, `span(in_order)` | the event `NAME_begin`. `NAME_end` or `NAME_cancel` closes the newest open span, or the oldest, among those whose shared integer fields are equal |
///
/// ```
/// hwtrace_firmware::trace! {
///     clock cpu = 48_000_000;
///
///     stream disk {
///         event read_begin(queue: u8) as span(in_order);
///         event read_end(queue: u8);
///         event sectors(total: u64) as counter;
///         event key(value: u8) as plain;
///     }
/// }
/// # fn main() {}
/// ```
///
/// An event must have what its kind needs:
///
/// ```compile_fail,E0080
/// hwtrace_firmware::trace! {
///     clock cpu = 1;
///     stream disk { event sectors(count: u64) as counter; }
/// }
/// fn main() {}
/// ```
///
/// ```compile_fail,E0080
/// hwtrace_firmware::trace! {
///     clock cpu = 1;
///     stream disk { event read_begin() as span(nested); event read_done(); }
/// }
/// fn main() {}
/// ```
///
/// A member cannot take the name of one that readers interpret:
///
/// ```compile_fail,E0080
/// hwtrace_firmware::trace! {
///     clock cpu = 1;
///     stream adc { context(packet_size: u8); event sample(); }
/// }
/// fn main() {}
/// ```
#[macro_export]
macro_rules! trace {
    (
        clock $($clock:ident = $hz:expr),+;
        $(
            $(#[$stream_attribute:meta])*
            $visibility:vis stream $stream:ident $(: $stream_clock:ident)? {
                $(context($($member:ident: $member_type:ty),+ $(,)?);)?
                $(
                    $(#[$event_attribute:meta])*
                    event $event:ident($($field:ident: $type:ty),* $(,)?)
                        $(as $kind:ident $(($order:ident))?)?;
                )+
            }
        )+
    ) => {
        /// The description of this module's trace.
        #[allow(long_running_const_eval)]
        pub const METADATA: $crate::Metadata = {
            #[allow(non_camel_case_types, dead_code)]
            enum Clock { $($clock),+ }

            const __SCHEMA: $crate::__private::TraceSchema = $crate::__private::TraceSchema {
                clocks: &[$((stringify!($clock), $hz)),+],
                streams: &[$($crate::__private::StreamSchema {
                    name: stringify!($stream),
                    clock: [$(Clock::$stream_clock as usize,)? 0][0],
                    context: &[$($((stringify!($member), <$member_type as $crate::Field>::TYPE)),+)?],
                    events: &[$($crate::__private::EventSchema {
                        name: stringify!($event),
                        fields: &[$((stringify!($field), <$type as $crate::Field>::TYPE)),*],
                        kind: $crate::__kind!($($kind $($order)?)?),
                    }),+],
                }),+],
            };
            const __UUID: [u8; 16] = __SCHEMA.uuid();
            const __TEXT: [u8; __SCHEMA.text_bytes()] = __SCHEMA.text(__UUID);
            $crate::Metadata::new(&__SCHEMA, &__TEXT, __UUID)
        };

        #[allow(non_camel_case_types)]
        enum __StreamId { $($stream),+ }

        $(
            $(#[$stream_attribute])*
            $visibility mod $stream {
                #[allow(unused_imports)]
                use super::*;

                /// Names this stream in a `Stream`'s type.
                pub enum Class {}

                $crate::__stream_class!($stream $($(, $member: $member_type)+)?);

                #[allow(non_camel_case_types)]
                enum __EventId { $($event),+ }

                $(
                    $(#[$event_attribute])*
                    #[inline(always)]
                    #[allow(clippy::too_many_arguments)]
                    pub fn $event(
                        $($field: <$type as $crate::Field>::Value<'_>),*
                    ) -> $crate::Event<Class, impl $crate::Fields> {
                        let bits = 0;
                        $(let bits = <$type as $crate::Field>::end_bits(bits, $field);)*
                        $crate::Event::new(__EventId::$event as u32, bits, #[inline(always)] move |_writer| {
                            $(<$type as $crate::Field>::write(_writer, $field);)*
                        })
                    }
                )+
            }
        )+
    };
}

/// The kind that the words after an event's `as` name.
#[doc(hidden)]
#[macro_export]
macro_rules! __kind {
    () => {
        None
    };
    (plain) => {
        Some($crate::__private::Kind::Plain)
    };
    (counter) => {
        Some($crate::__private::Kind::Counter)
    };
    (gauge) => {
        Some($crate::__private::Kind::Gauge)
    };
    (state) => {
        Some($crate::__private::Kind::State)
    };
    (handshake) => {
        Some($crate::__private::Kind::Handshake)
    };
    (span in_order) => {
        Some($crate::__private::Kind::InOrderSpan)
    };
    (span nested) => {
        Some($crate::__private::Kind::NestedSpan)
    };
    ($($other:ident)+) => {
        compile_error!(
            "the kinds are plain, counter, gauge, state, handshake, span(nested) and span(in_order)"
        )
    };
}

/// Implements `StreamClass`: for any platform, or for those that supply the stream's context.
#[doc(hidden)]
#[macro_export]
macro_rules! __stream_class {
    ($stream:ident) => {
        impl<__P> $crate::StreamClass<__P> for Class {
            const ID: u32 = super::__StreamId::$stream as u32;
            const METADATA: $crate::Metadata = super::METADATA;
        }
    };
    ($stream:ident $(, $member:ident: $type:ty)+) => {
        /// The extra members of this stream's packet context, which its platform supplies.
        pub trait Context {$(
            /// This member's value in the packet that is opening.
            fn $member(&self) -> <$type as $crate::Field>::Value<'_>;
        )+}

        impl<__P: Context> $crate::StreamClass<__P> for Class {
            const ID: u32 = super::__StreamId::$stream as u32;
            const METADATA: $crate::Metadata = super::METADATA;

            fn write_context(platform: &__P, room: &mut [u8]) -> Option<usize> {
                $(let $member = Context::$member(platform);)+
                let bits = 0;
                $(let bits = <$type as $crate::Field>::end_bits(bits, $member);)+
                $crate::__private::write_context(room, bits, |writer| {
                    $(<$type as $crate::Field>::write(writer, $member);)+
                })
            }
        }
    };
}

/// Declares an enumeration for use as a field. Readers show its labels.
///
/// The field is as narrow as the values allow: 3 bits here.
///
/// ```
/// hwtrace_firmware::labels! {
///     /// How a transfer ended.
///     pub enum Status {
///         Done => "ok",
///         BadCrc => "CRC error",
///         Timeout = 7 => "timeout",
///     }
/// }
/// ```
#[macro_export]
macro_rules! labels {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident {
            $($(#[$variant_attribute:meta])* $variant:ident $(= $value:expr)? => $label:literal),+ $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        $visibility enum $name {
            $($(#[$variant_attribute])* $variant $(= $value)?),+
        }

        impl $crate::Scalar for $name {
            type Value = Self;
            const TYPE: $crate::__private::ScalarType =
                $crate::__private::ScalarType::labelled(&[$(($label, Self::$variant as u32)),+]);

            #[inline(always)]
            fn to_bits(value: Self) -> u64 {
                value as u64
            }
        }
    )+};
}
