//! Waits for a device that went away, and goes on when it is back.

use std::thread;
use std::time::{Duration, Instant};

use crate::error::LinkError;
use crate::link::{Link, News, POLL_INTERVAL, READ_BYTES, Received, Reopen};
use crate::medium::About;

const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// A link that has given no byte is back once it has lasted this long. A tunnel without its far
/// end takes every connection and drops it at once, and that is not news each time.
const PROBATION: Duration = Duration::from_secs(1);

/// A reason for waiting is told once it has held this long. For a moment after it is plugged in, a
/// device has neither its permissions nor its name.
const EXCUSE_AFTER: Duration = Duration::from_secs(2);

/// A link that outlives its device's absences.
pub struct Reconnecting {
    about: About,
    /// Sent each time that the device is opened again.
    greeting: Option<Box<[u8]>>,
    link: Option<Box<dyn Link>>,
    absence: Option<Absence>,
    /// What showed the device to be back, with its bytes. It follows that news.
    held: Option<(Received, Vec<u8>)>,
    stopped: bool,
}

struct Absence {
    reopen: Reopen,
    since: Instant,
    last_try: Instant,
    /// Why the last try failed, and since when, until that has been told.
    excuse: Option<(News, Option<Instant>)>,
}

impl Reconnecting {
    /// Takes over an open `link`, which has had its `greeting`.
    pub fn new(link: Box<dyn Link>, greeting: Option<Box<[u8]>>) -> Self {
        Self {
            about: link.about(),
            greeting,
            link: Some(link),
            absence: None,
            held: None,
            stopped: false,
        }
    }

    /// Closes the link at once: a port that is held open keeps its name from the returning device.
    fn lose(&mut self, cause: String) -> Received {
        let Some(reopen) = self.link.take().and_then(|link| link.reopener()) else {
            return Received::Gone { cause };
        };
        if let Some(absence) = &mut self.absence {
            absence.reopen = reopen;
            return absence.excuse(News::Warning(format!("still waiting: {cause}")));
        }
        self.absence = Some(Absence {
            reopen,
            since: Instant::now(),
            last_try: Instant::now(),
            excuse: None,
        });
        Received::News(News::Disconnected { cause })
    }

    fn retry(&mut self) -> Received {
        let Some(absence) = self.absence.as_mut().filter(|_| !self.stopped) else {
            return Received::End;
        };
        if absence.last_try.elapsed() < RETRY_INTERVAL {
            thread::sleep(POLL_INTERVAL);
            return Received::Bytes(0);
        }
        let opened = (absence.reopen)().and_then(|mut link| {
            self.greeting
                .iter()
                .try_for_each(|bytes| link.send(bytes))?;
            Ok(link)
        });
        absence.last_try = Instant::now();
        match opened {
            Ok(link) => {
                self.link = Some(link);
                Received::Bytes(0)
            }
            Err(error) => absence.excuse(News::StillAway(error)),
        }
    }

    /// Passes on what has come, after the news if it ends an absence.
    fn deliver(&mut self, received: Received, bytes: &[u8]) -> Received {
        let is_over =
            |absence: &mut Absence| !bytes.is_empty() || absence.last_try.elapsed() >= PROBATION;
        let Some(absence) = self.absence.take_if(is_over) else {
            return received;
        };
        self.held = Some((received, bytes.to_vec()));
        let absence = absence.last_try - absence.since;
        Received::News(News::Reconnected { absence })
    }
}

impl Absence {
    fn excuse(&mut self, reason: News) -> Received {
        self.excuse.take_if(|(known, _)| *known != reason);
        let (known, since) = self.excuse.get_or_insert((reason, Some(Instant::now())));
        match since.take_if(|since| since.elapsed() >= EXCUSE_AFTER) {
            Some(_) => Received::News(known.clone()),
            None => Received::Bytes(0),
        }
    }
}

impl Link for Reconnecting {
    fn about(&self) -> About {
        self.about.clone()
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        if let Some((received, bytes)) = self.held.take() {
            buffer[..bytes.len()].copy_from_slice(&bytes);
            return Ok(received);
        }
        let Some(link) = &mut self.link else {
            return Ok(self.retry());
        };
        // What may be held must fit the next buffer.
        let room = if self.absence.is_some() {
            READ_BYTES
        } else {
            buffer.len()
        };
        Ok(match link.read(&mut buffer[..room])? {
            received @ (Received::Bytes(length) | Received::Datagram { length, .. }) => {
                self.deliver(received, &buffer[..length])
            }
            Received::Gone { cause } => self.lose(cause),
            other => other,
        })
    }

    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        match &mut self.link {
            Some(link) => link.send(bytes),
            None => Err(LinkError::Away {
                name: self.about.name.clone(),
            }),
        }
    }

    fn stop(&mut self) -> bool {
        self.stopped = true;
        self.link.take_if(|link| !link.stop());
        true
    }
}
