//! What Linux tells about devices without their being opened, and what it had no room for.

use std::fs;
use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use super::NativePort;
use crate::obstacle::Obstacle;

const USB_DEVICES: &str = "/sys/bus/usb/devices";

/// Each host controller has a node here, even with nothing plugged in.
pub fn has_usb() -> bool {
    entries("/dev/bus/usb").next().is_some()
}

/// `serialport` panics without this folder, which some containers lack.
pub fn can_list_ports() -> bool {
    fs::read_dir("/sys/class/tty").is_ok()
}

/// A string that the kernel read from the device at `port` when it was plugged in.
pub fn usb_string(port: &str, name: &str) -> Option<String> {
    read_line(&Path::new(USB_DEVICES).join(port).join(name))
}

/// An interface is in use if a program has claimed it, or has its driver's serial port open.
pub fn usb_obstacle((bus, address): (u8, u8), port: &str, interface: u8) -> Option<Obstacle> {
    let node = PathBuf::from(format!("/dev/bus/usb/{bus:03}/{address:03}"));
    if is_forbidden(&node) {
        return Some(Obstacle::UsbPermission);
    }
    let configuration = usb_string(port, "bConfigurationValue")?;
    let folder = Path::new(USB_DEVICES).join(format!("{port}:{configuration}.{interface}"));
    if fs::read_link(folder.join("driver"))
        .ok()?
        .ends_with("usbfs")
    {
        return Some(Obstacle::InUse { by: holder(&node) });
    }
    // A bridge's port lies in the interface's folder, and a modem's in `tty` below that.
    let ports = entries(&folder).chain(entries(folder.join("tty")));
    let names = ports.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
    let by = names
        .filter(|name| name.starts_with("tty") && name != "tty")
        .find_map(|name| holder(&Path::new("/dev").join(name)));
    by.is_some().then_some(Obstacle::InUse { by })
}

pub fn port_obstacle(port: &str) -> Option<Obstacle> {
    if is_forbidden(Path::new(port)) {
        return Some(Obstacle::PortPermission);
    }
    let by = holder(Path::new(port));
    by.is_some().then_some(Obstacle::InUse { by })
}

/// How often the chip's FIFO or the kernel's buffer has overflowed. A pseudo-terminal has no count.
#[allow(unsafe_code)]
pub fn overruns(port: &NativePort) -> Option<u32> {
    // `struct serial_icounter_struct` of <linux/serial.h> is twenty ints.
    const OVERRUN: usize = 7;
    const BUF_OVERRUN: usize = 10;
    let mut counts = [0_u32; 20];
    // SAFETY: the descriptor is open, and TIOCGICOUNT writes that one structure and nothing else.
    let status = unsafe { libc::ioctl(port.as_raw_fd(), libc::TIOCGICOUNT, counts.as_mut_ptr()) };
    (status == 0).then(|| counts[OVERRUN].wrapping_add(counts[BUF_OVERRUN]))
}

/// How many datagrams reached the socket, and were not queued.
#[allow(unsafe_code)]
pub fn datagrams_dropped(socket: &UdpSocket) -> Option<u32> {
    const DROPS: usize = libc::SK_MEMINFO_DROPS as usize;
    let mut counts = [0_u32; DROPS + 1];
    let mut bytes = size_of_val(&counts) as libc::socklen_t;
    let (socket, place) = (socket.as_raw_fd(), counts.as_mut_ptr().cast());
    // SAFETY: the descriptor is open, and the kernel writes no more than `bytes` at `place`.
    let status = unsafe {
        libc::getsockopt(
            socket,
            libc::SOL_SOCKET,
            libc::SO_MEMINFO,
            place,
            &raw mut bytes,
        )
    };
    (status == 0).then_some(counts[DROPS])
}

fn is_forbidden(node: &Path) -> bool {
    access(node, AccessFlags::R_OK | AccessFlags::W_OK) == Err(Errno::EACCES)
}

/// A program that has `node` open, among those that we may look into.
fn holder(node: &Path) -> Option<String> {
    entries("/proc").find_map(|process| {
        let id: u32 = process.file_name()?.to_str()?.parse().ok()?;
        entries(process.join("fd"))
            .find(|file| fs::read_link(file).is_ok_and(|path| path == node))?;
        Some(format!(
            "{} (process {id})",
            read_line(&process.join("comm"))?
        ))
    })
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn read_line(path: &Path) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().to_owned())
}
