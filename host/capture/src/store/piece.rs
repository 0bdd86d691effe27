//! The folders that are complete traces: a whole run, or a part of one.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use hwtrace_ctf::Sidecar;

use super::error::{StoreError, writing};

pub const METADATA_FILE: &str = "metadata";

/// Which folder a piece is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name {
    pub run: u64,
    pub part: Option<u64>,
}

impl Name {
    /// Its path within the output folder.
    pub fn path(self) -> String {
        match self.part {
            Some(part) => format!("run-{:05}/part-{part:05}", self.run),
            None => format!("run-{:05}", self.run),
        }
    }
}

/// A piece, and what we have put in it.
pub struct Piece {
    pub name: Name,
    pub dir: PathBuf,
    pub stream_files: Vec<PathBuf>,
    pub packet_bytes: u64,
    pub metadata_bytes: u64,
    pub sidecar_bytes: u64,
    /// The conditions by which the device has filtered before it. Its metadata lists them.
    pub filters: Vec<String>,
}

impl Piece {
    /// Makes its folder within `root`.
    pub fn create(root: &Path, name: Name) -> Result<Self, StoreError> {
        let dir = root.join(name.path());
        let has_no_run = |run: &&Path| name.part.is_some() && !run.exists();
        for dir in dir.parent().filter(has_no_run).into_iter().chain([&*dir]) {
            fs::create_dir(dir).map_err(writing(dir))?;
        }
        Ok(Self {
            name,
            dir,
            stream_files: Vec::new(),
            packet_bytes: 0,
            metadata_bytes: 0,
            sidecar_bytes: 0,
            filters: Vec::new(),
        })
    }

    pub fn bytes(&self) -> u64 {
        self.packet_bytes + self.metadata_bytes + self.sidecar_bytes
    }

    /// Deletes our own files, by name, and the folders if that leaves them empty. The metadata goes
    /// first, since without it no reader takes what is left for a trace.
    fn remove(self) {
        let records = [METADATA_FILE, Sidecar::NAME].map(|name| self.dir.join(name));
        for file in records.iter().chain(&self.stream_files) {
            let _ = fs::remove_file(file);
        }
        for dir in self.dir.ancestors().take(2) {
            let _ = fs::remove_dir(dir);
        }
    }
}

/// The finished pieces that may yet be deleted, oldest first.
#[derive(Default)]
pub struct Shelf {
    pub room_bytes: u64,
    pieces: VecDeque<Piece>,
    bytes: u64,
}

impl Shelf {
    pub fn add(&mut self, piece: Piece) {
        self.bytes += piece.bytes();
        self.pieces.push_back(piece);
    }

    /// Deletes the oldest piece and gives its name, unless there is room for an open piece of so
    /// many bytes.
    pub fn make_room(&mut self, open_bytes: u64) -> Option<Name> {
        let is_full = self.bytes + open_bytes > self.room_bytes;
        let piece = self.pieces.pop_front_if(|_| is_full)?;
        let name = piece.name;
        self.bytes -= piece.bytes();
        piece.remove();
        Some(name)
    }
}
