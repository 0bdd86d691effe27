//! The JTAG link: a vendor's port or a TAP of our own, and the register behind it.

use super::module::{Body, Instance};
use super::pipe::{Bytes, Pipe};
use crate::description::JtagPort;

pub fn add(body: &mut Body, port: JtagPort, packets: &Pipe, commands: &Bytes) {
    let tdo = body.wire("jtag_tdo", 1);
    let [tck, shift, tdi] = match port {
        JtagPort::Pins => own_tap(
            body,
            Instance::unclocked("hwtrace_tap", "tap"),
            PINS.map(String::from),
            &tdo,
        ),
        JtagPort::Intel(primitive) => intel(body, primitive, &tdo),
        JtagPort::Xilinx => vendors(body, &XILINX, &tdo),
        JtagPort::Ecp5 => vendors(body, &ECP5, &tdo),
        JtagPort::Gowin => vendors(body, &GOWIN, &tdo),
    };
    let register = Instance::library("jtag", "jtag").ports(&[
        ("far_clk", tck),
        ("shift", shift),
        ("tdi", tdi),
        ("tdo", tdo),
    ]);
    let register = register.ports(&commands.as_ports("out"));
    body.may_go_unused("last", &[&packets.nets[3]]);
    body.add(register.ports(&packets.as_ports("in")[..3]));
}

/// A vendor's primitive, by the names of its ports.
struct Primitive {
    /// With its parameters.
    module: &'static str,
    /// The clock, the two that are high while our register shifts, and the data.
    outputs: [&'static str; 4],
    tdo: &'static str,
    /// What else must be connected.
    others: &'static str,
    /// Its data leaves a register on the rising edge, and would race a clock that comes the same way.
    is_read_on_falling_edge: bool,
}

/// USER3. Vivado's debug hub and LiteX take the first, MicroBlaze the second and RISC-V cores the fourth.
const XILINX: Primitive = Primitive {
    module: "BSCANE2 #(.JTAG_CHAIN(3))",
    outputs: ["TCK", "SEL", "SHIFT", "TDI"],
    tdo: "TDO",
    others: "",
    is_read_on_falling_edge: false,
};
const ECP5: Primitive = Primitive {
    module: "JTAGG",
    outputs: ["JTCK", "JCE1", "JSHIFT", "JTDI"],
    tdo: "JTDO1",
    others: ", .JTDO2(1'b0)",
    is_read_on_falling_edge: true,
};
const GOWIN: Primitive = Primitive {
    module: "GW_JTAG",
    outputs: ["tck_o", "enable_er1_o", "shift_dr_capture_dr_o", "tdi_o"],
    tdo: "tdo_er1_i",
    others: ", .tdo_er2_i(1'b0),\n        \
             .tck_pad_i(tck_pad_i), .tms_pad_i(tms_pad_i), .tdi_pad_i(tdi_pad_i), .tdo_pad_o(tdo_pad_o)",
    is_read_on_falling_edge: true,
};

/// Gives the register's clock, its `shift` and its `tdi`.
fn vendors(body: &mut Body, primitive: &Primitive, tdo: &str) -> [String; 3] {
    let nets = ["tck", "selected", "shift", "tdi"].map(|it| body.wire(format!("jtag_{it}"), 1));
    let outputs = primitive.outputs.iter().zip(&nets);
    let outputs = String::from_iter(outputs.map(|(port, net)| format!(".{port}({net}), ")));
    let name = body.name("jtag_port");
    body.line(format_args!("{} {name} (", primitive.module));
    body.line(format_args!(
        "    {outputs}.{}({tdo}){}",
        primitive.tdo, primitive.others
    ));
    body.line(format_args!(");"));
    let [tck, selected, shift, tdi] = nets;
    let edge = if primitive.is_read_on_falling_edge {
        "!"
    } else {
        ""
    };
    [
        format!("{edge}{tck}"),
        format!("{selected} && {shift}"),
        tdi,
    ]
}

const PINS: [&str; 4] = ["tck", "tms", "tdi", "tdo"];

/// Intel's primitive passes the pins on, so a TAP of ours follows the chip's and looks for USER0.
fn intel(body: &mut Body, primitive: &str, tdo: &str) -> [String; 3] {
    let nets = PINS.map(|it| body.wire(format!("jtag_chip_{it}"), 1));
    let inner = ["tckutap", "tmsutap", "tdiutap", "tdouser"]
        .into_iter()
        .zip(nets.clone());
    let outer = PINS.map(|it| (it, format!("altera_reserved_{it}")));
    let ports = Vec::from_iter(
        outer
            .into_iter()
            .chain(inner)
            .map(|(port, net)| format!("    .{port}({net})")),
    );
    let name = body.name("jtag_port");
    body.line(format_args!(
        "{primitive} {name} (\n    {}",
        ports.join(",\n    ")
    ));
    body.line(format_args!(");"));
    let follower = Instance::unclocked("hwtrace_tap", "tap")
        .parameter("BITS", 10)
        .parameter("USER", "10'h00C");
    own_tap(body, follower, nets, tdo)
}

fn own_tap(body: &mut Body, tap: Instance, pins: [String; 4], tdo: &str) -> [String; 3] {
    let shift = body.wire("jtag_shift", 1);
    let tap = tap.ports(&Vec::from_iter(PINS.into_iter().zip(pins.clone())));
    body.add(tap.port("user_shift", &shift).port("user_tdo", tdo));
    let [tck, _, tdi, _] = pins;
    [tck, shift, tdi]
}
