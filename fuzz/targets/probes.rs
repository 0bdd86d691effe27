//! libFuzzer's way into [`hwtrace_fuzz::probes`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hwtrace_fuzz::probes(input));
