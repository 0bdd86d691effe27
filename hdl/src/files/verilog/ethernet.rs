//! The Ethernet link, on each kind of PHY.

use std::net::SocketAddrV4;

use super::module::{Body, Instance};
use super::pipe::{Bytes, Pipe};
use crate::description::Phy;

pub fn add(body: &mut Body, (phy, address): (Phy, SocketAddrV4), packets: &Pipe, commands: &Bytes) {
    let pins = |names: [&str; 6]| names.map(String::from);
    let nets = match phy {
        Phy::Mii | Phy::Gmii => pins([
            "eth_rx_clk",
            "eth_rx_dv",
            "eth_rxd",
            "eth_tx_clk",
            "eth_tx_en",
            "eth_txd",
        ]),
        Phy::Rmii => pins([
            "eth_clk",
            "eth_crs_dv",
            "eth_rxd",
            "eth_clk",
            "eth_tx_en",
            "eth_txd",
        ]),
        Phy::Rgmii => halves(body),
    };
    let ports = ["rx_clk", "rx_dv", "rxd", "far_clk", "tx_en", "txd"]
        .into_iter()
        .zip(nets);
    let ip = address.ip().to_bits();
    body.add(
        Instance::library("ethernet", "ethernet")
            .parameter("WIDTH", phy.bits())
            // A locally administered one, which is as unique as the IP address.
            .parameter("MAC", format_args!("48'h0268_{ip:08X}"))
            .parameter("IP", format_args!("32'h{ip:08X}"))
            .parameter("PORT", format_args!("16'd{}", address.port()))
            // From two to three seconds.
            .parameter("LEASE_LOG2", phy.clock_hz().ilog2() + 2)
            .ports(&packets.as_ports("in"))
            .ports(&commands.as_ports("out"))
            .ports(&Vec::from_iter(ports)),
    );
}

/// Adds what makes RGMII's halves of bytes, and gives the nets of its GMII.
fn halves(body: &mut Body) -> [String; 6] {
    let wires = [("rx_dv", 1), ("rxd", 8), ("tx_en", 1), ("txd", 8)];
    let wires = wires.map(|(port, bits)| (port, body.wire(format!("gmii_{port}"), bits)));
    body.add(
        Instance::unclocked("hwtrace_rgmii", "rgmii")
            .pins(&["eth_clk", "eth_tx_clk", "eth_tx_ctl", "eth_txd"])
            .pins(&["eth_rx_clk", "eth_rx_ctl", "eth_rxd"])
            .ports(&wires),
    );
    let [rx_dv, rxd, tx_en, txd] = wires.map(|(_, net)| net);
    [
        "eth_rx_clk".into(),
        rx_dv,
        rxd,
        "eth_clk".into(),
        tx_en,
        txd,
    ]
}
