//! The flags of one device: its link, and how to read what that brings.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, ValueEnum};
use hwtrace_capture::DeviceOptions;
use hwtrace_hdl::units;
use hwtrace_link::{Cable, UsbId, UsbMode};

use super::duration::duration;
use crate::commands::key::KeyFile;

/// The links that the flags of `--usb` make no sense with.
const NOT_USB: [&str; 7] = ["uart", "openocd", "ethernet", "tcp", "udp", "file", "demo"];

/// The same for the flags of `--uart`.
const NOT_UART: [&str; 7] = ["usb", "openocd", "ethernet", "tcp", "udp", "file", "demo"];

#[derive(clap::Parser)]
#[command(name = "hwtrace capture", about = None, args_override_self = true)]
#[command(group = ArgGroup::new("link").required(true))]
pub struct Device {
    /// Read an FTDI bridge or a vendor's bulk endpoint; with no id, the one bridge plugged in
    #[arg(long, value_name = "VID:PID", group = "link", help_heading = "Link")]
    pub usb: Option<Option<UsbId>>,

    /// Read a serial port or a pseudo-terminal
    #[arg(long, value_name = "PORT", group = "link", help_heading = "Link")]
    pub uart: Option<String>,

    /// Scan JTAG through a running OpenOCD's Tcl server, such as localhost:6666
    #[arg(long, value_name = "HOST:PORT", group = "link", help_heading = "Link")]
    pub openocd: Option<String>,

    /// Subscribe to an emitter's Ethernet link, at the address in its description
    #[arg(
        long,
        value_name = "ADDRESS[:PORT]",
        group = "link",
        help_heading = "Link"
    )]
    pub ethernet: Option<String>,

    /// Connect to a serial server or a debug probe
    #[arg(long, value_name = "HOST:PORT", group = "link", help_heading = "Link")]
    pub tcp: Option<String>,

    /// Listen for datagrams at this machine's address, such as 0.0.0.0:9000
    #[arg(long, value_name = "ADDR:PORT", group = "link", help_heading = "Link")]
    pub udp: Option<String>,

    /// Read recorded link bytes; - is standard input
    #[arg(long, value_name = "PATH", group = "link", help_heading = "Link")]
    pub file: Option<PathBuf>,

    /// Find the packets in a memory image, such as of a ring buffer, and put them in order
    #[arg(long, value_name = "FILE", group = "link", help_heading = "Link")]
    #[arg(conflicts_with_all = ["serial", "interface", "endpoint", "usb_mode", "baud"])]
    #[arg(conflicts_with_all = ["cable", "tck", "tap", "dtr", "rts", "send", "raw"])]
    pub dump: Option<PathBuf>,

    /// Read the built-in model device, for 10 s unless --duration says otherwise
    #[arg(long, value_name = "KIND", group = "link", help_heading = "Link")]
    #[arg(num_args = 0..=1, default_missing_value = "clean", ignore_case = true)]
    pub demo: Option<DemoKind>,

    /// The USB device's serial number
    #[arg(long, value_name = "TEXT", conflicts_with_all = NOT_USB, help_heading = "Link")]
    pub serial: Option<String>,

    /// The USB interface's number, or a bridge's channel, A to D [default: B, if there are several]
    #[arg(long, value_name = "N", value_parser = interface)]
    #[arg(conflicts_with_all = NOT_USB, help_heading = "Link")]
    pub interface: Option<u8>,

    /// The USB bulk IN endpoint, such as 0x81 or 1
    #[arg(long, value_name = "N", value_parser = endpoint)]
    #[arg(conflicts_with_all = NOT_USB, help_heading = "Link")]
    pub endpoint: Option<u8>,

    /// What the USB device is. Without it or --baud, a bridge's mode is left as it is
    #[arg(long, value_name = "MODE", ignore_case = true)]
    #[arg(conflicts_with_all = NOT_USB, help_heading = "Link")]
    pub usb_mode: Option<Mode>,

    /// With --usb-mode jtag, how the board or the cable has wired the bridge [default: plain]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Cable::ALL.map(|it| it.name)).map(cable))]
    #[arg(conflicts_with_all = NOT_USB, help_heading = "Link")]
    pub cable: Option<Cable>,

    /// With --usb-mode jtag, the fastest that TCK may be, up to 30MHz [default: 6MHz]
    #[arg(long, value_name = "HZ", value_parser = tck)]
    #[arg(conflicts_with_all = NOT_USB, help_heading = "Link")]
    pub tck: Option<u32>,

    /// The FPGA's place in the JTAG chain, from 0 at TDO, if several have an emitter
    #[arg(long, value_name = "N", help_heading = "Link")]
    #[arg(conflicts_with_all = ["uart", "ethernet", "tcp", "udp", "file", "demo"])]
    pub tap: Option<usize>,

    /// How many USB reads to keep queued; benchmarks compare with 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=128))]
    #[arg(conflicts_with_all = NOT_USB, hide = true)]
    pub usb_transfers: Option<u8>,

    /// How long a bulk endpoint may be quiet before a read is cancelled for what it holds
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[arg(conflicts_with_all = NOT_USB, hide = true)]
    pub usb_flush: Option<Duration>,

    /// The UART's rate, such as 921600 or 3M [default: 115200]
    #[arg(long, value_name = "N", value_parser = baud)]
    #[arg(conflicts_with_all = ["openocd", "ethernet", "tcp", "udp", "file", "demo"], help_heading = "Link")]
    pub baud: Option<u32>,

    /// Set the port's DTR line. Linux raises it for a moment on opening, which resets some boards
    #[arg(long, value_name = "LEVEL", conflicts_with_all = NOT_UART, help_heading = "Link")]
    pub dtr: Option<Level>,

    /// Set the port's RTS line
    #[arg(long, value_name = "LEVEL", conflicts_with_all = NOT_UART, help_heading = "Link")]
    pub rts: Option<Level>,

    /// Write this to the link each time that it is opened; \r, \n, \t, \\ and \xNN are escapes
    #[arg(long, value_name = "TEXT", value_parser = unescape)]
    #[arg(conflicts_with_all = ["udp", "file", "demo"], help_heading = "Link")]
    pub send: Option<Box<[u8]>>,

    /// End the capture when the device goes away, rather than wait for it
    #[arg(long, help_heading = "Link")]
    pub no_reconnect: bool,

    /// With several links, this device's folder and its name in conditions. Each link is followed by its own options
    #[arg(long, value_name = "NAME", value_parser = name, help_heading = "Link")]
    pub name: Option<String>,

    /// The metadata of a device that does not send its own
    #[arg(long, value_name = "FILE")]
    pub metadata: Option<PathBuf>,

    /// The clock's true frequency [default: as the metadata declares, or else 1GHz]
    #[arg(long, value_name = "HZ", value_parser = units::hertz)]
    pub clock_freq: Option<u64>,

    #[command(flatten)]
    pub key: KeyFile,

    /// Also keep the link's bytes in this new file, and their times in FILE.times, for --file
    #[arg(long, value_name = "FILE")]
    pub raw: Option<PathBuf>,

    /// Count larger packets as corrupt
    #[arg(long, value_name = "SIZE", default_value = "16MiB", value_parser = packet_size)]
    pub max_packet: usize,

    #[command(flatten)]
    pub control: super::control::Flags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DemoKind {
    /// Loses nothing
    Clean,
    /// Drops events, loses packets and flips bits
    Lossy,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Level {
    On,
    Off,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// An FTDI bridge's UART, at --baud
    Uart,
    /// An FTDI bridge's asynchronous 245 FIFO
    Fifo,
    /// The synchronous 245 FIFO of an FT232H, or of an FT2232H, where it takes both channels
    SyncFifo,
    /// JTAG, through an FT232H, an FT2232H or an FT4232H
    Jtag,
    /// A plain bulk endpoint
    Bulk,
}

impl From<Mode> for UsbMode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Uart => Self::Uart,
            Mode::Fifo => Self::Fifo,
            Mode::SyncFifo => Self::SyncFifo,
            Mode::Jtag => Self::Mpsse,
            Mode::Bulk => Self::Bulk,
        }
    }
}

fn interface(text: &str) -> Result<u8, &'static str> {
    match text.trim().to_ascii_uppercase().as_bytes() {
        [channel @ b'A'..=b'D'] => Ok(channel - b'A'),
        _ => text
            .trim()
            .parse()
            .map_err(|_| "write a number from 0, or a channel from A to D"),
    }
}

fn endpoint(text: &str) -> Result<u8, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let number = match text.strip_prefix("0x") {
        Some(digits) => u8::from_str_radix(digits, 16),
        None => text.parse(),
    };
    match number {
        Ok(number @ (0x01..=0x0F | 0x81..=0x8F)) => Ok(number | 0x80),
        _ => Err("write an IN endpoint's address, 0x81 to 0x8f, or its number, 1 to 15"),
    }
}

fn cable(name: String) -> Cable {
    let mut cables = Cable::ALL.into_iter();
    (cables.find(|it| it.name.eq_ignore_ascii_case(&name))).expect("one of the possible values")
}

fn tck(text: &str) -> anyhow::Result<u32> {
    match units::hertz(text)? {
        hz @ 100_000..=30_000_000 => Ok(hz as u32),
        _ => anyhow::bail!("write a frequency from 100kHz to 30MHz"),
    }
}

fn baud(text: &str) -> anyhow::Result<u32> {
    Ok(units::baud(text)?.try_into()?)
}

fn packet_size(text: &str) -> anyhow::Result<usize> {
    Ok(units::bytes(text, DeviceOptions::MAX_PACKET_CEILING as u64)?.try_into()?)
}

fn name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.len() <= 64
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_plain
        .then(|| text.into())
        .ok_or("write up to 64 letters, digits and _, a letter first")
}

fn unescape(text: &str) -> Result<Box<[u8]>, String> {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    loop {
        let (byte, after) = match rest {
            [] => return Ok(bytes.into()),
            [b'\\', b'r', after @ ..] => (Some(b'\r'), after),
            [b'\\', b'n', after @ ..] => (Some(b'\n'), after),
            [b'\\', b't', after @ ..] => (Some(b'\t'), after),
            [b'\\', b'\\', after @ ..] => (Some(b'\\'), after),
            [b'\\', b'x', high, low, after @ ..] => (
                digit(high)
                    .zip(digit(low))
                    .map(|(high, low)| high << 4 | low),
                after,
            ),
            [byte, after @ ..] => ((*byte != b'\\').then_some(*byte), after),
        };
        bytes.push(byte.ok_or(r"a backslash must begin \r, \n, \t, \\ or \xNN")?);
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interfaces_and_endpoints_are_read_as_data_sheets_name_them() {
        assert_eq!(["0", "a", "B", "3"].map(interface), [0, 0, 1, 3].map(Ok));
        assert_eq!(
            ["1", "0x81", "0X8F", "134"].map(endpoint),
            [0x81, 0x81, 0x8F, 0x86].map(Ok)
        );
        for text in ["", "E", "-1", "256"] {
            assert!(interface(text).is_err(), "{text}");
        }
        for text in ["", "0", "0x80", "81", "0x90"] {
            assert!(endpoint(text).is_err(), "{text}");
        }
    }

    #[test]
    fn escapes_give_their_bytes_and_others_are_refused() {
        assert_eq!(
            *unescape(r"on\r\n\t\\\x00\xFfé").unwrap(),
            *b"on\r\n\t\\\x00\xff\xc3\xa9"
        );
        for text in [r"\", r"\q", r"\x1", r"\xzz"] {
            assert!(unescape(text).is_err(), "{text}");
        }
    }
}
