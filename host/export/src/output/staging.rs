//! Holds an export until it is whole, and then gives it its name.
//!
//! Each export has a hidden folder of its own, and holds a lock on a file in that. So the folder of
//! one that was killed can be told from that of one that still runs, and the next export deletes it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// What the names of those folders begin with.
const PREFIX: &str = ".hwtrace-partial";
const LOCK: &str = "lock";

/// How often a folder is moved out of the way, if other exports keep taking its name.
const ATTEMPTS: usize = 100;

/// Dropping it deletes all that it holds.
pub struct Staging {
    /// It is closed before its folder is deleted.
    _lock: File,
    folder: TempDir,
}

/// Whether this is an unfinished export's folder, by its name.
pub fn is_staging(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
}

/// What a folder holds, but for unfinished exports.
pub fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !is_staging(path));
    Ok(paths)
}

impl Staging {
    pub fn beside(target: &Path) -> io::Result<Self> {
        let parent = target.parent().unwrap_or(target);
        fs::create_dir_all(parent)?;
        sweep(parent);
        Self::within(parent)
    }

    /// A folder that cannot be moved, or that is somebody's working directory, is filled in place.
    /// `None` means that another export is doing so.
    pub fn for_folder(target: &Path) -> io::Result<Option<Self>> {
        let is_current = Path::new(".").canonicalize().is_ok_and(|it| it == target);
        match Self::beside(target) {
            Ok(staging) if !is_current && !is_mount_point(target) => return Ok(Some(staging)),
            Err(error) if !target.is_dir() => return Err(error),
            _ => {}
        }
        let staging = Self::within(target)?;
        Ok((sweep(target) <= 1).then_some(staging))
    }

    fn within(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        // It takes its name once it is locked. Where files cannot be locked, nothing is swept.
        let unlocked = folder.path().join("unlocked");
        let lock = File::create_new(&unlocked)?;
        if lock.try_lock().is_ok() {
            fs::rename(unlocked, folder.path().join(LOCK))?;
        }
        Ok(Self {
            _lock: lock,
            folder,
        })
    }

    /// Where the export is to be made.
    pub fn draft(&self) -> PathBuf {
        self.folder.path().join("new")
    }

    /// Gives the draft its name, and the permissions of what had that.
    pub fn replace(self, target: &Path) -> io::Result<()> {
        let draft = self.draft();
        if self.folder.path().parent() == Some(target) {
            return self.replace_entries(target);
        }
        if let Ok(facts) = fs::metadata(target) {
            // Some file systems have none to set.
            let _ = fs::set_permissions(&draft, facts.permissions());
        }
        // Only an empty folder can be renamed over, so for a moment the name holds nothing.
        for attempt in 0..ATTEMPTS {
            match fs::rename(&draft, target) {
                Err(error) if draft.is_dir() && is_taken(&error) => {
                    self.discard(target, attempt)?
                }
                outcome => return outcome,
            }
        }
        fs::rename(&draft, target)
    }

    fn replace_entries(self, target: &Path) -> io::Result<()> {
        for (number, old) in entries(target)?.iter().enumerate() {
            self.discard(old, number)?;
        }
        // Without its metadata, no reader takes some of the streams for a trace.
        let mut new = entries(&self.draft())?;
        new.sort_by_key(|path| path.ends_with("metadata"));
        for path in new {
            fs::rename(&path, target.join(path.file_name().unwrap_or_default()))?;
        }
        Ok(())
    }

    /// Takes in something that is to be deleted, unless another export has just done so.
    pub fn discard(&self, path: &Path, number: usize) -> io::Result<()> {
        match fs::rename(path, self.folder.path().join(format!("old-{number}"))) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }
}

fn is_taken(error: &io::Error) -> bool {
    let kind = error.kind();
    matches!(
        kind,
        ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists
    ) || cfg!(windows) && kind == ErrorKind::PermissionDenied
}

/// Deletes what killed exports have left in a folder, and counts the exports that run there.
fn sweep(parent: &Path) -> usize {
    let paths = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut running = 0;
    for path in paths.map(|it| it.path()).filter(|path| is_staging(path)) {
        let lock = File::options().write(true).open(path.join(LOCK));
        match lock.map(|lock| lock.try_lock()) {
            Ok(Ok(())) => _ = fs::remove_dir_all(path),
            Ok(Err(_)) => running += 1,
            Err(_) => {}
        }
    }
    running
}

/// Nothing can be renamed from one mount to another, even of the same file system.
fn is_mount_point(folder: &Path) -> bool {
    let probe = tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder);
    probe.is_ok_and(|probe| {
        let outside = folder.with_file_name(probe.path().file_name().unwrap_or_default());
        let moved = fs::rename(probe.path(), &outside);
        let moved = moved.and_then(|()| fs::remove_dir(outside));
        moved.is_err_and(|error| error.kind() == ErrorKind::CrossesDevices)
    })
}
