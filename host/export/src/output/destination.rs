//! Checks a place, has it filled, and checks it again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use hwtrace_analysis::StoredTrace;

use super::dataset::{Key, Partition};
use super::guard::{Content, Guard, Place};
use super::staging::Staging;
use crate::error::{ExportError, Refusal, Result};
use crate::feed::Report;

/// Where an export goes.
#[derive(Clone, Copy, Debug)]
pub enum Destination<'a> {
    /// Standard output, for a format that is one file.
    Stdout,
    /// A file, a folder, a pipe or a device.
    Path {
        /// A link stays, and leads to the export.
        path: &'a Path,
        /// Whether more is replaced than what is empty or an earlier export. The files of a trace
        /// or a capture never are.
        replaces_any: bool,
    },
    /// A partition of a data set of Parquet tables. Only that partition is replaced.
    Dataset {
        /// The folder of all its tables.
        path: &'a Path,
        /// The partition's levels.
        keys: &'a [Key],
    },
}

impl Destination<'_> {
    /// `None` is standard output, or a data set.
    pub(crate) fn check(self, trace: &StoredTrace, content: Content) -> Result<Option<Place>> {
        match self {
            Self::Stdout if content == Content::File => Ok(None),
            Self::Stdout => Err(self.refuse(Refusal::NotFolder)),
            Self::Path { path, replaces_any } => {
                let place = Guard::new(trace, replaces_any)?.check(path, content)?;
                place.map(Some).map_err(|reason| self.refuse(reason))
            }
            Self::Dataset { path, keys } => match Guard::new(trace, false)?.check(path, content)? {
                Ok(_) | Err(Refusal::OtherFolder) => Partition {
                    dataset: path,
                    keys,
                }
                .check()
                .map(|()| None),
                Err(reason) => Err(self.refuse(reason)),
            },
        }
    }

    fn refuse(self, reason: Refusal) -> ExportError {
        let path = match self {
            Self::Stdout => "standard output".into(),
            Self::Path { path, .. } | Self::Dataset { path, .. } => path.to_owned(),
        };
        ExportError::Refused { path, reason }
    }

    /// Has `write` fill a file.
    pub(crate) fn file<T>(
        self,
        trace: &StoredTrace,
        write: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let fill = |out: &mut dyn Write| {
            let outcome = write(out)?;
            out.flush()?;
            Ok(outcome)
        };
        match self.check(trace, Content::File)? {
            None => fill(&mut io::stdout().lock()),
            Some(Place::Stream(path)) => fill(&mut File::options().write(true).open(path)?),
            Some(Place::Name(target)) => {
                let staging = Staging::beside(&target)?;
                let outcome = fill(&mut File::create_new(staging.draft())?)?;
                // Something may have taken the name meanwhile.
                self.check(trace, Content::File)?;
                staging.replace(&target)?;
                Ok(outcome)
            }
        }
    }

    /// Has `write` fill a folder.
    pub(crate) fn folder(
        self,
        trace: &StoredTrace,
        content: Content,
        write: impl FnOnce(&Path) -> Result<Report>,
    ) -> Result<Report> {
        if let Self::Dataset { path, keys } = self {
            return Partition {
                dataset: path,
                keys,
            }
            .fill(write);
        }
        let Some(Place::Name(target)) = self.check(trace, content)? else {
            return Err(self.refuse(Refusal::NotFolder));
        };
        let staging = Staging::for_folder(&target)?.ok_or_else(|| self.refuse(Refusal::Busy))?;
        fs::create_dir(staging.draft())?;
        let outcome = write(&staging.draft())?;
        self.check(trace, content)?;
        staging.replace(&target)?;
        Ok(outcome)
    }
}
