//! From a device's flags to an open link.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use hwtrace_capture::{DeviceOptions, DumpLink, Replay, Source};
use hwtrace_link::{
    Cable, DEFAULT_BAUD, EthernetLink, FileLink, JtagLink, JtagOptions, Link, MpsseOptions,
    Reconnecting, TcpLink, UartLink, UartOptions, UdpLink, UsbId, UsbLink, UsbOptions,
};

use super::device::{DemoKind, Device, Level, Mode};
use crate::demo::DemoLink;
use crate::exit::refuse;

const DEMO_DURATION: Duration = Duration::from_secs(10);

/// Opens the link, sends it what `--send` says, and adds to the `options` what that has shown.
pub fn open(
    args: &Device,
    options: &mut DeviceOptions,
    duration: Option<Duration>,
) -> Result<Source> {
    if let Some(path) = &args.dump {
        let dump = DumpLink::open(path, options.layout.take(), &options.unpacker())?;
        options.layout = dump.layout();
        return Ok(dump.into());
    }
    if let Some(replay) = args
        .file
        .as_deref()
        .map(Replay::open)
        .transpose()?
        .flatten()
    {
        options.is_timed = true;
        return Ok(replay.into());
    }
    let mut link = open_once(args, duration)?;
    options.is_timed = link.about().medium.is_live();
    // A pipe has no second chance either.
    options.is_live = !args.file.as_deref().is_some_and(Path::is_file);
    if let Some(bytes) = &args.send {
        link.send(bytes)?;
    }
    if !args.no_reconnect {
        link = Box::new(Reconnecting::new(link, args.send.clone()));
    }
    Ok(link.into())
}

fn open_once(args: &Device, duration: Option<Duration>) -> Result<Box<dyn Link>> {
    let jtag = |way: Box<dyn Link>, mpsse| {
        let tap = args.tap;
        JtagLink::open(way, JtagOptions { mpsse, tap }).map(Box::new)
    };
    Ok(if let Some(id) = args.usb {
        let usb = Box::new(UsbLink::open(usb_options(args, id)?)?);
        match mpsse_options(args) {
            None => usb,
            mpsse => jtag(usb, mpsse)?,
        }
    } else if let Some(address) = &args.openocd {
        jtag(Box::new(TcpLink::open(address)?), None)?
    } else if let Some(port) = &args.uart {
        Box::new(UartLink::open(uart_options(args, port))?)
    } else if let Some(address) = &args.ethernet {
        Box::new(EthernetLink::open(address)?)
    } else if let Some(address) = &args.tcp {
        Box::new(TcpLink::open(address)?)
    } else if let Some(address) = &args.udp {
        Box::new(UdpLink::open(address)?)
    } else if let Some(path) = &args.file {
        Box::new(FileLink::open(path)?)
    } else {
        let lossy = args.demo == Some(DemoKind::Lossy);
        Box::new(DemoLink::new(lossy, duration.unwrap_or(DEMO_DURATION)))
    })
}

fn usb_options(args: &Device, id: Option<UsbId>) -> Result<UsbOptions> {
    if args.baud.is_some() && args.usb_mode.is_some_and(|mode| mode != Mode::Uart) {
        return refuse("only --usb-mode uart has a rate: leave --baud out");
    }
    let mpsse = mpsse_options(args);
    if mpsse.is_none() && (args.cable.is_some() || args.tck.is_some() || args.tap.is_some()) {
        return refuse("--cable, --tck and --tap are for JTAG: add --usb-mode jtag");
    }
    Ok(UsbOptions {
        id,
        serial: args.serial.clone(),
        interface: args.interface.or(mpsse.map(|it| it.cable.interface)),
        endpoint: args.endpoint,
        mode: args.usb_mode.map(Into::into),
        baud: args.baud,
        transfers: args.usb_transfers.map(Into::into),
        flush_after: args.usb_flush,
    })
}

fn mpsse_options(args: &Device) -> Option<MpsseOptions> {
    (args.usb_mode == Some(Mode::Jtag)).then(|| MpsseOptions {
        cable: args.cable.unwrap_or(Cable::ALL[0]),
        tck_hz: args.tck.unwrap_or(MpsseOptions::DEFAULT_TCK_HZ),
    })
}

fn uart_options(args: &Device, port: &str) -> UartOptions {
    let is_on = |level| level == Level::On;
    UartOptions {
        port: port.into(),
        baud: args.baud.unwrap_or(DEFAULT_BAUD),
        dtr: args.dtr.map(is_on),
        rts: args.rts.map(is_on),
    }
}
