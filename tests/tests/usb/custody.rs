//! Which device and channel a capture takes, keeps to, and gives back.

use std::time::Duration;

use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::usb_rig::{Device, Guest, Model, Process, Stall, Wiring};
use hwtrace_tests::{babeltrace, program};

use crate::BULK;

/// Sends packet `seq` after the metadata, and waits until it is stored.
fn deliver(device: &Device, capture: &Process, seq: u64) {
    let producer = Producer::STANDARD;
    device.send(
        &[
            producer.announcement(),
            producer.encode(&Packet::nth(0, seq)),
        ]
        .concat(),
    );
    capture.wait_for("packets", seq + 1);
}

/// Ends the capture, checks that Babeltrace finds `count` packets, and gives standard error.
#[track_caller]
fn finish(guest: &Guest, capture: Process, count: u64) -> String {
    let output = capture.interrupt();
    assert_eq!(program::summary(&output)["packets_corrupt"], 0);
    let events = babeltrace::read(guest.capture_dir()).events;
    let found: Vec<_> = events
        .iter()
        .map(|event| (event.cycle, event.integer("value") as u32))
        .collect();
    let sent: Vec<_> = (0..count)
        .flat_map(|seq| Packet::nth(0, seq).samples)
        .collect();
    assert_eq!(found, sent);
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_dual_bridge_is_read_on_channel_b_and_its_jtag_channel_is_left_alone() {
    let guest = Guest::take();
    let chip = guest.plug(Model {
        wired_interface: 1,
        ..Model::ft2232h(Wiring::Uart { baud: 3_000_000 })
    });
    let before = chip.traffic().requests.len();
    let capture = guest.capture("--usb --baud 3M");
    deliver(&chip, &capture, 0);
    assert_eq!([chip.driver(0), chip.driver(1)], ["ftdi_sio", "usbfs"]);
    assert!(finish(&guest, capture, 1).contains("channel B of FT2232H"));
    let ours = &chip.traffic().requests[before..];
    assert!(
        ours.iter().all(|request| request.index & 0xFF == 2),
        "{ours:x?}"
    );
}

#[test]
fn the_driver_the_mode_and_the_latency_are_given_back() {
    let guest = Guest::take();
    let chip = guest.plug(Model::ft2232h(Wiring::SyncFifo));
    let state = || {
        (
            chip.driver(0),
            chip.channel(0).bit_mode,
            chip.channel(0).latency,
        )
    };
    let capture = guest.capture("--usb --usb-mode sync-fifo");
    deliver(&chip, &capture, 0);
    assert_eq!(state(), ("usbfs".into(), 0x40, Duration::from_millis(2)));
    assert!(finish(&guest, capture, 1).contains("channel A (and with it B)"));
    assert_eq!(state(), ("ftdi_sio".into(), 0, Duration::from_millis(16)));
}

#[test]
fn the_chips_overruns_are_counted_through_libusb_and_through_the_driver() {
    for link in ["--usb", "--uart /dev/ttyUSB0"] {
        let guest = Guest::take();
        let chip = guest.plug(Model::ft232r(115_200));
        let capture = guest.capture(&format!("{link} --send go"));
        capture.wait_until("the greeting", || chip.traffic().written == b"go");
        deliver(&chip, &capture, 0);
        chip.report_overrun();
        deliver(&chip, &capture, 1);
        capture.wait_for("overruns", 1);
        let summary = program::summary(&capture.interrupt());
        assert_eq!(summary["overruns"], 1);
    }
}

#[test]
fn a_serial_port_that_another_program_holds_is_captured_with_a_warning() {
    let guest = Guest::take();
    let chip = guest.plug(Model::ft232r(115_200));
    let holder = guest.spawn("exec </dev/ttyUSB0; touch open; exec sleep 600");
    holder.wait_until("the holder", || guest.dir().join("open").exists());
    let capture = guest.capture("--uart /dev/ttyUSB0 --send go");
    capture.wait_until("the greeting", || chip.traffic().written == b"go");
    deliver(&chip, &capture, 0);
    let said = finish(&guest, capture, 1);
    assert!(
        said.contains(&format!("(process {})", holder.id())),
        "{said}"
    );
}

#[test]
fn no_reconnect_ends_the_capture_at_the_unplug() {
    let guest = Guest::take();
    let mut chip = guest.plug(Model::ft232h(Wiring::AsyncFifo));
    let capture = guest.capture("--usb --no-reconnect");
    deliver(&chip, &capture, 0);
    chip.unplug();
    let output = capture.wait();
    assert_eq!(program::summary(&output)["packets"], 1);
    assert!(String::from_utf8_lossy(&output.stderr).contains("the link closed"));
}

#[test]
fn a_stall_is_cleared_and_the_capture_goes_on() {
    let guest = Guest::take();
    let device = guest.plug(Model::vendor_bulk());
    let capture = guest.capture(BULK);
    deliver(&device, &capture, 0);
    device.stall(Stall::UntilCleared);
    capture.wait_until("the stall", || capture.stderr().contains("stalled"));
    deliver(&device, &capture, 1);
    finish(&guest, capture, 2);
}

/// The capture cancels its reads while the kernel is still failing them one by one, and the two
/// meet at another read each time.
#[test]
fn stall_after_stall_is_cleared_while_bytes_come_between_them() {
    const STALLS: u64 = 20;
    let guest = Guest::take();
    let device = guest.plug(Model::vendor_bulk());
    let capture = guest.capture(BULK);
    deliver(&device, &capture, 0);
    for seq in 1..=STALLS {
        device.stall(Stall::UntilCleared);
        capture.wait_until("the clearing", || !device.is_stalled());
        deliver(&device, &capture, seq);
    }
    finish(&guest, capture, STALLS + 1);
}

#[test]
fn silence_after_a_stall_is_reported_once_and_the_capture_goes_on() {
    const WARNING: &str = "since its stall was cleared";
    // A silent bridge still sends its status bytes.
    let bridge = Model::ft232h(Wiring::AsyncFifo);
    for (model, options) in [(Model::vendor_bulk(), BULK), (bridge, "--usb")] {
        let guest = Guest::take();
        let device = guest.plug(model);
        let capture = guest.capture(options);
        deliver(&device, &capture, 0);
        device.stall(Stall::UntilCleared);
        capture.wait_until("the warning", || capture.stderr().contains(WARNING));
        deliver(&device, &capture, 1);
        let said = finish(&guest, capture, 2);
        assert_eq!(said.matches(WARNING).count(), 1, "{said}");
    }
}

#[test]
fn a_quiet_endpoints_read_is_called_back_and_queued_again() {
    let guest = Guest::take();
    let device = guest.plug(Model::vendor_bulk());
    let capture = guest.capture("--usb 1209:0001 --usb-transfers 1");
    capture.wait_until("a cancelled read", || device.traffic().reads_cancelled > 0);
    deliver(&device, &capture, 0);
    finish(&guest, capture, 1);
}

/// A stranger of the same kind takes the device's port, and with it the name `ttyUSB0`.
#[test]
fn a_device_is_followed_by_its_serial_number_and_a_stranger_is_ignored() {
    for link in ["--usb", "--uart /dev/ttyUSB0"] {
        let guest = Guest::take();
        let model = Model::ft232r(115_200);
        let chip = guest.plug(model.clone());
        let capture = guest.capture(&format!("{link} --send go"));
        capture.wait_until("the greeting", || chip.traffic().written == b"go");
        deliver(&chip, &capture, 0);
        drop(chip);
        capture.wait_until("the news", || capture.stderr().contains("waiting for it"));
        let stranger = guest.plug(Model {
            serial: Some("STRANGER"),
            ..model.clone()
        });
        // Plugging waits for the kernel's driver, from which the capture would take the device.
        capture.signal("STOP");
        let chip = guest.plug(model);
        capture.signal("CONT");
        capture.wait_until("the greeting", || chip.traffic().written == b"go");
        deliver(&chip, &capture, 1);
        finish(&guest, capture, 2);
        assert_eq!(stranger.traffic().written, b"");
    }
}

#[test]
fn a_device_without_a_serial_number_is_awaited_at_its_port() {
    let guest = Guest::take();
    let model = Model {
        serial: None,
        ..Model::vendor_bulk()
    };
    let mut device = guest.plug(model.clone());
    let capture = guest.capture(BULK);
    deliver(&device, &capture, 0);
    device.unplug();
    let twin = guest.plug(model);
    capture.wait_until("the advice", || {
        capture.stderr().contains("same port as before")
    });
    device.replug();
    deliver(&device, &capture, 1);
    finish(&guest, capture, 2);
    assert!(!twin.is_streaming());
}
