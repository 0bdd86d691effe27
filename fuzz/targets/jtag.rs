//! libFuzzer's way into [`hwtrace_fuzz::jtag`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hwtrace_fuzz::jtag(input));
