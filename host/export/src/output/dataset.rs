//! A data set of many exports, laid out as Hive does: `TABLE/KEY=VALUE/part-00000.parquet`.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::earlier;
use super::staging::{Staging, entries};
use crate::error::{ExportError, Refusal, Result};
use crate::feed::Report;
use crate::tables::Parquet;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// The longest name that common file systems take.
const FOLDER_BYTES: usize = 255;

/// One level of a partition, from `KEY=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    name: String,
    /// That of its folders.
    folder: String,
}

impl Key {
    /// Whether readers would take any two of these for one column.
    pub fn any_repeats(keys: &[Self]) -> bool {
        let names: HashSet<_> = keys.iter().map(|it| it.name.to_lowercase()).collect();
        names.len() < keys.len()
    }
}

impl FromStr for Key {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let pair = text
            .split_once('=')
            .map(|(name, value)| (name.trim(), value.trim()));
        let (name, value) = (pair.filter(|(name, value)| is_name(name) && !value.is_empty()))
            .ok_or(
                "write KEY=VALUE, with a key of letters, digits and _, such as capture=monday",
            )?;
        let folder = format!("{name}={}", utf8_percent_encode(value, ESCAPED));
        if folder.len() > FOLDER_BYTES {
            return Err("that is too long for a folder's name");
        }
        Ok(Self {
            name: name.into(),
            folder,
        })
    }
}

/// One export's place in a data set.
#[derive(Clone, Copy)]
pub struct Partition<'a> {
    pub dataset: &'a Path,
    pub keys: &'a [Key],
}

impl Partition<'_> {
    /// Refuses a folder that holds anything but tables with these keys, or another's files in this partition.
    pub fn check(self) -> Result<()> {
        for table in shown(self.dataset)? {
            let own = self.within(&table);
            let foreign = (own.exists() && !earlier::is_parquet(&own)).then_some(own);
            if let Some(path) = stranger(&table, self.keys)?.or(foreign) {
                return Err(self.refuse(Refusal::OtherDataset(path)));
            }
        }
        Ok(())
    }

    /// Has `write` fill a folder with tables, which then replace what the partition had.
    pub fn fill(self, write: impl FnOnce(&Path) -> Result<Report>) -> Result<Report> {
        let staging = Staging::beside(&self.dataset.join("table"))?;
        fs::create_dir(staging.draft())?;
        let report = write(&staging.draft())?;
        let tables = entries(&staging.draft())?;
        tables
            .iter()
            .try_for_each(|table| self.check_columns(table))?;
        self.check()?;
        let earlier = shown(self.dataset)?;
        // The data set may have the last whole copy.
        if !report.errors.is_empty() && earlier.iter().any(|it| self.within(it).exists()) {
            return Err(self.refuse(Refusal::PartitionOfDamaged));
        }
        for (number, table) in earlier.iter().enumerate() {
            staging.discard(&self.within(table), number)?;
        }
        for table in tables {
            let target = self.within(&self.dataset.join(table.file_name().unwrap_or_default()));
            fs::create_dir_all(target.parent().unwrap_or(self.dataset))?;
            fs::rename(table, target)?;
        }
        Ok(report)
    }

    fn refuse(self, reason: Refusal) -> ExportError {
        let path = self.dataset.into();
        ExportError::Refused { path, reason }
    }

    fn within(self, table: &Path) -> PathBuf {
        (self.keys.iter()).fold(table.to_owned(), |path, key| path.join(&key.folder))
    }

    /// Readers would show the key in place of the column.
    fn check_columns(self, table: &Path) -> Result<()> {
        let columns = Parquet::columns_of(&table.join("part-00000.parquet")).unwrap_or_default();
        let is_column = |key: &&Key| columns.iter().any(|it| it.eq_ignore_ascii_case(&key.name));
        self.keys.iter().find(is_column).map_or(Ok(()), |key| {
            Err(ExportError::KeyIsColumn {
                table: table.file_name().unwrap_or_default().display().to_string(),
                key: key.name.clone(),
            })
        })
    }
}

/// The first thing at or under `folder` that is no level of a partition with these keys.
fn stranger(folder: &Path, keys: &[Key]) -> io::Result<Option<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Some(folder.into()));
    }
    for path in shown(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let found = match keys {
            [] if path.is_file() => None,
            [key, rest @ ..] if name.split_once('=').is_some_and(|it| it.0 == key.name) => {
                stranger(&path, rest)?
            }
            _ => Some(path),
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// What readers see of a folder, which need not exist. They pass over names such as `_SUCCESS` and `.DS_Store`.
fn shown(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = if folder.exists() {
        entries(folder)?
    } else {
        Vec::new()
    };
    paths.retain(|it| {
        !it.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .starts_with(['.', '_'])
    });
    Ok(paths)
}
