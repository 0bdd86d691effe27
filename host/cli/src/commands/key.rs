//! The flag `--key-file`, of `capture` and of the commands that read.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use hwtrace_ctf::Key;

use crate::host::Host;
use crate::process;

/// Far more than any spelling of a key, yet `/dev/urandom` has an end.
const FILE_BYTES: u64 = 4096;

#[derive(clap::Args)]
pub struct KeyFile {
    /// The AES key of encrypted packets, as hexadecimal text in a file
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
}

impl KeyFile {
    /// With a key, all that this process writes is for its owner alone.
    pub fn read(&self) -> Result<Option<Key>> {
        let Some(path) = &self.key_file else {
            return Ok(None);
        };
        // The error for a missing file would print it.
        let is_key = !path.exists() && path.to_string_lossy().parse::<Key>().is_ok();
        ensure!(!is_key, "--key-file takes a file's name, not the key");
        // The mask is the whole process's, and of the commands that run inside another only a capture writes.
        if Host::current().is_none() {
            process::keep_files_private();
        }
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(FILE_BYTES).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read the key file {}", path.display()))?;
        let key = String::from_utf8_lossy(&bytes).parse();
        key.map(Some)
            .with_context(|| format!("{} is no key file of ASCII or UTF-8 text", path.display()))
    }
}
