//! The last stage, which drives the link's ports, and the receiver of the host's commands.

use super::module::{Body, Instance};
use super::pipe::{Bytes, Pipe};
use super::{ethernet, jtag};
use crate::description::{Description, Link};
use crate::ft245;

pub fn add(body: &mut Body, description: &Description, packets: &Pipe, commands: Option<&Bytes>) {
    body.heading("The link.");
    match description.link {
        Link::Uart { bit_cycles, .. } => uart(body, bit_cycles, packets, commands),
        Link::Axis { .. } => axis(body, packets, commands),
        Link::Ft245Sync => Bridge::synchronous().add(body, packets, commands),
        Link::Ft245Async => Bridge::asynchronous(description.clock_hz).add(body, packets, commands),
        Link::Jtag { port, .. } => {
            let commands = or_ignored(body, commands);
            jtag::add(body, port, packets, &commands);
        }
        Link::Ethernet { phy, address } => {
            let commands = or_ignored(body, commands);
            ethernet::add(body, (phy, address), packets, &commands);
        }
        Link::File => unreachable!("each stream writes to a file by itself"),
    }
}

/// For a link that always receives. Synthesis removes what nothing reads.
fn or_ignored(body: &mut Body, commands: Option<&Bytes>) -> Bytes {
    match commands {
        Some(Bytes(nets)) => Bytes(nets.clone()),
        None => Bytes([
            body.wire("unused_command_valid", 1),
            "1'b1".into(),
            body.wire("unused_command", 8),
        ]),
    }
}

/// Adds a `sender` that does not care where packets end.
fn send_bytes(body: &mut Body, sender: Instance, packets: &Pipe) {
    body.may_go_unused("last", &[&packets.nets[3]]);
    body.add(sender.ports(&packets.as_ports("in")[..3]));
}

fn uart(body: &mut Body, bit_cycles: u64, packets: &Pipe, commands: Option<&Bytes>) {
    let end = |kind, name| {
        Instance::library(kind, name).parameter("BIT_CYCLES", format_args!("64'd{bit_cycles}"))
    };
    send_bytes(body, end("uart_tx", "uart").port("tx", "uart_tx"), packets);
    if let Some(commands) = commands {
        let receiver = end("uart_rx", "receiver").port("rx", "uart_rx");
        body.add(receiver.ports(&commands.as_ports("out")));
    }
}

fn axis(body: &mut Body, packets: &Pipe, commands: Option<&Bytes>) {
    let [valid, ready, data, last] = &packets.nets;
    body.line(format_args!("assign m_axis_tdata = {data};"));
    body.line(format_args!("assign m_axis_tvalid = {valid};"));
    body.line(format_args!("assign m_axis_tlast = {last};"));
    body.line(format_args!("assign {ready} = m_axis_tready;"));
    if packets.bits >= 64 {
        body.line(format_args!(
            "assign m_axis_tkeep = {{{}{{1'b1}}}};",
            packets.bits / 8
        ));
    }
    if let Some(Bytes([valid, ready, data])) = commands {
        body.line(format_args!("assign {data} = s_axis_tdata;"));
        body.line(format_args!("assign {valid} = s_axis_tvalid;"));
        body.line(format_args!("assign s_axis_tready = {ready};"));
    }
}

/// The two halves of an FT245 link, which share the data bus.
struct Bridge {
    writer: Instance,
    reader: Instance,
    /// The pins by which the reader lets the chip drive the bus.
    read_strobes: &'static [&'static str],
}

impl Bridge {
    fn synchronous() -> Self {
        Self {
            writer: Self::writer("ft245_sync", ft245::CLOCK_HZ).pins(&["ft_clk"]),
            reader: Instance::new("hwtrace_ft245_sync_rx", "receiver").pins(&["ft_clk"]),
            read_strobes: &["ft_rd_n", "ft_oe_n"],
        }
    }

    fn asynchronous(clock_hz: u64) -> Self {
        let (write, read) = (ft245::Write::at(clock_hz), ft245::Read::at(clock_hz));
        Self {
            writer: Self::writer("ft245_async", clock_hz)
                .parameter("SETUP_CYCLES", write.setup_cycles)
                .parameter("STROBE_CYCLES", write.strobe_cycles)
                .parameter("RECOVERY_CYCLES", write.recovery_cycles),
            reader: Instance::new("hwtrace_ft245_async_rx", "receiver")
                .parameter("SETUP_CYCLES", read.setup_cycles)
                .parameter("STROBE_CYCLES", read.strobe_cycles)
                .parameter("RECOVERY_CYCLES", read.recovery_cycles),
            read_strobes: &["ft_rd_n"],
        }
    }

    /// One whose pins move with a clock of `clock_hz`.
    fn writer(kind: &str, clock_hz: u64) -> Instance {
        let siwu = ft245::Siwu::at(clock_hz);
        Instance::library(kind, "bridge")
            .parameter("QUIET_CYCLES", siwu.quiet_cycles)
            .parameter("PULSE_CYCLES", siwu.pulse_cycles)
            .pins(&["ft_txe_n", "ft_wr_n", "ft_siwu_n"])
    }

    fn add(self, body: &mut Body, packets: &Pipe, commands: Option<&Bytes>) {
        let Some(commands) = commands else {
            for pin in self.read_strobes {
                body.line(format_args!("assign {pin} = 1'b1;"));
            }
            let paused = body.wire("unused_paused", 1);
            let writer = self.writer.port("pause", "1'b0").port("paused", paused);
            return send_bytes(body, writer.pins(&["ft_data"]), packets);
        };
        let turns = ["pause", "paused"].map(|port| (port, body.wire(port, 1)));
        let (drive, data) = (body.wire("ft_drive", 1), body.wire("ft_out", 8));
        body.line(format_args!("assign ft_data = {drive} ? {data} : 8'bz;"));
        let writer = self.writer.port("ft_data", data).ports(&turns);
        send_bytes(body, writer, packets);
        body.add(
            self.reader
                .pins(&["ft_data", "ft_rxf_n"])
                .pins(self.read_strobes)
                .port("ft_drive", drive)
                .ports(&turns)
                .ports(&commands.as_ports("out")),
        );
    }
}
