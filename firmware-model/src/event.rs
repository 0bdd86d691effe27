//! An event on its way to a stream.

use core::marker::PhantomData;

use crate::writer::Writer;

/// An event of the stream `S`, as its function in [`trace!`](crate::trace) returns it.
#[must_use = "an event does nothing until it is given to a stream's `trace`"]
pub struct Event<S, F> {
    pub(crate) id: u32,
    pub(crate) field_bits: u64,
    pub(crate) fields: F,
    class: PhantomData<S>,
}

/// An event's values. Implemented by [`trace!`](crate::trace) alone.
pub trait Fields: FnOnce(&mut Writer<'_>) {}

impl<F: FnOnce(&mut Writer<'_>)> Fields for F {}

impl<S, F: FnOnce(&mut Writer<'_>)> Event<S, F> {
    /// `fields` must write exactly `field_bits`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(id: u32, field_bits: u64, fields: F) -> Self {
        Self {
            id,
            field_bits,
            fields,
            class: PhantomData,
        }
    }
}
