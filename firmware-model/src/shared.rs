//! A stream that the main loop, interrupts and fault handlers share.

use core::cell::RefCell;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, compiler_fence};

use critical_section::Mutex;

use crate::{Backend, Event, Fields, Platform, Stream, StreamClass};

/// A [`Stream`] for a `static`, which any interrupt may use.
///
/// Each call is a *tracing section*, run under [`critical_section`], so an interrupt waits for an
/// event to be whole. What no critical section holds off (an NMI, a fault, a callback that traces)
/// finds the section's flag up: its event is discarded and counted, as is one traced before
/// [`init`](Self::init).
///
/// ```
/// use hwtrace_firmware::backend::Ring;
/// use hwtrace_firmware::{Shared, Stream, trace};
///
/// trace! {
///     clock cpu = 48_000_000;
///     stream irq { event entry(number: u8); }
/// }
///
/// static IRQ: Shared<irq::Class, fn() -> u64, Ring<[u8; 4096], 256>> = Shared::new();
///
/// # fn cycles() -> u64 { 0 }
/// fn main() {
///     IRQ.init(Stream::new(cycles, Ring::new([0; 4096], None), [0; 256]));
///     IRQ.trace(irq::entry(15)); // in any interrupt
///     assert!(IRQ.finish()); // in the fault handler
/// }
/// ```
pub struct Shared<S, P, B: Backend> {
    /// Touched only by the call that raised `in_section`.
    state: Mutex<RefCell<State<S, P, B>>>,
    in_section: AtomicBool,
    /// Events that could not reach the stream. It wraps, and only their callers write it.
    missed: AtomicU32,
}

struct State<S, P, B: Backend> {
    stream: Option<Stream<S, P, B>>,
    /// The value of `missed` that the stream has counted up to.
    counted: u32,
}

impl<S: StreamClass<P>, P: Platform, B: Backend> Shared<S, P, B> {
    /// A place for a stream.
    pub const fn new() -> Self {
        Self {
            state: Mutex::new(RefCell::new(State {
                stream: None,
                counted: 0,
            })),
            in_section: AtomicBool::new(false),
            missed: AtomicU32::new(0),
        }
    }

    /// Puts the stream in its place.
    ///
    /// # Panics
    /// If called within a tracing section.
    pub fn init(&self, stream: Stream<S, P, B>) {
        self.section(|state| state.stream = Some(stream))
            .expect("a stream cannot be replaced while it traces");
    }

    /// Traces an event, or counts it as discarded.
    #[inline]
    pub fn trace(&self, event: Event<S, impl Fields>) {
        if self.with(|stream| stream.trace(event)).is_none() {
            self.miss();
        }
    }

    /// Runs `action` on the stream, in a tracing section. `None` before [`init`](Self::init), or if
    /// this call has interrupted a section.
    #[inline]
    pub fn with<R>(&self, action: impl FnOnce(&mut Stream<S, P, B>) -> R) -> Option<R> {
        self.section(|State { stream, counted }| {
            let stream = stream.as_mut()?;
            self.count_missed(stream, counted);
            let result = action(stream);
            self.count_missed(stream, counted);
            Some(result)
        })?
    }

    /// [`Stream::finish`], for a fault or panic handler. Also `false` if the fault struck within a
    /// tracing section: the stream is then half changed, and its open packet is left unsent.
    #[must_use]
    pub fn finish(&self) -> bool {
        self.with(Stream::finish) == Some(true)
    }

    /// Whether a call on this stream is under way.
    pub fn is_in_tracing_section(&self) -> bool {
        self.in_section.load(Relaxed)
    }

    /// The address of that flag, a byte, for a debugger or a handler written in C or assembly.
    pub const fn tracing_section_flag(&self) -> *const bool {
        self.in_section.as_ptr()
    }

    /// A handler that comes between the flag's test and its raising has ended by the time that we go
    /// on, so this needs no compare-and-swap, which a Cortex-M0 lacks.
    #[inline]
    fn section<R>(&self, action: impl FnOnce(&mut State<S, P, B>) -> R) -> Option<R> {
        critical_section::with(|token| {
            if self.is_in_tracing_section() {
                return None;
            }
            self.in_section.store(true, Relaxed);
            compiler_fence(SeqCst);
            let result = action(&mut self.state.borrow_ref_mut(token));
            compiler_fence(SeqCst);
            self.in_section.store(false, Relaxed);
            Some(result)
        })
    }

    #[cold]
    fn miss(&self) {
        #[cfg(target_has_atomic = "32")]
        self.missed.fetch_add(1, Relaxed);
        #[cfg(not(target_has_atomic = "32"))]
        critical_section::with(|_| {
            let missed = self.missed.load(Relaxed);
            self.missed.store(missed.wrapping_add(1), Relaxed);
        });
    }

    #[inline]
    fn count_missed(&self, stream: &mut Stream<S, P, B>, counted: &mut u32) {
        let missed = self.missed.load(Relaxed);
        if missed != *counted {
            stream.discard_unseen(missed.wrapping_sub(*counted));
            *counted = missed;
        }
    }
}

impl<S: StreamClass<P>, P: Platform, B: Backend> Default for Shared<S, P, B> {
    fn default() -> Self {
        Self::new()
    }
}
