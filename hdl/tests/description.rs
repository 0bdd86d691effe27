//! Descriptions as people type them, and what they are told when one is wrong.

use hwtrace_hdl::{Description, generate};

const NIC: &str = include_str!("fixtures/nic.toml");

const STEERED: &str = include_str!("fixtures/steered.toml");
const CONDITION: &str = "descriptor.status == crc_error";

fn edited(from: &str, to: &str) -> String {
    replaced(NIC, from, to)
}

fn replaced(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from}");
    text.replacen(from, to, 1)
}

/// `clean` with one edit must be refused at the line edited.
#[track_caller]
fn assert_refused(clean: &str, (from, to, cause, help): (&str, &str, &str, &str)) {
    let text = replaced(clean, from, to);
    let message = Description::parse(&text).unwrap_err().to_string();
    let last_edited = to.lines().last().unwrap();
    let (index, line) = (1..)
        .zip(text.lines())
        .zip(clean.lines())
        .find(|((_, line), old)| line != old && line.contains(last_edited))
        .unwrap()
        .0;
    for part in [cause, help, &format!("{index} | {line}")] {
        assert!(message.contains(part), "no {part:?} in\n{message}");
    }
}

#[test]
fn every_spelling_gives_the_same_files() {
    let spellings: [(&str, &[&str]); 10] = [
        (
            "\"100MHz\"",
            &[
                "'100 mhz'",
                "100_000_000",
                "1e8",
                "'0.1GHz'",
                "' 100M '",
                "0x5f5e100",
            ],
        ),
        ("\"4KiB\"", &["4096", "'4 kb'", "'4K'", "'4096 bytes'"]),
        (
            "\"10ms\"",
            &["'0.01 S'", "'10000\u{b5}s'", "'1_000_000 cycles'"],
        ),
        ("\"1s\"", &["true", "'1000MS'"]),
        ("\"axis\"", &["'AXIS'"]),
        (
            "\"i12\"",
            &["'I12'", "'i12', base = 10", "'i12', base = 'Decimal'"],
        ),
        ("width = 8", &["width = '8'", ""]),
        ("control = false", &["control = 'False'", ""]),
        ("flush = \"10ms\"\nannounce = \"1s\"", &[""]),
        ("[[stream]]", &["[stream]"]),
    ];
    let edits = spellings
        .iter()
        .flat_map(|(from, all)| all.iter().map(|to| edited(from, to)));
    let saved = [NIC.replace('\n', "\r\n"), format!("\u{feff}{NIC}")];
    let clean = generate(&Description::parse(NIC).unwrap());
    for text in edits.chain(saved) {
        assert!(
            generate(&Description::parse(&text).unwrap()) == clean,
            "{text}"
        );
    }
}

#[test]
fn a_refusal_shows_the_line_and_what_to_try() {
    let uart = "type = 'uart'\nbaud = 12_000_000";
    let refusals = [
        (
            "clock =",
            "clok =",
            "unknown key `clok`",
            "did you mean `clock`?",
        ),
        (
            "width = 8",
            "baud = 9600",
            "unknown key `baud`",
            "`type`, `width`",
        ),
        (
            "\"axis\"",
            "'axi'",
            "unknown link type",
            "did you mean `axis`?",
        ),
        (
            "width = 8",
            "width = 16",
            "no such width",
            "8, 32, 64 or 128",
        ),
        (
            "type = \"axis\"\nwidth = 8",
            uart,
            "4.2% off",
            "try baud = 6000000",
        ),
        ("\"100MHz\"", "100MHz", "quoted", "straight quotes"),
        ("\"100MHz\"", "'100,5MHz'", "not a number", "\"100MHz\""),
        ("\"100MHz\"", "“100MHz”", "quoted", "U+201C"),
        ("clock =", "clock\u{a0}=", "key", "U+00A0"),
        ("\"100MHz\"", "-5", "not a number", "\"100MHz\""),
        ("\"100MHz\"", "0", "out of range", "1 Hz to 10 GHz"),
        ("\"4KiB\"", "'1e30'", "out of range", "16 MiB"),
        ("\"4KiB\"", "'4 words'", "the unit `words`", "\"4KiB\""),
        ("\"1ms\"", "1000", "needs a unit", "\"500 cycles\""),
        ("\"1ms\"", "'1ns'", "out of range", "from one cycle"),
        ("false", "'maybe'", "on or off", "true or false"),
        ("\"i12\"", "'int12_t'", "unknown type", "\"i12\"?"),
        ("\"i12\"", "'logic [11:0]'", "no range", "\"u12\""),
        ("\"i12\"", "'u2', labels = 'a, b'", "or several", "a list"),
        ("\"i12\"", "'i65[2]'", "unknown type", "\"i64[2]\"?"),
        ("\"i12\"", "'u8[0]'", "unknown type", "\"u8[1]\"?"),
        ("\"i12\"", "'u8', base = 7", "unknown base", "\"hex\""),
        ("\"u2\"", "'u2[2]'", "takes no labels", "of its own"),
        ("step = \"u4\"", "step = 'u65'", "one integer", "\"u64\""),
        (
            "width = 8",
            "packet = 1001",
            "multiple of 8",
            "packet = 1008",
        ),
        (
            "width = 8",
            "packet = 128",
            "needs packets of 200 bytes",
            "packet = 256",
        ),
        ("width = 8", "max_packet = 100", "at least 192", "1472"),
        (
            "width = 8",
            "packet = 512\nmax_packet = 512",
            "already gives",
            "keep",
        ),
        (
            "buffer = \"4KiB\"",
            "at_once = 0",
            "from 1 to 256",
            "at_once = 1",
        ),
        ("\"i12\"", "'string'", "unknown type", "\"text[24]\"?"),
        ("\"i12\"", "'text[300]'", "unknown type", "\"text[256]\"?"),
        ("\"i12\"", "'text[3]', base = 16", "has no base", "leave"),
        (
            "\"i12\"",
            "'u4', labels = { 0x80 = 'a' }",
            "is for 128",
            "widen",
        ),
        (
            "\"i12\"",
            "'u4', labels = { idle = 0 }",
            "not a number",
            "comes first",
        ),
        (
            "\"i12\"",
            "'u4', labels = { 1 = 'a', 0x1 = 'b' }",
            "already has",
            "one of",
        ),
        ("step = \"u4\"", "step = 'i4'", "only counts up", "\"u4\""),
        ("\"u2\"", "'i2'", "label is for 2", "widen"),
        ("\"ok\"", "\"a\\nb\"", "control character", "printable"),
        (
            "\"queue\"",
            "'rx-queue'",
            "Verilog cannot take",
            "\"rx_queue\"",
        ),
        ("\"queue\"", "7", "needs text", "quotes"),
        (
            "\"queue\"",
            "'valid'",
            "`descriptor_valid` is already",
            "\"valid2\"",
        ),
        (
            "\"credit\"",
            "'queue'",
            "`descriptor_queue` is already",
            "\"queue2\"",
        ),
        (
            "\"rx_bytes\"",
            "'descriptor'",
            "the name of a source",
            "another name",
        ),
        ("\"nic_trace\"", "'logic'", "a keyword", "\"logic2\""),
        (
            "\"nic_trace\"",
            "'m_axis_tlast'",
            "own ports",
            "another name",
        ),
    ];
    for refusal in refusals {
        assert_refused(NIC, refusal);
    }
}

#[test]
fn every_spelling_of_a_trigger_and_a_clock_gives_the_same_files() {
    let spellings = [
        (CONDITION, " descriptor.status='crc_error' "),
        (CONDITION, "descriptor . status==0B01"),
        (CONDITION, "descriptor && descriptor.status == 1"),
        ("\"156.25MHz\"", "156_250_000"),
        ("\"5ms\"", "'500000 Cycles'"),
        ("control = true", "control = 'ON'"),
        ("name = \"dma\"", "name = 'dma'\nhistory = 'Yes'"),
    ];
    let clean = generate(&Description::parse(STEERED).unwrap());
    for (from, to) in spellings {
        let description = Description::parse(&replaced(STEERED, from, to)).unwrap();
        assert!(generate(&description) == clean, "{to}");
    }
}

#[test]
fn what_a_clock_a_trigger_or_a_control_channel_rules_out_is_refused() {
    let refusals = [
        ("\"156.25MHz\"", "'800MHz'", "under 8 times", "at the top"),
        ("2000000", "50_000_000", "4 cycles", "baud = 25000000"),
        ("after", "aftr", "unknown key", "`after`?"),
        ("\"samples\"", "'hwtrace'", "own stream", "another name"),
        ("\"bus\"", "'hwtrace_trigger'", "own events", "another name"),
        ("\"steered\"", "'uart_rx'", "own ports", "another name"),
    ];
    for refusal in refusals {
        assert_refused(STEERED, refusal);
    }
    let history = (
        "buffer = \"4KiB\"",
        "history = true",
        "needs a trigger",
        "[trigger]",
    );
    assert_refused(NIC, history);
}

#[test]
fn what_is_missing_or_past_a_limit_is_named() {
    let events: String = (0..255)
        .map(|n| format!("[[stream.event]]\nname = 'e{n}'\n"))
        .collect();
    let cases = [
        (String::new(), "`name` is missing"),
        (edited("period = \"1ms\"", ""), "`period` is missing"),
        (
            NIC[..NIC.find("[[stream]]").unwrap()].into(),
            "there is no stream",
        ),
        (
            format!("{NIC}[[stream]]\nname = 'b'"),
            "stream `b` has no source",
        ),
        (format!("{NIC}{events}"), "at most 256 kinds of event"),
        (
            format!("{NIC}[[stream.span]]\nname = 'a'\n[[stream.event]]\nname = 'a_end'"),
            "`a_end` is already an event of `a`",
        ),
        (
            format!("{NIC}[[stream.state]]\nname = 'wire'\ntype = 'u1'"),
            "a keyword",
        ),
        (
            format!("{NIC}[[stream.state]]\nname = 'rst'\ntype = 'u1'"),
            "own ports",
        ),
        (
            format!("{NIC}[[stream.handshake]]\nname = 'a'\nperiod = '1s'\ntimeout = '1h'"),
            "at most 4294967295 cycles",
        ),
        (NIC.repeat(3000), "at most 1 MiB"),
    ];
    for (text, cause) in cases {
        let message = Description::parse(&text).unwrap_err().to_string();
        assert!(message.contains(cause), "no {cause:?} in\n{message}");
    }
}

#[test]
fn a_damaged_description_is_refused_or_generated_without_a_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for clean in [Description::EXAMPLE, STEERED].repeat(750) {
        let mut text: Vec<char> = clean.chars().collect();
        let at = rng.usize(..text.len());
        let end = (at + rng.usize(..4)).min(text.len());
        text.splice(
            at..end,
            rng.choice(
                "\"'[]{}=,.\n\r\0#_-09e&<é“\u{feff}"
                    .chars()
                    .collect::<Vec<_>>(),
            ),
        );
        text.truncate(if rng.u8(..10) == 0 {
            at + 1
        } else {
            usize::MAX
        });
        match Description::parse(&String::from_iter(text)) {
            Ok(description) => accepted += usize::from(!generate(&description).files.is_empty()),
            Err(error) => assert!(error.to_string().contains("help: ")),
        }
    }
    assert!((100..1400).contains(&accepted), "{accepted}");
}
