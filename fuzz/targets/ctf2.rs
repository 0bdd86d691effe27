//! libFuzzer's way into [`hwtrace_fuzz::ctf2`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hwtrace_fuzz::ctf2(input));
