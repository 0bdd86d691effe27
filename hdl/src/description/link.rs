//! The way out of the chip.

use std::net::SocketAddrV4;

/// How an emitter's packets leave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// A serial line.
    Uart {
        /// The rate to capture at.
        baud: u64,
        /// How long a bit really takes.
        bit_cycles: u64,
    },
    /// An AXI-Stream port.
    Axis {
        /// The width of `tdata`.
        width_bits: u32,
    },
    /// An FTDI bridge as a synchronous FIFO.
    Ft245Sync,
    /// An FTDI bridge as an asynchronous FIFO.
    Ft245Async,
    /// A register of a JTAG port.
    Jtag {
        /// Whose port it is.
        port: JtagPort,
        /// The clock to capture at.
        tck_hz: u64,
    },
    /// UDP over Ethernet.
    Ethernet {
        /// How the PHY is connected.
        phy: Phy,
        /// The emitter's own.
        address: SocketAddrV4,
    },
    /// A file that the simulator writes.
    File,
}

/// The chip's own JTAG port, by its maker, or one of the emitter's on four pins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum JtagPort {
    Xilinx,
    Ecp5,
    Gowin,
    /// With the name of its family's primitive.
    Intel(&'static str),
    Pins,
}

/// The interfaces of Ethernet PHYs. The first two run at 100 Mbit/s, and the others at a gigabit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Phy {
    Mii,
    Rmii,
    Gmii,
    Rgmii,
}

impl Phy {
    /// How many bits pass in a cycle.
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Rmii => 2,
            Self::Mii => 4,
            Self::Gmii | Self::Rgmii => 8,
        }
    }

    pub(crate) fn clock_hz(self) -> u64 {
        match self {
            Self::Mii => 25_000_000,
            Self::Rmii => 50_000_000,
            Self::Gmii | Self::Rgmii => 125_000_000,
        }
    }
}

impl Link {
    /// How many bits it takes at a time. Every packet is a whole number of these beats.
    pub(crate) fn beat_bits(self) -> u32 {
        match self {
            Self::Uart { .. }
            | Self::Ft245Sync
            | Self::Ft245Async
            | Self::Jtag { .. }
            | Self::Ethernet { .. } => 8,
            Self::Axis { width_bits } => width_bits,
            Self::File => 32,
        }
    }
}

/// What the link asks of a packet's length, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PacketSize {
    Any,
    /// Shorter ones are padded.
    Fixed(u64),
    AtMost(u64),
}

impl PacketSize {
    pub fn fixed(self) -> Option<u64> {
        match self {
            Self::Fixed(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn limit(self) -> Option<u64> {
        match self {
            Self::Any => None,
            Self::Fixed(bytes) | Self::AtMost(bytes) => Some(bytes),
        }
    }
}
