//! Recorded bytes, from a file or from standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use crate::error::LinkError;
use crate::link::{Link, Received, is_idle};
use crate::medium::{About, Medium};

/// A recording, read as fast as it can be stored.
pub struct FileLink {
    name: String,
    source: Box<dyn Read + Send>,
}

impl FileLink {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, LinkError> {
        if path == Path::new("-") {
            return Self::of("standard input".into(), io::stdin());
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| failure(&name, error))?;
        Self::of(name, file)
    }

    fn of(
        name: String,
        source: impl Read + IsTerminal + Send + 'static,
    ) -> Result<Self, LinkError> {
        if source.is_terminal() {
            return Err(LinkError::FileIsPort { name });
        }
        let source = Box::new(source);
        Ok(Self { name, source })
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
            Err(error) => Err(failure(&self.name, error)),
        }
    }
}

fn failure(name: &str, error: io::Error) -> LinkError {
    LinkError::Read {
        name: name.into(),
        medium: Medium::File,
        cause: error.into(),
    }
}
