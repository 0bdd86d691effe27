//! Datagrams that a device sends to this machine. Nothing is sent back, and nothing is sent again.
//!
//! | Module | Its job |
//! |---|---|
//! | `cutter` | cuts datagrams into packets, and reads their sequence counts |
//! | `window` | holds them for a moment, and puts the late ones back in order |
//! | `gaps` | tells the packets that come later still |

mod cutter;
mod gaps;
mod window;

use std::io::{self, ErrorKind};
use std::net::UdpSocket;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hwtrace_ctf::Unpacker;
use socket2::SockRef;

use self::cutter::Cutter;
use self::gaps::Gaps;
use self::window::{CAPACITY, HOLD, Piece, Window};
use super::{About, Link, LinkError, Medium, POLL_INTERVAL, READ_BYTES, Received, is_idle, system};
use crate::layout::Layout;
use crate::notice::Notice;

/// A quarter of a second of gigabit Ethernet. The system may grant less.
const RECEIVE_BUFFER_BYTES: usize = 32 << 20;

/// The longest wait for one datagram.
const TICK: Duration = Duration::from_millis(10);

/// How long a stop goes on reading what the system has buffered, if that never runs dry.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// A bound socket.
pub struct UdpLink {
    name: String,
    socket: UdpSocket,
    cutter: Cutter,
    window: Window,
    gaps: Gaps,
    has_told_of_lateness: bool,
    /// The window's clock. It leaves out the time for which this thread was held up, since a
    /// datagram that waited in the system's buffer was not late.
    listened: Duration,
    phase: Phase,
    drops: Drops,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Listening,
    Draining { since: Instant },
    Drained,
}

/// The datagrams for which the system had no room.
struct Drops {
    told: u32,
    checked: Instant,
    /// Given once, after the first of them.
    advice: Option<String>,
}

impl UdpLink {
    /// Listens at `ADDR:PORT`. `layout` is that of a device that does not announce its own.
    pub fn open(
        address: &str,
        layout: Option<Arc<Layout>>,
        unpacker: Unpacker,
    ) -> Result<Self, LinkError> {
        let open = || {
            let socket = UdpSocket::bind(address)?;
            socket.set_read_timeout(Some(TICK))?;
            let buffer_bytes = enlarge_buffer(&socket)?;
            Ok(Self {
                name: format!("UDP {}", socket.local_addr()?),
                socket,
                cutter: Cutter::new(layout, unpacker),
                window: Window::default(),
                gaps: Gaps::default(),
                has_told_of_lateness: false,
                listened: Duration::ZERO,
                phase: Phase::Listening,
                drops: Drops::new(buffer_bytes),
            })
        };
        open().map_err(|error| failure(address, &error))
    }

    /// Waits for one datagram, with `scratch` to take it.
    fn receive(&mut self, scratch: &mut [u8]) -> io::Result<()> {
        let started = Instant::now();
        let length = match self.socket.recv(scratch) {
            Err(error) if is_idle(&error) => None,
            received => Some(received?),
        };
        self.listened += started.elapsed().min(TICK);
        for piece in self.cutter.cut(&scratch[..length.unwrap_or(0)]) {
            self.window.push(piece, self.listened);
        }
        if let Phase::Draining { since } = self.phase
            && (length.is_none() || since.elapsed() >= DRAIN_TIMEOUT)
        {
            self.phase = Phase::Drained;
        }
        Ok(())
    }

    /// Copies a piece to `buffer`, unless it is a packet that already counts as lost.
    fn pass_on(&mut self, piece: &Piece, buffer: &mut [u8]) -> Received {
        let is_too_late = piece
            .number
            .is_some_and(|number| self.gaps.is_too_late(number));
        if !(is_too_late && piece.is_whole) {
            buffer[..piece.bytes.len()].copy_from_slice(&piece.bytes);
            return Received::Bytes(piece.bytes.len());
        }
        if std::mem::replace(&mut self.has_told_of_lateness, true) {
            return Received::Bytes(0);
        }
        Received::News(Notice::Warning {
            message: format!(
                "the network delays some datagrams by more than {HOLD:?} or {CAPACITY} packets; \
                 those count as lost"
            ),
        })
    }
}

impl Link for UdpLink {
    fn about(&self) -> About {
        About {
            name: self.name.clone(),
            medium: Medium::Udp,
            bytes_per_second: None,
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        let is_drained = self.phase == Phase::Drained;
        if let Some(notice) = self.drops.news(&self.socket, is_drained) {
            return Ok(Received::News(notice));
        }
        let now = if is_drained {
            Duration::MAX
        } else {
            self.listened
        };
        if let Some(piece) = self.window.pop(now) {
            return Ok(self.pass_on(&piece, buffer));
        }
        if is_drained {
            return Ok(Received::End);
        }
        self.receive(&mut buffer[..READ_BYTES])
            .map_err(|error| failure(&self.name, &error))?;
        Ok(Received::Bytes(0))
    }

    fn stop(&mut self) -> bool {
        self.phase = match self.socket.set_nonblocking(true) {
            Ok(()) => Phase::Draining {
                since: Instant::now(),
            },
            Err(_) => Phase::Drained,
        };
        true
    }
}

impl Drops {
    fn new(buffer_bytes: usize) -> Self {
        let remedy = match buffer_bytes < RECEIVE_BUFFER_BYTES {
            true => format!(
                "Allow a larger one: sudo sysctl -w net.core.rmem_max={RECEIVE_BUFFER_BYTES}"
            ),
            false => "Use a faster disk or a less busy machine, or trace less.".into(),
        };
        Self {
            told: 0,
            checked: Instant::now(),
            advice: Some(format!(
                "this machine dropped datagrams, not the network: its receive buffer of {} KiB \
                 was full. {remedy}",
                buffer_bytes >> 10
            )),
        }
    }

    fn news(&mut self, socket: &UdpSocket, is_last: bool) -> Option<Notice> {
        if let Some(message) = self.advice.take_if(|_| self.told > 0) {
            return Some(Notice::Warning { message });
        }
        if !is_last && self.checked.elapsed() < POLL_INTERVAL {
            return None;
        }
        self.checked = Instant::now();
        let dropped = system::datagrams_dropped(socket)?;
        let count = dropped.wrapping_sub(std::mem::replace(&mut self.told, dropped));
        (count > 0).then_some(Notice::Overrun {
            count: count.into(),
        })
    }
}

/// Gives the size that was granted. Linux cuts down a size that is too large, and macOS refuses it.
fn enlarge_buffer(socket: &UdpSocket) -> io::Result<usize> {
    let socket = SockRef::from(socket);
    let mut bytes = RECEIVE_BUFFER_BYTES;
    while socket.set_recv_buffer_size(bytes).is_err() && bytes > READ_BYTES {
        bytes /= 2;
    }
    socket.recv_buffer_size()
}

fn failure(address: &str, error: &io::Error) -> LinkError {
    let advice = match error.kind() {
        ErrorKind::AddrInUse => "Close the program or the capture that has this port.",
        ErrorKind::PermissionDenied => "Have the device send to a port above 1023.",
        _ => {
            "--udp takes this machine's address, not the device's, and the port that the device \
             sends to, such as 0.0.0.0:9000 for every IPv4 interface."
        }
    };
    LinkError::new(format!("cannot listen at {address}: {error}"), advice)
}
