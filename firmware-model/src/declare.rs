//! The macros that declare a trace.

/// Declares a trace: its clock, its streams and their events. See the [crate] for an example.
///
/// Use it once in a module, outside any function. It defines there:
///
/// - `METADATA`, the trace's [`Metadata`](crate::Metadata), computed at compile time;
/// - for each stream a module, with the type `Class` that names it in a [`Stream`](crate::Stream);
/// - in that module, for each event, a function that takes the stream and then the fields.
///
/// The clock's frequency is in hertz. [`Field`](crate::Field) lists the types of fields. A stream's
/// first 31 events have a header of 4 bytes and later ones of 16, so put the frequent ones first.
#[macro_export]
macro_rules! trace {
    (
        clock $clock:ident = $hz:expr;
        $(
            $(#[$stream_attribute:meta])*
            $visibility:vis stream $stream:ident {$(
                $(#[$event_attribute:meta])*
                event $event:ident($($field:ident: $type:ty),* $(,)?);
            )+}
        )+
    ) => {
        /// The description of this module's trace.
        #[allow(long_running_const_eval)]
        pub const METADATA: $crate::Metadata = {
            const __SCHEMA: $crate::__private::TraceSchema = $crate::__private::TraceSchema {
                clock_name: stringify!($clock),
                clock_hz: $hz,
                streams: &[$($crate::__private::StreamSchema {
                    name: stringify!($stream),
                    events: &[$($crate::__private::EventSchema {
                        name: stringify!($event),
                        fields: &[$((stringify!($field), <$type as $crate::Field>::TYPE)),*],
                    }),+],
                }),+],
            };
            const __UUID: [u8; 16] = __SCHEMA.uuid();
            const __TEXT: [u8; __SCHEMA.text_bytes()] = __SCHEMA.text(__UUID);
            $crate::Metadata::new(&__TEXT, __UUID)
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

                impl $crate::StreamClass for Class {
                    const ID: u32 = super::__StreamId::$stream as u32;
                    const METADATA: $crate::Metadata = super::METADATA;
                }

                #[allow(non_camel_case_types)]
                enum __EventId { $($event),+ }

                $(
                    $(#[$event_attribute])*
                    #[inline]
                    #[allow(clippy::too_many_arguments)]
                    pub fn $event(
                        stream: &mut $crate::Stream<Class, impl $crate::Platform>,
                        $($field: <$type as $crate::Field>::Value<'_>),*
                    ) {
                        let bits = 0;
                        $(let bits = <$type as $crate::Field>::end_bits(bits, $field);)*
                        stream.record(__EventId::$event as u32, bits, |_writer| {
                            $(<$type as $crate::Field>::write(_writer, $field);)*
                        });
                    }
                )+
            }
        )+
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
