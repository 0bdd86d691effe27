//! From the flags to an open link.

use std::time::Duration;

use anyhow::Result;
use clap::error::ErrorKind;
use hwtrace_capture::Options;
use hwtrace_capture::link::{
    DEFAULT_BAUD, FileLink, Link, Reconnecting, TcpLink, UartLink, UartOptions, UdpLink, UsbId,
    UsbLink, UsbOptions,
};

use super::args::{Args, DemoKind, Level, Mode};
use crate::demo::DemoLink;

const DEMO_DURATION: Duration = Duration::from_secs(10);

/// Opens the link, and sends it what `--send` says.
pub fn open(args: &Args, options: &Options) -> Result<Box<dyn Link>> {
    let mut link = open_once(args, options)?;
    if let Some(bytes) = &args.send {
        link.send(bytes)?;
    }
    if args.no_reconnect {
        return Ok(link);
    }
    Ok(Box::new(Reconnecting::new(link, args.send.clone())))
}

fn open_once(args: &Args, options: &Options) -> Result<Box<dyn Link>> {
    Ok(if let Some(id) = args.usb {
        Box::new(UsbLink::open(usb_options(args, id))?)
    } else if let Some(port) = &args.uart {
        Box::new(UartLink::open(uart_options(args, port))?)
    } else if let Some(address) = &args.tcp {
        Box::new(TcpLink::open(address)?)
    } else if let Some(address) = &args.udp {
        let layout = options.layout.clone();
        Box::new(UdpLink::open(address, layout, options.unpacker())?)
    } else if let Some(path) = &args.file {
        Box::new(FileLink::open(path)?)
    } else {
        let lossy = args.demo == Some(DemoKind::Lossy);
        Box::new(DemoLink::new(lossy, args.duration.unwrap_or(DEMO_DURATION)))
    })
}

fn usb_options(args: &Args, id: Option<UsbId>) -> UsbOptions {
    if args.baud.is_some() && args.usb_mode.is_some_and(|mode| mode != Mode::Uart) {
        let message = "only --usb-mode uart has a rate: leave --baud out\n";
        clap::Error::raw(ErrorKind::ArgumentConflict, message).exit();
    }
    UsbOptions {
        id,
        serial: args.serial.clone(),
        interface: args.interface,
        endpoint: args.endpoint,
        mode: args.usb_mode.map(Into::into),
        baud: args.baud,
        transfers: args.usb_transfers.map(Into::into),
        flush_after: args.usb_flush,
    }
}

fn uart_options(args: &Args, port: &str) -> UartOptions {
    let is_on = |level| level == Level::On;
    UartOptions {
        port: port.into(),
        baud: args.baud.unwrap_or(DEFAULT_BAUD),
        dtr: args.dtr.map(is_on),
        rts: args.rts.map(is_on),
    }
}
