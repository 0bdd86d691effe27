//! Recorded bytes, from a file or from standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{About, Link, LinkError, Medium, Received, is_idle};

/// A recording, read as fast as it can be stored.
pub struct FileLink {
    name: String,
    source: Box<dyn Read + Send>,
}

impl FileLink {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, LinkError> {
        if path == Path::new("-") {
            return Ok(Self {
                name: "standard input".into(),
                source: Box::new(io::stdin()),
            });
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| failure(&name, &error))?;
        Ok(Self {
            name,
            source: Box::new(file),
        })
    }
}

impl Link for FileLink {
    fn about(&self) -> About {
        About {
            name: self.name.clone(),
            medium: Medium::File,
            bytes_per_second: None,
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received, LinkError> {
        match self.source.read(buffer) {
            Ok(0) => Ok(Received::End),
            Ok(count) => Ok(Received::Bytes(count)),
            Err(error) if is_idle(&error) => Ok(Received::Bytes(0)),
            Err(error) => Err(failure(&self.name, &error)),
        }
    }
}

fn failure(name: &str, error: &io::Error) -> LinkError {
    LinkError::new(
        format!("cannot read {name}: {error}"),
        "--file takes one file of a link's bytes, as --raw keeps them, or - for standard input.",
    )
}
