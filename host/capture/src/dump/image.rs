//! A memory image in a file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use hwtrace_ctf::Envelope;

/// A packet in the image.
pub struct Found {
    /// Where it lies: in the first range, and then in the second if it wraps.
    pub ranges: [Range<u64>; 2],
    pub envelope: Envelope,
}

pub struct Image {
    file: File,
    pub length: u64,
}

impl Image {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let length = file.seek(SeekFrom::End(0))?;
        Ok(Self { file, length })
    }

    pub fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(buffer)
    }

    pub fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.read_at(range.start, &mut bytes).map(|()| bytes)
    }
}
