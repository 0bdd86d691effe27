//! From what the user asked for to one device, one endpoint and one mode. No I/O happens here.

use super::device::{Pipe, UsbDevice};
use super::ftdi::Chip;
use super::options::UsbOptions;
use crate::error::LinkError;
use crate::link::DEFAULT_BAUD;
use crate::medium::{UsbMode, UsbSetup};

/// How a device is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Plan {
    /// `None` for a plain bulk endpoint.
    pub chip: Option<Chip>,
    pub pipe: Pipe,
    pub setup: UsbSetup,
}

/// How a device is known again after it was unplugged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Identity {
    Serial(String),
    Port(String),
}

impl Identity {
    /// A serial number follows the device to another port, but cheap devices all have the same.
    pub fn of(device: &UsbDevice, all: &[UsbDevice]) -> Self {
        let twins = all
            .iter()
            .filter(|other| (other.id, &other.serial) == (device.id, &device.serial));
        match &device.serial {
            Some(serial) if twins.count() == 1 => Self::Serial(serial.clone()),
            _ => Self::Port(device.port.clone()),
        }
    }

    pub fn fits(&self, device: &UsbDevice) -> bool {
        match self {
            Self::Serial(serial) => device.serial.as_ref() == Some(serial),
            Self::Port(port) => device.port == *port,
        }
    }
}

/// The position of the one device that `options` mean.
pub(super) fn device(all: &[UsbDevice], options: &UsbOptions) -> Result<usize, LinkError> {
    let fits = |device: &UsbDevice| {
        let serial = options.serial.as_ref();
        options.admits(device) && serial.is_none_or(|serial| device.serial.as_ref() == Some(serial))
    };
    let found: Vec<_> = (0..all.len()).filter(|&index| fits(&all[index])).collect();
    match found[..] {
        [index] => Ok(index),
        [] => Err(no_device(options)),
        _ => Err(LinkError::SeveralDevices {
            devices: found.iter().map(|&index| all[index].to_string()).collect(),
        }),
    }
}

fn no_device(options: &UsbOptions) -> LinkError {
    let mut what = match options.id {
        Some(id) => format!("USB device {id}"),
        None => "FTDI bridge".into(),
    };
    if let Some(serial) = &options.serial {
        what += &format!(" with the serial number {serial}");
    }
    LinkError::NoDevice { wanted: what }
}

/// How `options` say that `device` is to be read.
pub(super) fn plan(device: &UsbDevice, options: &UsbOptions) -> Result<Plan, LinkError> {
    let mode = options.mode.or(options.baud.map(|_| UsbMode::Uart));
    let Some(chip) = chip(device, options)? else {
        return Ok(Plan {
            chip: None,
            pipe: pipe(device, options.interface, options.endpoint)?,
            setup: UsbSetup::Bulk,
        });
    };
    let setup = match mode {
        Some(mode) if !chip.has(mode) => {
            return Err(LinkError::NoSuchMode {
                device: device.to_string(),
            });
        }
        Some(UsbMode::Fifo) => UsbSetup::Fifo,
        Some(UsbMode::SyncFifo) => UsbSetup::SyncFifo,
        Some(UsbMode::Mpsse) => UsbSetup::Mpsse,
        None if chip.has_sync_fifo() => UsbSetup::AsFound,
        _ => uart(chip, options.baud.unwrap_or(DEFAULT_BAUD))?,
    };
    let usual = match setup {
        UsbSetup::SyncFifo | UsbSetup::Mpsse => 0,
        _ => chip.default_interface(),
    };
    let interface = options
        .interface
        .or(options.endpoint.is_none().then_some(usual));
    let pipe = pipe(device, interface, options.endpoint)?;
    if setup == UsbSetup::SyncFifo && pipe.interface != 0 {
        return Err(LinkError::WrongChannel {
            device: device.to_string(),
        });
    }
    Ok(Plan {
        chip: Some(chip),
        pipe,
        setup,
    })
}

/// A device with an unknown id gets a bridge's requests only if `--usb-mode` says that it is one.
fn chip(device: &UsbDevice, options: &UsbOptions) -> Result<Option<Chip>, LinkError> {
    match (device.chip(), options.mode) {
        (Some(chip), _) => Ok(Some(chip)),
        (None, None) if options.baud.is_some() || Chip::is_vendor_of(device.id) => {
            Err(LinkError::UnknownBridge {
                device: device.to_string(),
            })
        }
        (None, None | Some(UsbMode::Bulk)) => Ok(None),
        (None, Some(_)) => {
            Chip::by_release(device.release)
                .map(Some)
                .ok_or_else(|| LinkError::UnsupportedBridge {
                    device: device.to_string(),
                })
        }
    }
}

fn uart(chip: Chip, baud: u32) -> Result<UsbSetup, LinkError> {
    let Some(nearest) = chip.misses(baud) else {
        return Ok(UsbSetup::Uart { baud });
    };
    Err(LinkError::Baud {
        name: format!("an {chip}"),
        wanted: baud,
        nearest,
    })
}

/// An interface of a standard class is taken from its driver only if it is named.
fn pipe(
    device: &UsbDevice,
    interface: Option<u8>,
    endpoint: Option<u8>,
) -> Result<Pipe, LinkError> {
    let mut found = device.pipes.iter().filter(|pipe| {
        (pipe.is_vendor || interface.is_some() || endpoint.is_some())
            && interface.is_none_or(|interface| interface == pipe.interface)
            && endpoint.is_none_or(|endpoint| endpoint == pipe.endpoint)
    });
    match (found.next(), found.next()) {
        (Some(pipe), None) => Ok(*pipe),
        (first, _) => Err(LinkError::Endpoint {
            device: device.to_string(),
            is_ambiguous: first.is_some(),
            endpoints: (device
                .pipes
                .iter()
                .map(|pipe| (pipe.interface, pipe.endpoint)))
            .collect(),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plugged(id: &str, release: u8, interfaces: u8, serial: &str) -> UsbDevice {
        let pipe = |interface| Pipe {
            interface,
            is_vendor: true,
            endpoint: 0x81 + 2 * interface,
            ..Pipe::default()
        };
        UsbDevice {
            id: id.parse().unwrap(),
            port: "1-2".into(),
            serial: Some(serial.into()),
            release,
            pipes: (0..interfaces).map(pipe).collect(),
            ..UsbDevice::default()
        }
    }

    fn asking(change: impl FnOnce(&mut UsbOptions)) -> UsbOptions {
        let mut options = UsbOptions::default();
        change(&mut options);
        options
    }

    /// The interface and the setup, or the error's text.
    fn planned(
        device: &UsbDevice,
        change: impl FnOnce(&mut UsbOptions),
    ) -> Result<(u8, UsbSetup), String> {
        let plan = plan(device, &asking(change)).map_err(|error| error.to_string())?;
        Ok((plan.pipe.interface, plan.setup))
    }

    #[test]
    fn without_an_id_only_a_lone_bridge_is_chosen() {
        let all = [
            plugged("04b4:00f1", 0, 1, "fx3"),
            plugged("0403:6014", 9, 1, "one"),
            plugged("0403:6001", 6, 1, "two"),
        ];
        let chosen = |all, options| device(all, &options).map_err(|error| error.to_string());
        assert_eq!(chosen(&all[..2], asking(|_| ())), Ok(1));
        assert_eq!(
            chosen(&all, asking(|o| o.serial = Some("two".into()))),
            Ok(2)
        );
        assert_eq!(chosen(&all, asking(|o| o.id = Some(all[0].id))), Ok(0));
        assert!(
            chosen(&all[..1], asking(|_| ()))
                .unwrap_err()
                .contains("no FTDI bridge")
        );
        let several = chosen(&all, asking(|_| ())).unwrap_err();
        assert!(several.contains("serial one") && several.contains("serial two"));
    }

    #[test]
    fn the_jtag_channel_and_the_mode_are_left_alone_unless_asked_for() {
        let dual = plugged("0403:6010", 7, 2, "x");
        let uart = UsbSetup::Uart { baud: 3_000_000 };
        assert_eq!(planned(&dual, |_| ()), Ok((1, UsbSetup::AsFound)));
        assert_eq!(planned(&dual, |o| o.baud = Some(3_000_000)), Ok((1, uart)));
        assert_eq!(
            planned(&dual, |o| o.mode = Some(UsbMode::Fifo)),
            Ok((1, UsbSetup::Fifo))
        );
        assert_eq!(
            planned(&dual, |o| o.interface = Some(0)),
            Ok((0, UsbSetup::AsFound))
        );
        assert_eq!(
            planned(&dual, |o| o.endpoint = Some(0x81)),
            Ok((0, UsbSetup::AsFound))
        );
        let sync = Some(UsbMode::SyncFifo);
        assert_eq!(
            planned(&dual, |o| o.mode = sync),
            Ok((0, UsbSetup::SyncFifo))
        );
        let on_b = planned(&dual, |o| (o.mode, o.interface) = (sync, Some(1)));
        assert!(on_b.unwrap_err().contains("channel A only"));
    }

    #[test]
    fn what_a_chip_cannot_do_is_refused() {
        let small = plugged("0403:6001", 6, 1, "x");
        for mode in [UsbMode::SyncFifo, UsbMode::Bulk] {
            assert!(
                planned(&small, |o| o.mode = Some(mode))
                    .unwrap_err()
                    .contains("no such mode")
            );
        }
        let too_fast = planned(&small, |o| o.baud = Some(12_000_000));
        assert!(too_fast.unwrap_err().contains("the nearest is 3000000"));
    }

    #[test]
    fn an_unknown_id_is_a_bridge_only_on_the_users_word() {
        let custom = plugged("1209:0001", 9, 1, "x");
        assert_eq!(planned(&custom, |_| ()), Ok((0, UsbSetup::Bulk)));
        assert!(planned(&custom, |o| o.baud = Some(9600)).is_err());
        assert_eq!(
            planned(&custom, |o| o.mode = Some(UsbMode::SyncFifo)),
            Ok((0, UsbSetup::SyncFifo))
        );
        assert!(planned(&plugged("0403:601f", 0, 1, "x"), |_| ()).is_err());
    }

    #[test]
    fn an_endpoint_is_never_guessed_nor_a_disk_taken() {
        let mut device = plugged("04b4:00f1", 0, 2, "x");
        assert!(
            planned(&device, |_| ())
                .unwrap_err()
                .contains("several bulk IN endpoints")
        );
        device.pipes[0].is_vendor = false;
        assert_eq!(planned(&device, |_| ()), Ok((1, UsbSetup::Bulk)));
        assert_eq!(
            planned(&device, |o| o.interface = Some(0)),
            Ok((0, UsbSetup::Bulk))
        );
    }

    #[test]
    fn a_shared_serial_number_identifies_nothing() {
        let all = [
            plugged("0403:6001", 6, 1, "0001"),
            plugged("0403:6001", 6, 1, "0001"),
        ];
        assert_eq!(
            Identity::of(&all[0], &all[..1]),
            Identity::Serial("0001".into())
        );
        assert_eq!(Identity::of(&all[0], &all), Identity::Port("1-2".into()));
    }
}
