//! What may be replaced, and what never is.
//!
//! An export takes a name by a rename, and writes to no file that was there. So a file is safe
//! under all its other names, whatever becomes of a hard link to it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use hwtrace_analysis::StoredTrace;
use hwtrace_ctf::Trace;

use super::earlier;
use super::staging::entries;
use crate::error::Refusal;

const METADATA: &str = "metadata";
const SUMMARY: &str = "capture.json";
const LOG: &str = "log.jsonl";

/// The most links that are followed in a row, as in Linux.
const MOST_LINKS: usize = 40;

/// What a format makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    File,
    Tables,
    Trace,
}

/// Where an export may go.
pub enum Place {
    /// A pipe or a device, which is written to as it is.
    Stream(PathBuf),
    /// An absolute path with no link in it.
    Name(PathBuf),
}

pub struct Guard<'a> {
    /// The folder that is being read, as it was named and as it really is.
    root: (&'a Path, PathBuf),
    /// The real paths of its traces' folders, and of their files.
    folders: HashSet<PathBuf>,
    files: HashSet<PathBuf>,
    replaces_any: bool,
}

impl<'a> Guard<'a> {
    pub fn new(trace: &'a StoredTrace, replaces_any: bool) -> io::Result<Self> {
        let streams = || trace.trace().streams().iter().flat_map(|it| it.paths());
        let real = |path: PathBuf| path.canonicalize().ok();
        let folders = streams().filter_map(Path::parent);
        let folders = folders.chain(Some(trace.root()).filter(|it| has_metadata(it)));
        let folders: HashSet<&Path> = folders.collect();
        let files = folders.iter().map(|folder| folder.join(METADATA));
        let files = files.chain(streams().map(Path::to_owned));
        Ok(Self {
            root: (trace.root(), trace.root().canonicalize()?),
            files: files.filter_map(real).collect(),
            folders: folders.iter().filter_map(|&it| real(it.into())).collect(),
            replaces_any,
        })
    }

    /// Where `content` goes if it is given this name, or why it may not.
    pub fn check(&self, path: &Path, content: Content) -> io::Result<Result<Place, Refusal>> {
        // An open file that has been deleted has no name to take.
        let is_named = (path.is_file() || path.is_dir()) && path.canonicalize().is_ok();
        match (content, path.is_dir()) {
            (Content::File, true) => return Ok(Err(Refusal::IsFolder)),
            (Content::File, _) if path.exists() && !is_named => {
                return Ok(Ok(Place::Stream(path.to_owned())));
            }
            (Content::Tables | Content::Trace, false) if path.exists() => {
                return Ok(Err(Refusal::NotFolder));
            }
            _ => {}
        }
        let names = names(path)?;
        let target = &names[names.len() - 1];
        let refusal = match content {
            _ if names.iter().any(|it| self.is_among_trace(it)) => Some(Refusal::AmongTrace),
            Content::Trace if target.starts_with(&self.root.1) => {
                Some(Refusal::UnderSource(self.root.0.to_owned()))
            }
            Content::File => self.check_file(target),
            Content::Tables | Content::Trace => self.check_folder(target)?,
        };
        Ok(refusal.map_or_else(|| Ok(Place::Name(target.clone())), Err))
    }

    /// Whether it is a file of a trace or a capture, or would be taken for one.
    fn is_among_trace(&self, path: &Path) -> bool {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return false;
        };
        let holds = |is_wanted: fn(&OsStr) -> bool| {
            let mut names = fs::read_dir(folder).into_iter().flatten().flatten();
            names.any(|entry| is_wanted(&entry.file_name()))
        };
        let is_other = || path.is_file() && !earlier::is_file(path);
        let is_record = name == SUMMARY || name == LOG;
        // Metadata also lies in folders that are no trace, as beside the Verilog that it describes.
        let is_stream = has_metadata(folder)
            && (is_other() && is_in_trace(folder, path)
                || folder.file_name().is_some_and(is_piece)
                || holds(|name| is_numbered(name, "stream_")));
        self.files.contains(path)
            || self.folders.contains(folder)
            || is_stream
            || is_record && is_other()
            || (is_record || is_piece(name)) && holds(|name| name == SUMMARY)
    }

    fn check_file(&self, path: &Path) -> Option<Refusal> {
        let is_empty = fs::metadata(path).map_or(true, |facts| facts.len() == 0);
        (!(self.replaces_any || is_empty || earlier::is_file(path))).then_some(Refusal::OtherFile)
    }

    fn check_folder(&self, folder: &Path) -> io::Result<Option<Refusal>> {
        if let Some(file) = self.files.iter().filter(|it| it.starts_with(folder)).min() {
            return Ok(Some(Refusal::HoldsTrace(file.clone())));
        }
        // Another export may move the folder away while it is looked at.
        if earlier::is_folder(folder) || !folder.exists() || earlier::is_folder(folder) {
            return Ok(None);
        }
        let current = Path::new(".").canonicalize();
        Ok(if !self.replaces_any {
            let file = find_trace(folder, false)?;
            Some(file.map_or(Refusal::OtherFolder, Refusal::HoldsTrace))
        } else if current.is_ok_and(|current| current.starts_with(folder)) {
            Some(Refusal::HoldsWorkingDirectory)
        } else {
            find_trace(folder, true)?.map(Refusal::HoldsTrace)
        })
    }
}

fn has_metadata(folder: &Path) -> bool {
    folder.join(METADATA).is_file()
}

/// Whether a file is the metadata or a stream of its folder, as far as that can be opened.
fn is_in_trace(folder: &Path, file: &Path) -> bool {
    let has_file = |trace: Trace| {
        let mut paths = trace.streams().iter().flat_map(|stream| stream.paths());
        paths.any(|path| path == file)
    };
    file.ends_with(METADATA) || Trace::open(folder).map_or(true, has_file)
}

/// Whether it is named like the folders that a capture makes.
fn is_piece(name: &OsStr) -> bool {
    is_numbered(name, "run-") || is_numbered(name, "part-")
}

fn is_numbered(name: &OsStr, prefix: &str) -> bool {
    let number = name.to_str().and_then(|name| name.strip_prefix(prefix));
    number.is_some_and(|it| it.split('_').all(|it| it.parse::<u64>().is_ok()))
}

/// A file that belongs to a capture, or to a trace that is no export: in `root`, or if the search
/// `is_deep`, anywhere under it.
fn find_trace(root: &Path, is_deep: bool) -> io::Result<Option<PathBuf>> {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        for path in entries(&folder)? {
            let is_kept = match path.file_name().and_then(OsStr::to_str) {
                _ if path.is_dir() => false,
                Some(METADATA) => !earlier::has_exported_metadata(&folder),
                Some(SUMMARY | LOG) => !earlier::is_file(&path),
                _ => false,
            };
            if is_kept {
                return Ok(Some(path));
            }
            if is_deep && path.is_dir() && !path.is_symlink() {
                pending.push(path);
            }
        }
    }
    Ok(None)
}

/// The path itself and each that it links to, with no link in the folders above them.
fn names(path: &Path) -> io::Result<Vec<PathBuf>> {
    let mut names = vec![in_real_folder(&std::path::absolute(path)?)];
    while let Some(last) = names.last()
        && let Ok(next) = fs::read_link(last)
    {
        if names.len() > MOST_LINKS {
            return Err(io::Error::new(
                ErrorKind::InvalidInput,
                "its links lead in a circle",
            ));
        }
        names.push(in_real_folder(&last.with_file_name(next)));
    }
    Ok(names)
}

/// An absolute path in which only the last part may be a link. Its folders need not exist.
fn in_real_folder(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path.components() {
        real = real.canonicalize().unwrap_or(real);
        match component {
            Component::ParentDir => _ = real.pop(),
            Component::CurDir => {}
            _ => real.push(component),
        }
    }
    real
}
