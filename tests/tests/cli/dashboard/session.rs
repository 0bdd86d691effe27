//! Keys, signals, odd terminals and odd devices.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

use hwtrace_tests::babeltrace;
use hwtrace_tests::producer::Packet;
use rustix::process::{Signal, kill_process, test_kill_process};

use super::terminal::{CAPTURE, Terminal};
use crate::scratch::{STANDARD, Scratch, assert_ends, eventually, link};

/// Packets 0 to 99 of one stream, but for 50.
fn recording() -> Scratch {
    Scratch::new().with("link.bin", link((0..100).filter(|&seq| seq != 50)))
}

fn stored() -> Scratch {
    let scratch = recording();
    assert_ends(&scratch.run("capture --file link.bin -o out"), 0, &[]);
    scratch
}

#[test]
fn it_shows_each_streams_counts_and_keeps_a_devices_text_as_text() {
    let metadata = (STANDARD.metadata())
        .replace("env { ", "env { hwtrace_stream_1 = \"dma\\x1b[2J\"; ")
        .replace("name = blob", "name = \"b\\x1b]2;owned\\x07\"")
        .replace("u8 data", "integer { size = 8; encoding = UTF8; } data");
    let announcement = STANDARD.metadata_packet(metadata.as_bytes(), 0);
    let mut corrupt = STANDARD.encode(&Packet::nth(1, 1));
    corrupt[60] ^= 1;
    let last = Packet {
        blob: Some("\x1b[?1049l\u{9b}2J\u{202e}\n".into()),
        ..Packet::nth(1, 4).discarded(1234)
    };
    let packets = STANDARD.send(&[Packet::nth(0, 0), Packet::nth(1, 0), last]);
    let scratch = Scratch::new().with("link.bin", [announcement, corrupt, packets].concat());
    let terminal = Terminal::run(scratch, CAPTURE);
    terminal.shows(&[
        "packets corrupt 1 ",
        "stream 0 2 0 0 0",
        "dma�[2J 5 0 1,234 3",
    ]);
    terminal.after(
        "2",
        &["dma�[2J 5 ", "sample state 6 ", "b�]2;owned� plain 1 "],
    );
    // The last value came in a loss, so it may have changed since.
    terminal.after("3", &["sample state in dma�[2J", " unknown "]);
    terminal.after("5 Enter", &["data \"�[?1049l�2J��\"", "cycle 4,999"]);
    terminal.after("/ bogus>1 Enter", &["the events are", "b\\u{1b}]2;owned"]);
    terminal.after("Escape", &["/ filter"]);
    terminal.after("6", &["dma�[2J: 3 packets lost on the link"]);
    assert_ne!(terminal.tmux.variable("pane_title"), "owned");
    terminal.after("q", &["Captured 7 events", "dma�[2J", "babeltrace2 out"]);
    terminal.is_given_back();
}

#[test]
fn events_can_be_paused_filtered_and_scrolled_and_closing_the_help_ends_nothing() {
    let terminal = Terminal::run(recording(), CAPTURE);
    terminal.after(
        "5",
        &["following", "0:00:00.099200000 stream 0 sample value=9902"],
    );
    terminal.after("Home", &["paused", "value=1 "]);
    let filter = "/ value>4900 Space value<5102|loss Enter";
    terminal.turns(filter, |screen| {
        screen.has(&["/value>4900 value<5102|loss", "Esc no filter"]) && screen.count("value=") == 3
    });
    terminal.after("Escape", &["/ filter", "1 packet lost on the link"]);
    terminal.after("s", &["needs a device with control = true"]);
    terminal.after("?", &["the capture never pauses"]);
    terminal.after("q Space", &["following", "value=9902"]);
}

#[test]
fn any_size_of_terminal_and_ctrl_c_leave_the_trace_whole() {
    let terminal = Terminal::run(Scratch::new(), "capture --demo --duration 100 -o out");
    terminal.shows(&["Nothing has been lost", "% of 1.20 MB/s", "motor"]);
    let resize =
        |width, height| (terminal.tmux).command(&["resize-window", "-x", width, "-y", height]);
    resize("1", "1");
    terminal.until(|screen| screen.0 == "R\n");
    resize("30", "9");
    terminal.shows(&["Nothing has been lost"]);
    resize("100", "30");
    terminal.after("4", &["current_loop", "▲p50"]);
    terminal.after("C-c", &["Nothing was lost."]);
    terminal.is_given_back();
    let trace = babeltrace::read(terminal.scratch.path("out"));
    assert_eq!(trace.events_discarded(), 0);
}

#[test]
fn a_signal_gives_the_terminal_back() {
    for signal in [Signal::TERM, Signal::QUIT] {
        let capturing = Terminal::run(recording(), CAPTURE);
        for terminal in [capturing, Terminal::run(stored(), "view out")] {
            terminal.shows(&["198 events"]);
            kill_process(terminal.pid(), signal).unwrap();
            terminal.is_given_back();
            assert_eq!(terminal.stored_events(), 198);
        }
    }
}

#[test]
fn closing_the_terminal_ends_the_program_and_leaves_the_trace_whole() {
    let capturing = Terminal::run(recording(), CAPTURE);
    for terminal in [capturing, Terminal::run(stored(), "view out")] {
        terminal.shows(&["198 events"]);
        let pid = terminal.pid();
        terminal.tmux.command(&["kill-server"]);
        // An orphan that has ended may wait long for its new parent to notice.
        let is_zombie =
            || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|s| s.contains(") Z"));
        eventually(|| {
            (test_kill_process(pid).is_err() || is_zombie())
                .then_some(())
                .ok_or("it runs".into())
        });
        assert_eq!(terminal.stored_events(), 198);
    }
}

#[test]
fn a_terminal_that_stops_reading_does_not_stall_the_capture() {
    let terminal = Terminal::run(Scratch::new().with("link.bin", link(0..1)), CAPTURE);
    terminal.shows(&["2 events"]);
    terminal.tmux.stall(true);
    // Enough time for the tap to fill, one batch after another.
    for seq in 1..=20 {
        let packet = STANDARD.encode(&Packet::nth(0, seq));
        fs::write(terminal.scratch.path("pipe"), packet).unwrap();
        std::thread::sleep(Duration::from_millis(60));
    }
    eventually(|| {
        let summary = fs::read_to_string(terminal.scratch.path("out/capture.json")).unwrap();
        summary
            .contains("\"events\": 42")
            .then_some(())
            .ok_or(summary)
    });
    assert!(!terminal.tmux.screen().contains("42 events"));
    terminal.tmux.stall(false);
    terminal.after("2", &["sample state 42 "]);
}

#[test]
fn no_color_leaves_no_colour_and_still_marks_the_selection() {
    let styles = |variables| {
        let terminal = Terminal::run_with(variables, stored(), "view out");
        terminal.after("2", &["sample state 198 "]);
        let screen = terminal.tmux.command(&["capture-pane", "-e", "-p"]);
        (
            screen.contains("\x1b[38;") || screen.contains("\x1b[36m"),
            screen.contains("7m"),
        )
    };
    assert_eq!(
        [styles(""), styles("NO_COLOR=1")],
        [(true, true), (false, true)]
    );
}

#[test]
fn view_jumps_to_the_time_that_babeltrace_gives_an_event() {
    let terminal = Terminal::run(stored(), "view out");
    let (text, _) = babeltrace::Reader::Two.run(terminal.scratch.path("out"), &["--clock-gmt"]);
    let line = text
        .lines()
        .find(|line| line.contains("value = 7302"))
        .unwrap();
    let time = line.split(' ').next().unwrap();

    terminal.shows(&["198 events, with losses", "packets lost 1 "]);
    terminal.after(
        &format!("g {time} Enter 5 Enter"),
        &["value 7302", &time[1..time.len() - 1]],
    );
    terminal.after("g +1ms Enter", &["value 7402"]);
    terminal.after("g 1h Enter", &["The trace runs from"]);
    terminal.after("g soon Enter", &["Write 09:30:01.5"]);
    terminal.after("6 Enter", &["╭─ loss ", "1 packet lost"]);
    terminal.after("End", &["value 9902"]);
    terminal.tmux.press("q");
    terminal.is_given_back();
}

#[test]
fn view_shows_what_can_be_read_of_a_torn_trace() {
    let scratch = stored();
    let path = scratch.path("out/run-00000/stream_0");
    let bytes = fs::read(&path).unwrap();
    fs::write(path, &bytes[..bytes.len() - 5]).unwrap();
    let terminal = Terminal::run(scratch, "view out");
    terminal.shows(&["Some of it cannot be read", "stream_0", "196 events"]);
}

#[test]
fn view_refuses_a_pipe_and_a_folder_without_a_trace() {
    let scratch = stored();
    assert_ends(
        &scratch.run("view out"),
        1,
        &["needs a terminal", "hwtrace print"],
    );
    assert_ends(&scratch.run("view nowhere"), 1, &["nowhere"]);
}

/// The `seq`th packet of the stream in which the steered design reports, with one event.
fn report(seq: u32, id: u32, fields: u64, field_bits: u32) -> Vec<u8> {
    let cycle = 1000 * (seq + 1);
    let parts: [&[u8]; 11] = [
        &0xC1FC_1FC1_u32.to_le_bytes(),
        &0xdd72c0a6_d806_50f0_8e9b_0d17cd72c26e_u128.to_be_bytes(),
        &2_u32.to_le_bytes(),
        &(64 * 8 + field_bits).to_le_bytes(),
        &(76 * 8_u32).to_le_bytes(),
        &u64::from(cycle).to_le_bytes(),
        &u64::from(cycle + 1).to_le_bytes(),
        &seq.to_le_bytes(),
        &[0; 8],
        &(cycle << 5 | id).to_le_bytes(),
        &fields.to_le_bytes(),
    ];
    let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&parts.concat());
    [parts.concat(), crc.to_le_bytes().into()].concat()
}

#[test]
fn keys_switch_a_source_and_arm_the_trigger_and_show_the_devices_answer() {
    let metadata = include_bytes!("../../../../hdl/tests/fixtures/steered.metadata");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let arguments = format!("capture --tcp {address} --metadata metadata -o out");
    let terminal = Terminal::run(Scratch::new().with("metadata", metadata), &arguments);
    terminal.shows(&["s sources a arm"]);
    let (mut line, _) = server.accept().unwrap();
    line.set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    let mut frames = BufReader::new(line.try_clone().unwrap()).split(0xC0);
    let mut hears = |code: u8, source: u8| {
        assert!(frames.any(|frame| frame.unwrap().starts_with(&[code, source])));
    };
    let mut seq = 0..;
    let mut says = |id, fields, bits| {
        line.write_all(&report(seq.next().unwrap(), id, fields, bits))
            .unwrap();
    };
    let (control, disable, flush, arm, bus) = (0, 2, 4, 5, 2);
    let (trigger, armed, fired) = (1, 0, 1);

    says(trigger, fired, 21);
    terminal.after(
        "s Down Enter",
        &["trigger fired", "descriptor ● on", "bus ● on"],
    );
    hears(disable, bus);
    says(control, (disable | bus << 3).into(), 37);
    terminal.shows(&["descriptor ● on", "bus ○ off"]);

    terminal.tmux.press("q a");
    hears(flush, 0);
    says(control, flush.into(), 37);
    hears(arm, 0);
    says(trigger, armed, 21);
    terminal.shows(&["trigger armed"]);
}

#[test]
fn a_key_triggers_the_flight_recorder() {
    let scratch = Scratch::new().with("link.bin", link(0..50));
    let terminal = Terminal::run(scratch, &format!("{CAPTURE} --before 5ms --after 0"));
    terminal.shows(&["holding for a trigger", "t trigger"]);
    terminal
        .scratch
        .await_summary("out", "\"packets_seen\": 50");
    terminal.after("t 6", &["the key t"]);
    terminal.after("5", &["trigger by the key t"]);
    terminal.after("3", &["Trigger", " T"]);
    terminal.view();
    assert_eq!(terminal.stored_events(), 12);
    terminal.shows(&["kept 1 window", "Trigger"]);
    terminal.after("6", &["triggered by the key t"]);
    terminal.after("Enter", &["trigger by the key t", "value=4902"]);
}

#[test]
fn a_reset_is_marked_in_the_list_the_log_and_the_plots() {
    let check = |terminal: &Terminal, run: &str| {
        terminal.after("2", &["sample state 80 "]);
        terminal.after("3", &["Reset", " R"]);
        terminal.after("6", &[&format!("the device was reset: {run} begins")]);
        terminal.after("/ reset Enter", &[&format!("reset {run} begins")]);
    };
    let again: Vec<_> = (0..20)
        .map(|seq| Packet::at(0, seq, seq * 1000 + 7))
        .collect();
    let scratch = Scratch::new().with("link.bin", [link(0..20), STANDARD.send(&again)].concat());
    let live = Terminal::run(scratch, CAPTURE);
    check(&live, "run 1");
    live.view();
    check(&live, "run-00001");
}
