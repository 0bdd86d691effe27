//! What keeps a capture from starting. Each names its cause and its fix, and leaves no folder.

use hwtrace_tests::usb_rig::{Guest, Model, Process, Stall, Wiring};

#[track_caller]
fn assert_fails(guest: &Guest, capture: Process, phrases: &[&str]) {
    let output = capture.wait();
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{said}");
    let (_, error) = said.split_once("error: ").expect(&said);
    for phrase in phrases {
        assert!(error.contains(phrase), "no {phrase:?} in: {said}");
    }
    assert!(!guest.capture_dir().exists());
}

#[track_caller]
pub fn assert_refused(guest: &Guest, options: &str, phrases: &[&str]) {
    assert_fails(guest, guest.capture(options), phrases);
}

#[test]
fn a_machine_without_usb_says_so() {
    let guest = Guest::take();
    let hidden = "mount -t tmpfs none /dev/bus && exec hwtrace capture --usb -o capture";
    let capture = guest.spawn(&format!("unshare -m sh -c '{hidden}'"));
    assert_fails(&guest, capture, &["has no USB", "pass the device through"]);
}

#[test]
fn a_missing_device_is_named_and_no_other_is_taken_for_it() {
    let guest = Guest::take();
    let _bulk = guest.plug(Model::vendor_bulk());
    assert_refused(&guest, "--usb", &["no FTDI bridge", "hwtrace devices"]);
    assert_refused(&guest, "--usb 1209:0002", &["no USB device 1209:0002"]);
    assert_refused(&guest, "--usb 1209:0001 --serial X", &["serial number X"]);
    assert_refused(
        &guest,
        "--usb 1209:0001 --endpoint 1",
        &["--interface 0 --endpoint 0x86"],
    );
}

#[test]
fn several_candidates_are_listed_and_none_is_touched() {
    let guest = Guest::take();
    let chips = ["FIRST", "SECOND"].map(|serial| {
        guest.plug(Model {
            serial: Some(serial),
            ..Model::ft232h(Wiring::AsyncFifo)
        })
    });
    let requests = || chips.each_ref().map(|chip| chip.traffic().requests.len());
    let before = requests();
    assert_refused(
        &guest,
        "--usb",
        &["serial FIRST", "serial SECOND", "--serial"],
    );
    assert_eq!(requests(), before);
}

#[test]
fn a_user_without_permission_is_told_of_the_udev_rule() {
    let guest = Guest::take();
    let _chip = guest.plug(Model::ft232h(Wiring::AsyncFifo));
    let capture = guest.spawn("su user -c 'hwtrace capture --usb -o capture'");
    assert_fails(&guest, capture, &["FT232H", "no permission", "--udev-rule"]);
}

#[test]
fn a_claimed_device_is_left_to_its_owner() {
    let guest = Guest::take();
    let chip = guest.plug(Model::ft232h(Wiring::SyncFifo));
    let owner = guest.spawn("exec hwtrace capture --usb --usb-mode sync-fifo -o other");
    owner.wait_until("the owner's start", || chip.is_streaming());
    assert_refused(
        &guest,
        "--usb --usb-mode fifo",
        &["in use", "hwtrace (process", "Close"],
    );
    assert!(chip.is_streaming());
    owner.interrupt();
}

#[test]
fn a_serial_port_in_use_is_not_taken_from_under_its_program() {
    let guest = Guest::take();
    let chip = guest.plug(Model::ft232r(115_200));
    let terminal = guest.spawn("exec </dev/ttyUSB0; touch open; exec sleep 600");
    terminal.wait_until("the terminal", || guest.dir().join("open").exists());
    assert_refused(&guest, "--usb", &["in use by another program"]);
    assert_eq!(chip.driver(0), "ftdi_sio");
}

#[test]
fn a_rate_that_the_bridge_has_no_divisor_for_is_refused_though_its_driver_takes_it() {
    let guest = Guest::take();
    let _chip = guest.plug(Model::ft232r(115_200));
    assert_refused(
        &guest,
        "--uart /dev/ttyUSB0 --baud 2500000",
        &["2500000", "nearest"],
    );
}

#[test]
fn a_synchronous_fifo_is_not_started_while_the_channel_that_it_takes_is_in_use() {
    let guest = Guest::take();
    let _chip = guest.plug(Model::ft2232h(Wiring::SyncFifo));
    let terminal = guest.spawn("exec </dev/ttyUSB1; touch open; exec sleep 600");
    terminal.wait_until("the terminal", || guest.dir().join("open").exists());
    assert_refused(
        &guest,
        "--usb --usb-mode sync-fifo",
        &["and with it B", "in use"],
    );
}

#[test]
fn an_endpoint_that_stays_stalled_is_given_up_on() {
    let guest = Guest::take();
    let device = guest.plug(Model::vendor_bulk());
    device.stall(Stall::ForEver);
    assert_refused(
        &guest,
        "--usb 1209:0001",
        &["endpoint 0x86", "is stalled", "firmware"],
    );
}

#[test]
fn a_silent_chip_points_at_its_eeprom_and_its_mode_is_not_guessed() {
    let guest = Guest::take();
    let chip = guest.plug(Model::ft232h(Wiring::SyncFifo));
    assert_refused(
        &guest,
        "--usb --duration 0.2",
        &["no bytes", "--usb-mode sync-fifo"],
    );
    let requests = chip.traffic().requests;
    assert!(
        requests.iter().all(|request| request.request != 0x0B),
        "{requests:x?}"
    );
    assert_refused(
        &guest,
        "--usb --usb-mode sync-fifo --duration 0.2",
        &["no bytes", "EEPROM"],
    );
}
