//! The system's serial ports, and how one is found again after it went away.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serialport::{SerialPortInfo, SerialPortType};

use crate::obstacle::Obstacle;
use crate::system;
use crate::usb::UsbId;

/// A serial port, as the system lists it.
#[derive(Clone, Debug, Default)]
pub struct Port {
    /// What `--uart` takes.
    pub name: String,
    /// The id of the USB device that it belongs to.
    pub id: Option<UsbId>,
    /// Its interface on that device.
    pub interface: Option<u8>,
    /// That device's serial number.
    pub serial: Option<String>,
    /// What that device calls itself.
    pub product: Option<String>,
}

impl Port {
    /// All that there are. None is opened.
    pub fn list() -> Vec<Self> {
        let found = system::can_list_ports().then(serialport::available_ports);
        let mut ports: Vec<_> = found
            .into_iter()
            .flatten()
            .flatten()
            .map(Self::new)
            .collect();
        ports.sort_by(|a, b| a.name.cmp(&b.name));
        ports
    }

    /// The one with this name, or that a link of this name leads to.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let node = fs::canonicalize(name).unwrap_or_default();
        let is_it =
            |port: &Self| port.name.eq_ignore_ascii_case(name) || Path::new(&port.name) == node;
        Self::list().into_iter().find(is_it)
    }

    /// What stands in the way of opening it.
    pub fn obstacle(&self) -> Option<Obstacle> {
        system::port_obstacle(&self.name)
    }

    fn new(
        SerialPortInfo {
            port_name: name,
            port_type,
        }: SerialPortInfo,
    ) -> Self {
        match port_type {
            SerialPortType::UsbPort(usb) => Self {
                name,
                id: Some(UsbId {
                    vendor: usb.vid,
                    product: usb.pid,
                }),
                interface: usb.interface,
                serial: usb.serial_number,
                product: usb.product,
            },
            _ => Self {
                name,
                ..Self::default()
            },
        }
    }

    fn is_twin_of(&self, other: &Self) -> bool {
        (self.id, self.interface, &self.serial) == (other.id, other.interface, &other.serial)
    }
}

/// Where to look for a port that went away.
#[derive(Clone, Debug)]
pub(super) enum Trail {
    /// Under the same name.
    Name,
    /// A bridge with a serial number of its own may get another name, and its old one another bridge.
    Bridge(Port),
    /// A link to a pseudo-terminal, and when it was made. Until it is made anew it is stale, and
    /// may lead to someone else's terminal.
    Link(SystemTime),
}

impl Trail {
    /// `None` for a pseudo-terminal itself, which never comes back.
    pub fn of(name: &str) -> Option<Self> {
        if fs::canonicalize(name).is_ok_and(|path| system::is_pseudo_terminal(&path)) {
            return link_made(Path::new(name)).map(Self::Link);
        }
        let ports = Port::list();
        let bridge = ports
            .iter()
            .find(|port| port.name == name && port.serial.is_some());
        let is_unique =
            |port: &&Port| ports.iter().filter(|other| other.is_twin_of(port)).count() == 1;
        Some(
            bridge
                .filter(is_unique)
                .cloned()
                .map_or(Self::Name, Self::Bridge),
        )
    }

    /// What to open for the port that was called `name`, if it may be back.
    pub fn follow(&self, name: &str) -> Option<String> {
        match self {
            Self::Name => Some(name.into()),
            Self::Bridge(bridge) => Some(
                Port::list()
                    .into_iter()
                    .find(|port| port.is_twin_of(bridge))?
                    .name,
            ),
            Self::Link(made) => (link_made(Path::new(name))? != *made).then(|| name.into()),
        }
    }
}

/// When the newest of the symbolic links that `path` leads through was made.
fn link_made(path: &Path) -> Option<SystemTime> {
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next)
        .take(MAX_LINKS)
        .filter_map(|link| {
            link.symlink_metadata()
                .ok()
                .filter(fs::Metadata::is_symlink)?
                .modified()
                .ok()
        })
        .max()
}
