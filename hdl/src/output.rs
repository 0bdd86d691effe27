//! Generated files, and writing them without harm to anyone else's.
//!
//! Each file ends with a seal: a comment that holds the checksum of the text before it. A file is
//! replaced only while its seal is good, so neither a stranger's file nor an edit is ever lost.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::metadata::emitter_named_in;

const SEAL: &str = "Written by hwtrace gen: ";
/// What opens a comment and what closes it.
type Comment = [&'static str; 2];
const VERILOG: Comment = ["/* ", " */"];
const TCL: Comment = ["# ", ""];

/// All that one description yields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Generated {
    /// The top module, the other Verilog files, any constraints, and `metadata`, in that order.
    pub files: Vec<File>,
    /// What the link sustains and each buffer absorbs, and the RAM that is used, for people to read.
    pub budget: String,
    /// Verilog that instantiates the top module, to paste into a design.
    pub instantiation: String,
}

/// One generated file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Its name, without a folder.
    pub name: String,
    /// Its content.
    pub text: String,
}

/// Why [`Generated::write_to`] failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// Someone else's file is in the way. Nothing was written.
    #[error(
        "{} was not written by `hwtrace gen`, or has been edited since; \
         move it away, or choose another folder",
        .0.display()
    )]
    Foreign(PathBuf),
    /// The folder's `metadata` is another emitter's. Nothing was written.
    #[error(
        "{} belongs to the emitter `{name}`; give each emitter its own folder, \
         or delete that file if `{name}` has been renamed",
        path.display()
    )]
    OtherEmitter {
        /// The `metadata` file.
        path: PathBuf,
        /// The emitter that it describes.
        name: String,
    },
    /// The operating system refused.
    #[error("cannot write {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
}

impl Generated {
    /// Writes the files into `dir`, which is made if need be. A file that is up to date keeps its
    /// modification time.
    pub fn write_to(&self, dir: &Path) -> Result<(), WriteError> {
        fs::create_dir_all(dir).map_err(|error| WriteError::Io(dir.into(), error))?;
        let mut outdated = Vec::new();
        for file in &self.files {
            let path = dir.join(&file.name);
            match fs::read(&path) {
                Ok(old) if old == file.text.as_bytes() => continue,
                Ok(old) if is_sealed(&old) => {
                    let old = String::from_utf8_lossy(&old);
                    if let Some(name) = emitter_named_in(&old)
                        && Some(name) != emitter_named_in(&file.text)
                    {
                        let name = name.to_owned();
                        return Err(WriteError::OtherEmitter { path, name });
                    }
                }
                Ok(_) => return Err(WriteError::Foreign(path)),
                Err(_) if path.is_symlink() => return Err(WriteError::Foreign(path)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(WriteError::Io(path, error)),
            }
            outdated.push((path, &file.text));
        }
        outdated.into_iter().try_for_each(|(path, text)| {
            fs::write(&path, text).map_err(|error| WriteError::Io(path, error))
        })
    }
}

impl File {
    pub(crate) fn sealed(name: impl Into<String>, body: &str) -> Self {
        Self {
            name: name.into(),
            text: with_seal(body, VERILOG),
        }
    }

    pub(crate) fn sealed_tcl(name: String, body: &str) -> Self {
        let text = with_seal(body, TCL);
        Self { name, text }
    }
}

/// Version control on Windows changes line ends, in our sources and in our output alike.
fn with_seal(body: &str, [open, close]: Comment) -> String {
    let body = body.replace("\r\n", "\n");
    format!(
        "{body}\n{open}{SEAL}{:08x}{close}\n",
        crc32fast::hash(body.as_bytes())
    )
}

fn is_sealed(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    [VERILOG, TCL].into_iter().any(|comment| {
        let parts = text.rsplit_once(&format!("\n{}{SEAL}", comment[0]));
        parts.is_some_and(|(body, _)| with_seal(body, comment) == text)
    })
}
