//! What to try when a link cannot be opened or used.

use std::io::ErrorKind;

use hwtrace_link::{JtagFault, LinkError, Medium, Obstacle};

pub fn of_link(error: &LinkError) -> String {
    match error {
        LinkError::Read { medium: Medium::Dump, .. } => {
            "--dump takes one file of raw memory, as GDB's `dump binary memory` writes it, and no pipe."
        }
        LinkError::Read { medium: Medium::File, .. } => {
            "--file takes one file of a link's bytes, as --raw keeps them, or - for standard input."
        }
        LinkError::Write { medium: Medium::Tcp, .. } => "Check that the server is still running.",
        LinkError::Write { medium: Medium::Usb(_), .. } => {
            "Check that the device reads what it is sent, or leave --send out."
        }
        LinkError::Read { .. } | LinkError::Write { .. } => "Check that the device is still plugged in.",
        LinkError::Away { .. } => "Try again once it is back.",
        LinkError::OneWay { .. } | LinkError::NoOutEndpoint { .. } => "Leave --send out.",
        LinkError::FileIsPort { .. } => "Read it with --uart, and give its rate with --baud.",

        LinkError::NoPort { .. } => "Check that the board is plugged in; `hwtrace devices` lists the ports.",
        LinkError::PortBusy { port } => {
            return format!("Close the terminal or the capture that uses it; `fuser -v {port}` names it.");
        }
        LinkError::PortDenied { .. } => of_obstacle(&Obstacle::PortPermission),
        LinkError::NotSerial { .. } => "Check the name and the rate. For recorded bytes, use --file.",
        LinkError::NoModemLines { .. } => "This port may have no such lines: leave --dtr and --rts out.",
        LinkError::Baud { .. } => "Give the device a rate that this bridge can make, or use another bridge.",

        LinkError::NoHost { .. } => "--tcp takes HOST:PORT, such as localhost:9090 or [::1]:9090, and so does --openocd. --ethernet takes an IPv4 address.",
        LinkError::Connect { cause, .. } => match cause.kind {
            ErrorKind::ConnectionRefused => "Nothing listens there: start the server, and check the port.",
            ErrorKind::NetworkUnreachable => "This machine has no route there: give it an address in the same subnet.",
            _ => "Check the address, and that no firewall is in the way.",
        },
        LinkError::Listen { cause, .. } => match cause.kind {
            ErrorKind::AddrInUse => "Close the program or the capture that has this port.",
            ErrorKind::PermissionDenied => "Have the device send to a port above 1023.",
            _ => {
                "--udp takes this machine's address, not the device's, and the port that the device \
                 sends to, such as 0.0.0.0:9000 for every IPv4 interface."
            }
        },

        LinkError::NoEmitter { .. } => {
            "Try `ping`. If that works, check the port and this machine's firewall. If not, check that the \
             design is loaded, that the PHY is out of reset and at the design's speed, and that this machine \
             has an address in the same subnet."
        }
        LinkError::Subscribed { .. } => "End that one. Its subscription lapses within three seconds.",

        LinkError::NoUsb => {
            "In a container or a virtual machine, pass the device through (with Docker, \
             /dev/bus/usb). For a serial port, use --uart."
        }
        LinkError::NoDevice { .. } => {
            "Check the board's power, and that its cable carries data. `hwtrace devices` lists what \
             is there; name any device but an FTDI bridge with --usb VID:PID."
        }
        LinkError::SeveralDevices { .. } => "Choose one with --usb VID:PID or --serial, or unplug the others.",
        LinkError::UnknownBridge { .. } => {
            "If it is one, say --usb-mode uart, fifo or sync-fifo. For a plain endpoint, say \
             --usb-mode bulk. Other makers' serial bridges are read with --uart."
        }
        LinkError::UnsupportedBridge { .. } => {
            "For a plain endpoint, say --usb-mode bulk. For a serial port, use --uart."
        }
        LinkError::NoSuchMode { .. } => {
            "Every FTDI bridge has --usb-mode uart, and none has bulk. Only the FT232H and the \
             FT2232H have sync-fifo, and only they and the FT4232H have jtag. For any other JTAG adapter, use --openocd."
        }
        LinkError::WrongChannel { .. } => "Leave --interface and --endpoint out, or use --usb-mode fifo or uart.",
        LinkError::Endpoint { endpoints, .. } if endpoints.is_empty() => {
            "Check that its firmware is loaded, and that this is the right device."
        }
        LinkError::Endpoint { endpoints, .. } => {
            let flags = |(interface, endpoint): &(u8, u8)| format!("\n  --interface {interface} --endpoint {endpoint:#04x}");
            return format!("Choose one of these:{}", String::from_iter(endpoints.iter().map(flags)));
        }
        LinkError::Blocked { obstacle, .. } => of_obstacle(obstacle),
        LinkError::Unplugged { port: Some(port), .. } => return format!("Plug it into the same port as before, {port}."),
        LinkError::Unplugged { .. } => "Check the board's power and its cable.",
        LinkError::NoDriver { .. } => "On Windows, give its interface the WinUSB driver with Zadig, or use --uart.",
        LinkError::NoMemory { .. } => "On Linux, raise /sys/module/usbcore/parameters/usbfs_memory_mb.",
        LinkError::Refused { .. } => "Check that --usb-mode and --interface fit the device, then plug it in again.",
        LinkError::Stalled { .. } => {
            "Check that its firmware is running and streams on this endpoint (see --interface and \
             --endpoint), then plug it in again."
        }
        LinkError::Usb { .. } => "Plug it in again, with another cable or without a hub.",
        LinkError::Jtag { fault, .. } => of_jtag(fault),
    }
    .into()
}

fn of_jtag(fault: &JtagFault) -> &'static str {
    match fault {
        JtagFault::Gone(_) => {
            "Check that the cable is plugged in, and that any OpenOCD is still running."
        }
        JtagFault::NoAnswer => {
            "--openocd takes OpenOCD's Tcl port, as a rule 6666, and not that for Telnet or GDB. With \
             --usb, only a bridge's channels A and B have JTAG."
        }
        JtagFault::Refused(_) => "Look at OpenOCD's own log.",
        JtagFault::BrokenChain => {
            "Check the board's power and the four wires. With --usb, name the board's wiring, such as \
             --cable digilent for an Arty, and try --interface B. OpenOCD must be started after the board."
        }
        JtagFault::UncertainChain => {
            "Use --openocd, with a configuration that gives each device of the chain its right -irlen."
        }
        JtagFault::Misdeclared => {
            "Declare each device of the chain, from TDO on, with its right -irlen. OpenOCD's log says where they differ."
        }
        JtagFault::Taken => "End that one.",
        JtagFault::NoSuchTap { .. } => "--tap counts from 0.",
        JtagFault::UnknownDevices { .. } => {
            "Check any --tap. Xilinx's 7 series and UltraScale with one die, the ECP5, and Gowin's and Intel's chips are known. On any other, build with port = \"pins\" and wire a cable to those."
        }
        JtagFault::NoEmitter => {
            "Load a bitstream whose description has a link of type = \"jtag\". If it has one, try a slower TCK."
        }
        JtagFault::SeveralEmitters { .. } => "Choose one with --tap.",
        JtagFault::TooFast { .. } => "Give a lower --tck, or use shorter wires.",
    }
}

pub fn of_obstacle(obstacle: &Obstacle) -> &'static str {
    match obstacle {
        Obstacle::UsbPermission if cfg!(target_os = "linux") => {
            "Install a udev rule, then plug the device in again:\n  \
             hwtrace devices --udev-rule | sudo tee /etc/udev/rules.d/70-hwtrace.rules\n\
             For a device that is no FTDI bridge, put its VID:PID after --udev-rule."
        }
        Obstacle::UsbPermission => {
            "Another program or the system's own driver may hold it. Close that, or use --uart."
        }
        Obstacle::PortPermission => {
            "Join the port's group, which `ls -l` shows and is as a rule dialout or uucp \
             (`sudo usermod -aG dialout $USER`), then log in again."
        }
        Obstacle::InUse { .. } => {
            "Close the terminal, programmer or capture that uses it. If that is OpenOCD, capture through it with --openocd."
        }
    }
}
