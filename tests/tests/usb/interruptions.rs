//! A pulled cable and Ctrl-C, in the middle of a packet.

use std::fs;
use std::ops::Range;

use hwtrace_tests::session::Session;
use hwtrace_tests::usb_rig::{Guest, Model, Wiring};

use crate::BULK;
use crate::recording::Recording;

const SYNC_FIFO: &str = "--usb --usb-mode sync-fifo";

fn middle(packet: &Range<usize>) -> usize {
    packet.start.midpoint(packet.end)
}

/// Checks that the capture stored each packet that it received whole, and blames nobody for the rest.
fn assert_stopped_cleanly(session: &Session, recording: &Recording) {
    session.assert_run_accounts_for(0, ..1000);
    let is_whole = |packet: &&Range<usize>| packet.end as u64 <= session.count("bytes");
    let whole = recording.packets().iter().filter(is_whole).count() as u64;
    let counts = ["packets", "packets_lost", "packets_corrupt", "runs"];
    assert_eq!(counts.map(|key| session.count(key)), [whole, 0, 0, 1]);
}

#[test]
fn an_unplug_in_mid_packet_costs_exactly_the_packets_that_never_came_whole() {
    let (recording, guest) = (Recording::of_fifo(), Guest::take());
    let packets = recording.packets();
    let (first, last) = (&packets[100], &packets[119]);
    let before = &recording.bytes[..middle(first)];
    let after = &recording.bytes[middle(last)..];

    for (model, options) in [
        (Model::ft232h(Wiring::SyncFifo), SYNC_FIFO),
        (Model::vendor_bulk(), BULK),
    ] {
        let mut device = guest.plug(model);
        let capture = guest.capture(options);
        device.send(before);
        capture.wait_for("bytes", before.len() as u64);
        device.unplug();
        device.replug();
        device.send(after);
        capture.wait_for("bytes", (before.len() + after.len()) as u64);

        let session = recording.session(&guest, &capture.interrupt());
        session.assert_run_accounts_for(0, ..);
        let counts = ["packets", "packets_lost", "packets_corrupt", "runs"];
        let stored = packets.len() as u64 - 20;
        assert_eq!(counts.map(|key| session.count(key)), [stored, 20, 1, 1]);
        let torn_bytes = (middle(first) - first.start) + (last.end - middle(last));
        assert_eq!(session.count("bytes_skipped"), torn_bytes as u64);
    }
}

#[test]
fn a_board_that_lost_power_with_its_cable_starts_a_second_run() {
    let (recording, guest) = (Recording::of_fifo(), Guest::take());
    let before = &recording.bytes[..middle(&recording.packets()[100])];
    let mut chip = guest.plug(Model::ft232h(Wiring::SyncFifo));
    let capture = guest.capture(SYNC_FIFO);
    chip.send(before);
    capture.wait_for("bytes", before.len() as u64);
    chip.unplug();
    chip.replug();
    chip.send(&recording.bytes);
    capture.wait_for("bytes", (before.len() + recording.bytes.len()) as u64);

    let mut session = recording.session(&guest, &capture.interrupt());
    let counts = ["runs", "packets_lost", "packets_duplicate"];
    assert_eq!(counts.map(|key| session.count(key)), [2, 0, 0]);
    session.assert_run_accounts_for(0, ..1000);
    session.truth.iter_mut().for_each(|record| record.run = 1);
    session.assert_run_accounts_for(1, ..);
    assert_eq!(chip.driver(0), "ftdi_sio");
}

#[test]
fn ctrl_c_while_bytes_flow_leaves_an_exact_trace_and_the_chip_as_it_was() {
    let (recording, guest) = (Recording::of_fifo(), Guest::take());
    let chip = guest.plug(Model::ft232h(Wiring::SyncFifo));
    let latency = chip.channel(0).latency;
    let capture = guest.capture(SYNC_FIFO);
    let (start, rest) = recording.bytes.split_at(20_000);
    chip.send(start);
    capture.wait_for("bytes", start.len() as u64);

    let mut pieces = rest.chunks(97);
    let _ctrl_c = guest.spawn(&format!("kill -INT {}", capture.id()));
    capture.wait_until("the clock to stop", || {
        chip.send(pieces.next().unwrap_or_default());
        !chip.is_streaming()
    });
    assert_stopped_cleanly(&recording.session(&guest, &capture.wait()), &recording);
    assert_eq!(chip.channel(0).latency, latency);
    assert_eq!(chip.driver(0), "ftdi_sio");
}

#[test]
fn ctrl_c_keeps_the_transfers_that_had_come_back_and_cancels_the_others() {
    let (recording, guest) = (Recording::of_fifo(), Guest::take());
    let device = guest.plug(Model::vendor_bulk());
    let capture = guest.capture(BULK);
    let bytes = &recording.bytes[..middle(&recording.packets()[100])];
    let (start, rest) = bytes.split_at(1000);
    device.send(start);
    capture.wait_for("bytes", start.len() as u64);

    // The kernel finishes these transfers, and the program finds them only after the signal.
    capture.signal("STOP");
    for piece in rest.chunks(rest.len() / 5) {
        device.send(piece);
        capture.wait_until("a read", || device.bytes_waiting() == 0);
    }
    assert!(device.reads_queued() > 1);
    capture.signal("INT");
    capture.signal("CONT");

    let session = recording.session(&guest, &capture.wait());
    assert_eq!(session.count("bytes"), bytes.len() as u64);
    assert_stopped_cleanly(&session, &recording);
    guest.wait_until("the cancellations", || device.reads_queued() == 0);
}

/// The kernel's gadget ends a write of whole USB packets without a short one, as an FX3 may.
#[test]
fn a_read_that_is_partly_filled_gives_its_bytes_after_a_while_and_at_ctrl_c() {
    const USB_PACKET_BYTES: usize = 1024;
    let (recording, guest) = (Recording::of_fifo(), Guest::take());
    let gadget = guest.spawn("exec gadget");
    gadget.wait_until("the gadget", || guest.dir().join("plugged").exists());
    let send = |bytes: &[u8]| {
        fs::write(guest.dir().join("bytes"), bytes).unwrap();
        guest.run("cp bytes /tmp && dd if=/tmp/bytes of=/gadget/trace/ep1 bs=64k && rm bytes");
    };
    let bytes = &recording.bytes[..60 * USB_PACKET_BYTES];
    let (start, rest) = bytes.split_at(20 * USB_PACKET_BYTES);

    let capture = guest.capture("--usb 1209:0001");
    send(start);
    capture.wait_for("bytes", start.len() as u64);
    capture.signal("STOP");
    send(rest);
    capture.signal("INT");
    capture.signal("CONT");

    let session = recording.session(&guest, &capture.wait());
    assert_eq!(session.count("bytes"), bytes.len() as u64);
    assert_stopped_cleanly(&session, &recording);
    drop(gadget);
    guest.run("while [ -e /sys/bus/usb/devices/4-1 ]; do sleep 0.02; done");
}
