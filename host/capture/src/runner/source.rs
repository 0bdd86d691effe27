//! Where a device's inputs come from.

use std::time::SystemTime;

use hwtrace_link::{About, Link, Medium, Received};

use super::error::CaptureError;
use crate::amount::system_time;
use crate::dump::DumpLink;
use crate::input::{Ending, Input};
use crate::notice::Notice;
use crate::raw::Replay;

/// A link, or a recording of one.
pub struct Source {
    kind: Kind,
    /// Given before anything is read.
    next: Option<Input<usize>>,
}

enum Kind {
    Link(Box<dyn Link>),
    Replay(Replay),
}

impl From<Box<dyn Link>> for Source {
    fn from(link: Box<dyn Link>) -> Self {
        let kind = Kind::Link(link);
        Self { kind, next: None }
    }
}

impl From<Replay> for Source {
    fn from(replay: Replay) -> Self {
        let kind = Kind::Replay(replay);
        Self { kind, next: None }
    }
}

impl From<DumpLink> for Source {
    fn from(dump: DumpLink) -> Self {
        Self {
            next: dump.notice().map(Input::Notice),
            kind: Kind::Link(Box::new(dump)),
        }
    }
}

impl Source {
    /// What it is.
    pub fn about(&self) -> About {
        match &self.kind {
            Kind::Link(link) => link.about(),
            Kind::Replay(replay) => About {
                name: replay.path().display().to_string(),
                medium: Medium::File,
                bytes_per_second: None,
            },
        }
    }

    pub(super) fn link(&mut self) -> Option<&mut dyn Link> {
        match &mut self.kind {
            Kind::Link(link) => Some(&mut **link),
            Kind::Replay(_) => None,
        }
    }

    /// The next input and its time. Its bytes go to the start of `buffer`.
    pub(super) fn read(
        &mut self,
        buffer: &mut [u8],
    ) -> Result<(SystemTime, Input<usize>), CaptureError> {
        let input = match (self.next.take(), &mut self.kind) {
            (Some(input), _) => input,
            (None, Kind::Replay(replay)) => {
                let (time, input) = replay.read(buffer)?;
                return Ok((system_time(time), input));
            }
            (None, Kind::Link(link)) => match link.read(buffer)? {
                Received::Bytes(length) => Input::Bytes(length),
                Received::Datagram { length, sender } => Input::Datagram(length, sender),
                Received::News(news) => Input::Notice(news.into()),
                Received::Gone { cause } => {
                    self.next = Some(Input::End(Ending::Link));
                    Input::Notice(Notice::LinkClosed { cause })
                }
                Received::End => Input::End(Ending::Link),
            },
        };
        Ok((SystemTime::now(), input))
    }
}
