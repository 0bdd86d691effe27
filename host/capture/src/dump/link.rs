//! Gives the packets of a memory image as a link would.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{io, vec};

use hwtrace_ctf::Unpacker;
use hwtrace_link::{About, Link, LinkError, Medium, Received};

use super::image::Image;
use super::survey::{self, Survey};
use super::{order, seam};
use crate::layout::Layout;
use crate::notice::Notice;
use crate::trouble::Trouble;

/// Why a memory image gives no trace.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum DumpError {
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error("no packet was found in {name}: {}", trouble.cause())]
    NoPacket { name: String, trouble: Trouble },
}

/// The packets of a memory image, as a link would have sent them.
pub struct DumpLink {
    name: String,
    image: Image,
    layout: Option<Arc<Layout>>,
    /// What is left out.
    notice: Option<Notice>,
    ranges: vec::IntoIter<Range<u64>>,
}

impl DumpLink {
    /// Reads the image by the `given` metadata, or else by the first that the image holds.
    pub fn open(
        path: &Path,
        given: Option<Arc<Layout>>,
        unpacker: &Unpacker,
    ) -> Result<Self, DumpError> {
        let name = path.display().to_string();
        let failed = |error| failure(&name, error);
        let mut image = Image::open(path).map_err(failed)?;
        let layout = match given {
            None => survey::find_layout(&mut image, unpacker).map_err(failed)?,
            given => given,
        };
        // Bare events lie in the order in which they were written.
        if layout.as_ref().is_some_and(|it| it.bare.is_some()) {
            let ranges = Vec::from_iter(std::iter::once(0..image.length)).into_iter();
            return Ok(Self {
                name,
                image,
                layout,
                notice: None,
                ranges,
            });
        }
        let mut survey = Survey::of(&mut image, layout.clone(), unpacker).map_err(failed)?;
        let Some(known) = layout.as_ref().filter(|_| !survey.packets.is_empty()) else {
            return Err(DumpError::NoPacket {
                name,
                trouble: survey.trouble,
            });
        };
        seam::join(&mut image, known, unpacker, &mut survey).map_err(failed)?;
        order::sort(&mut survey.packets);
        let ranges = survey.packets.into_iter().flat_map(|packet| packet.ranges);
        let ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
        let used: u64 = ranges.iter().map(|range| range.end - range.start).sum();
        let notice = Notice::Dump {
            bytes: image.length,
            bytes_skipped: image.length.saturating_sub(used),
            packets_corrupt: survey.corrupt.len() as u64,
        };
        Ok(Self {
            name,
            image,
            layout,
            notice: Some(notice),
            ranges: ranges.into_iter(),
        })
    }

    /// The metadata by which its packets were found.
    pub fn layout(&self) -> Option<Arc<Layout>> {
        self.layout.clone()
    }

    /// What it leaves out of the image.
    pub fn notice(&self) -> Option<Notice> {
        self.notice.clone()
    }
}

impl Link for DumpLink {
    fn about(&self) -> About {
        About {
            name: self.name.clone(),
            medium: Medium::Dump,
            bytes_per_second: None,
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        let mut filled = 0;
        while let [range, ..] = self.ranges.as_mut_slice()
            && filled < buffer.len()
        {
            let count = (range.end - range.start).min((buffer.len() - filled) as u64);
            let room = &mut buffer[filled..][..count as usize];
            let read = self.image.read_at(range.start, room);
            read.map_err(|error| failure(&self.name, error))?;
            (filled, range.start) = (filled + room.len(), range.start + count);
            if range.is_empty() {
                self.ranges.next();
            }
        }
        Ok(if filled > 0 {
            Received::Bytes(filled)
        } else {
            Received::End
        })
    }
}

fn failure(name: &str, error: io::Error) -> LinkError {
    LinkError::Read {
        name: name.into(),
        medium: Medium::Dump,
        cause: error.into(),
    }
}
