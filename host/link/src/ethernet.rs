//! A subscription to an emitter's Ethernet link: the host's half of `hwtrace_ethernet.v`.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::LinkError;
use crate::link::{Link, READ_BYTES, Received, Reopen};
use crate::medium::{About, Medium};
use crate::udp::UdpLink;

/// An emitter's UDP port, where none is given.
pub const DEFAULT_ETHERNET_PORT: u16 = 27_700;

const MAGIC: [u8; 4] = *b"hwt1";
const STAY: u8 = 0;
const LEAVE: u8 = 1;
const ACCEPTED: u8 = 1;
const REFUSED: u8 = 2;
/// The emitter ignores frames of over 507 bytes.
const MOST_COMMAND_BYTES: usize = 448;

/// A subscription lasts for over two seconds, so several renewals in a row may be lost.
const RENEW_AFTER: Duration = Duration::from_millis(250);
/// In this time that of a capture which was killed has lapsed.
const PATIENCE: Duration = Duration::from_secs(3);
/// Silence is counted in these, so that a host which stood still does not blame the emitter.
const MOST_UNANSWERED: u32 = (PATIENCE.as_millis() / RENEW_AFTER.as_millis()) as u32;
/// The emitter hears nothing until it has answered, which waits for the frame that it is sending.
const MESSAGE_GAP: Duration = Duration::from_millis(2);

/// An emitter that sends to us.
pub struct EthernetLink {
    name: String,
    device: SocketAddr,
    udp: UdpLink,
    cookie: [u8; 4],
    sent: Instant,
    is_accepted: bool,
    /// The renewals since it last accepted one or sent a packet.
    unanswered: u32,
    is_refused: bool,
    has_left: bool,
    /// A packet that came before the first answer.
    early: Vec<u8>,
}

impl EthernetLink {
    /// Subscribes at `HOST[:PORT]`.
    pub fn open(name: &str) -> Result<Self, LinkError> {
        let addresses = match name.contains(':') {
            true => name.to_socket_addrs(),
            false => (name, DEFAULT_ETHERNET_PORT).to_socket_addrs(),
        };
        let first = |mut all: std::vec::IntoIter<SocketAddr>| {
            all.find(SocketAddr::is_ipv4)
                .ok_or_else(|| io::Error::other("it has no IPv4 address"))
        };
        let device = addresses
            .and_then(first)
            .map_err(|error| LinkError::NoHost {
                name: name.into(),
                cause: error.into(),
            })?;
        Self::subscribe(name, device, PATIENCE)
    }

    fn subscribe(name: &str, device: SocketAddr, patience: Duration) -> Result<Self, LinkError> {
        let udp = UdpLink::open(&format!("{}:0", Ipv4Addr::UNSPECIFIED))?;
        udp.socket()
            .connect(device)
            .map_err(|error| LinkError::Connect {
                name: name.into(),
                cause: error.into(),
            })?;
        let began = Instant::now();
        let mut link = Self {
            name: name.into(),
            device,
            udp,
            cookie: [0; 4],
            sent: began,
            is_accepted: false,
            unanswered: 0,
            is_refused: false,
            has_left: false,
            early: Vec::new(),
        };
        link.tell(STAY, &[]);
        let mut buffer = vec![0; READ_BYTES];
        while !link.is_accepted {
            if let Received::Datagram { length, .. } = link.receive(&mut buffer)? {
                (link.early, link.is_accepted) = (buffer[..length].into(), true);
            } else if !link.is_accepted && began.elapsed() > patience {
                return Err(link.failure());
            }
        }
        Ok(link)
    }

    fn failure(&self) -> LinkError {
        let name = self.name.clone();
        match self.is_refused {
            true => LinkError::Subscribed { name },
            false => LinkError::NoEmitter { name },
        }
    }

    /// A message that cannot be sent is as one that is lost, and the silence tells.
    fn tell(&mut self, wish: u8, commands: &[u8]) {
        thread::sleep(MESSAGE_GAP.saturating_sub(self.sent.elapsed()));
        let message = [&MAGIC[..], &self.cookie, &[wish], commands].concat();
        let _ = self.udp.socket().send(&message);
        self.sent = Instant::now();
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        if self.sent.elapsed() >= RENEW_AFTER && !self.has_left {
            self.unanswered += 1;
            self.tell(STAY, &[]);
        }
        let received = match self.udp.read(buffer) {
            // The network reports what became of an earlier message.
            Err(LinkError::Listen { cause, .. }) if is_unreachable(cause.kind) => {
                Received::Bytes(0)
            }
            other => other?,
        };
        let Received::Datagram { length, .. } = received else {
            return Ok(received);
        };
        let Some(&[a, b, c, d, answer]) = buffer[..length].strip_prefix(&MAGIC) else {
            return Ok(received);
        };
        self.is_refused = answer == REFUSED;
        if answer == ACCEPTED {
            (self.is_accepted, self.unanswered) = (true, 0);
        } else if answer != REFUSED && !self.has_left {
            self.cookie = [a, b, c, d];
            self.tell(STAY, &[]);
        }
        Ok(Received::Bytes(0))
    }

    /// Says it twice, since nothing waits for the answer.
    fn leave(&mut self) {
        if self.is_accepted && !std::mem::replace(&mut self.has_left, true) {
            (0..2).for_each(|_| self.tell(LEAVE, &[]));
        }
    }
}

fn is_unreachable(kind: ErrorKind) -> bool {
    use ErrorKind::{ConnectionRefused, ConnectionReset, HostUnreachable, NetworkUnreachable};
    matches!(
        kind,
        ConnectionRefused | ConnectionReset | HostUnreachable | NetworkUnreachable
    )
}

impl Link for EthernetLink {
    fn about(&self) -> About {
        About {
            name: format!("the emitter at {}", self.name),
            medium: Medium::Ethernet,
            bytes_per_second: None,
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        if !self.early.is_empty() {
            let early = std::mem::take(&mut self.early);
            buffer[..early.len()].copy_from_slice(&early);
            let (length, sender) = (early.len(), self.device);
            return Ok(Received::Datagram { length, sender });
        }
        let received = self.receive(buffer)?;
        // A packet is as good a sign as an answer, which a full buffer may have had no room for.
        if matches!(received, Received::Datagram { .. }) {
            self.unanswered = 0;
        }
        if !self.has_left && self.unanswered > MOST_UNANSWERED {
            let cause = self.failure().to_string();
            return Ok(Received::Gone { cause });
        }
        Ok(received)
    }

    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        (bytes.chunks(MOST_COMMAND_BYTES)).for_each(|part| self.tell(STAY, part));
        Ok(())
    }

    fn stop(&mut self) -> bool {
        self.leave();
        thread::sleep(MESSAGE_GAP);
        self.udp.stop()
    }

    fn reopener(&self) -> Option<Reopen> {
        let (name, device) = (self.name.clone(), self.device);
        Some(Box::new(move || {
            Ok(Box::new(Self::subscribe(&name, device, RENEW_AFTER)?))
        }))
    }
}

impl Drop for EthernetLink {
    fn drop(&mut self) {
        self.leave();
    }
}
