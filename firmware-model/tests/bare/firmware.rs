//! The least firmware that traces. `tests/emitter/bare.rs` compiles it.

#![no_std]

// These show that the check can fail.
#[cfg(with_alloc)]
extern crate alloc;
#[cfg(with_std)]
extern crate std;

use hwtrace_firmware::backend::Ring;
use hwtrace_firmware::{Shared, Stream, trace};

trace! {
    clock cpu = 48_000_000;
    stream main { event boot(version: str); }
}

static MAIN: Shared<main::Class, fn() -> u64, Ring<&mut [u8], 256>> = Shared::new();

pub fn start(clock: fn() -> u64, memory: &'static mut [u8]) {
    let ring = Ring::new(memory, Some(METADATA));
    MAIN.init(Stream::new(clock, ring, [0; 256]));
    MAIN.trace(main::boot("1.0"));
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    let _ = MAIN.finish();
    loop {}
}
