//! VCD, after GTKWave's converters have made it an FST and a VCD again.

use std::collections::{BTreeMap, HashMap};
use std::process::Command;

use hwtrace_tests::babeltrace;

use super::sample::{self, Sample};
use super::{printed, times};
use crate::scratch::{Scratch, assert_ends};

/// For each signal, its values by their times in picoseconds.
pub struct Waves(HashMap<String, BTreeMap<i64, String>>);

impl Waves {
    pub fn of(scratch: &Scratch) -> Self {
        let run = |program, arguments: &[&str]| {
            let mut command = Command::new(program);
            let output = command.args(arguments).current_dir(scratch.path("."));
            let output = output.output().expect("GTKWave is installed");
            assert!(
                output.status.success() && output.stderr.is_empty(),
                "{output:?}"
            );
            String::from_utf8(output.stdout).unwrap()
        };
        run("vcd2fst", &["vcd", "fst"]);
        let text = run("fst2vcd", &["fst"]);
        let (head, body) = text.split_once("$enddefinitions").unwrap();
        let unit = head
            .split_once("$timescale")
            .unwrap()
            .1
            .split_whitespace()
            .next();
        let (count, unit) = unit.unwrap().split_at(unit.unwrap().len() - 2);
        let step_ps = count.parse::<i64>().unwrap() * if unit == "ns" { 1000 } else { 1 };
        let (mut names, mut scope) = (HashMap::new(), "");
        for line in head.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["$scope", _, name, _] => scope = name,
                ["$var", _, _, code, name, ..] => _ = names.insert(code, format!("{scope}.{name}")),
                _ => {}
            }
        }
        let (mut waves, mut now) = (HashMap::<_, BTreeMap<_, _>>::new(), 0);
        for line in body.lines().skip(1).filter(|line| !line.starts_with('$')) {
            let (value, code) = match (line.split_at(1), line.rsplit_once(' ')) {
                (("#", time), _) => {
                    now = time.parse::<i64>().unwrap() * step_ps;
                    continue;
                }
                (("b", _), Some((bits, code))) => {
                    let number = u128::from_str_radix(&bits[1..], 2);
                    (number.map_or("x".into(), |it| it.to_string()), code)
                }
                (_, Some((text, code))) => (text[1..].to_owned(), code),
                ((level, code), None) => (level.to_owned(), code),
            };
            let wave = waves.entry(names[code].clone()).or_default();
            wave.insert(now, value);
        }
        Self(waves)
    }

    /// At the end of this nanosecond.
    #[track_caller]
    fn at(&self, signal: &str, time: i64) -> &str {
        let mut earlier = self.0.get(signal).expect(signal).range(..(time + 1) * 1000);
        earlier.next_back().unwrap().1
    }

    /// Each change as `microsecond:value`.
    #[track_caller]
    pub fn changes(&self, signal: &str) -> String {
        let mut changes: Vec<_> = self.0.get(signal).expect(signal).iter().collect();
        changes.dedup_by_key(|(_, value)| *value);
        let show = |(&time, value): (&i64, _)| format!("{}:{value}", time as f64 / 1e6);
        changes.into_iter().map(show).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn signals_have_the_values_that_babeltrace_prints() {
    let scratch = Scratch::with_fixture("trace-1-emitter");
    let (waves, trace) = (Waves::of(scratch.export("vcd")), scratch.path("trace"));
    let dump = std::fs::read_to_string(scratch.path("vcd")).unwrap();
    let date = Command::new("date")
        .args(["+%s%N", "-d", dump.split(' ').nth(1).unwrap()])
        .output();
    let zero: i64 = String::from_utf8(date.unwrap().stdout)
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    for (event, time) in babeltrace::read(&trace).events.iter().zip(times(&trace)) {
        let scope = match event.name.as_str() {
            "submit" | "reject" | "grant" | "waiting" => "queues",
            _ => "bus",
        };
        let value = |field: &str| waves.at(&format!("{scope}.{}_{field}", event.name), time - zero);
        for (field, text) in &event.fields {
            // The only signed field has 16 bits.
            let number = printed(text).as_i64().unwrap();
            let bits = if number < 0 { number + 65536 } else { number };
            assert_eq!(value(field), bits.to_string(), "{event:?}");
            if let Some(label) = event.label(field) {
                assert_eq!(value(&format!("{field}_label")), label);
            }
        }
        assert!(event.fields[0].0 == "total" || value("valid") == "1");
    }
}

#[test]
fn all_is_unknown_across_a_loss_and_until_it_is_told_again() {
    let waves = Waves::of(sample::sources().scratch().export("vcd"));
    for (signal, changes) in [
        ("hwtrace_loss", "0:0 40:1 50:0 70:1 80:0 100:x"),
        ("mode", "0:x 2:0 20:1 40:x 60:1 70:x 95:9 100:x"),
        (
            "mode_label",
            "0:x 2:idle 20:busy 40:x 60:busy 70:x 95:\\040 100:x",
        ),
        ("bytes_total", "0:x 40:9223372036854775806 41:x"),
        ("depth_min", "0:x 22:253 40:x"),
        ("fault_code", "0:x 32:1 33:2 40:x 90:3 100:x"),
        (
            "fault_valid",
            "0:0 32:1 34:0 40:x 50:0 70:x 80:0 90:1 91:0 100:x",
        ),
        ("dma_open", "0:x 10:1 12:2 14:1 16:0 30:1 40:x"),
    ] {
        assert_eq!(
            waves.changes(&format!("main.{signal}")),
            changes,
            "{signal}"
        );
    }
}

#[test]
fn a_signal_goes_on_in_the_next_run_and_is_unknown_between() {
    let run = |cycle, value| {
        let sample = Sample::new([("level", "u8 value;")]);
        sample.packet([cycle, cycle + 5], &[(cycle, "level", &[value])])
    };
    let scratch = run(0, 1).add_to(Scratch::new(), "trace/run-00000");
    let scratch = run(20, 2).add_to(scratch, "trace/run-00001");
    let waves = Waves::of(scratch.export("vcd"));
    assert_eq!(waves.changes("main.level"), "0:1 5:x 20:2 25:x");
}

#[test]
fn within_a_loss_and_between_windows_a_value_holds_no_longer_than_it_is_known() {
    let scratch = sample::reads().scratch();
    let waves = Waves::of(scratch.export("vcd"));
    assert_eq!(
        waves.changes("main.fault_code"),
        "0:x 20:1 70:x 72:2 73:x 90:2 91:x"
    );
    let waves = Waves::of(scratch.export("vcd --around fault.code==1 --before 2us --after 2us"));
    assert_eq!(
        waves.changes("main.mode_label"),
        "0:x 18:busy 22:x 58:idle 62:x"
    );
    assert_eq!(
        waves.changes("main.fault_valid"),
        "0:x 18:0 20:1 21:0 22:x 58:0 60:1 61:0 62:x"
    );
}

/// Streams are merged by nanoseconds, so within one the second stream's events come too late.
#[test]
fn every_cycle_of_every_stream_has_a_step_of_its_own() {
    const CYCLES: u64 = 9000;
    let values: Vec<_> = (0..CYCLES).map(u64::to_le_bytes).collect();
    let events: Vec<_> = (0..)
        .zip(&values)
        .map(|(at, it)| (at, "tick", &it[..]))
        .collect();
    for (hz, unit) in [
        (1_000_000_000, "1ns"),
        (2_000_000_000, "100ps"),
        (3_000_000_000, "1ps"),
    ] {
        let sample = || {
            let sample = Sample::new([("tick", "u64 n;")]).with("1000000", &hz.to_string());
            sample.packet([0, CYCLES], &events)
        };
        let scratch = sample().add_to(sample().add_to(Scratch::new(), "trace/a"), "trace/b");
        let output = scratch.run("export trace -f vcd -o vcd");
        assert!(
            !String::from_utf8(output.stderr)
                .unwrap()
                .contains("warning")
        );
        let dump = std::fs::read_to_string(scratch.path("vcd")).unwrap();
        assert!(dump.contains(&format!("$timescale {unit} $end")));
        let waves = Waves::of(&scratch);
        for signal in ["a_main.tick_n", "b_main.tick_n"] {
            let step = |n: u64| ((n * 1_000_000_000_000 / hz) as i64, n.to_string());
            let mut expected: BTreeMap<_, _> = (0..CYCLES).map(step).collect();
            expected.insert(step(CYCLES).0, "x".into());
            assert!(waves.0[signal] == expected, "{signal} at {hz} Hz");
        }
    }
}

#[test]
fn extreme_values_survive() {
    let waves = Waves::of(sample::extremes().scratch().export("vcd"));
    let text = r#"a\040\"b\",\n\\\040\033[0m\357\277\275"#;
    for (field, value) in [
        ("big", u64::MAX.to_string().as_str()),
        ("small", &(1_u64 << 63).to_string()),
        ("single", "0.5"),
        ("low", "-inf"),
        ("text", text),
        ("outer_inner_b", "251"),
        ("list", "[18446744073709551614,1]"),
    ] {
        assert_eq!(waves.at(&format!("main.all_{field}"), 5000), value);
    }
}

#[test]
fn names_stay_names_and_a_step_back_is_warned_of() {
    let name = "1 $end\n#9";
    let sample = Sample::new([(name, "u8 a;"), ("1__end__9", "u8 a;")]);
    let events = [(5, name, &[1][..]), (4, "1__end__9", &[2])];
    let scratch = sample.packet([0, 9], &events).scratch();
    let output = scratch.run("export trace -f vcd -o vcd");
    assert_ends(&output, 0, &["time steps back", "1 event too late"]);
    let waves = Waves::of(&scratch);
    assert_eq!(waves.changes("main._1__end__9_a"), "0:x 5:1 9:x");
    assert_eq!(waves.changes("main._1__end__9_a_2"), "0:x 5:2 9:x");
}
