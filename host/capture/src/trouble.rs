//! Why a capture shows nothing, told from what did arrive.

use std::time::Duration;

use hwtrace_ctf::{SchemeError, Uuid};

use crate::layout::Layout;
use crate::link::{DEFAULT_BAUD, Medium, UsbSetup};
use crate::packet::Damage;
use crate::printable;

/// How much of the link's start is kept, to tell a text console from noise.
const SAMPLE_BYTES: usize = 256;

/// What the framer saw besides good packets.
#[derive(Debug, Default)]
pub(crate) struct Sightings {
    pub bytes: u64,
    sample: Vec<u8>,
    /// Set once there is metadata, to its UUID if it has one.
    expected: Option<Option<Uuid>>,
    /// Packets of unknown metadata since the last good one.
    pub foreign_packets: u64,
    foreign_uuid: Option<Uuid>,
    /// Packets that did not decrypt since the last one that did.
    pub locked_packets: u64,
    has_key: bool,
    has_unlocked: bool,
    pub damage: Option<Damage>,
    pub damaged_metadata: u64,
    pub bad_metadata: Option<String>,
    /// What the parser said of a text that stopped short.
    pub unfinished_metadata: Option<String>,
}

/// What stands between the link's bytes and a stored packet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Trouble {
    Silence,
    /// Bytes without a magic number, which look like this text.
    Text(String),
    /// Bytes without a magic number.
    Noise {
        bytes: u64,
    },
    /// Bytes that should have been bare events.
    NoEvents {
        bytes: u64,
    },
    NoMetadata,
    DamagedMetadata,
    BadMetadata(String),
    OtherUuid {
        found: Uuid,
        expected: Uuid,
    },
    OtherByteOrder,
    NoKey,
    WrongKey,
    Corrupt(Damage),
    /// Metadata came, but no packet after it.
    NoData,
}

impl Sightings {
    pub fn new(given: Option<&Layout>) -> Self {
        Self {
            expected: given.map(Layout::uuid),
            ..Self::default()
        }
    }

    pub fn bytes_arrived(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        let room = SAMPLE_BYTES - self.sample.len();
        self.sample.extend(bytes.iter().take(room));
    }

    pub fn expect(&mut self, layout: &Layout) {
        self.expected = Some(layout.uuid());
        (self.foreign_packets, self.bad_metadata) = (0, None);
    }

    pub fn foreign_packet(&mut self, uuid: Option<Uuid>) {
        self.foreign_packets += 1;
        self.foreign_uuid = uuid;
    }

    /// Notes what is wrong with a packet's content, be that events or metadata.
    pub fn unreadable(&mut self, cause: SchemeError) {
        if matches!(cause, SchemeError::NoKey | SchemeError::WrongKey) {
            self.locked_packets += 1;
            self.has_key = cause == SchemeError::WrongKey;
        }
    }

    pub fn unreadable_metadata(&mut self, cause: SchemeError) {
        match cause {
            SchemeError::TooLarge(_) => self.bad_metadata = Some(Damage::from(cause).to_string()),
            _ => self.unreadable(cause),
        }
    }

    pub fn unlocked(&mut self) {
        (self.locked_packets, self.has_unlocked) = (0, true);
    }

    /// The key's fault, unless it has opened some packet.
    pub fn unproven_key(&self) -> Option<Trouble> {
        self.key_trouble().filter(|_| !self.has_unlocked)
    }

    fn key_trouble(&self) -> Option<Trouble> {
        (self.locked_packets > 0).then_some(match self.has_key {
            true => Trouble::WrongKey,
            false => Trouble::NoKey,
        })
    }

    /// The likeliest reason why no packet is being stored.
    pub fn trouble(&self, has_announced: bool) -> Trouble {
        let is_waiting = self.expected.is_none() && self.damaged_metadata == 0;
        let unfinished = self.unfinished_metadata.as_ref().filter(|_| is_waiting);
        if let Some(cause) = self.bad_metadata.as_ref().or(unfinished) {
            return Trouble::BadMetadata(cause.clone());
        }
        if let Some(trouble) = self.key_trouble() {
            return trouble;
        }
        match (
            self.foreign_packets,
            self.expected,
            self.foreign_uuid,
            self.damage,
        ) {
            (0 | 1, _, _, Some(damage)) => Trouble::Corrupt(damage),
            (_, None, ..) if self.damaged_metadata > 0 => Trouble::DamagedMetadata,
            (1.., None, ..) => Trouble::NoMetadata,
            (1.., Some(Some(expected)), Some(found), _) => Trouble::OtherUuid { found, expected },
            (1.., ..) => Trouble::OtherByteOrder,
            _ if has_announced => Trouble::NoData,
            _ => self.without_magic(),
        }
    }

    fn without_magic(&self) -> Trouble {
        let is_text = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        if self.bytes == 0 {
            Trouble::Silence
        } else if self.sample.iter().filter(is_text).count() * 10 >= self.sample.len() * 9 {
            let text = String::from_utf8_lossy(&self.sample);
            let line = text.trim().lines().next().unwrap_or_default();
            Trouble::Text(printable(&line.chars().take(40).collect::<String>()))
        } else {
            Trouble::Noise { bytes: self.bytes }
        }
    }
}

impl Trouble {
    /// A device announces its metadata about once a second, so until then nothing is amiss.
    pub const GRACE: Duration = Duration::from_secs(2);

    /// What is wrong.
    pub fn cause(&self) -> String {
        match self {
            Self::Silence => "no bytes arrived".into(),
            Self::Text(line) => format!("text arrived (\"{line}\"), but no CTF packet"),
            Self::Noise { bytes } => {
                format!("{bytes} bytes arrived, but none began a whole CTF packet")
            }
            Self::NoEvents { bytes } => {
                format!("{bytes} bytes arrived, but no row of this metadata's events")
            }
            Self::NoMetadata => "packets arrived, but no metadata to read them with".into(),
            Self::DamagedMetadata => "the device's metadata arrived damaged".into(),
            Self::BadMetadata(cause) => format!(
                "the device's metadata cannot be used: {}",
                printable_lines(cause)
            ),
            Self::OtherUuid { found, expected } => {
                format!("the packets have the UUID {found}, but the metadata has {expected}")
            }
            Self::OtherByteOrder => "the packets are not in the metadata's byte order".into(),
            Self::NoKey => "the packets are encrypted, and no key was given".into(),
            Self::WrongKey => "the packets do not decrypt: the key is wrong".into(),
            Self::Corrupt(damage) => format!("the packets are corrupt; of the last, {damage}"),
            Self::NoData => "the device's metadata arrived, but no packet after it".into(),
        }
    }

    /// The next thing to try, on a link of this kind.
    pub fn advice(&self, medium: Medium) -> String {
        let medium = match medium {
            Medium::Usb(UsbSetup::Uart { baud }) => Medium::Uart { baud },
            other => other,
        };
        match (self, medium) {
            (Self::Silence | Self::Noise { .. }, Medium::Usb(UsbSetup::AsFound)) => {
                return format!(
                    "The chip's mode was left as it was. For a synchronous FIFO, say --usb-mode sync-fifo. \
                     For a UART that is not at {DEFAULT_BAUD}, give its rate with --baud. Either FIFO needs the \
                     chip's EEPROM set to 245 FIFO mode."
                );
            }
            (Self::Silence, Medium::Usb(UsbSetup::Fifo | UsbSetup::SyncFifo)) => {
                "The chip's EEPROM may not be in 245 FIFO mode: set that with FT_PROG or ftdi_eeprom, and \
                 plug it in again. Check too that --usb-mode is the design's (fifo or sync-fifo), and that \
                 the design is loaded and out of reset."
            }
            (Self::Silence, Medium::Usb(_) | Medium::Tcp) => {
                "Check that the trace comes out here, and that the design is loaded and out of reset. If \
                 the device waits for a command, use --send."
            }
            (Self::Silence, Medium::Udp) => {
                "Check that the device sends to this machine's address and this port, and that no \
                 firewall is in the way. To hear every IPv4 interface, listen at 0.0.0.0."
            }
            (Self::Text(_) | Self::Noise { .. }, Medium::Udp) => {
                "Check that this is the trace's port, and that the datagrams hold CTF packets alone."
            }
            (Self::Text(_) | Self::Noise { .. }, Medium::Tcp) => {
                "Check that this is the trace's port, that the server is raw (not Telnet or RFC 2217), and \
                 that its baud rate is the device's."
            }
            (Self::Text(_) | Self::Noise { .. } | Self::DamagedMetadata | Self::Corrupt(_), Medium::Usb(_)) => {
                "Check that --usb-mode and --interface fit the design, the wiring and timing of its data \
                 pins, and that any --metadata is that of the running design."
            }
            (Self::Silence, Medium::Uart { .. }) => {
                "Check that this is the board's port, that its TX goes to the bridge's RX, and that the \
                 design is loaded and out of reset. If the device waits for a command, use --send."
            }
            (Self::Silence | Self::Text(_) | Self::Noise { .. } | Self::NoData, Medium::Dump) => {
                "--dump takes raw memory, not hex or ELF. Check that the dumped range holds the ring."
            }
            (Self::NoMetadata, Medium::Dump) => "Name the device's metadata file with --metadata.",
            (Self::Silence, _) => "Check that this is the recording that you meant.",
            (Self::Text(_), Medium::Uart { .. }) => {
                "This looks like a console. The trace may be on the board's other port."
            }
            (Self::Noise { .. }, Medium::Uart { baud }) => {
                return format!("The baud rate may be wrong: the port is at {baud}. Give the device's with --baud.");
            }
            (Self::Text(_) | Self::Noise { .. }, _) => {
                "--file takes a link's bytes, as --raw keeps them: not text, nor a compressed file."
            }
            (Self::NoMetadata, _) => {
                "Name the device's metadata file with --metadata or, if the device announces its own, \
                 capture for longer."
            }
            (Self::NoEvents { .. }, _) => {
                "The metadata declares events without packets. Check that it is of the firmware's own \
                 version, that the link carries nothing else, and any baud rate."
            }
            (Self::NoKey, _) => "Name a file that holds the device's AES key with --key-file.",
            (Self::WrongKey, _) => "Check that --key-file holds this device's key, first byte first.",
            (Self::Corrupt(Damage::TooLarge { .. }), _) => {
                "Raise --max-packet if the device's packets are that large. If not, check that any \
                 --metadata is that of the running design."
            }
            (Self::BadMetadata(_), _) => "Give a corrected copy with --metadata.",
            (Self::OtherUuid { .. } | Self::OtherByteOrder, _) => {
                "The metadata is of another build. Use the one that was generated with the running \
                 design, or leave --metadata out if the device announces its own."
            }
            (Self::DamagedMetadata | Self::Corrupt(_), Medium::Uart { .. }) => {
                "Check the cable and its ground, try a lower baud rate, and check that any --metadata \
                 is that of the running design."
            }
            (Self::DamagedMetadata | Self::Corrupt(_), _) => {
                "Give the metadata of the design that sent these bytes with --metadata."
            }
            (Self::NoData, _) => "Capture for longer than the device's flush time.",
        }
        .into()
    }
}

fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}
