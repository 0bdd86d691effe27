//! A serial port or a pseudo-terminal: 8N1, raw, without flow control.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use serialport::{ErrorKind, SerialPort};

use super::overruns::{self, NativePort};
use super::{About, Link, LinkError, Medium, POLL_INTERVAL, Received, is_idle};
use crate::notice::Notice;

/// Bytes break when the two ends differ by more than about this many percent.
const BAUD_TOLERANCE_PERCENT: u64 = 2;

const SEND_TIMEOUT: Duration = Duration::from_secs(2);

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
    closed: bool,
}

impl UartLink {
    /// Opens the port for our use alone.
    pub fn open(options: UartOptions) -> Result<Self, LinkError> {
        let builder = serialport::new(&options.port, options.baud).timeout(POLL_INTERVAL);
        let mut port = builder
            .open_native()
            .map_err(|error| open_failure(&options, &error))?;
        check_baud(&options, &port)?;
        set_lines(&options, &mut port).map_err(|error| {
            LinkError::new(
                format!("cannot set DTR or RTS on {}: {error}", options.port),
                "This port may have no such lines: leave --dtr and --rts out.",
            )
        })?;
        Ok(Self {
            options,
            overruns: overruns::count(&port),
            overruns_read: Instant::now(),
            port,
            closed: false,
        })
    }

    fn new_overruns(&mut self) -> Option<u64> {
        if self.overruns_read.elapsed() < POLL_INTERVAL {
            return None;
        }
        self.overruns_read = Instant::now();
        let (before, now) = (self.overruns?, overruns::count(&self.port)?);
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
        if self.closed {
            return Ok(Received::End);
        }
        if let Some(count) = self.new_overruns() {
            return Ok(Received::News(Notice::Overrun { count }));
        }
        match self.port.read(buffer) {
            Ok(count @ 1..) => Ok(Received::Bytes(count)),
            Err(error) if is_idle(&error) => Ok(Received::Bytes(0)),
            // An unplugged bridge and a pseudo-terminal without its master both hang up.
            _ => {
                self.closed = true;
                let cause = format!("{} went away", self.options.port);
                Ok(Received::News(Notice::LinkClosed { cause }))
            }
        }
    }

    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        let port = &mut self.port;
        let mut write = || -> io::Result<()> {
            port.set_timeout(SEND_TIMEOUT)?;
            port.write_all(bytes)?;
            Ok(port.set_timeout(POLL_INTERVAL)?)
        };
        write().map_err(|error| {
            LinkError::new(
                format!("cannot write to {}: {error}", self.options.port),
                "Check that the device is still plugged in.",
            )
        })
    }
}

fn set_lines(options: &UartOptions, port: &mut NativePort) -> serialport::Result<()> {
    options
        .dtr
        .map_or(Ok(()), |level| port.write_data_terminal_ready(level))?;
    options
        .rts
        .map_or(Ok(()), |level| port.write_request_to_send(level))
}

/// Some drivers round the rate without a word, so it is read back.
fn check_baud(options: &UartOptions, port: &NativePort) -> Result<(), LinkError> {
    let (wanted, actual) = (options.baud, port.baud_rate().unwrap_or(options.baud));
    if u64::from(wanted.abs_diff(actual)) * 100 <= u64::from(wanted) * BAUD_TOLERANCE_PERCENT {
        return Ok(());
    }
    Err(LinkError::new(
        format!(
            "{} cannot run at {wanted} baud: its driver chose {actual}",
            options.port
        ),
        "Give the device a rate that this bridge can make, or use another bridge.",
    ))
}

fn open_failure(options: &UartOptions, error: &serialport::Error) -> LinkError {
    let port = &options.port;
    match error.kind() {
        // This is how `serialport` reports a port that another program holds.
        ErrorKind::NoDevice => LinkError::new(
            format!("{port} is busy: another program has it open"),
            format!("Close the terminal or the capture that uses it; `fuser -v {port}` names it."),
        ),
        ErrorKind::Io(io::ErrorKind::PermissionDenied) => LinkError::new(
            format!("you have no permission to open {port}"),
            format!(
                "`ls -l {port}` shows the group that may, as a rule dialout or uucp. \
                 Join it (`sudo usermod -aG dialout $USER`), then log in again."
            ),
        ),
        ErrorKind::Io(io::ErrorKind::NotFound) => LinkError::new(
            format!("there is no port {port}"),
            "Check that the board is plugged in; `ls /dev/serial/by-id` lists the ports.",
        ),
        _ => LinkError::new(
            format!(
                "cannot open {port} as a serial port at {} baud: {error}",
                options.baud
            ),
            "Check the name and the rate. For recorded bytes, use --file.",
        ),
    }
}
