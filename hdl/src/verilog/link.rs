//! The last stage, which drives the link's ports, and the receiver of the host's commands.

use super::control::Control;
use super::module::{Body, Instance};
use super::pipe::Pipe;
use crate::description::{Description, Link};
use crate::{ft245, ports};

pub fn add(body: &mut Body, description: &Description, packets: &Pipe, control: Option<&Control>) {
    body.heading("The link.");
    let commands = control.map(|control| &control.commands);
    match description.link {
        Link::Uart { bit_cycles, .. } => uart(body, bit_cycles, packets, commands),
        Link::Axis { width_bits } => axis(body, width_bits, packets, commands),
        Link::Ft245Sync => Bridge::synchronous().add(body, packets, commands),
        Link::Ft245Async => Bridge::asynchronous(description.clock_hz).add(body, packets, commands),
        Link::File => file(body, description, packets, commands),
    }
}

/// The nets by which a link hands over the host's bytes.
pub struct Bytes([String; 3]);

impl Bytes {
    const SIGNALS: [(&str, u32); 3] = [("valid", 1), ("ready", 1), ("data", 8)];

    pub fn declare(body: &mut Body, name: &str) -> Self {
        Self(Self::SIGNALS.map(|(signal, bits)| body.wire(format!("{name}_{signal}"), bits)))
    }

    /// Connections to the ports whose names begin with `side`.
    pub fn as_ports(&self, side: &str) -> [(String, String); 3] {
        std::array::from_fn(|i| (format!("{side}_{}", Self::SIGNALS[i].0), self.0[i].clone()))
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

fn axis(body: &mut Body, width_bits: u32, packets: &Pipe, commands: Option<&Bytes>) {
    if width_bits == 64 {
        let signals = ["valid", "ready", "data", "keep", "last"];
        let outputs = signals.map(|s| (format!("out_{s}"), format!("m_axis_t{s}")));
        let widen = Instance::library("widen", "widen");
        body.add(widen.ports(&packets.as_ports("in")).ports(&outputs));
    } else {
        let [valid, ready, data, last] = &packets.nets;
        body.line(format_args!("assign m_axis_tdata = {data};"));
        body.line(format_args!("assign m_axis_tvalid = {valid};"));
        body.line(format_args!("assign m_axis_tlast = {last};"));
        body.line(format_args!("assign {ready} = m_axis_tready;"));
    }
    if let Some(Bytes([valid, ready, data])) = commands {
        body.line(format_args!("assign {data} = s_axis_tdata;"));
        body.line(format_args!("assign {valid} = s_axis_tvalid;"));
        body.line(format_args!("assign s_axis_tready = {ready};"));
    }
}

/// No commands come, and the ports of the link that the file stands in for rest.
fn file(body: &mut Body, description: &Description, packets: &Pipe, commands: Option<&Bytes>) {
    let writer = Instance::library("file", "writer")
        .parameter("PATH", format_args!("\"{}.bin\"", description.name))
        .parameter("PLUSARG", format_args!("\"{}=%s\"", description.name));
    body.add(writer.ports(&packets.as_ports("in")));
    if let Some(Bytes([valid, ready, data])) = commands {
        body.line(format_args!("assign {{{valid}, {data}}} = 9'd0;"));
        body.may_go_unused("ready", &[ready]);
    }
    for port in ports::to_host(description) {
        let (name, bits) = (&port.name, port.bits);
        if port.direction == "output" {
            let level = u8::from(name == "uart_tx" || name.ends_with("_n"));
            body.line(format_args!("assign {name} = {bits}'d{level};"));
        } else {
            body.may_go_unused(name, &[name]);
        }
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
