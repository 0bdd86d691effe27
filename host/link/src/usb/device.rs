//! The USB devices that are plugged in, from what the system already knows: none is opened.

use std::fmt::{self, Display};

use rusb::{Context, Direction, TransferType, UsbContext};

use super::ftdi::Chip;
use super::id::UsbId;
use crate::error::LinkError;
use crate::obstacle::Obstacle;
use crate::system;

const VENDOR_CLASS: u8 = 0xFF;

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
            Some(serial) => write!(f, " (serial {})", serial.escape_debug()),
            None => write!(f, " (at port {})", self.port),
        }
    }
}

/// Each scan has a new context: an old one learns of new devices only from notifications, which
/// do not reach a container.
pub(super) fn scan() -> Result<Vec<(UsbDevice, rusb::Device<Context>)>, LinkError> {
    let devices = Context::new().and_then(|context| context.devices());
    let devices = devices
        .ok()
        .filter(|_| system::has_usb())
        .ok_or(LinkError::NoUsb)?;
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
