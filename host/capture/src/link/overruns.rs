//! A serial driver's count of the bytes that it had no room for. Only Linux tells.

/// A port as this system has it.
#[cfg(unix)]
pub type NativePort = serialport::TTYPort;
#[cfg(windows)]
pub type NativePort = serialport::COMPort;

/// How often the chip's FIFO or the kernel's buffer has overflowed. A pseudo-terminal has no count.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn count(port: &NativePort) -> Option<u32> {
    use std::os::fd::AsRawFd;

    // `struct serial_icounter_struct` of <linux/serial.h> is twenty ints.
    const OVERRUN: usize = 7;
    const BUF_OVERRUN: usize = 10;
    let mut counts = [0_u32; 20];
    // SAFETY: the descriptor is open, and TIOCGICOUNT writes that one structure and nothing else.
    let status = unsafe { libc::ioctl(port.as_raw_fd(), libc::TIOCGICOUNT, counts.as_mut_ptr()) };
    (status == 0).then(|| counts[OVERRUN].wrapping_add(counts[BUF_OVERRUN]))
}

#[cfg(not(target_os = "linux"))]
pub fn count(_port: &NativePort) -> Option<u32> {
    None
}
