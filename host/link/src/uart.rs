//! A serial port or a pseudo-terminal: 8N1, raw, without flow control.

use std::fs;
use std::io::{self, Read, Write};
use std::time::Instant;

use serialport::{ErrorKind, SerialPort};

use crate::error::{LinkError, SystemError};
use crate::link::{
    Link, News, POLL_INTERVAL, Received, Reopen, SEND_TIMEOUT, is_idle, is_near_baud,
};
use crate::medium::{About, Medium};
use crate::ports::{Port, Trail};
use crate::system::{self, NativePort};
use crate::usb::Chip;

/// How to open a port.
#[derive(Clone, Debug)]
pub struct UartOptions {
    /// Its path, or its name on Windows.
    pub port: String,
    /// Bits per second.
    pub baud: u32,
    /// The level of DTR, or `None` to leave it as the system sets it.
    pub dtr: Option<bool>,
    /// The same for RTS.
    pub rts: Option<bool>,
}

/// An open port.
pub struct UartLink {
    options: UartOptions,
    port: NativePort,
    overruns: Option<u32>,
    overruns_read: Instant,
    trail: Option<Trail>,
    /// Given by the first read.
    warning: Option<String>,
}

impl UartLink {
    /// Opens the port for our use alone.
    pub fn open(options: UartOptions) -> Result<Self, LinkError> {
        let trail = Trail::of(&options.port);
        let warning = sharing_warning(&options.port);
        let baud = if system::takes_baud(&options.port) {
            options.baud
        } else {
            0
        };
        let builder = serialport::new(&options.port, baud).timeout(POLL_INTERVAL);
        let mut port = builder
            .open_native()
            .map_err(|error| open_failure(&options, &error))?;
        if baud > 0 {
            check_baud(&options, &port)?;
        }
        set_lines(&options, &mut port).map_err(|error| LinkError::NoModemLines {
            port: options.port.clone(),
            cause: SystemError::other(error),
        })?;
        Ok(Self {
            trail,
            warning,
            options,
            overruns: system::overruns(&port),
            overruns_read: Instant::now(),
            port,
        })
    }

    fn new_overruns(&mut self) -> Option<u64> {
        if self.overruns_read.elapsed() < POLL_INTERVAL {
            return None;
        }
        self.overruns_read = Instant::now();
        let (before, now) = (self.overruns?, system::overruns(&self.port)?);
        self.overruns = Some(now);
        (now != before).then(|| now.wrapping_sub(before).into())
    }
}

impl Link for UartLink {
    fn about(&self) -> About {
        let baud = self.options.baud;
        About {
            name: self.options.port.clone(),
            medium: Medium::Uart { baud },
            bytes_per_second: Some(u64::from(baud) / 10),
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        if let Some(message) = self.warning.take() {
            return Ok(Received::News(News::Warning(message)));
        }
        if let Some(count) = self.new_overruns() {
            return Ok(Received::News(News::Overrun { count }));
        }
        match self.port.read(buffer) {
            Ok(count @ 1..) => Ok(Received::Bytes(count)),
            Err(error) if is_idle(&error) => Ok(Received::Bytes(0)),
            // An unplugged bridge and a pseudo-terminal without its master both hang up.
            _ => Ok(Received::Gone {
                cause: format!("{} went away", self.options.port),
            }),
        }
    }

    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        let port = &mut self.port;
        let mut write = || -> io::Result<()> {
            port.set_timeout(SEND_TIMEOUT)?;
            port.write_all(bytes)?;
            Ok(port.set_timeout(POLL_INTERVAL)?)
        };
        write().map_err(|error| LinkError::Write {
            name: self.options.port.clone(),
            medium: self.about().medium,
            cause: error.into(),
        })
    }

    fn reopener(&self) -> Option<Reopen> {
        let (options, trail) = (self.options.clone(), self.trail.clone()?);
        Some(Box::new(move || {
            let port = trail
                .follow(&options.port)
                .ok_or_else(|| LinkError::NoPort {
                    port: options.port.clone(),
                })?;
            Ok(Box::new(Self::open(UartOptions { port, ..options })?))
        }))
    }
}

/// Our lock keeps out only those who come later. An earlier program is no reason to refuse, since
/// holding a port open is how people keep DTR from resetting a board.
fn sharing_warning(port: &str) -> Option<String> {
    let node = fs::canonicalize(port)
        .ok()
        .filter(|node| !system::is_pseudo_terminal(node))?;
    let obstacle = system::port_obstacle(node.to_str()?)?;
    Some(format!(
        "{port} is shared: {obstacle}. What that reads is lost to the capture."
    ))
}

fn set_lines(options: &UartOptions, port: &mut NativePort) -> serialport::Result<()> {
    // A port that lacks these lines is none the worse.
    if !system::RAISES_MODEM_LINES {
        let _ = port.write_data_terminal_ready(options.dtr.unwrap_or(true));
        let _ = port.write_request_to_send(options.rts.unwrap_or(true));
    }
    options
        .dtr
        .map_or(Ok(()), |level| port.write_data_terminal_ready(level))?;
    options
        .rts
        .map_or(Ok(()), |level| port.write_request_to_send(level))
}

/// Some drivers round the rate without a word, so it is read back. FTDI's even report the one that was asked for.
fn check_baud(options: &UartOptions, port: &NativePort) -> Result<(), LinkError> {
    let wanted = options.baud;
    let chip = Port::named(&options.port).and_then(|it| Chip::newest(it.id?));
    let missed = chip.and_then(|chip| chip.misses(wanted));
    let actual = missed.or(port.baud_rate().ok()).unwrap_or(wanted);
    if is_near_baud(wanted, actual) {
        return Ok(());
    }
    Err(LinkError::Baud {
        name: options.port.clone(),
        wanted,
        nearest: actual,
    })
}

fn open_failure(options: &UartOptions, error: &serialport::Error) -> LinkError {
    let port = options.port.clone();
    match error.kind() {
        // `serialport` says this of a port that another program holds, and on Windows of a missing one too.
        ErrorKind::NoDevice if cfg!(windows) && Port::named(&port).is_none() => {
            LinkError::NoPort { port }
        }
        ErrorKind::NoDevice => LinkError::PortBusy { port },
        ErrorKind::Io(io::ErrorKind::PermissionDenied) => LinkError::PortDenied { port },
        ErrorKind::Io(io::ErrorKind::NotFound) => LinkError::NoPort { port },
        _ => LinkError::NotSerial {
            port,
            baud: options.baud,
            cause: SystemError::other(error),
        },
    }
}
