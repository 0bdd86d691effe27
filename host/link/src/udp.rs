//! Datagrams that devices send to this machine. Nothing is sent back.

use std::io;
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use socket2::SockRef;

use crate::error::LinkError;
use crate::link::{Link, News, POLL_INTERVAL, READ_BYTES, Received, is_idle};
use crate::medium::{About, Medium};
use crate::system;

/// A quarter of a second of gigabit Ethernet. The system may grant less.
const RECEIVE_BUFFER_BYTES: usize = 32 << 20;

/// How long a stop goes on reading what the system has buffered, if that never runs dry.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// A bound socket.
pub struct UdpLink {
    name: String,
    socket: UdpSocket,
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
    /// The size of its buffer, until that has been told after the first of them.
    buffer_bytes: Option<usize>,
}

impl UdpLink {
    /// Listens at `ADDR:PORT`.
    pub fn open(address: &str) -> Result<Self, LinkError> {
        let open = || {
            let socket = UdpSocket::bind(address)?;
            socket.set_read_timeout(Some(POLL_INTERVAL))?;
            Ok(Self {
                name: format!("UDP {}", socket.local_addr()?),
                phase: Phase::Listening,
                drops: Drops {
                    told: 0,
                    checked: Instant::now(),
                    buffer_bytes: Some(enlarge_buffer(&socket)?),
                },
                socket,
            })
        };
        open().map_err(|error| failure(address, error))
    }

    pub(crate) fn socket(&self) -> &UdpSocket {
        &self.socket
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
        if let Some(news) = self.drops.news(&self.socket, is_drained) {
            return Ok(Received::News(news));
        }
        if is_drained {
            return Ok(Received::End);
        }
        let datagram = match self.socket.recv_from(buffer) {
            Ok((length, sender)) => Some(Received::Datagram { length, sender }),
            Err(error) if is_idle(&error) => None,
            Err(error) => return Err(failure(&self.name, error)),
        };
        if let Phase::Draining { since } = self.phase
            && (datagram.is_none() || since.elapsed() >= DRAIN_TIMEOUT)
        {
            self.phase = Phase::Drained;
        }
        Ok(datagram.unwrap_or(Received::Bytes(0)))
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
    fn news(&mut self, socket: &UdpSocket, is_last: bool) -> Option<News> {
        if let Some(bytes) = self.buffer_bytes.take_if(|_| self.told > 0) {
            return Some(News::Warning(overflow(bytes)));
        }
        if !is_last && self.checked.elapsed() < POLL_INTERVAL {
            return None;
        }
        self.checked = Instant::now();
        let dropped = system::datagrams_dropped(socket)?;
        let count = dropped.wrapping_sub(std::mem::replace(&mut self.told, dropped));
        (count > 0).then_some(News::Overrun {
            count: count.into(),
        })
    }
}

fn overflow(buffer_bytes: usize) -> String {
    let limit = match buffer_bytes {
        ..RECEIVE_BUFFER_BYTES => {
            format!(
                ", and the system allows no more until net.core.rmem_max={RECEIVE_BUFFER_BYTES}"
            )
        }
        _ => String::new(),
    };
    format!(
        "this machine dropped datagrams, not the network: its receive buffer of {} KiB was full{limit}",
        buffer_bytes >> 10
    )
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

fn failure(address: &str, error: io::Error) -> LinkError {
    LinkError::Listen {
        name: address.into(),
        cause: error.into(),
    }
}
