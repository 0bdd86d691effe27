//! libFuzzer's way into [`hwtrace_fuzz::symbols`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hwtrace_fuzz::symbols(input));
