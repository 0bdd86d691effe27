//! Each kind of device and mode, with Babeltrace reading exactly what the simulator recorded.

use std::time::Duration;

use hwtrace_sim::designs::{Design, FIFO_ASYNC, FIFO_SYNC};
use hwtrace_sim::{Bench, Host, Stalls};
use hwtrace_tests::session::Session;
use hwtrace_tests::usb_rig::{Device, Guest, Model, Process, Wiring};

use crate::BULK;
use crate::recording::Recording;

/// The FT232H's buffer towards the host.
const CHIP_BUFFER_BYTES: usize = 1024;

/// Runs an emitter against the chip's pins while the guest captures. The clock and TXE# follow what
/// the host does over USB: it comes late, and is later stopped until the chip's buffer is full.
fn assert_pins_reach_babeltrace(design: &Design, wiring: Wiring, mode: &str) {
    let guest = Guest::take();
    let chip = guest.plug(Model::ft232h(wiring));
    let stalls = Stalls {
        chance: 0.02,
        longest_cycles: 20,
    };
    let mut bench = Bench::new(design, stalls, 7).unwrap();
    bench.set_host(Host::Absent);
    bench.reset().unwrap();
    run_against(&mut bench, &chip, 10_000);
    assert_eq!(chip.bytes_waiting(), 0);

    let capture = guest.capture(&format!("--usb --usb-mode {mode}"));
    capture.wait_until("the set-up", || chip.is_streaming());
    assert_eq!(chip.channel(0).latency, Duration::from_millis(2));
    assert_eq!(chip.driver(0), "usbfs");
    let keep_up = |bench: &mut Bench| {
        for _ in 0..40 {
            run_against(bench, &chip, 5000);
            capture.wait_until("a read", || chip.bytes_waiting() == 0);
        }
    };
    keep_up(&mut bench);
    capture.signal("STOP");
    capture.wait_until("the chip to fill", || {
        run_against(&mut bench, &chip, 100_000);
        chip.reads_queued() == 0 && chip.bytes_waiting() >= CHIP_BUFFER_BYTES
    });
    // The emitter's own buffer has to fill as well.
    run_against(&mut bench, &chip, 500_000);
    capture.signal("CONT");
    keep_up(&mut bench);

    bench.set_host(Host::Reading);
    bench.drain().unwrap();
    chip.send(&bench.take_bytes());
    capture.wait_until("the last read", || chip.bytes_waiting() == 0);
    capture.wait_for("bytes", chip.traffic().bytes_read as u64);
    let output = capture.interrupt();
    let session = Session::adopt(&guest.capture_dir(), &output, bench.take_truth());
    session.assert_exact();
    assert_ne!(session.count("events_discarded"), 0);
    assert_eq!(chip.channel(0).bit_mode, 0, "the mode is reset on exit");
    assert_eq!(chip.driver(0), "ftdi_sio");
}

fn run_against(bench: &mut Bench, chip: &Device, cycles: u64) {
    const STEP_CYCLES: u64 = 100;
    for _ in 0..cycles / STEP_CYCLES {
        bench.set_host(match (chip.is_streaming(), chip.bytes_waiting()) {
            (false, _) => Host::Absent,
            (true, CHIP_BUFFER_BYTES..) => Host::Behind,
            (true, _) => Host::Reading,
        });
        bench.run_random(STEP_CYCLES, 0.003).unwrap();
        chip.send(&bench.take_bytes());
    }
}

/// Sends pieces that end just before, at and just after the end of a USB packet, each in a transfer
/// of its own, and then the rest at once.
fn send_awkwardly(device: &Device, capture: &Process, mut bytes: &[u8], payload_bytes: usize) {
    let around = |packets: usize| [-1, 0, 1].map(|off| (packets * payload_bytes) as isize + off);
    for length in [[1, 2, 3], around(1), around(2), around(8)].concat() {
        device.send(bytes.split_off(..length as usize).unwrap());
        capture.wait_until("a read", || device.bytes_waiting() == 0);
    }
    device.send(bytes);
}

#[test]
fn an_ft232h_carries_all_from_the_emitters_synchronous_pins() {
    assert_pins_reach_babeltrace(&FIFO_SYNC, Wiring::SyncFifo, "sync-fifo");
}

#[test]
fn an_ft232h_carries_all_from_the_emitters_asynchronous_pins() {
    assert_pins_reach_babeltrace(&FIFO_ASYNC, Wiring::AsyncFifo, "fifo");
}

#[test]
fn short_status_only_and_full_packets_add_and_lose_nothing() {
    let (recording, guest) = (Recording::of_fifo(), Guest::take());
    let chip = guest.plug(Model::ft232h(Wiring::SyncFifo));
    let capture = guest.capture("--usb --usb-mode sync-fifo");
    capture.wait_until("status-only packets", || {
        chip.is_streaming() && chip.traffic().empty_packets > 100
    });
    send_awkwardly(&chip, &capture, &recording.bytes, 510);
    recording.assert_captured(&guest, capture);
    assert!(chip.traffic().short_packets >= 9);
}

#[test]
fn a_vendors_bulk_endpoint_is_read_as_it_is() {
    let (recording, guest) = (Recording::of_fifo(), Guest::take());
    let device = guest.plug(Model::vendor_bulk());
    let capture = guest.capture(&format!(r"{BULK} --usb-mode bulk --send 'go\r'"));
    send_awkwardly(&device, &capture, &recording.bytes, 512);
    recording.assert_captured(&guest, capture);
    let traffic = device.traffic();
    assert!(traffic.empty_packets >= 3, "no zero-length packets");
    assert_eq!(traffic.written, b"go\r");
}

#[test]
fn each_chips_uart_is_set_to_the_emitters_rate() {
    let (recording, guest) = (Recording::of_uart(), Guest::take());
    let uart = |baud| Wiring::Uart { baud };
    for (model, wired_interface, options) in [
        (Model::ft232r(14_400), 0, "--baud 14400"),
        (Model::ftx(14_400), 0, "--baud 14400"),
        (Model::ft232h(uart(12_000_000)), 0, "--baud 12000000"),
        (Model::ft2232h(uart(3_000_000)), 1, "--baud 3000000"),
        (Model::ft4232h(921_600), 3, "--baud 921600 --interface 3"),
    ] {
        let payload_bytes = if model.high_speed { 510 } else { 62 };
        let chip = guest.plug(Model {
            wired_interface,
            ..model
        });
        let capture = guest.capture(&format!("--usb {options}"));
        send_awkwardly(&chip, &capture, &recording.bytes, payload_bytes);
        recording.assert_captured(&guest, capture);
    }
}

#[test]
fn qemus_ft232bm_gives_the_same_through_libusb_and_through_the_kernels_driver() {
    let (recording, guest) = (Recording::of_uart(), Guest::take());
    for (link, driver) in [("--usb", "usbfs"), ("--uart /dev/ttyUSB0", "ftdi_sio")] {
        // QEMU's controller can leave this chip deaf after cancelled reads, until it is replugged.
        let chip = guest.plug_ft232bm();
        // Setting a port up empties the chip, so the device waits to be asked.
        let capture = guest.capture(&format!("{link} --baud 3000000 --send go"));
        assert_eq!(chip.receive(2), b"go");
        assert_eq!(chip.driver(), driver);
        chip.send(&recording.bytes);
        recording.assert_captured(&guest, capture);
        assert_eq!(chip.driver(), "ftdi_sio");
    }
}
