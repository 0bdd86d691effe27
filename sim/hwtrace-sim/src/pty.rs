//! A pseudo-terminal that delivers every byte, unchanged, to whoever opens it as a serial port.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions};

/// How long a new reader has to set up the port. Some flush its input as they do.
const SETTLING_TIME: Duration = Duration::from_millis(250);
/// How often to look whether the reader has caught up, which the kernel does not signal.
const CATCH_UP_INTERVAL: Duration = Duration::from_millis(10);

/// The device's end of a serial port. Writing waits while the reader is behind, and fails with
/// [`ErrorKind::BrokenPipe`] once it has left.
pub struct Pty {
    master: OwnedFd,
    /// Held from the start, to count unread bytes: a reader may bar later opens with `TIOCEXCL`.
    slave: OwnedFd,
    path: PathBuf,
    /// Reports the readers' opens and closes, which holding the slave hides from the master.
    watch: OwnedFd,
    readers: usize,
}

impl Pty {
    /// Makes a terminal that is raw before anyone can open it, so that no byte is ever translated
    /// or echoed.
    pub fn new() -> io::Result<Self> {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
        ioctl_fionbio(&master, true)?;
        let mut settings = termios::tcgetattr(&master)?;
        settings.make_raw();
        termios::tcsetattr(&master, OptionalActions::Now, &settings)?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;

        let path = PathBuf::from(OsString::from_vec(pty::ptsname(&master, [])?.into_bytes()));
        let slave = rustix::fs::open(
            &path,
            OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let watch = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?;
        inotify::add_watch(&watch, &path, WatchFlags::OPEN | WatchFlags::CLOSE)?;
        Ok(Self {
            master,
            slave,
            path,
            watch,
            readers: 0,
        })
    }

    /// What a reader opens.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Waits until a reader has had the port open for long enough to set it up. One that only looks
    /// in, as `stty` does, is passed over.
    pub fn wait_for_reader(&mut self) -> io::Result<()> {
        while self.wait(
            PollFlags::empty(),
            (self.readers > 0).then_some(SETTLING_TIME),
        )? {}
        Ok(())
    }

    /// Hangs up once the reader has taken every byte. Merely dropping the terminal throws away
    /// those still unread.
    pub fn close(mut self) -> io::Result<()> {
        // The kernel passes bytes to the slave's queue in steps, so one empty sighting proves little.
        let mut empty_sightings = 0;
        while empty_sightings < 3 {
            self.wait(PollFlags::empty(), Some(CATCH_UP_INTERVAL))?;
            if self.has_unread_bytes()? {
                self.require_reader()?;
                empty_sightings = 0;
            } else {
                empty_sightings += 1;
            }
        }
        Ok(())
    }

    fn has_unread_bytes(&self) -> io::Result<bool> {
        // Polling an empty queue makes the kernel finish the step that it has in hand.
        poll(
            &mut [PollFd::new(&self.slave, PollFlags::IN)],
            Some(&Timespec::default()),
        )?;
        Ok(ioctl_fionread(&self.slave)? > 0)
    }

    fn require_reader(&self) -> io::Result<()> {
        match self.readers {
            0 => Err(ErrorKind::BrokenPipe.into()),
            _ => Ok(()),
        }
    }

    /// Waits for a reader to come or go, or for `wanted` on the master. False means a timeout.
    fn wait(&mut self, wanted: PollFlags, timeout: Option<Duration>) -> io::Result<bool> {
        let timeout = timeout
            .map(Timespec::try_from)
            .transpose()
            .map_err(io::Error::other)?;
        let mut sources = [
            PollFd::new(&self.watch, PollFlags::IN),
            PollFd::new(&self.master, wanted),
        ];
        let ready = rustix::io::retry_on_intr(|| poll(&mut sources, timeout.as_ref()))?;
        self.count_readers()?;
        Ok(ready > 0)
    }

    fn count_readers(&mut self) -> io::Result<()> {
        let mut buffer = [MaybeUninit::uninit(); 512];
        let mut events = inotify::Reader::new(&self.watch, &mut buffer);
        loop {
            match events.next() {
                Ok(event) if event.events().contains(ReadFlags::OPEN) => self.readers += 1,
                Ok(_) => self.readers = self.readers.saturating_sub(1),
                Err(Errno::AGAIN) => return Ok(()),
                Err(error) => return Err(error.into()),
            }
        }
    }
}

impl Write for Pty {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            self.wait(PollFlags::OUT, None)?;
            self.require_reader()?;
            match rustix::io::write(&self.master, bytes) {
                Err(Errno::AGAIN) => {}
                result => return Ok(result?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::Read;
    use std::thread::{self, JoinHandle};

    use super::*;

    fn every_byte_value() -> Vec<u8> {
        (0..=255).cycle().take(100_000).collect()
    }

    fn serve() -> (PathBuf, JoinHandle<io::Result<()>>) {
        let mut pty = Pty::new().unwrap();
        let path = pty.path().to_owned();
        let device = thread::spawn(move || {
            pty.wait_for_reader()?;
            pty.write_all(&every_byte_value())?;
            pty.close()
        });
        (path, device)
    }

    fn open(path: &Path) -> File {
        rustix::fs::open(path, OFlags::RDWR | OFlags::NOCTTY, Mode::empty())
            .unwrap()
            .into()
    }

    fn read_until_hang_up(mut port: File) -> Vec<u8> {
        let mut bytes = Vec::new();
        // A read that is waiting at the hang-up fails, where a later one sees the end.
        let _ = port.read_to_end(&mut bytes);
        bytes
    }

    #[test]
    fn a_reader_that_pauses_near_the_end_and_sets_nothing_gets_every_byte() {
        let (path, device) = serve();
        let mut port = open(&path);
        let mut bytes = vec![0; 94_000];
        port.read_exact(&mut bytes).unwrap();
        thread::sleep(Duration::from_millis(300));
        bytes.extend(read_until_hang_up(port));
        assert!(bytes == every_byte_value());
        device.join().unwrap().unwrap();
    }

    #[test]
    fn a_reader_that_flushes_on_opening_after_another_looked_in_loses_nothing() {
        let (path, device) = serve();
        drop(open(&path));
        thread::sleep(2 * SETTLING_TIME);
        let port = open(&path);
        termios::ioctl_tiocexcl(&port).unwrap();
        thread::sleep(Duration::from_millis(10));
        termios::tcflush(&port, termios::QueueSelector::IOFlush).unwrap();
        assert!(read_until_hang_up(port) == every_byte_value());
        device.join().unwrap().unwrap();
    }

    #[test]
    fn a_reader_that_leaves_breaks_the_pipe() {
        for bytes_read in [1, 99_999] {
            let (path, device) = serve();
            open(&path).read_exact(&mut vec![0; bytes_read]).unwrap();
            assert_eq!(
                device.join().unwrap().unwrap_err().kind(),
                ErrorKind::BrokenPipe
            );
        }
    }
}
