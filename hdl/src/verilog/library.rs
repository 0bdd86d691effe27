//! The hand-written modules of `rtl/`, built into the program.

use std::collections::BTreeMap;

macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../rtl/", $name, ".v")))),*]
    };
}

/// Each module's name and text.
const MODULES: &[(&str, &str)] = modules![
    "hwtrace_announcer",
    "hwtrace_arbiter",
    "hwtrace_counter",
    "hwtrace_crc",
    "hwtrace_crossing",
    "hwtrace_event",
    "hwtrace_fifo",
    "hwtrace_ft245_async",
    "hwtrace_ft245_siwu",
    "hwtrace_ft245_sync",
    "hwtrace_gate",
    "hwtrace_header",
    "hwtrace_marks",
    "hwtrace_narrow",
    "hwtrace_packetizer",
    "hwtrace_reset_crossing",
    "hwtrace_ring",
    "hwtrace_serializer",
    "hwtrace_skid",
    "hwtrace_stream",
    "hwtrace_synchronizer",
    "hwtrace_tally",
    "hwtrace_timebase",
    "hwtrace_timer",
    "hwtrace_uart_tx",
    "hwtrace_widen",
];

/// Letter case does not count, since some file systems ignore it.
pub fn is_library_module(name: &str) -> bool {
    MODULES
        .iter()
        .any(|(own, _)| own.eq_ignore_ascii_case(name))
}

/// The modules that `verilog` instantiates, those that they do, and so on.
pub fn needed_by(verilog: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut needed = BTreeMap::new();
    let mut unread = vec![verilog];
    while let Some(text) = unread.pop() {
        // An instance is the only thing that begins a line with a module's name.
        for word in text.lines().filter_map(|l| l.split_whitespace().next()) {
            if let Some(&(name, text)) = MODULES.iter().find(|(name, _)| *name == word)
                && needed.insert(name, text).is_none()
            {
                unread.push(text);
            }
        }
    }
    needed.into_iter()
}
