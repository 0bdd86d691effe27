//! The hand-written modules of `rtl/`, built into the program.
//!
//! Each emitter gets its own copies, with its name before theirs. Several emitters can then be in
//! one design, even if different versions of hwtrace made them.

use std::collections::BTreeMap;

macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../rtl/", $name, ".v")))),*]
    };
}

/// Each module's name and text.
const MODULES: &[(&str, &str)] = modules![
    "hwtrace_announcer",
    "hwtrace_apb",
    "hwtrace_apb_slave",
    "hwtrace_arbiter",
    "hwtrace_at_least",
    "hwtrace_axi_data",
    "hwtrace_axi_side",
    "hwtrace_axi_slave",
    "hwtrace_axi_stream",
    "hwtrace_bins",
    "hwtrace_bucket",
    "hwtrace_channel",
    "hwtrace_comparator",
    "hwtrace_control",
    "hwtrace_countdown",
    "hwtrace_counter",
    "hwtrace_crc",
    "hwtrace_crossing",
    "hwtrace_cycles",
    "hwtrace_delay",
    "hwtrace_eth_builder",
    "hwtrace_eth_commands",
    "hwtrace_eth_packets",
    "hwtrace_eth_parser",
    "hwtrace_eth_pattern",
    "hwtrace_eth_rx",
    "hwtrace_eth_subscription",
    "hwtrace_eth_tx",
    "hwtrace_ethernet",
    "hwtrace_event",
    "hwtrace_fifo",
    "hwtrace_file",
    "hwtrace_file_stream",
    "hwtrace_filter",
    "hwtrace_ft245_async",
    "hwtrace_ft245_async_rx",
    "hwtrace_ft245_siwu",
    "hwtrace_ft245_sync",
    "hwtrace_ft245_sync_rx",
    "hwtrace_gate",
    "hwtrace_gauge",
    "hwtrace_handshake",
    "hwtrace_histogram",
    "hwtrace_history",
    "hwtrace_holding",
    "hwtrace_jtag",
    "hwtrace_known",
    "hwtrace_lane",
    "hwtrace_mailbox",
    "hwtrace_marks",
    "hwtrace_matcher",
    "hwtrace_ones",
    "hwtrace_open_spans",
    "hwtrace_packer",
    "hwtrace_packetizer",
    "hwtrace_period",
    "hwtrace_permit",
    "hwtrace_picker",
    "hwtrace_position",
    "hwtrace_program",
    "hwtrace_pulse_crossing",
    "hwtrace_refresh",
    "hwtrace_regions",
    "hwtrace_register",
    "hwtrace_reset_crossing",
    "hwtrace_restated",
    "hwtrace_rgmii",
    "hwtrace_ring",
    "hwtrace_row_crossing",
    "hwtrace_serializer",
    "hwtrace_serials",
    "hwtrace_skid",
    "hwtrace_slot_queue",
    "hwtrace_slot_table",
    "hwtrace_slot_watch",
    "hwtrace_state",
    "hwtrace_step",
    "hwtrace_stopwatch",
    "hwtrace_store",
    "hwtrace_stream",
    "hwtrace_stuck",
    "hwtrace_sum",
    "hwtrace_synchronizer",
    "hwtrace_tally",
    "hwtrace_tap",
    "hwtrace_timebase",
    "hwtrace_timer",
    "hwtrace_total",
    "hwtrace_trigger",
    "hwtrace_uart_rx",
    "hwtrace_uart_tx",
    "hwtrace_unframer",
    "hwtrace_violation",
    "hwtrace_wide_crc",
    "hwtrace_widen",
    "hwtrace_wishbone",
    "hwtrace_wishbone_slave",
];

/// The name and text of the modules that the top module `name` instantiates in `verilog`, of those
/// that they do, and so on.
pub fn needed_by(name: &str, verilog: &str) -> BTreeMap<String, String> {
    let prefix = format!("{name}_");
    let mut needed = BTreeMap::new();
    let mut unread = vec![verilog.to_owned()];
    while let Some(text) = unread.pop() {
        // An instance is the only thing that begins a line with a module's name.
        for word in text.lines().filter_map(|l| l.split_whitespace().next()) {
            let is_named = |(own, _): &&(&str, &str)| word.strip_prefix(&prefix) == Some(own);
            if let Some((_, text)) = MODULES.iter().find(is_named)
                && !needed.contains_key(word)
            {
                let copy = text.replace("hwtrace_", &format!("{prefix}hwtrace_"));
                unread.push(copy.clone());
                needed.insert(word.to_owned(), copy);
            }
        }
    }
    needed
}
