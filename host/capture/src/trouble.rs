//! Why a capture stores nothing.

use std::time::Duration;

use hwtrace_analysis::figures::printable;
use hwtrace_ctf::Uuid;

use crate::packet::Damage;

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

    /// Whether the bytes could be read after all, with other metadata, another key or a higher limit.
    pub fn may_be_readable(&self) -> bool {
        !matches!(
            self,
            Self::Silence | Self::Text(_) | Self::Noise { .. } | Self::NoData
        )
    }
}

fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}
