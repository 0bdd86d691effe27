//! What FTDI's bridges are told, and how they wrap what they send. No I/O happens here.

use std::fmt::{self, Display};

use super::id::UsbId;
use crate::link::is_near_baud;
use crate::medium::UsbMode;

const VENDOR: u16 = 0x0403;

/// Every USB packet from a bridge begins with the modem's status and the line's.
const STATUS_BYTES: usize = 2;
const LINE_OVERRUN: u8 = 0x02;

/// The kinds of bridge, as far as they must be treated differently. Those with power delivery (HP) and
/// the automotive FT4232HA count as the H chips that they contain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Chip {
    Ft232B,
    Ft232R,
    Ft2232D,
    Ft2232H,
    Ft4232H,
    Ft232H,
    FtX,
}

impl Chip {
    /// The ids with which FTDI ships its bridges.
    pub const IDS: [UsbId; 12] = [
        id(0x6001),
        id(0x6010),
        id(0x6011),
        id(0x6014),
        id(0x6015),
        id(0x6040),
        id(0x6041),
        id(0x6042),
        id(0x6043),
        id(0x6044),
        id(0x6045),
        id(0x6048),
    ];

    /// The chip with this id, if it is one that FTDI ships. Two of them are shared by generations,
    /// which the major part of `bcdDevice` tells apart.
    pub(super) fn by_id(id: UsbId, release: u8) -> Option<Self> {
        Some(match (id.vendor, id.product, release) {
            (VENDOR, 0x6001, ..6) => Self::Ft232B,
            (VENDOR, 0x6001, _) => Self::Ft232R,
            (VENDOR, 0x6010, 5) => Self::Ft2232D,
            (VENDOR, 0x6010 | 0x6040 | 0x6042, _) => Self::Ft2232H,
            (VENDOR, 0x6011 | 0x6041 | 0x6043 | 0x6048, _) => Self::Ft4232H,
            (VENDOR, 0x6014 | 0x6044 | 0x6045, _) => Self::Ft232H,
            (VENDOR, 0x6015, _) => Self::FtX,
            _ => return None,
        })
    }

    /// For a device that is said to be a bridge. An EEPROM can change the id, but not the release.
    pub(super) fn by_release(release: u8) -> Option<Self> {
        Some(match release {
            4 => Self::Ft232B,
            5 => Self::Ft2232D,
            6 => Self::Ft232R,
            7 | 28 | 30 => Self::Ft2232H,
            8 | 29 | 31 | 36 => Self::Ft4232H,
            9 | 32 | 33 => Self::Ft232H,
            10 => Self::FtX,
            _ => return None,
        })
    }

    /// Whether the id is FTDI's own, be the product a bridge or not.
    pub(super) fn is_vendor_of(id: UsbId) -> bool {
        id.vendor == VENDOR
    }

    /// Each channel is an interface: A is 0.
    pub fn channels(self) -> u8 {
        match self {
            Self::Ft2232D | Self::Ft2232H => 2,
            Self::Ft4232H => 4,
            _ => 1,
        }
    }

    /// Where there are several channels, boards wire A to JTAG, so it is B.
    pub fn default_interface(self) -> u8 {
        u8::from(self.channels() > 1)
    }

    /// Whether it can run so, if it is wired for that.
    pub fn has(self, mode: UsbMode) -> bool {
        match mode {
            UsbMode::Uart => true,
            UsbMode::Fifo => self != Self::Ft4232H,
            UsbMode::SyncFifo => self.has_sync_fifo(),
            UsbMode::Mpsse => self.is_high_speed(),
            UsbMode::Bulk => false,
        }
    }

    fn is_high_speed(self) -> bool {
        matches!(self, Self::Ft232H | Self::Ft2232H | Self::Ft4232H)
    }

    /// The nearest that it comes to `baud`, if that is too far off to be understood.
    pub fn misses(self, baud: u32) -> Option<u32> {
        Some(self.rate(baud).baud).filter(|&nearest| !is_near_baud(baud, nearest))
    }

    /// The newest generation that has this id. None has a rate that it lacks.
    pub(crate) fn newest(id: UsbId) -> Option<Self> {
        Self::by_id(id, u8::MAX)
    }

    /// Whether it can be a synchronous 245 FIFO.
    pub(super) fn has_sync_fifo(self) -> bool {
        matches!(self, Self::Ft232H | Self::Ft2232H)
    }

    /// The nearest that the chip comes to `baud`.
    pub(super) fn rate(self, baud: u32) -> Rate {
        const MAX_EIGHTHS: u64 = (1 << 17) - 1;
        /// How each number of eighths is written, above the 14 bits of the whole part.
        const FRACTIONS: [u32; 8] = [0, 3, 2, 4, 1, 5, 6, 7];
        const FAST_CLOCK: u32 = 1 << 17;

        let baud = u64::from(baud.max(1));
        let (clock_hz, clock_bit) = match self.is_high_speed() && baud >= 1200 {
            true => (12_000_000, FAST_CLOCK),
            false => (3_000_000, 0),
        };
        // Below 2 the only divisors are 1 and 1.5, which have codes of their own.
        let (eighths, code) = match ((8 * clock_hz + baud / 2) / baud).min(MAX_EIGHTHS) as u32 {
            ..10 => (8, 0),
            10..14 => (12, 1),
            14..16 => (16, 2),
            eighths => (
                eighths,
                (eighths / 8) | (FRACTIONS[eighths as usize % 8] << 14),
            ),
        };
        Rate {
            baud: 8 * clock_hz as u32 / eighths,
            divisor: code | clock_bit,
        }
    }
}

const fn id(product: u16) -> UsbId {
    UsbId {
        vendor: VENDOR,
        product,
    }
}

impl Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Ft232B => "FT232B",
            Self::Ft232R => "FT232R",
            Self::Ft2232D => "FT2232D",
            Self::Ft2232H => "FT2232H",
            Self::Ft4232H => "FT4232H",
            Self::Ft232H => "FT232H",
            Self::FtX => "FT-X",
        })
    }
}

/// A rate that a chip can make.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rate {
    pub baud: u32,
    divisor: u32,
}

/// Something that a channel can be told.
#[derive(Clone, Copy, Debug)]
pub(super) enum Command {
    /// Throws away the bytes that wait for the host.
    PurgeInput,
    /// Throws away the bytes that wait for the device.
    PurgeOutput,
    FlowControl {
        rts_cts: bool,
    },
    Rate(Rate),
    /// Eight data bits, no parity, one stop bit.
    Format8N1,
    /// How long the chip holds on to less than a full packet.
    Latency {
        milliseconds: u8,
    },
    /// Back to what the EEPROM selects: a UART or an asynchronous FIFO.
    EepromMode,
    SyncFifoMode,
    /// The serial engine, whose pins are inputs until it is told otherwise.
    MpsseMode,
}

/// The request that reads the latency timer, as one byte.
pub(super) const GET_LATENCY: u8 = 0x0A;

impl Command {
    /// `bRequest`, `wValue` and `wIndex` of the vendor request.
    pub fn encode(self, chip: Chip, interface: u8) -> (u8, u16, u16) {
        let channel = channel_index(chip, interface);
        match self {
            Self::PurgeInput => (0x00, 2, channel),
            Self::PurgeOutput => (0x00, 1, channel),
            Self::FlowControl { rts_cts } => (0x02, 0, (u16::from(rts_cts) << 8) | channel),
            Self::Rate(Rate { divisor, .. }) => {
                let (low, high) = (divisor as u16, (divisor >> 16) as u16);
                (
                    0x03,
                    low,
                    if channel == 0 {
                        high
                    } else {
                        (high << 8) | channel
                    },
                )
            }
            Self::Format8N1 => (0x04, 8, channel),
            Self::Latency { milliseconds } => (0x09, milliseconds.into(), channel),
            Self::EepromMode => (0x0B, 0x00FF, channel),
            Self::SyncFifoMode => (0x0B, 0x40FF, channel),
            Self::MpsseMode => (0x0B, 0x0200, channel),
        }
    }
}

/// Requests number the channels from 1, except on the chips from before there were any.
pub(super) fn channel_index(chip: Chip, interface: u8) -> u16 {
    match chip {
        Chip::Ft232B | Chip::Ft232R => 0,
        _ => u16::from(interface) + 1,
    }
}

/// Copies a transfer's data to `output` without the status bytes, and gives its length and the
/// overruns. An idle chip repeats its last status, so as in Linux's driver that counts for nothing.
pub(super) fn unwrap(transfer: &[u8], packet_bytes: usize, output: &mut [u8]) -> (usize, u64) {
    let (mut length, mut overruns) = (0, 0);
    let packets = transfer.chunks(packet_bytes);
    for packet in packets.filter(|packet| packet.len() > STATUS_BYTES) {
        let data = &packet[STATUS_BYTES..];
        output[length..][..data.len()].copy_from_slice(data);
        length += data.len();
        overruns += u64::from(packet[1] & LINE_OVERRUN != 0);
    }
    (length, overruns)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate_request(chip: Chip, interface: u8, baud: u32) -> (u16, u16) {
        let (_, value, index) = Command::Rate(chip.rate(baud)).encode(chip, interface);
        (value, index)
    }

    /// The table of FTDI's note AN232B-05.
    #[test]
    fn divisors_are_those_that_ftdi_lists() {
        let table = [
            (300, 0x2710),
            (9600, 0x4138),
            (19_200, 0x809C),
            (38_400, 0xC04E),
            (115_200, 0x001A),
            (921_600, 0x8003),
            (2_000_000, 1),
            (3_000_000, 0),
        ];
        for (baud, value) in table {
            assert_eq!(rate_request(Chip::Ft232R, 0, baud), (value, 0), "{baud}");
        }
    }

    #[test]
    fn the_divisors_top_bits_make_room_for_the_channel() {
        // 3 MHz / 14400 is 208 and 3/8, which needs the seventeenth bit.
        assert_eq!(rate_request(Chip::Ft232R, 0, 14_400), (0x00D0, 0x0001));
        assert_eq!(rate_request(Chip::FtX, 0, 14_400), (0x00D0, 0x0101));
        assert_eq!(rate_request(Chip::Ft2232D, 1, 14_400), (0x00D0, 0x0102));
    }

    #[test]
    fn high_speed_chips_use_their_fast_clock_where_it_reaches() {
        assert_eq!(rate_request(Chip::Ft232H, 0, 12_000_000), (0, 0x0201));
        assert_eq!(rate_request(Chip::Ft2232H, 1, 115_200), (0xC068, 0x0202));
        assert_eq!(rate_request(Chip::Ft4232H, 3, 300), (0x2710, 0x0004));
    }

    #[test]
    fn a_rate_out_of_reach_gives_the_nearest() {
        let nearest = |chip: Chip, baud| chip.rate(baud).baud;
        assert_eq!(nearest(Chip::Ft232R, u32::MAX), 3_000_000);
        assert_eq!(nearest(Chip::Ft232R, 1_600_000), 1_500_000);
        assert_eq!(nearest(Chip::Ft232H, 9_000_000), 8_000_000);
        assert_eq!(nearest(Chip::Ft232H, 0), 183);
    }

    #[test]
    fn the_newer_chips_are_known_by_id_and_by_release() {
        use Chip::{Ft232H, Ft2232H, Ft4232H};
        let chips = [Ft2232H, Ft4232H, Ft2232H, Ft4232H, Ft232H, Ft232H, Ft4232H];
        let releases = [28, 29, 30, 31, 32, 33, 36];
        for ((&id, release), chip) in Chip::IDS[5..].iter().zip(releases).zip(chips) {
            assert_eq!(Chip::by_id(id, release), Some(chip));
            assert_eq!(Chip::by_release(release), Some(chip));
        }
    }

    #[test]
    fn every_usb_packet_loses_its_status_bytes() {
        for packet_bytes in [64, 512] {
            for length in 0..1600 {
                let data: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
                let packets = data.chunks(packet_bytes - 2);
                let mut transfer: Vec<u8> = packets
                    .flat_map(|data| [&[0x32, 0x60], data].concat())
                    .collect();
                if transfer.len().is_multiple_of(packet_bytes) {
                    transfer.extend([0x32, 0x60]);
                }
                let mut output = vec![0; length];
                assert_eq!(unwrap(&transfer, packet_bytes, &mut output), (length, 0));
                assert_eq!(output, data);
            }
        }
    }

    #[test]
    fn overruns_count_in_packets_with_data() {
        let transfer = [[2, 0x60, 2, 2], [0, 0x62, 0, 0], [0, 0x62, 0, 0]].concat();
        assert_eq!(unwrap(&transfer, 4, &mut [0; 6]), (6, 2));
        assert_eq!(unwrap(&transfer[..10], 4, &mut [0; 6]), (4, 1));
    }
}
