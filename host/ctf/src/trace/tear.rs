//! Tells a torn last write from other damage, and mends it.
//!
//! A killed writer leaves a file that ends inside a packet. After a power cut the file may instead
//! have its full size, with zeros in the sectors that were never written.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::file::StreamFile;
use super::unwritten::unless_unwritten;
use super::{TraceError, TraceErrorKind, seek};

/// What [`TraceError::repair`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// The stream's file, which now ends with a whole packet.
    pub path: PathBuf,
    /// How many bytes it has lost.
    pub bytes: u64,
    /// The dotfile beside it that holds them.
    pub kept_in: PathBuf,
}

impl StreamFile {
    /// Corrects the kind of an error in the packet at `packet`, by a look at the rest of the file.
    #[cold]
    pub(super) fn diagnose(&self, packet: u64, error: TraceError) -> TraceError {
        if error.kind() != TraceErrorKind::Torn {
            return unless_unwritten(error, self.bytes, &self.folder, packet);
        }
        // Cutting the file here would throw good packets away.
        seek::packet_after(self, packet).map_or(error, |next| {
            let cause = format_args!(
                "the packet's size is wrong: it runs past the end of the file, yet another packet begins at byte {next}"
            );
            self.damaged(packet, cause)
        })
    }
}

impl TraceError {
    /// Mends a [torn](TraceErrorKind::Torn) file, so that any reader opens it: what follows its
    /// last whole packet moves to a new dotfile, which readers pass over. Other kinds of error give
    /// `None`, and change nothing.
    ///
    /// ```no_run
    /// for error in hwtrace_ctf::Trace::open("capture")?.check().errors {
    ///     match error.repair()? {
    ///         Some(repair) => println!("{} bytes set aside", repair.bytes),
    ///         None => eprintln!("{error}"),
    ///     }
    /// }
    /// # Ok::<(), hwtrace_ctf::TraceError>(())
    /// ```
    ///
    /// # Errors
    /// The file has grown since the trace was opened, or it or its folder cannot be written. No
    /// byte is cut off before its copy is on the disk.
    pub fn repair(&self) -> Result<Option<Repair>, Self> {
        let (path, Some(tear)) = (self.path(), self.tear()) else {
            return Ok(None);
        };
        let mend = || {
            let mut file = OpenOptions::new().read(true).write(true).open(path)?;
            let (kept_in, mut copy) = create_beside(path, tear.start)?;
            let mut keep = || {
                file.seek(SeekFrom::Start(tear.start))?;
                io::copy(&mut file, &mut copy)?;
                copy.sync_all()?;
                #[cfg(unix)]
                File::open(path.with_file_name("."))?.sync_all()?;
                match file.metadata()?.len() == tear.end {
                    true => Ok(()),
                    false => Err(io::Error::other("it is still being written")),
                }
            };
            keep().inspect_err(|_| _ = std::fs::remove_file(&kept_in))?;
            file.set_len(tear.start)?;
            file.sync_all().map(|()| kept_in)
        };
        let kept_in = mend().map_err(|error: io::Error| {
            Self::new(
                TraceErrorKind::Io,
                path,
                format_args!("cannot repair it: {error}"),
            )
        })?;
        Ok(Some(Repair {
            path: path.to_owned(),
            bytes: tear.end - tear.start,
            kept_in,
        }))
    }
}

/// Creates `.NAME.torn-OFFSET`, with `.1`, `.2` and so on after it where that is taken.
fn create_beside(path: &Path, offset: u64) -> io::Result<(PathBuf, File)> {
    let mut name = std::ffi::OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(format!(".torn-{offset}"));
    let (mut aside, mut taken) = (path.with_file_name(&name), 0_u64);
    loop {
        match File::create_new(&aside) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => taken += 1,
            created => return Ok((aside, created?)),
        }
        aside = path
            .with_file_name(&name)
            .with_added_extension(taken.to_string());
    }
}
