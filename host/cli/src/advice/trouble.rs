//! What to try when bytes give no packet.

use hwtrace_capture::{Damage, Trouble};
use hwtrace_link::{DEFAULT_BAUD, Medium, UsbSetup};

/// The next thing to try, on a link of this kind.
pub fn of_trouble(trouble: &Trouble, medium: Medium) -> String {
    let medium = match medium {
        Medium::Usb(UsbSetup::Uart { baud }) => Medium::Uart { baud },
        other => other,
    };
    match (trouble, medium) {
            (Trouble::Silence | Trouble::Noise { .. }, Medium::Usb(UsbSetup::AsFound)) => {
                return format!(
                    "The chip's mode was left as it was. For a synchronous FIFO, say --usb-mode sync-fifo. \
                     For a UART that is not at {DEFAULT_BAUD}, give its rate with --baud. Either FIFO needs the \
                     chip's EEPROM set to 245 FIFO mode. Of several channels B is read, unless you say --interface A."
                );
            }
            (Trouble::Silence, Medium::Usb(UsbSetup::Fifo)) => {
                "On an FT2232H the design may be wired to channel A: say --interface A. Or the chip's EEPROM \
                 may not be in 245 FIFO mode: set that with FT_PROG or ftdi_eeprom, and plug it in again. Check \
                 too that --usb-mode is the design's (fifo or sync-fifo), and that the design is loaded and out of reset."
            }
            (Trouble::Silence, Medium::Jtag | Medium::Ethernet) => {
                "The emitter answers, but has nothing to send. Check that its clock runs, and that it is out of reset."
            }
            (Trouble::Text(_) | Trouble::Noise { .. } | Trouble::DamagedMetadata | Trouble::Corrupt(_), Medium::Jtag) => {
                "TCK may be too fast for the wiring: lower --tck, or OpenOCD's `adapter speed`. Check too that \
                 any --metadata is that of the running design."
            }
            (Trouble::Silence, Medium::Usb(UsbSetup::SyncFifo)) => {
                "The chip's EEPROM may not be in 245 FIFO mode: set that with FT_PROG or ftdi_eeprom, and \
                 plug it in again. Check too that --usb-mode is the design's (fifo or sync-fifo), and that \
                 the design is loaded and out of reset."
            }
            (Trouble::Silence, Medium::Usb(_) | Medium::Tcp) => {
                "Check that the trace comes out here, and that the design is loaded and out of reset. If \
                 the device waits for a command, use --send."
            }
            (Trouble::Silence, Medium::Udp) => {
                "Check that the device sends to this machine's address and this port, and that no \
                 firewall is in the way. To hear every IPv4 interface, listen at 0.0.0.0."
            }
            (Trouble::Text(_) | Trouble::Noise { .. }, Medium::Udp) => {
                "Check that this is the trace's port, and that the datagrams hold CTF packets alone."
            }
            (Trouble::Text(_) | Trouble::Noise { .. }, Medium::Tcp) => {
                "Check that this is the trace's port, that the server is raw (not Telnet or RFC 2217), and \
                 that its baud rate is the device's."
            }
            (Trouble::Text(_) | Trouble::Noise { .. } | Trouble::DamagedMetadata | Trouble::Corrupt(_), Medium::Usb(_)) => {
                "Check that --usb-mode and --interface fit the design, the wiring and timing of its data \
                 pins, and that any --metadata is that of the running design."
            }
            (Trouble::Silence, Medium::Uart { .. }) => {
                "Check that this is the board's port, that its TX goes to the bridge's RX, and that the \
                 design is loaded and out of reset. If the device waits for a command, use --send."
            }
            (Trouble::Silence | Trouble::Text(_) | Trouble::Noise { .. } | Trouble::NoData, Medium::Dump) => {
                "--dump takes raw memory, not hex or ELF. Check that the dumped range holds the ring."
            }
            (Trouble::NoMetadata, Medium::Dump) => "Name the device's metadata file with --metadata.",
            (Trouble::Silence, _) => "Check that this is the recording that you meant.",
            (Trouble::Text(_), Medium::Uart { .. }) => {
                "This looks like a console. The trace may be on the board's other port."
            }
            (Trouble::Noise { .. }, Medium::Uart { baud }) => {
                return format!("The baud rate may be wrong: the port is at {baud}. Give the device's with --baud.");
            }
            (Trouble::Text(_) | Trouble::Noise { .. }, _) => {
                "--file takes a link's bytes, as --raw keeps them: not text, nor a compressed file."
            }
            (Trouble::NoMetadata, _) => {
                "Name the device's metadata file with --metadata or, if the device announces its own, \
                 capture for longer."
            }
            (Trouble::NoEvents { .. }, _) => {
                "The metadata declares events without packets. Check that it is of the firmware's own \
                 version, that the link carries nothing else, and any baud rate."
            }
            (Trouble::NoKey, _) => "Name a file that holds the device's AES key with --key-file.",
            (Trouble::WrongKey, _) => "Check that --key-file holds this device's key, first byte first.",
            (Trouble::Corrupt(Damage::TooLarge { .. }), _) => {
                "Raise --max-packet if the device's packets are that large. If not, check that any \
                 --metadata is that of the running design."
            }
            (Trouble::BadMetadata(_), _) => "Give a corrected copy with --metadata or, if it is only too large, raise --max-packet.",
            (Trouble::OtherUuid { .. } | Trouble::OtherByteOrder, _) => {
                "The metadata is of another build. Use the one that was generated with the running \
                 design, or leave --metadata out if the device announces its own."
            }
            (Trouble::DamagedMetadata | Trouble::Corrupt(_), Medium::Uart { .. }) => {
                "Check the cable and its ground, try a lower baud rate, and check that any --metadata \
                 is that of the running design."
            }
            (Trouble::DamagedMetadata | Trouble::Corrupt(_), _) => {
                "Give the metadata of the design that sent these bytes with --metadata."
            }
            (Trouble::NoData, _) => "Capture for longer than the device's flush time.",
        }
        .into()
}
