//! libFuzzer's way into [`hwtrace_fuzz::replay`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hwtrace_fuzz::replay(input));
