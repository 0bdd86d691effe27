//! The last stage, which drives the link's ports.

use super::module::{Body, Instance};
use super::pipe::Pipe;
use crate::description::{Description, Link};
use crate::{ft245, ports};

pub fn add(body: &mut Body, description: &Description, packets: &Pipe) {
    body.heading("The link.");
    let [valid, ready, data, last] = &packets.nets;
    let mut send_bytes = |instance: Instance, pins: &[(String, String)]| {
        let unused = body.name("unused_last");
        body.line(format_args!("wire {unused} = {last};"));
        body.add(instance.ports(&packets.as_ports("in")[..3]).ports(pins));
    };
    let pins = ports::of_link(description.link).into_iter();
    let pins: Vec<_> = pins.map(|pin| (pin.name.clone(), pin.name)).collect();
    match description.link {
        Link::Uart { bit_cycles, .. } => {
            let uart = Instance::library("uart_tx", "uart")
                .parameter("BIT_CYCLES", format_args!("64'd{bit_cycles}"));
            send_bytes(uart, &[("tx".into(), "uart_tx".into())]);
        }
        Link::Ft245Sync => send_bytes(bridge("ft245_sync", ft245::CLOCK_HZ), &pins),
        Link::Ft245Async => {
            let write = ft245::Write::at(description.clock_hz);
            let bridge = bridge("ft245_async", description.clock_hz)
                .parameter("SETUP_CYCLES", write.setup_cycles)
                .parameter("STROBE_CYCLES", write.strobe_cycles)
                .parameter("RECOVERY_CYCLES", write.recovery_cycles);
            send_bytes(bridge, &pins);
        }
        Link::Axis { width_bits: 64 } => {
            let signals = ["valid", "ready", "data", "keep", "last"];
            let outputs = signals.map(|s| (format!("out_{s}"), format!("m_axis_t{s}")));
            let widen = Instance::library("widen", "widen");
            body.add(widen.ports(&packets.as_ports("in")).ports(&outputs));
        }
        Link::Axis { .. } => {
            body.line(format_args!("assign m_axis_tdata = {data};"));
            body.line(format_args!("assign m_axis_tvalid = {valid};"));
            body.line(format_args!("assign m_axis_tlast = {last};"));
            body.line(format_args!("assign {ready} = m_axis_tready;"));
        }
    }
}

/// One of the FT245 links, whose pins move with a clock of `clock_hz`.
fn bridge(kind: &str, clock_hz: u64) -> Instance {
    let siwu = ft245::Siwu::at(clock_hz);
    Instance::library(kind, "bridge")
        .parameter("QUIET_CYCLES", siwu.quiet_cycles)
        .parameter("PULSE_CYCLES", siwu.pulse_cycles)
}
