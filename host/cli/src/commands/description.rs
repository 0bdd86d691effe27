//! The file of a description.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use hwtrace_hdl::{Description, Error};

/// `parse` gets its text and its folder.
pub fn read<T>(path: &Path, parse: impl FnOnce(&str, &Path) -> Result<T, Error>) -> Result<T> {
    // No more is read than it takes to see that a file is too long.
    let text = File::open(path)
        .and_then(|it| io::read_to_string(it.take(Description::MAX_BYTES as u64 + 1)));
    let text = text.with_context(|| format!("cannot read the description {}", path.display()))?;
    Ok(parse(&text, path.parent().unwrap_or(path))
        .map_err(|error| error.in_file(path.display()))?)
}
