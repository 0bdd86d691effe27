//! The USB devices that are plugged in, from what the system already knows: none is opened.

use std::fmt::{self, Display};
use std::str::FromStr;

use rusb::{Context, Direction, TransferType, UsbContext};

use super::ftdi::Chip;
use crate::link::{LinkError, Obstacle, system};
use crate::printable;

const VENDOR_CLASS: u8 = 0xFF;

/// A vendor and product id, written as `lsusb` does: `0403:6014`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct UsbId {
    pub vendor: u16,
    pub product: u16,
}

impl FromStr for UsbId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase();
        let number =
            |part: &str| u16::from_str_radix(part.trim().trim_start_matches("0x"), 16).ok();
        text.split_once(':')
            .and_then(|(vendor, product)| number(vendor).zip(number(product)))
            .map(|(vendor, product)| Self { vendor, product })
            .ok_or("write VID:PID in hexadecimal, such as 0403:6014; `hwtrace devices` lists them")
    }
}

impl Display for UsbId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:04x}:{:04x}", self.vendor, self.product)
    }
}

/// A device on the bus.
#[derive(Clone, Debug, Default)]
pub struct UsbDevice {
    /// Who made it, and what it is.
    pub id: UsbId,
    /// Its bus and the ports that lead to it, such as `1-4.2`.
    pub port: String,
    /// Its serial number, where the system tells.
    pub serial: Option<String>,
    /// What it calls itself, where the system tells.
    pub product: Option<String>,
    /// The major part of `bcdDevice`.
    pub(super) release: u8,
    /// The bus and the address on it, which changes with each plugging.
    pub(super) address: (u8, u8),
    pub(super) pipes: Vec<Pipe>,
}

/// A bulk IN endpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Pipe {
    pub interface: u8,
    pub alternate: u8,
    /// Whether the interface is of no standard class, such as a disk's.
    pub is_vendor: bool,
    pub endpoint: u8,
    pub packet_bytes: usize,
    /// The interface's first bulk OUT endpoint.
    pub out_endpoint: Option<u8>,
}

impl UsbDevice {
    /// All that are plugged in, but for hubs.
    pub fn list() -> Result<Vec<Self>, LinkError> {
        Ok(scan()?.into_iter().map(|(device, _)| device).collect())
    }

    /// The bridge that it is, by its id.
    pub fn chip(&self) -> Option<Chip> {
        Chip::by_id(self.id, self.release)
    }

    /// Whether it has a bulk IN endpoint on an interface of the vendor's own.
    pub fn has_vendor_endpoint(&self) -> bool {
        self.pipes.iter().any(|pipe| pipe.is_vendor)
    }

    /// What stands in the way of a capture that names no interface.
    pub fn obstacle(&self) -> Option<Obstacle> {
        let first = || Some(self.pipes.iter().find(|pipe| pipe.is_vendor)?.interface);
        let interface = self.chip().map(Chip::default_interface).or_else(first)?;
        self.obstacle_at(interface)
    }

    pub(super) fn obstacle_at(&self, interface: u8) -> Option<Obstacle> {
        system::usb_obstacle(self.address, &self.port, interface)
    }

    fn describe(device: &rusb::Device<Context>) -> Option<Self> {
        let descriptor = device.device_descriptor().ok()?;
        if descriptor.class_code() == rusb::constants::LIBUSB_CLASS_HUB {
            return None;
        }
        let ports = device.port_numbers().unwrap_or_default();
        let ports: Vec<_> = ports.iter().map(u8::to_string).collect();
        let port = format!("{}-{}", device.bus_number(), ports.join("."));
        Some(Self {
            id: UsbId {
                vendor: descriptor.vendor_id(),
                product: descriptor.product_id(),
            },
            serial: system::usb_string(&port, "serial"),
            product: system::usb_string(&port, "product"),
            port,
            release: descriptor.device_version().major(),
            address: (device.bus_number(), device.address()),
            pipes: pipes(device),
        })
    }
}

impl Display for UsbDevice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.chip() {
            Some(chip) => write!(f, "{chip} {}", self.id)?,
            None => write!(f, "USB device {}", self.id)?,
        }
        match &self.serial {
            Some(serial) => write!(f, " (serial {})", printable(serial)),
            None => write!(f, " (at port {})", self.port),
        }
    }
}

/// Each scan has a new context: an old one learns of new devices only from notifications, which
/// do not reach a container.
pub(super) fn scan() -> Result<Vec<(UsbDevice, rusb::Device<Context>)>, LinkError> {
    let devices = Context::new().and_then(|context| context.devices());
    let devices = devices.ok().filter(|_| system::has_usb()).ok_or_else(|| {
        LinkError::new(
            "this machine has no USB that programs can reach",
            "In a container or a virtual machine, pass the device through \
             (with Docker, /dev/bus/usb). For a serial port, use --uart.",
        )
    })?;
    let described = devices
        .iter()
        .filter_map(|raw| Some((UsbDevice::describe(&raw)?, raw)));
    let mut described: Vec<_> = described.collect();
    described.sort_by(|(a, _), (b, _)| a.port.cmp(&b.port));
    Ok(described)
}

/// An endpoint that several alternate settings have is listed with the first of them.
fn pipes(device: &rusb::Device<Context>) -> Vec<Pipe> {
    let Ok(configuration) = device.active_config_descriptor() else {
        return Vec::new();
    };
    let mut pipes: Vec<Pipe> = Vec::new();
    for setting in configuration
        .interfaces()
        .flat_map(|interface| interface.descriptors())
    {
        let bulk = |direction| {
            setting.endpoint_descriptors().filter(move |endpoint| {
                (endpoint.transfer_type(), endpoint.direction()) == (TransferType::Bulk, direction)
                    && endpoint.max_packet_size() > 0
            })
        };
        for endpoint in bulk(Direction::In) {
            if pipes.iter().all(|pipe| pipe.endpoint != endpoint.address()) {
                pipes.push(Pipe {
                    interface: setting.interface_number(),
                    alternate: setting.setting_number(),
                    is_vendor: setting.class_code() == VENDOR_CLASS,
                    endpoint: endpoint.address(),
                    packet_bytes: endpoint.max_packet_size().into(),
                    out_endpoint: bulk(Direction::Out).next().map(|out| out.address()),
                });
            }
        }
    }
    pipes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_read_as_people_type_them() {
        for text in ["04b4:00f1", "4B4:F1", "0x04b4:0X00F1", " 04b4 : 00f1 "] {
            assert_eq!(text.parse::<UsbId>().unwrap().to_string(), "04b4:00f1");
        }
        for text in [
            "",
            "0403",
            "0403:",
            "10403:6014",
            "0403:6014:1",
            "/dev/ttyUSB0",
        ] {
            assert!(text.parse::<UsbId>().is_err(), "{text}");
        }
    }
}
