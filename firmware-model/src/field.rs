//! Field types: how each is described, measured and written.

use core::marker::PhantomData;

use crate::schema::{FieldType, ScalarKind, ScalarType};
use crate::writer::Writer;

/// The width of the length that precedes a sequence.
pub(crate) const LENGTH_BITS: u32 = 32;

/// A type that an event's field can be declared as. Implemented by this crate alone.
///
/// | Declared as | Passed as | In the trace |
/// |---|---|---|
/// | any [`Scalar`] | its value | |
/// | `str` | `&str` | a string; a NUL ends it early |
/// | `[T; N]` | `&[_; N]` | an array of a [`Scalar`] |
/// | `[T]` | `&[_]` | a 32-bit length named `_<field>_len`, then a sequence of a [`Scalar`] |
pub trait Field {
    /// What the event's function takes for this field.
    type Value<'a>: Copy;

    #[doc(hidden)]
    const TYPE: FieldType;

    /// Where the field ends if the one before ended at `at_bits`.
    #[doc(hidden)]
    fn end_bits(at_bits: u64, value: Self::Value<'_>) -> u64;

    #[doc(hidden)]
    fn write(writer: &mut Writer<'_>, value: Self::Value<'_>);
}

/// A field type of fixed width: an [`Integer`], [`Hex`], `bool` (one bit), `f32`, `f64`, or an
/// enumeration from [`labels!`](crate::labels). Implemented by this crate and that macro alone.
pub trait Scalar {
    /// What the event's function takes for this field.
    type Value: Copy + 'static;

    #[doc(hidden)]
    const TYPE: ScalarType;

    #[doc(hidden)]
    fn to_bits(value: Self::Value) -> u64;
}

/// An integer field type: `u8` to `u64`, `i8` to `i64`, or [`Bits`] of one.
pub trait Integer: Scalar {
    #[doc(hidden)]
    const SIGNED: bool;
}

/// The low `N` bits of the integer `T`, signed if `T` is. Higher bits are cut off.
///
/// A width of 0, or more than `T` has, does not compile:
///
/// ```compile_fail,E0080
/// hwtrace_firmware::trace! {
///     clock cpu = 1;
///     stream adc { event sample(level: hwtrace_firmware::Bits<u8, 9>); }
/// }
/// fn main() {}
/// ```
pub struct Bits<T, const N: u32>(PhantomData<T>);

/// The integer `T`, which readers show in hexadecimal.
pub struct Hex<T>(PhantomData<T>);

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            const SIGNED: bool = Self::MIN != 0;
        }

        impl Scalar for $type {
            type Value = Self;
            const TYPE: ScalarType = ScalarType::integer(Self::BITS, Self::SIGNED);

            #[inline(always)]
            fn to_bits(value: Self) -> u64 {
                value as u64
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, i8, i16, i32, i64);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Scalar for $type {
            type Value = Self;
            const TYPE: ScalarType = ScalarType {
                bits: 8 * size_of::<Self>() as u32,
                kind: ScalarKind::Float { mantissa_digits: Self::MANTISSA_DIGITS },
            };

            #[inline(always)]
            fn to_bits(value: Self) -> u64 {
                value.to_bits().into()
            }
        }
    )*};
}
floats!(f32, f64);

impl Scalar for bool {
    type Value = Self;
    const TYPE: ScalarType = ScalarType::integer(1, false);

    #[inline(always)]
    fn to_bits(value: Self) -> u64 {
        value.into()
    }
}

impl<T: Integer, const N: u32> Integer for Bits<T, N> {
    const SIGNED: bool = T::SIGNED;
}

impl<T: Integer, const N: u32> Scalar for Bits<T, N> {
    type Value = T::Value;
    const TYPE: ScalarType = {
        assert!(
            0 < N && N <= T::TYPE.bits,
            "in `Bits<T, N>`, N must be from 1 to the width of T"
        );
        ScalarType::integer(N, T::SIGNED)
    };

    #[inline(always)]
    fn to_bits(value: T::Value) -> u64 {
        T::to_bits(value)
    }
}

impl<T: Integer> Scalar for Hex<T> {
    type Value = T::Value;
    const TYPE: ScalarType = ScalarType {
        bits: T::TYPE.bits,
        kind: ScalarKind::Integer {
            signed: T::SIGNED,
            hex: true,
        },
    };

    #[inline(always)]
    fn to_bits(value: T::Value) -> u64 {
        T::to_bits(value)
    }
}

impl<T: Scalar> Field for T {
    type Value<'a> = <T as Scalar>::Value;
    const TYPE: FieldType = FieldType::Scalar(<T as Scalar>::TYPE);

    #[inline(always)]
    fn end_bits(at_bits: u64, _: Self::Value<'_>) -> u64 {
        at_bits + elements_bits::<T>(1)
    }

    #[inline(always)]
    fn write(writer: &mut Writer<'_>, value: Self::Value<'_>) {
        write_elements::<T>(writer, &[value]);
    }
}

impl<T: Scalar, const N: usize> Field for [T; N] {
    type Value<'a> = &'a [T::Value; N];
    const TYPE: FieldType = FieldType::Array(T::TYPE, N);

    #[inline(always)]
    fn end_bits(at_bits: u64, _: Self::Value<'_>) -> u64 {
        at_bits + elements_bits::<T>(N)
    }

    #[inline(always)]
    fn write(writer: &mut Writer<'_>, value: Self::Value<'_>) {
        write_elements::<T>(writer, value);
    }
}

impl<T: Scalar> Field for [T] {
    type Value<'a> = &'a [T::Value];
    const TYPE: FieldType = FieldType::Sequence(T::TYPE);

    #[inline(always)]
    fn end_bits(at_bits: u64, value: Self::Value<'_>) -> u64 {
        at_bits + u64::from(LENGTH_BITS) + elements_bits::<T>(value.len())
    }

    #[inline(always)]
    fn write(writer: &mut Writer<'_>, value: Self::Value<'_>) {
        writer.put(value.len() as u64, LENGTH_BITS);
        write_elements::<T>(writer, value);
    }
}

impl Field for str {
    type Value<'a> = &'a str;
    const TYPE: FieldType = FieldType::String;

    #[inline(always)]
    fn end_bits(at_bits: u64, value: &str) -> u64 {
        at_bits.next_multiple_of(8) + elements_bits::<u8>(before_nul(value).len() + 1)
    }

    #[inline(always)]
    fn write(writer: &mut Writer<'_>, value: &str) {
        writer.put_bytes(before_nul(value));
        writer.put(0, 8);
    }
}

#[inline(always)]
fn elements_bits<T: Scalar>(count: usize) -> u64 {
    count as u64 * u64::from(T::TYPE.bits)
}

#[inline(always)]
fn write_elements<T: Scalar>(writer: &mut Writer<'_>, values: &[T::Value]) {
    for &value in values {
        writer.put(T::to_bits(value), T::TYPE.bits);
    }
}

/// A reader would take whatever follows a NUL for the next field.
#[inline]
fn before_nul(text: &str) -> &[u8] {
    &text.as_bytes()[..text.find('\0').unwrap_or(text.len())]
}
