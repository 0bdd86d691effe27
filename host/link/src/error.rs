//! Why a link cannot be opened or used.

use std::fmt::Display;
use std::io;

use crate::medium::Medium;
use crate::obstacle::Obstacle;

/// What the system said.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct SystemError {
    /// Its kind, as far as it has one.
    pub kind: io::ErrorKind,
    text: String,
}

impl SystemError {
    pub(crate) fn other(error: impl Display) -> Self {
        io::Error::other(error.to_string()).into()
    }
}

impl From<io::Error> for SystemError {
    fn from(error: io::Error) -> Self {
        Self {
            kind: error.kind(),
            text: error.to_string(),
        }
    }
}

/// A `name` is what [`About`](crate::About) calls the link, and a `device` is one on the USB.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum LinkError {
    #[error("cannot read {name}: {cause}")]
    Read {
        name: String,
        medium: Medium,
        cause: SystemError,
    },
    #[error("cannot write to {name}: {cause}")]
    Write {
        name: String,
        medium: Medium,
        cause: SystemError,
    },
    #[error("cannot write to {name}: it is away")]
    Away { name: String },
    #[error("nothing can be sent to {name}")]
    OneWay { name: String },
    #[error("{name} is a serial port or a terminal, whose driver would alter the bytes")]
    FileIsPort { name: String },

    #[error("there is no port {port}")]
    NoPort { port: String },
    #[error("{port} is busy: another program has it open")]
    PortBusy { port: String },
    #[error("you have no permission to open {port}")]
    PortDenied { port: String },
    #[error("cannot open {port} as a serial port at {baud} baud: {cause}")]
    NotSerial {
        port: String,
        baud: u32,
        cause: SystemError,
    },
    #[error("cannot set DTR or RTS on {port}: {cause}")]
    NoModemLines { port: String, cause: SystemError },
    #[error("{name} cannot run at {wanted} baud: the nearest is {nearest}")]
    Baud {
        name: String,
        wanted: u32,
        nearest: u32,
    },

    #[error("cannot find {name}: {cause}")]
    NoHost { name: String, cause: SystemError },
    #[error("cannot connect to {name}: {cause}")]
    Connect { name: String, cause: SystemError },
    #[error("cannot listen at {name}: {cause}")]
    Listen { name: String, cause: SystemError },

    #[error("no emitter answers at {name}")]
    NoEmitter { name: String },
    #[error("the emitter at {name} is sending to another capture")]
    Subscribed { name: String },

    #[error("this machine has no USB that programs can reach")]
    NoUsb,
    #[error("no {wanted} is plugged in")]
    NoDevice { wanted: String },
    #[error("several USB devices fit:\n  {}", devices.join("\n  "))]
    SeveralDevices { devices: Vec<String> },
    #[error("the {device} is not known as an FTDI bridge")]
    UnknownBridge { device: String },
    #[error("the {device} is no FTDI bridge that this version can drive")]
    UnsupportedBridge { device: String },
    #[error("the {device} has no such mode")]
    NoSuchMode { device: String },
    #[error("the {device} is a synchronous FIFO on channel A only")]
    WrongChannel { device: String },
    /// `endpoints` are all its bulk IN endpoints, each after its interface.
    #[error("the {device} has {}", if *is_ambiguous { "several bulk IN endpoints" } else { "no bulk IN endpoint that fits" })]
    Endpoint {
        device: String,
        is_ambiguous: bool,
        endpoints: Vec<(u8, u8)>,
    },
    #[error("cannot open {name}: {obstacle}")]
    Blocked { name: String, obstacle: Obstacle },
    /// With the `port` that it must come back to, if nothing else tells it from others.
    #[error("{name} is not plugged in")]
    Unplugged { name: String, port: Option<String> },
    #[error("{name} has no driver that libusb can use")]
    NoDriver { name: String },
    #[error("the system has no memory left for transfers from {name}")]
    NoMemory { name: String },
    #[error("{name} refused a request")]
    Refused { name: String },
    #[error("{name} is stalled, and stays so: the device refuses to be read")]
    Stalled { name: String },
    #[error("nothing can be sent to {name}: its interface has no bulk OUT endpoint")]
    NoOutEndpoint { name: String },
    #[error("cannot talk to {name}: {cause}")]
    Usb { name: String, cause: SystemError },

    #[error("JTAG through {name}: {fault}")]
    Jtag { name: String, fault: JtagFault },
}

/// Why a chain gives no emitter's bytes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum JtagFault {
    #[error("{0}")]
    Gone(String),
    #[error("the adapter does not answer")]
    NoAnswer,
    #[error("OpenOCD refused a scan: {:.200}", .0.trim().escape_debug().to_string())]
    Refused(String),
    #[error("the chain is broken: no device's IDCODE comes back")]
    BrokenChain,
    #[error("it is not certain which bits of the chain's instructions are the FPGA's")]
    UncertainChain,
    #[error("OpenOCD's configuration does not fit the lengths of the chain's instructions")]
    Misdeclared,
    #[error("another capture is reading the emitter")]
    Taken,
    #[error("there is no device {tap}. From TDO on, the chain has {}", listed(idcodes.iter().map(|it| format!("{it:#010x}"))))]
    NoSuchTap { tap: usize, idcodes: Vec<u32> },
    #[error("no FPGA that this version knows is there. From TDO on, the chain has {}", listed(idcodes.iter().map(|it| format!("{it:#010x}"))))]
    UnknownDevices { idcodes: Vec<u32> },
    #[error("the FPGA is there, but no emitter answers in it")]
    NoEmitter,
    #[error("emitters answer in the devices {}", listed(taps.iter()))]
    SeveralEmitters { taps: Vec<usize> },
    #[error("the emitter answers a slow TCK, but not one of {hz} Hz")]
    TooFast { hz: u32 },
}

fn listed(items: impl Iterator<Item = impl Display>) -> String {
    Vec::from_iter(items.map(|it| it.to_string())).join(", ")
}
