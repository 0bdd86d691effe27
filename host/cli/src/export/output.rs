//! Where an export goes. It takes its name only once it is whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// What an unfinished file's name ends with, and the name of the folder that holds an unfinished
/// folder's content. An interrupted export leaves it behind, and the next one replaces it.
const PARTIAL: &str = ".hwtrace-partial";

/// Has `write` fill a file, a device or a pipe. `-` is standard output.
pub fn file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let fill = |out: &mut dyn Write| {
        let outcome = write(out)?;
        out.flush()?;
        Ok(outcome)
    };
    if path.as_os_str() == "-" {
        return fill(&mut io::stdout().lock());
    }
    ensure!(
        !path.is_dir(),
        "{} is a folder, and this format is one file: name the file",
        path.display()
    );
    if path.exists() && !path.is_file() {
        return name_on_error(path, || fill(&mut File::create(path)?));
    }
    // A link stays, and leads to the new file.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut partial = target.clone().into_os_string();
    partial.push(PARTIAL);
    name_on_error(path, || {
        fs::create_dir_all(target.parent().unwrap_or(&target))?;
        let outcome = fill(&mut File::create(&partial)?)?;
        fs::rename(&partial, &target)?;
        Ok(outcome)
    })
    .inspect_err(|_| _ = fs::remove_file(&partial))
}

/// Has `write` fill a folder that is new or empty.
pub fn folder<T>(path: &Path, write: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let (partial, is_new, shown) = (path.join(PARTIAL), !path.exists(), path.display());
    ensure!(
        path.as_os_str() != "-" && (is_new || path.is_dir()),
        "this format is a folder of files, and {shown} is not a folder: name a new or empty one"
    );
    name_on_error(path, || {
        fs::create_dir_all(path)?;
        for entry in fs::read_dir(path)? {
            ensure!(
                entry?.file_name() == PARTIAL,
                "{shown} is not empty, and is never overwritten: name a new or empty folder"
            );
        }
        match fs::remove_dir_all(&partial) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(fs::create_dir(&partial)?),
        }
    })?;
    name_on_error(path, || {
        let outcome = write(&partial)?;
        for entry in fs::read_dir(&partial)?.collect::<io::Result<Vec<_>>>()? {
            fs::rename(entry.path(), path.join(entry.file_name()))?;
        }
        fs::remove_dir(&partial)?;
        Ok(outcome)
    })
    .inspect_err(|_| {
        _ = fs::remove_dir_all(&partial);
        _ = is_new.then(|| fs::remove_dir(path));
    })
}

/// The system's errors do not say which file they are about.
fn name_on_error<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().or_else(|error| match error.is::<io::Error>() {
        true => Err(error).with_context(|| format!("cannot write {}", path.display())),
        false => Err(error),
    })
}

/// Refuses a place among the files of a trace under `root`, where readers would take the export
/// for a stream, and that of a capture's summary or log.
pub fn check_apart(path: &Path, root: &Path) -> Result<()> {
    let (real, root) = (resolve(path)?, root.canonicalize()?);
    let folder = real.parent().filter(|folder| folder.starts_with(root));
    let is_record = real.ends_with("capture.json") || real.ends_with("log.jsonl");
    let is_taken = |folder: &Path| {
        folder.join("metadata").is_file() || is_record && folder.join("capture.json").is_file()
    };
    if path.as_os_str() != "-" && folder.is_some_and(is_taken) {
        bail!(
            "{} lies among the trace's own files, which would spoil the trace: name another place",
            path.display()
        );
    }
    Ok(())
}

/// Refuses a place under `root` for a trace, whose events would then be read twice.
pub fn check_not_under(path: &Path, root: &Path) -> Result<()> {
    ensure!(
        !resolve(path)?.starts_with(root.canonicalize()?),
        "{} lies under {}, whose events would then be there twice: name another place",
        path.display(),
        root.display()
    );
    Ok(())
}

/// An absolute path with no links in the part that exists.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let real = path.ancestors().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(known.canonicalize().ok()?.join(rest))
    });
    Ok(real.unwrap_or(path))
}
