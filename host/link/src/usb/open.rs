//! Finding a device, and saying why it cannot be opened.

use std::time::Duration;

use rusb::{Context, Error};

use super::choose::{self, Identity, Plan};
use super::device::{self, UsbDevice};
use super::options::UsbOptions;
use crate::error::{LinkError, SystemError};
use crate::medium::UsbSetup;
use crate::obstacle::Obstacle;

const STRING_TIMEOUT: Duration = Duration::from_secs(1);

/// Linux lets all programs together queue 16 MiB. This is 4 MiB, or 100 ms of a synchronous FIFO.
const DEFAULT_TRANSFERS: usize = 64;

/// A transfer ends when it is full, or with a short packet. A plain endpoint may send none, so
/// after this long the transfer is called back with what it has.
const DEFAULT_FLUSH_AFTER: Duration = Duration::from_secs(3);

/// All that it takes to open the same device in the same way again.
#[derive(Clone)]
pub(super) struct Target {
    pub name: String,
    pub plan: Plan,
    identity: Identity,
    options: UsbOptions,
}

type Found = (Target, rusb::Device<Context>);

impl Target {
    /// The one device that `options` mean.
    pub fn find(mut options: UsbOptions) -> Result<Found, LinkError> {
        let (devices, raw) = scan(&options)?;
        let index = choose::device(&devices, &options)?;
        let device = &devices[index];
        let plan = choose::plan(device, &options)?;
        options.id = Some(device.id);
        let target = Self {
            name: name(device, &plan),
            plan,
            identity: Identity::of(device, &devices),
            options,
        };
        target.if_free(device, &raw[index])
    }

    pub fn find_again(&self) -> Result<Found, LinkError> {
        let (devices, raw) = scan(&self.options)?;
        let is_ours = |device| self.options.admits(device) && self.identity.fits(device);
        let index = devices
            .iter()
            .position(is_ours)
            .ok_or_else(|| self.failure(Error::NoDevice))?;
        // New firmware may have other endpoints.
        let plan = choose::plan(&devices[index], &self.options)?;
        Self {
            plan,
            ..self.clone()
        }
        .if_free(&devices[index], &raw[index])
    }

    pub fn transfers(&self) -> usize {
        self.options.transfers.unwrap_or(DEFAULT_TRANSFERS)
    }

    pub fn flush_after(&self) -> Duration {
        self.options.flush_after.unwrap_or(DEFAULT_FLUSH_AFTER)
    }

    /// Detaching a serial driver would hang up on whoever uses its port, so we look first.
    fn if_free(self, device: &UsbDevice, raw: &rusb::Device<Context>) -> Result<Found, LinkError> {
        let both_channels = self.plan.setup == UsbSetup::SyncFifo;
        let mut taken = [self.plan.pipe.interface]
            .into_iter()
            .chain(both_channels.then_some(1));
        match taken.find_map(|interface| device.obstacle_at(interface)) {
            Some(obstacle) => Err(LinkError::Blocked {
                name: self.name,
                obstacle,
            }),
            None => Ok((self, raw.clone())),
        }
    }

    pub fn failure(&self, error: Error) -> LinkError {
        let name = self.name.clone();
        let blocked = |name, obstacle| LinkError::Blocked { name, obstacle };
        match error {
            Error::Access => blocked(name, Obstacle::UsbPermission),
            Error::Busy => blocked(name, Obstacle::InUse { by: None }),
            Error::NoDevice => LinkError::Unplugged {
                name,
                port: match &self.identity {
                    Identity::Serial(_) => None,
                    Identity::Port(port) => Some(port.clone()),
                },
            },
            Error::NotSupported | Error::NotFound => LinkError::NoDriver { name },
            Error::NoMem => LinkError::NoMemory { name },
            Error::Pipe => LinkError::Refused { name },
            _ => LinkError::Usb {
                name,
                cause: SystemError::other(error),
            },
        }
    }
}

/// Where the system does not tell serial numbers, the devices whose id fits are asked for theirs.
fn scan(options: &UsbOptions) -> Result<(Vec<UsbDevice>, Vec<rusb::Device<Context>>), LinkError> {
    let mut found = device::scan()?;
    for (device, raw) in &mut found {
        if device.serial.is_none() && options.admits(device) {
            device.serial = ask_serial(raw);
        }
    }
    Ok(found.into_iter().unzip())
}

fn ask_serial(device: &rusb::Device<Context>) -> Option<String> {
    let index = device
        .device_descriptor()
        .ok()?
        .serial_number_string_index()?;
    let handle = device.open().ok()?;
    let language = *handle.read_languages(STRING_TIMEOUT).ok()?.first()?;
    handle
        .read_string_descriptor(language, index, STRING_TIMEOUT)
        .ok()
}

fn name(device: &UsbDevice, plan: &Plan) -> String {
    let interface = plan.pipe.interface;
    match plan.chip.map(|chip| chip.channels()) {
        None => format!("endpoint {:#04x} of {device}", plan.pipe.endpoint),
        Some(1) => device.to_string(),
        Some(_) if plan.setup == UsbSetup::SyncFifo => {
            format!("channel A (and with it B) of {device}")
        }
        Some(_) => {
            let channel = char::from(b'A'.saturating_add(interface));
            format!("channel {channel} of {device}")
        }
    }
}
