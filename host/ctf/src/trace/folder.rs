//! Finds the folders that are traces, and loads their metadata.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::sidecar::Sidecar;
use super::{OpenOptions, TraceError, TraceErrorKind};
use crate::{ANNEX_KEY, Decoder, Dialect, Key, Metadata, MetadataError, Unpacker, limits};

/// The entry of a trace's environment which says that its packets end with a checksum.
const TRAILER_KEY: &str = "hwtrace_packet_trailer";

/// The entry of a trace's environment which says that a step in a sequence count only marks a gap,
/// so that the number of lost packets is unknown.
pub const GAPS_KEY: &str = "hwtrace_sequence_marks_gaps";

/// A trace's folder, and the path and size of each stream file that is not empty.
pub(super) struct Listing {
    pub path: PathBuf,
    pub files: Vec<(PathBuf, u64)>,
}

/// The traces at or under `root`, by name. As in Babeltrace, none is looked for inside another.
pub(super) fn find(root: &Path) -> Result<Vec<Listing>, TraceError> {
    let no_trace = |cause| Err(TraceError::new(TraceErrorKind::NoTrace, root, cause));
    if root.is_file() {
        return no_trace("this is a file; name the folder that holds the trace's `metadata`");
    }
    let (mut traces, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        let is_trace = path.join("metadata").is_file();
        let real = path.canonicalize().map_err(TraceError::io(&path));
        let (real, entries) = match real.and_then(|real| Ok((real, entries(&path)?.into_iter()))) {
            Err(error) if path != root && has_vanished(&error) => continue,
            listed => listed?,
        };
        // Links may lead to a folder twice, or in a circle.
        if !seen.insert(real) {
            continue;
        }
        if is_trace {
            let files = entries.filter(|(path, facts)| is_stream(path, facts));
            let files = files.map(|(path, facts)| (path, facts.len())).collect();
            traces.push(Listing { path, files });
        } else {
            pending.extend(
                entries
                    .rev()
                    .filter(|(_, facts)| facts.is_dir())
                    .map(|(path, _)| path),
            );
        }
    }
    if traces.is_empty() {
        return no_trace(
            "no trace lies in or under this folder: a trace has a file named `metadata`",
        );
    }
    Ok(traces)
}

/// Whether the file is gone, as the oldest of a capture with `--keep` may be at any moment.
pub(super) fn has_vanished(error: &TraceError) -> bool {
    matches!(error.path().try_exists(), Ok(false))
}

/// What a folder holds, by name, but for what vanishes meanwhile.
fn entries(folder: &Path) -> Result<Vec<(PathBuf, fs::Metadata)>, TraceError> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder).map_err(TraceError::io(folder))? {
        let path = entry.map_err(TraceError::io(folder))?.path();
        match fs::metadata(&path) {
            Ok(facts) => entries.push((path, facts)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(TraceError::io(&path)(error)),
        }
    }
    entries.sort_by(|(a, _), (b, _)| a.cmp(b));
    Ok(entries)
}

fn is_stream(path: &Path, facts: &fs::Metadata) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    facts.is_file() && facts.len() > 0 && name != b"metadata" && !name.starts_with(b".")
}

/// One trace's metadata, ready for use.
#[derive(Debug)]
pub(crate) struct Folder {
    pub decoder: Decoder,
    /// Whether each packet ends with the CRC-32 of its earlier bytes.
    pub has_trailer: bool,
    /// Whether packets may have an annex.
    pub has_annexes: bool,
    /// See [`GAPS_KEY`].
    pub marks_gaps: bool,
    pub unpacker: Unpacker,
}

/// A folder as it was when its `metadata` file had this size and time.
#[derive(Clone, Debug)]
pub(super) struct Loaded {
    pub folder: Arc<Folder>,
    pub sidecar: Option<Arc<Sidecar>>,
    version: (u64, Option<SystemTime>),
}

/// Loads one folder after another. The parts of a run, which have the same metadata, share it.
pub(super) struct Loader<'k> {
    options: &'k OpenOptions,
    last: Option<(Vec<u8>, Arc<Folder>)>,
}

impl<'k> Loader<'k> {
    pub fn new(options: &'k OpenOptions) -> Self {
        Self {
            options,
            last: None,
        }
    }

    /// Gives `earlier` back if it is still up to date.
    pub fn load(
        &mut self,
        listing: &Listing,
        sidecar: Option<Sidecar>,
        earlier: Option<&Loaded>,
    ) -> Result<Loaded, TraceError> {
        let sidecar = sidecar.map(Arc::new);
        let path = listing.path.join("metadata");
        let facts = fs::metadata(&path).map_err(TraceError::io(&path))?;
        let version = (facts.len(), facts.modified().ok());
        if let Some(earlier) =
            earlier.filter(|earlier| earlier.version == version && earlier.folder.is_settled())
        {
            return Ok(Loaded {
                sidecar,
                ..earlier.clone()
            });
        }
        let bytes = read_start(&path, limits::METADATA_BYTES as u64 + 1)?;
        let same = self
            .last
            .take()
            .filter(|(last, folder)| *last == bytes && folder.is_settled());
        let folder = match same {
            Some((_, folder)) => folder,
            None => match (
                Metadata::from_bytes_with_key(&bytes, self.options.key.as_ref()),
                earlier,
            ) {
                // Declarations are being appended.
                (Err(error), Some(earlier)) if error.is_incomplete() => return Ok(earlier.clone()),
                (mut parsed, _) => {
                    if let Some((metadata, hz)) = parsed.as_mut().ok().zip(self.options.true_hz) {
                        correct_clocks(metadata, hz, sidecar.as_deref());
                    }
                    Arc::new(Folder::new(
                        parsed,
                        listing,
                        &path,
                        self.options.key.as_ref(),
                    )?)
                }
            },
        };
        self.last = Some((bytes, Arc::clone(&folder)));
        Ok(Loaded {
            folder,
            sidecar,
            version,
        })
    }
}

/// Gives each clock another frequency. Its first known date stays, or else its origin.
fn correct_clocks(metadata: &mut Metadata, frequency_hz: u64, sidecar: Option<&Sidecar>) {
    for clock in &mut metadata.clocks {
        let known = sidecar.and_then(|it| it.clocks.get(&clock.name)?.dates.first());
        let (cycle, date) = known.map_or((0, clock.nanoseconds(0)), |it| (it.0, it.1.into()));
        clock.frequency_hz = frequency_hz;
        clock.set_origin(date - i128::from(cycle) * 1_000_000_000 / i128::from(frequency_hz));
    }
}

impl Folder {
    /// Whether the text alone decides it. Before CTF 1.7 the packets tell the byte order.
    fn is_settled(&self) -> bool {
        self.decoder.metadata().dialect != Dialect::Proposal
    }

    fn new(
        parsed: Result<Metadata, MetadataError>,
        listing: &Listing,
        path: &Path,
        key: Option<&Key>,
    ) -> Result<Self, TraceError> {
        let wrong =
            |cause: &dyn std::fmt::Display| TraceError::new(TraceErrorKind::Metadata, path, cause);
        let mut metadata = parsed.map_err(|error| TraceError::of_metadata(path, &error))?;
        if metadata.dialect == Dialect::Proposal {
            for (file, _) in &listing.files {
                metadata.learn_byte_order(&read_start(file, 4)?);
            }
        }
        let trailer = metadata.env(TRAILER_KEY);
        if trailer.is_some_and(|trailer| *trailer != "crc32".into()) {
            return Err(wrong(&format_args!("`{TRAILER_KEY}` must be \"crc32\"")));
        }
        Ok(Self {
            has_trailer: trailer.is_some(),
            has_annexes: metadata.env(ANNEX_KEY).is_some(),
            marks_gaps: metadata.env(GAPS_KEY).is_some(),
            unpacker: Unpacker::new(key.cloned(), limits::PACKED_BYTES),
            decoder: Decoder::new(metadata.into()).map_err(|error| wrong(&error))?,
        })
    }
}

fn read_start(path: &Path, most: u64) -> Result<Vec<u8>, TraceError> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(TraceError::io(path))
}
