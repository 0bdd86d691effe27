//! `stats`, Perfetto's export and Parquet in DuckDB give the same answers on one trace of our
//! emitter, which `design.v` drives in Icarus.

use serde_json::{Value, json};

use super::named;
use super::vcd::Waves;
use crate::scratch::{Scratch, assert_ends};

const CYCLE_NS: f64 = 1e9 / 48e6;

fn simulate() -> Scratch {
    let scratch = Scratch::new();
    scratch.simulate(include_str!("design.toml"), include_str!("design.v"));
    assert_ends(&scratch.run("capture --file link.bin -o trace"), 0, &[]);
    scratch
}

fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
fn assert_close(what: &str, found: f64, expected: &Value, tolerance: f64) {
    let error = (found / number(expected) - 1.0).abs();
    assert!(error <= tolerance, "{what}: {found}, and not {expected}");
}

/// What the judge found in a Perfetto trace.
struct Drawn(Vec<Value>);

impl Drawn {
    fn on(&self, track: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |it| it["track"] == track)
    }

    /// Those of the slices of this name.
    fn lengths(&self, track: &str, name: &str) -> Vec<i64> {
        let slices = self.on(track).filter(|it| it["name"] == name);
        let length = |it: &Value| it["end"].as_i64().unwrap() - it["time"].as_i64().unwrap();
        slices.map(length).collect()
    }

    /// The mean of a plot whose periods are all of one length.
    fn mean(&self, track: &str) -> f64 {
        let values: Vec<_> = self.on(track).map(|it| number(&it["value"])).collect();
        values.iter().sum::<f64>() / values.len() as f64
    }
}

#[test]
fn stats_perfetto_and_duckdb_agree_on_a_trace_of_the_emitter() {
    let scratch = simulate();
    let stats = scratch.stats("trace");
    let drawn = scratch.export("perfetto").judge("perfetto", &[]);
    let drawn = Drawn(drawn.as_array().unwrap().clone());
    let answers = scratch.export("parquet").ask(
        "sql",
        "parquet",
        &[
            "SELECT count(duration_ns), min(duration_ns), quantile_disc(duration_ns, 0.5),
             quantile_disc(duration_ns, 0.99), max(duration_ns), count_if(outcome = 'open'),
             count_if(outcome = 'cut_short'), count_if(outcome = 'unknown') FROM rd",
            "SELECT address, duration_ns, status_label FROM rd WHERE outcome = 'ended'",
            "SELECT sum(events_discarded) FROM hwtrace_losses",
            "SELECT max(total) * 48e6::DOUBLE / max(cycle) FROM bytes",
            "SELECT sum(beats) / max(cycle), sum(stalls) / max(cycle) FROM fifo",
            // A value holds until the next, a loss or the stream's end, unless it lies within a loss.
            &format!(
                "WITH loss AS (FROM hwtrace_losses WHERE stream = 'bus'),
             edge AS (
                 SELECT time_ns, value_label FROM phase WHERE NOT EXISTS
                     (FROM loss WHERE phase.time_ns > loss.time_ns AND phase.time_ns < until_ns)
                 UNION ALL SELECT time_ns, NULL FROM loss
                 UNION ALL SELECT {}, NULL),
             held AS (SELECT value_label,
                 lead(time_ns) OVER (ORDER BY time_ns, value_label) - time_ns AS ns FROM edge)
             SELECT value_label, sum(ns) / sum(sum(ns)) OVER () FROM held
             WHERE value_label IS NOT NULL GROUP BY value_label",
                drawn.on("bus/phase").last().unwrap()["end"]
            ),
            "SELECT min(data) FROM beat",
        ],
    );

    let rd = named(&stats["spans"], "rd");
    let keys = [
        "count",
        "min_ns",
        "p50_ns",
        "p99_ns",
        "max_ns",
        "open",
        "cut_short",
        "unknown",
    ];
    let expected = json!(keys.map(|key| &rd[key]));
    assert!(keys.iter().all(|key| number(&rd[key]) > 0.0), "{rd}");
    assert_eq!(answers[0][0], expected);
    let mut ns = drawn.lengths("bus/rd", "rd");
    ns.sort_unstable();
    let percentile = |percent: usize| ns[(ns.len() * percent).div_ceil(100).max(1) - 1];
    let count = |outcome| drawn.lengths("bus/rd", &format!("rd ({outcome})")).len();
    let (ranks, rest) = (
        [0, 50, 99, 100].map(percentile),
        ["open", "cut_short", "unknown"].map(count),
    );
    let found = json!([
        ns.len(),
        ranks[0],
        ranks[1],
        ranks[2],
        ranks[3],
        rest[0],
        rest[1],
        rest[2]
    ]);
    assert_eq!(found, expected);
    assert_eq!(
        json!(drawn.lengths("bus/rd", "rd (open)")),
        json!([rd["longest_open_ns"]])
    );
    // What they agree on is what the design did.
    for row in answers[1].as_array().unwrap() {
        let read = row[0].as_u64().unwrap();
        let ns = ((130 + 7 * (read % 5)) as f64 * CYCLE_NS).round() as u64;
        let status = if read % 7 == 0 { "error" } else { "okay" };
        assert_eq!(row, &json!([read, ns, status]));
    }

    assert!(number(&stats["events_discarded"]) > 0.0);
    assert_eq!(answers[2][0][0], stats["events_discarded"]);
    let losses = drawn.on("bus/events discarded");
    let discarded: f64 = losses.map(|it| number(&it["args"]["count"])).sum();
    assert_eq!(discarded, number(&stats["events_discarded"]));

    // The first period is shorter than the others by the cycle in which the reset ends.
    let rate = &named(&stats["counters"], "bytes")["per_second"];
    assert_close("SQL's rate", number(&answers[3][0][0]), rate, 1e-9);
    assert_close(
        "the rate",
        drawn.mean("samples/bytes.per_second"),
        rate,
        1e-4,
    );
    for (column, key) in ["utilisation", "stalled"].into_iter().enumerate() {
        let share = &named(&stats["handshakes"], "fifo")[key];
        assert_close(key, number(&answers[4][0][column]), share, 1e-9);
        assert_close(
            key,
            drawn.mean(&format!("samples/fifo.{key}")) / 100.0,
            share,
            1e-4,
        );
    }

    // The exports' times are whole nanoseconds, and the statistics count cycles.
    let held = |label| drawn.lengths("bus/phase", label).iter().sum::<i64>() as f64;
    let whole: f64 = ["idle", "busy", "done"].map(held).iter().sum();
    assert_eq!(answers[5].as_array().unwrap().len(), 3);
    for row in answers[5].as_array().unwrap() {
        let label = row[0].as_str().unwrap();
        let share = &named(&stats["states"], "phase")["shares"][label];
        assert_close(label, number(&row[1]), share, 5e-4);
        assert_close(label, held(label) / whole, share, 5e-4);
    }

    // A wide field is one value in every format.
    let first = "0x800000000000000005";
    assert_eq!(answers[6][0][0], first);
    assert_eq!(drawn.on("bus/beat").next().unwrap()["args"]["data"], first);
    let text = |path| std::fs::read_to_string(scratch.path(path)).unwrap();
    scratch.export("csv").export("jsonl");
    assert!(text("csv/beat.csv").contains(&format!(",{first}\n")));
    assert!(text("jsonl").contains(&format!(r#"{{"data":"{first}"}}"#)));
    let changes = Waves::of(scratch.export("vcd")).changes("bus.beat_data");
    assert!(
        changes.contains(&format!(":{} ", 1_u128 << 71 | 5)),
        "{changes}"
    );
    assert!(text("vcd").contains(" beat_data [71:0] $end"));
}
