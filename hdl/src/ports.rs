//! The top module's ports.

use crate::description::{Description, Event, Link, Source, SourceKind};

/// Ends the name of the port that fires an event.
pub const VALID: &str = "valid";
/// Ends the name of a handshake's other port.
pub const READY: &str = "ready";
/// Ends the name of the port that adds to a counter.
pub const ADD: &str = "add";

pub struct Port {
    pub name: String,
    /// `input`, `output` or `inout`.
    pub direction: &'static str,
    pub bits: u32,
    /// The port that says when this one matters, unless it always does.
    pub read_when: Option<String>,
}

fn input(name: impl Into<String>, bits: u32) -> Port {
    Port {
        name: name.into(),
        direction: "input",
        bits,
        read_when: None,
    }
}

fn output(name: &str, bits: u32) -> Port {
    Port {
        direction: "output",
        ..input(name, bits)
    }
}

/// The name of one of a source's ports.
pub fn name(source: &str, suffix: &str) -> String {
    format!("{source}_{suffix}")
}

pub fn all(description: &Description) -> Vec<Port> {
    let mut ports = vec![input("clk", 1), input("rst", 1)];
    for stream in description.declared_streams() {
        ports.extend(stream.clock.iter().flat_map(|_| of_own_clock(&stream.name)));
        ports.extend(stream.sources.iter().flat_map(of_source));
    }
    if description.trigger.is_some() {
        ports.extend([trigger_in(), output("trigger_out", 1)]);
    }
    ports.extend(to_host(description));
    ports
}

pub fn trigger_in() -> Port {
    input("trigger_in", 1)
}

/// The link's ports, in both directions.
pub fn to_host(description: &Description) -> Vec<Port> {
    let mut ports = of_link(description.ported_link);
    if description.control {
        add_control(&mut ports, description.ported_link);
    }
    ports
}

/// The clock and the reset of a stream that has its own.
pub fn of_own_clock(stream: &str) -> [Port; 2] {
    ["clk", "rst"].map(|suffix| input(name(stream, suffix), 1))
}

/// Lets the link's `ports` carry bytes to the emitter too.
fn add_control(ports: &mut Vec<Port>, link: Link) {
    match link {
        Link::Uart { .. } => ports.push(input("uart_rx", 1)),
        Link::File => {}
        Link::Ft245Sync | Link::Ft245Async => {
            let bus = ports.iter_mut().filter(|port| port.name == "ft_data");
            bus.for_each(|port| port.direction = "inout");
            ports.push(input("ft_rxf_n", 1));
        }
        Link::Axis { .. } => ports.extend([
            input("s_axis_tdata", 8),
            input("s_axis_tvalid", 1),
            output("s_axis_tready", 1),
        ]),
    }
}

pub fn of_source(source: &Source) -> Vec<Port> {
    let port = |suffix, bits| input(name(&source.name, suffix), bits);
    let first = &source.events[0];
    match source.kind {
        SourceKind::Event => of_event(first, name(&source.name, VALID)),
        SourceKind::Counter { step_bits } => vec![port(ADD, step_bits)],
        SourceKind::Gauge | SourceKind::State => {
            vec![input(&source.name, first.fields[0].port_bits)]
        }
        SourceKind::SpanBegin(_) | SourceKind::SpanEnd(_) => {
            let ends = source.events.iter();
            ends.flat_map(|end| of_event(end, end.name.clone()))
                .collect()
        }
        SourceKind::Handshake { .. } => vec![port(VALID, 1), port(READY, 1)],
        SourceKind::Status => Vec::new(),
    }
}

/// The port that fires `event`, and then one for each field.
fn of_event(event: &Event, valid: String) -> Vec<Port> {
    let fields = event.ported_fields().map(|field| Port {
        read_when: Some(valid.clone()),
        ..input(name(&event.name, &field.name), field.port_bits)
    });
    [input(&valid, 1)].into_iter().chain(fields).collect()
}

pub fn of_link(link: Link) -> Vec<Port> {
    match link {
        Link::Uart { .. } => vec![output("uart_tx", 1)],
        Link::File => Vec::new(),
        Link::Ft245Sync => vec![
            input("ft_clk", 1),
            output("ft_data", 8),
            input("ft_txe_n", 1),
            output("ft_wr_n", 1),
            output("ft_rd_n", 1),
            output("ft_oe_n", 1),
            output("ft_siwu_n", 1),
        ],
        Link::Ft245Async => vec![
            output("ft_data", 8),
            input("ft_txe_n", 1),
            output("ft_wr_n", 1),
            output("ft_rd_n", 1),
            output("ft_siwu_n", 1),
        ],
        Link::Axis { width_bits } => {
            let mut ports = vec![
                output("m_axis_tdata", width_bits),
                output("m_axis_tvalid", 1),
                input("m_axis_tready", 1),
                output("m_axis_tlast", 1),
            ];
            ports.extend((width_bits == 64).then(|| output("m_axis_tkeep", 8)));
            ports
        }
    }
}
