//! Finding a device, opening it, and saying why that failed.

use std::time::Duration;

use rusb::{Context, Error};

use super::choose::{self, Identity, Plan};
use super::{UsbDevice, UsbLink, UsbOptions, UsbSetup, device};
use crate::link::{LinkError, Obstacle};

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

impl Target {
    /// Opens the one device that `options` mean.
    pub fn open(mut options: UsbOptions) -> Result<UsbLink, LinkError> {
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
        target.claim(device, &raw[index])
    }

    pub fn reopen(&self) -> Result<UsbLink, LinkError> {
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
        .claim(&devices[index], &raw[index])
    }

    pub fn transfers(&self) -> usize {
        self.options.transfers.unwrap_or(DEFAULT_TRANSFERS)
    }

    pub fn flush_after(&self) -> Duration {
        self.options.flush_after.unwrap_or(DEFAULT_FLUSH_AFTER)
    }

    /// Detaching a serial driver would hang up on whoever uses its port, so we look first.
    fn claim(self, device: &UsbDevice, raw: &rusb::Device<Context>) -> Result<UsbLink, LinkError> {
        let both_channels = self.plan.setup == UsbSetup::SyncFifo;
        let mut taken = [self.plan.pipe.interface]
            .into_iter()
            .chain(both_channels.then_some(1));
        match taken.find_map(|interface| device.obstacle_at(interface)) {
            Some(obstacle) => Err(self.blocked(&obstacle)),
            None => UsbLink::start(self.clone(), raw).map_err(|error| self.failure(error)),
        }
    }

    fn blocked(&self, obstacle: &Obstacle) -> LinkError {
        LinkError::new(
            format!("cannot open {}: {obstacle}", self.name),
            obstacle.advice(),
        )
    }

    pub fn failure(&self, error: Error) -> LinkError {
        let name = &self.name;
        match error {
            Error::Access => self.blocked(&Obstacle::UsbPermission),
            Error::Busy => self.blocked(&Obstacle::InUse { by: None }),
            Error::NoDevice => LinkError::new(
                format!("{name} is not plugged in"),
                match &self.identity {
                    Identity::Serial(_) => "Check the board's power and its cable.".into(),
                    Identity::Port(port) => {
                        format!("Plug it into the same port as before, {port}.")
                    }
                },
            ),
            Error::NotSupported | Error::NotFound => LinkError::new(
                format!("{name} has no driver that libusb can use"),
                "On Windows, give its interface the WinUSB driver with Zadig, or use --uart.",
            ),
            Error::NoMem => LinkError::new(
                format!("the system has no memory left for transfers from {name}"),
                "On Linux, raise /sys/module/usbcore/parameters/usbfs_memory_mb.",
            ),
            Error::Pipe => LinkError::new(
                format!("{name} refused a request"),
                "Check that --usb-mode and --interface fit the device, then plug it in again.",
            ),
            _ => LinkError::new(
                format!("cannot talk to {name}: {error}"),
                "Plug it in again, with another cable or without a hub.",
            ),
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
