//! The bar that long work shows.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use rustix::pty::{self, OpenptFlags};

use super::{packets, trace};

#[test]
fn slow_work_draws_a_bar_on_a_terminal_and_clears_it() {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut screen = File::from(pty::openpt(flags).unwrap());
    pty::unlockpt(&screen).unwrap();
    let path = pty::ptsname(&screen, []).unwrap().into_string().unwrap();
    let terminal = OpenOptions::new().write(true).open(path).unwrap();
    // Until this is read, it is a disk that has stalled.
    let (mut disk, output) = UnixStream::pair().unwrap();
    let patience = Some(std::time::Duration::from_secs(60));
    output.set_write_timeout(patience).unwrap();

    let scratch = trace(packets(0, 0..20_000));
    let mut command = scratch.command("print t");
    command.env("TERM", "xterm").stderr(terminal);
    let mut child = command.stdout(OwnedFd::from(output)).spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    while !String::from_utf8_lossy(&shown).contains(" of 1.72 MB") {
        let mut byte = [0];
        screen.read_exact(&mut byte).expect("a bar is drawn");
        shown.extend(byte);
    }
    io::copy(&mut disk, &mut io::sink()).unwrap();
    // The terminal's end is an error to its reader.
    _ = screen.read_to_end(&mut shown);
    assert!(child.wait().unwrap().success());
    assert!(shown.ends_with(b"\x1b[2K"), "{}", shown.escape_ascii());
}
