//! A connection to a serial server or a debug probe, which sends the link's bytes as they are.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};

use crate::error::LinkError;
use crate::link::{Link, POLL_INTERVAL, Received, Reopen, SEND_TIMEOUT, is_idle};
use crate::medium::{About, Medium};

/// For each address of the host. A stop waits this long at most.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// We only listen, so a server that lost its power would seem merely quiet for ever.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(5))
    .with_interval(Duration::from_secs(1));

/// An open connection.
pub struct TcpLink {
    name: String,
    peer: SocketAddr,
    stream: TcpStream,
}

impl TcpLink {
    /// Connects to the first address of `HOST:PORT` that answers.
    pub fn open(name: &str) -> Result<Self, LinkError> {
        let unknown = |error: io::Error| LinkError::NoHost {
            name: name.into(),
            cause: error.into(),
        };
        let mut link = Err(unknown(ErrorKind::NotFound.into()));
        for peer in name.to_socket_addrs().map_err(unknown)? {
            link = link.or_else(|_| Self::connect(name, peer));
        }
        link
    }

    fn connect(name: &str, peer: SocketAddr) -> Result<Self, LinkError> {
        let stream = connect(peer).map_err(|error| LinkError::Connect {
            name: name.into(),
            cause: error.into(),
        })?;
        Ok(Self {
            name: name.into(),
            peer,
            stream,
        })
    }
}

fn connect(peer: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect_timeout(&peer, CONNECT_TIMEOUT)?;
    // Trying a closed local port for long enough connects a socket to itself.
    if stream.local_addr()? == peer {
        return Err(ErrorKind::ConnectionRefused.into());
    }
    SockRef::from(&stream).set_tcp_keepalive(&KEEPALIVE)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(POLL_INTERVAL))?;
    stream.set_write_timeout(Some(SEND_TIMEOUT))?;
    Ok(stream)
}

impl Link for TcpLink {
    fn about(&self) -> About {
        About {
            name: self.name.clone(),
            medium: Medium::Tcp,
            bytes_per_second: None,
        }
    }

    /// A server that is killed closes as politely as one that is done, so neither is the end.
    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        let cause = match self.stream.read(buffer) {
            Ok(0) => format!("{} closed the connection", self.name),
            Ok(count) => return Ok(Received::Bytes(count)),
            // A keepalive's failure passes for idleness here, and the next read gives 0.
            Err(error) if is_idle(&error) => return Ok(Received::Bytes(0)),
            Err(error) => format!("the connection to {} broke: {error}", self.name),
        };
        Ok(Received::Gone { cause })
    }

    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        self.stream
            .write_all(bytes)
            .map_err(|error| LinkError::Write {
                name: self.name.clone(),
                medium: Medium::Tcp,
                cause: error.into(),
            })
    }

    fn reopener(&self) -> Option<Reopen> {
        let (name, peer) = (self.name.clone(), self.peer);
        Some(Box::new(move || Ok(Box::new(Self::connect(&name, peer)?))))
    }
}
