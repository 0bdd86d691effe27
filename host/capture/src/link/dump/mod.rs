//! A memory image, whose packets are found wherever they lie and given in order.
//!
//! | Module | Its job |
//! |---|---|
//! | `survey` | finds the whole packets |
//! | `seam` | joins the one that lies across a ring's end |
//! | `order` | puts them in order |

mod order;
mod seam;
mod survey;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::vec;

use hwtrace_ctf::{Envelope, Unpacker};

use self::survey::Survey;
use super::{About, Link, LinkError, Medium, Received};
use crate::layout::Layout;
use crate::notice::Notice;

/// A packet in the image.
struct Found {
    /// Where it lies: in the first range, and then in the second if it wraps.
    ranges: [Range<u64>; 2],
    envelope: Envelope,
}

/// The packets of a memory image, as a link would have sent them.
pub struct DumpLink {
    name: String,
    image: Image,
    layout: Option<Arc<Layout>>,
    /// What is left out, until that has been told.
    news: Option<Notice>,
    ranges: vec::IntoIter<Range<u64>>,
}

impl DumpLink {
    /// Reads the image by the `given` metadata, or else by the first that the image holds.
    pub fn open(
        path: &Path,
        given: Option<Arc<Layout>>,
        unpacker: &Unpacker,
    ) -> Result<Self, LinkError> {
        let name = path.display().to_string();
        let failed = |error| failure(&name, &error);
        let mut image = Image::open(path).map_err(failed)?;
        let layout = match given {
            None => survey::find_layout(&mut image, unpacker).map_err(failed)?,
            given => given,
        };
        let mut survey = Survey::of(&mut image, layout.clone(), unpacker).map_err(failed)?;
        let Some(known) = layout.as_ref().filter(|_| !survey.packets.is_empty()) else {
            let cause = format!("no packet was found in {name}: {}", survey.trouble.cause());
            return Err(LinkError::new(cause, survey.trouble.advice(Medium::Dump)));
        };
        seam::join(&mut image, known, unpacker, &mut survey).map_err(failed)?;
        order::sort(&mut survey.packets);
        let ranges = survey.packets.into_iter().flat_map(|packet| packet.ranges);
        let ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
        let used: u64 = ranges.iter().map(|range| range.end - range.start).sum();
        let news = Notice::Dump {
            bytes: image.length,
            bytes_skipped: image.length.saturating_sub(used),
            packets_corrupt: survey.corrupt.len() as u64,
        };
        Ok(Self {
            name,
            image,
            layout,
            news: Some(news),
            ranges: ranges.into_iter(),
        })
    }

    /// The metadata by which its packets were found.
    pub fn layout(&self) -> Option<Arc<Layout>> {
        self.layout.clone()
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
        if let Some(notice) = self.news.take() {
            return Ok(Received::News(notice));
        }
        let mut filled = 0;
        while let [range, ..] = self.ranges.as_mut_slice()
            && filled < buffer.len()
        {
            let count = (range.end - range.start).min((buffer.len() - filled) as u64);
            let room = &mut buffer[filled..][..count as usize];
            let read = self.image.read_at(range.start, room);
            read.map_err(|error| failure(&self.name, &error))?;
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

struct Image {
    file: File,
    length: u64,
}

impl Image {
    fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let length = file.seek(SeekFrom::End(0))?;
        Ok(Self { file, length })
    }

    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(buffer)
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.read_at(range.start, &mut bytes).map(|()| bytes)
    }
}

fn failure(name: &str, error: &io::Error) -> LinkError {
    LinkError::new(
        format!("cannot read {name}: {error}"),
        "--dump takes one file of raw memory, as GDB's `dump binary memory` writes it, and no pipe.",
    )
}
