//! The dashboard's figures, live and stored, against those of `stats`.

use std::fs;

use hwtrace_tests::producer::Packet;
use serde_json::Value;

use super::terminal::{CAPTURE, Screen, Terminal};
use crate::scratch::{STANDARD, Scratch, assert_ends, link};

const DESCRIPTION: &str = r#"
name = "link"
clock = "100MHz"
flush = "256 cycles"
link = { type = "axis", width = 32 }

[[stream]]
name = "bus"
buffer = "1KiB"
state = [{ name = "phase", type = "u2", labels = ["idle", "busy", "wait"] }]
counter = [{ name = "bytes", step = "u4", period = "5us" }]
handshake = [{ name = "axi", period = "5us" }]
event = [{ name = "burst", fields = [{ name = "data", type = "u96" }] }]

[[stream.span]]
name = "rd"
tag = "u4"
begin_fields = [{ name = "address", type = "u32", base = "hex" }]

[[stream]]
name = "aux"
event = [{ name = "tick", fields = [{ name = "value", type = "u16" }] }]

[[stream.span]]
name = "frame"
end_stream = "far"

[[stream]]
name = "far"
event = [{ name = "never" }]
"#;

/// Reads overlap, and take 45 cycles or 47. The one in cycle 12,340 never ends. A burst overflows
/// the buffer of `bus`.
const BENCH: &str = "
module bench;
    reg clk = 0, rst = 1;
    integer c = 0;
    wire hangs = c == 12340, runs = c < 19000;
    wire [31:0] late = c - 45;
    wire [31:0] word;
    wire valid;
    recorder recorder(clk, rst, word, valid);
    link link(.clk(clk), .rst(rst), .m_axis_tdata(word), .m_axis_tvalid(valid), .m_axis_tready(1'b1),
        .rd_begin(runs && c % 20 == 0), .rd_begin_tag(hangs ? 4'd9 : 4'd3),
        .rd_begin_address(32'h80000000 + c),
        .rd_end(c >= 45 && late < 19000 && late / 20 != 617
            && late % 20 == (late / 20 % 8 == 0 ? 2 : 0)), .rd_end_tag(4'd3),
        .phase(c % 200 < 50 ? 2'd0 : c % 200 < 180 ? 2'd1 : 2'd2), .bytes_add(4'd3),
        .axi_valid(c % 50 < 30), .axi_ready(c % 50 >= 10),
        .burst_valid(c == 100 || c >= 5000 && c < 5300), .burst_data({32'habc, 32'd0, c}),
        .tick_valid(c % 100 == 0), .tick_value(16'd7), .never_valid(1'b0),
        .frame_begin(runs && c % 100 == 0), .frame_end(runs && c % 100 == 31));
    always #5 clk = !clk;
    initial #30 rst = 0;
    always @(posedge clk) if (!rst) begin
        c <= c + 1;
        if (c == 20000) $finish;
    end
endmodule
";

/// A folder with the emitter's `link.bin`, and what `stats` says of that.
fn simulated() -> (Scratch, Value) {
    let scratch = Scratch::new();
    scratch.simulate(DESCRIPTION, BENCH);
    assert_ends(&scratch.run("capture --file link.bin -o judged"), 0, &[]);
    let stats = serde_json::from_slice(&scratch.run("stats judged --json").stdout);
    (scratch, stats.unwrap())
}

fn named<'v>(list: &'v Value, name: &str) -> &'v Value {
    let mut entries = list.as_array().unwrap().iter();
    entries.find(|entry| entry["name"] == name).unwrap()
}

/// Whether a `word` such as `2.5k` is `expected`, as far as its digits go.
fn is_rounded(word: &str, expected: f64) -> bool {
    let digits = word.trim_end_matches(['%', 'k', 'M']);
    let unit = match &word[digits.len()..] {
        "%" => 0.01,
        "k" => 1e3,
        "M" => 1e6,
        _ => 1.0,
    };
    let places = digits.split_once('.').map_or(0, |(_, it)| it.len());
    let most = 0.501 * unit / 10_f64.powi(places as i32);
    (digits.parse()).is_ok_and(|shown: f64| (shown * unit - expected).abs() <= most)
}

/// Whether the figures after a `phrase` in these `words` are those `expected`. A null is any word.
fn reads(words: &str, phrase: &str, expected: &[&Value]) -> bool {
    words
        .split_once(&format!(" {phrase} "))
        .is_some_and(|(_, rest)| {
            let rest = rest.replace(" ns", "").replace(" us", "k");
            let rest = rest.replace(',', "").replace("/s", "");
            let mut shown = rest.split(' ');
            expected.iter().all(|expected| {
                let word = shown.next().unwrap_or_default();
                expected.as_f64().is_none_or(|it| is_rounded(word, it))
            })
        })
}

fn agrees(terminal: &Terminal, stats: &Value) {
    let any = &Value::Null;
    terminal.shows(&[
        "4 Spans!",
        "rd is still open after",
        "the slowest took 470 ns",
    ]);
    let bus = named(&stats["streams"], "bus");
    let counts = [&bus["events"], any, &bus["events_discarded"]];
    terminal.until(|screen| reads(&screen.words(), "bus", &counts));

    terminal.after("2", &["never plain 0 0 "]);
    for it in stats["event_types"].as_array().unwrap() {
        let phrase = [&it["name"], &it["kind"]].map(|it| it.as_str().unwrap());
        let counts = [&it["count"], &it["per_second"]];
        terminal.until(|screen| reads(&screen.words(), &phrase.join(" "), &counts));
    }

    terminal.after("3", &["phase state in bus"]);
    for (label, share) in stats["states"][0]["shares"].as_object().unwrap() {
        terminal.until(|screen| {
            let words = screen.words();
            let lanes = words.split_once("phase state");
            let lanes = lanes.and_then(|(_, rest)| rest.split_once('│'));
            lanes.is_some_and(|(_, lanes)| reads(lanes, label, &[share]))
        });
    }
    let (counter, handshake) = (&stats["counters"][0], &stats["handshakes"][0]);
    let total = [&counter["total"], any, &counter["per_second"]];
    let stalls = [&handshake["stalled"], any, &handshake["longest_stall"]];
    terminal.until(|screen| reads(&screen.words(), "total", &total));
    terminal.until(|screen| reads(&screen.words(), "utilisation", &[&handshake["utilisation"]]));
    terminal.until(|screen| reads(&screen.words(), "stalled", &stalls));
    terminal.after("End", &["tick.value field in aux"]);

    terminal.after("4 Down", &["from cycle 12,340 tag=9 address=0x80003034"]);
    for (name, phrase) in [("rd", "rd !"), ("frame", "frame")] {
        let span = named(&stats["spans"], name);
        let unknown = span["unmatched"].as_u64().unwrap() - span["open"].as_u64().unwrap();
        let keys = [
            "count",
            "open",
            "longest_open_ns",
            "",
            "p50_ns",
            "p99_ns",
            "max_ns",
        ];
        let (unknown, mut expected) = (unknown.into(), keys.map(|key| &span[key]));
        expected[3] = &unknown;
        terminal.until(|screen| reads(&screen.words(), phrase, &expected));
    }
}

#[test]
fn live_and_stored_it_agrees_with_stats_on_our_emitters_trace() {
    let (scratch, stats) = simulated();
    let (rd, frame) = (
        named(&stats["spans"], "rd"),
        named(&stats["spans"], "frame"),
    );
    assert_eq!([&rd["min_ns"], &rd["max_ns"], &rd["open"]], [450, 470, 1]);
    assert!(rd["unknown"].as_u64() > Some(0));
    // The loss is in another stream.
    assert_eq!(
        [&frame["count"], &frame["unmatched"], &frame["max_ns"]],
        [190, 0, 310]
    );
    assert_eq!(stats["states"][0]["shares"].as_object().unwrap().len(), 3);

    let terminal = Terminal::run(scratch, CAPTURE);
    // By then it has stopped waiting for the stream that ends `frame`.
    terminal.shows(&["No bytes for"]);
    agrees(&terminal, &stats);
    terminal.view();
    agrees(&terminal, &stats);
}

#[test]
fn a_hang_is_one_key_away_and_rows_show_durations_and_wide_numbers() {
    let finds = |terminal: &Terminal| {
        terminal.shows(&["rd is still open"]);
        terminal.after(
            "4 Down Enter Enter",
            &["╭─ rd_begin ", "cycle 12,340", "tag 9 "],
        );
        terminal.tmux.press("Enter");
        for (filter, phrase) in [
            (
                "rd.duration>45cycles",
                "rd_end duration=470ns tag=3 address=0x8000",
            ),
            ("frame>=310ns", "far frame_end duration=310ns"),
            ("tag==9", "rd_begin tag=9 address=0x80003034"),
            (
                "data==0xabc0000000000000064",
                "burst data=0xabc0000000000000064",
            ),
        ] {
            terminal.turns(&format!("/ C-u {filter} Enter"), |screen| {
                screen.has(&[phrase]) && screen.count("450ns") == 0
            });
        }
    };
    let terminal = Terminal::run(simulated().0, CAPTURE);
    terminal.shows(&["No bytes for"]);
    finds(&terminal);
    terminal.view();
    finds(&terminal);
    terminal.after("/ C-u rd>1us Enter", &["rd has had no end for", "tag=9"]);
    terminal.turns("/ C-u open(rd)>1us Enter Enter", |screen| {
        screen.has(&["╭─ match ", "open(rd)>1us"]) && screen.count(" match open") == 1
    });
}

#[test]
fn order_pairs_the_spans_live_and_stored() {
    let (scratch, _) = simulated();
    let stats = scratch.run("stats judged --json --order rd=nested").stdout;
    let stats: Value = serde_json::from_slice(&stats).unwrap();
    let rd = named(&stats["spans"], "rd");
    assert_eq!(rd["p50_ns"], 50);
    let link = fs::read(scratch.path("link.bin")).unwrap();
    let live = (Scratch::new().with("link.bin", link), CAPTURE);
    for (scratch, arguments) in [live, (scratch, "view judged")] {
        let terminal = Terminal::run(scratch, &format!("{arguments} --order rd=nested"));
        terminal.after("4", &[&format!(" {} ", rd["count"]), " 50 ns "]);
    }
}

#[test]
fn threads_show_their_running_times() {
    let metadata = r#"/* CTF 1.8 */
        typealias integer { size = 32; } := u32;
        trace { major = 1; minor = 8; byte_order = le; };
        stream { event.header := struct { u32 timestamp; u32 id; }; };
        event { name = thread_switched_out; id = 0; fields := struct { u32 thread_id; string name; }; };
        event { name = thread_switched_in; id = 1; fields := struct { u32 thread_id; string name; }; };"#;
    let mut events = Vec::new();
    for (time, id, thread, name) in [
        (0, 1, 0x2000_0010, "main"),
        (3000, 0, 0x2000_0010, "main"),
        (3000, 1, 0x2000_0020, "i\x1b[2Jdle"),
        (4000, 0, 0x2000_0020, "i\x1b[2Jdle"),
    ] {
        events.extend([time, id, thread].into_iter().flat_map(u32::to_le_bytes));
        events.extend(name.bytes().chain([0]));
    }
    let scratch = Scratch::new()
        .with("out/metadata", metadata)
        .with("out/events", events);
    let terminal = Terminal::run(scratch, "view out");
    terminal.shows(&["7 Threads"]);
    let rows = [
        "main 0x20000010 1 3 us 75%",
        "i�[2Jdle 0x20000020 1 1 us 25%",
    ];
    terminal.after("7", &rows);
    terminal.turns("Enter", |screen| {
        screen.has(&["/main", "thread_switched_out"]) && screen.count("dle") == 0
    });
}

#[test]
fn between_a_flight_recorders_windows_plots_are_blank_and_no_rate_falls() {
    let scratch = Scratch::new().with("link.bin", link(0..300));
    let triggers = "--trigger value==2001||value==28001 --before 10ms --after 10ms";
    assert_ends(
        &scratch.run(&format!("capture --file link.bin -o out {triggers}")),
        0,
        &[],
    );
    let terminal = Terminal::run(scratch, "view out");
    let has_middle_of = |screen: &Screen, letters: &str| {
        let lines = screen.0.lines().skip(5).take(5);
        let mut middle = lines.flat_map(|line| line.chars().skip(32).take(32));
        middle.all(|it| letters.contains(it))
    };
    // Each packet lasts a millisecond, and has two events.
    let overview = ["kept 2 windows", "2.00k/s on average", "q quit"];
    terminal.until(|screen| screen.has(&overview) && has_middle_of(screen, " "));
    terminal.after("2", &["sample state", " 2.00k "]);
    terminal.turns("3 g 50% Enter", |screen| {
        screen.has(&["unknown", "Trigger"]) && has_middle_of(screen, " │")
    });
}

#[test]
fn a_loss_leaves_another_streams_rate_alone() {
    let packets = (0..100).flat_map(|seq| [Packet::nth(0, seq), Packet::nth(1, seq)]);
    let packets: Vec<_> = packets
        .filter(|it| it.stream == 1 || !(20..70).contains(&it.seq))
        .collect();
    let link = [STANDARD.announcement(), STANDARD.send(&packets)].concat();
    let terminal = Terminal::run(Scratch::new().with("link.bin", link), CAPTURE);
    let shows_rates = |stream: &str| {
        let rates = ["0 100 2.00k", "1 200 2.00k"].map(|it| format!("{stream}{it}"));
        terminal.after("2", &[&rates[0], &rates[1], "sample state"]);
    };
    shows_rates("stream ");
    terminal.view();
    shows_rates("stream_");
}
