//! The top module's ports and parameters.

use super::emitter::Description;
use super::link::{JtagPort, Link, Phy};
use super::source::Port;
use crate::design::{Copy, End, Join};

/// A parameter that lets a test start a count just short of its wrap.
pub struct TestParameter {
    pub name: &'static str,
    pub bits: u32,
    pub meaning: &'static str,
}

pub const TEST_PARAMETERS: [TestParameter; 4] = [
    TestParameter {
        name: "CYCLE_AT_RESET",
        bits: 64,
        meaning: "the number of the first cycle; a multiple of 16",
    },
    TestParameter {
        name: "SEQUENCE_AT_RESET",
        bits: 32,
        meaning: "each stream's first `packet_seq_num`",
    },
    TestParameter {
        name: "DISCARDED_AT_RESET",
        bits: 64,
        meaning: "each stream's first `events_discarded`",
    },
    TestParameter {
        name: "TOTAL_AT_RESET",
        bits: 64,
        meaning: "what each counter starts from",
    },
];

pub fn all(description: &Description) -> Vec<Port> {
    let mut ports = vec![Port::input("clk", 1), Port::input("rst", 1)];
    for stream in description.declared_streams() {
        ports.extend(stream.clock.iter().flat_map(|_| of_own_clock(&stream.name)));
        ports.extend(
            stream
                .sources
                .iter()
                .flat_map(|source| source.ports.clone()),
        );
    }
    if description.trigger.is_some() {
        ports.extend(of_trigger());
    }
    ports.extend(to_host(description));
    ports
}

/// Those that the top of a design gains.
pub fn of_top(copy: &Copy) -> Vec<Port> {
    let new = |join: &Join| match &join.end {
        End::InTop { name, is_new: true } => Some(Port {
            direction: join.direction,
            ..Port::input(name, join.bits)
        }),
        _ => None,
    };
    copy.joins.iter().filter_map(new).collect()
}

pub fn of_trigger() -> [Port; 2] {
    [trigger_in(), Port::output("trigger_out", 1)]
}

pub fn trigger_in() -> Port {
    Port::input("trigger_in", 1)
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
    ["clk", "rst"].map(|suffix| Port::input(format!("{stream}_{suffix}"), 1))
}

/// Lets the link's `ports` carry bytes to the emitter too.
fn add_control(ports: &mut Vec<Port>, link: Link) {
    match link {
        Link::Uart { .. } => ports.push(Port::input("uart_rx", 1)),
        Link::Jtag { .. } | Link::Ethernet { .. } | Link::File => {}
        Link::Ft245Sync | Link::Ft245Async => {
            let bus = ports.iter_mut().filter(|port| port.name == "ft_data");
            bus.for_each(|port| port.direction = "inout");
            ports.push(Port::input("ft_rxf_n", 1));
        }
        Link::Axis { .. } => ports.extend([
            Port::input("s_axis_tdata", 8),
            Port::input("s_axis_tvalid", 1),
            Port::output("s_axis_tready", 1),
        ]),
    }
}

fn jtag_pins([inputs @ .., tdo]: [&str; 4]) -> Vec<Port> {
    let inputs = inputs.into_iter().map(|name| Port::input(name, 1));
    inputs.chain([Port::output(tdo, 1)]).collect()
}

fn of_phy(phy: Phy) -> Vec<Port> {
    let (bits, inputs, outputs): (_, &[_], &[_]) = match phy {
        Phy::Mii | Phy::Gmii => (
            phy.bits(),
            &["eth_tx_clk", "eth_rx_clk", "eth_rx_dv"],
            &["eth_tx_en"],
        ),
        Phy::Rmii => (2, &["eth_clk", "eth_crs_dv"], &["eth_tx_en"]),
        Phy::Rgmii => (
            4,
            &["eth_clk", "eth_rx_clk", "eth_rx_ctl"],
            &["eth_tx_clk", "eth_tx_ctl"],
        ),
    };
    let inputs = inputs.iter().map(|&name| Port::input(name, 1));
    let outputs = outputs.iter().map(|&name| Port::output(name, 1));
    let inputs = inputs.chain([Port::input("eth_rxd", bits)]);
    inputs
        .chain(outputs)
        .chain([Port::output("eth_txd", bits)])
        .collect()
}

fn of_link(link: Link) -> Vec<Port> {
    match link {
        Link::Uart { .. } => vec![Port::output("uart_tx", 1)],
        Link::Jtag {
            port: JtagPort::Pins,
            ..
        } => jtag_pins(["tck", "tms", "tdi", "tdo"]),
        // Their makers' tools know the dedicated pins by these names.
        Link::Jtag {
            port: JtagPort::Intel(_),
            ..
        } => jtag_pins([
            "altera_reserved_tck",
            "altera_reserved_tms",
            "altera_reserved_tdi",
            "altera_reserved_tdo",
        ]),
        Link::Jtag {
            port: JtagPort::Gowin,
            ..
        } => jtag_pins(["tck_pad_i", "tms_pad_i", "tdi_pad_i", "tdo_pad_o"]),
        Link::Jtag { .. } | Link::File => Vec::new(),
        Link::Ethernet { phy, .. } => of_phy(phy),
        Link::Ft245Sync => vec![
            Port::input("ft_clk", 1),
            Port::output("ft_data", 8),
            Port::input("ft_txe_n", 1),
            Port::output("ft_wr_n", 1),
            Port::output("ft_rd_n", 1),
            Port::output("ft_oe_n", 1),
            Port::output("ft_siwu_n", 1),
        ],
        Link::Ft245Async => vec![
            Port::output("ft_data", 8),
            Port::input("ft_txe_n", 1),
            Port::output("ft_wr_n", 1),
            Port::output("ft_rd_n", 1),
            Port::output("ft_siwu_n", 1),
        ],
        Link::Axis { width_bits } => {
            let mut ports = vec![
                Port::output("m_axis_tdata", width_bits),
                Port::output("m_axis_tvalid", 1),
                Port::input("m_axis_tready", 1),
                Port::output("m_axis_tlast", 1),
            ];
            ports.extend((width_bits >= 64).then(|| Port::output("m_axis_tkeep", width_bits / 8)));
            ports
        }
    }
}
