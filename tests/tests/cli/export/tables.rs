//! CSV, Parquet and JSON Lines, as DuckDB reads them.

use std::collections::HashMap;
use std::fs;

use hwtrace_tests::babeltrace;
use serde_json::{Value, json};

use super::sample::{self, Sample};
use super::{FIXTURES, assert_is_printed, project, times};
use crate::scratch::{Scratch, assert_ends};

#[test]
fn tables_hold_each_event_that_babeltrace_prints() {
    for fixture in FIXTURES {
        let scratch = Scratch::with_fixture(fixture);
        let events = babeltrace::read(scratch.path("trace")).events;
        let times = times(&scratch.path("trace"));
        for format in ["csv", "parquet"] {
            let tables = scratch.export(format).judge(format, &[]);
            let mut rows: HashMap<_, _> = (tables.as_object().unwrap().iter())
                .map(|(name, table)| (name.as_str(), table["rows"].as_array().unwrap().iter()))
                .collect();
            for (event, time) in events.iter().zip(&times) {
                let row = rows.get_mut(&*event.name).unwrap().next().unwrap();
                assert_eq!(row["run"], "run-00000");
                assert_row(row, row, event, *time);
            }
            rows.retain(|&name, _| events.iter().any(|event| event.name == name));
            assert!(rows.values().all(|rest| rest.len() == 0), "{format}");
        }
    }
}

#[test]
fn lines_hold_each_event_that_babeltrace_prints_in_its_order() {
    for fixture in FIXTURES {
        let scratch = Scratch::with_fixture(fixture);
        let events = babeltrace::read(scratch.path("trace")).events;
        let mut lines = scratch.export("jsonl").judge("jsonl", &[]);
        let lines = lines.as_array_mut().unwrap();
        lines.retain(|line| line["loss"].is_null());
        assert_eq!(lines.len(), events.len());
        for ((line, event), time) in lines.iter().zip(&events).zip(times(&scratch.path("trace"))) {
            assert_eq!(line["event"], event.name);
            assert_row(line, &line["fields"], event, time);
        }
    }
}

#[track_caller]
fn assert_row(row: &Value, fields: &Value, event: &babeltrace::Event, time: i64) {
    assert_eq!(
        (&row["time_ns"], &row["cycle"]),
        (&json!(time), &json!(event.cycle))
    );
    for (name, text) in &event.fields {
        match fields[name].as_str().filter(|_| text.starts_with('[')) {
            Some(list) => assert_is_printed(&serde_json::from_str(list).unwrap(), text),
            None => assert_is_printed(&fields[name], text),
        }
        assert_eq!(fields[format!("{name}_label")].as_str(), event.label(name));
    }
}

#[test]
fn extreme_values_survive() {
    let scratch = sample::extremes().scratch();
    let mut expected = json!({
        "big": u64::MAX, "small": i64::MIN, "word": u32::MAX, "single": 0.5, "low": "-Infinity",
        "text": sample::TEXT, "cycle": 3, "outer.a": 4, "outer.inner.b": -5, "n": 2,
        "list": [u64::MAX - 1, 1], "none": [], "tag": 1, "tag_label": "two",
        "choice": { "two": "hi" },
    });
    let lines = scratch.export("jsonl").judge("jsonl", &[]);
    assert_eq!(lines[0]["fields"], expected);

    let differences = json!({
        "time_ns": 5000, "cycle": 5, "run": ".", "stream": "main", "cycle_2": 3, "low": "-inf",
        "choice": r#"{"two":"hi"}"#,
    });
    let differences = differences.as_object().unwrap().clone();
    expected.as_object_mut().unwrap().extend(differences);
    let table = &scratch.export("parquet").judge("parquet", &[])["all"];
    assert_eq!(table["rows"], json!([expected]));
    let columns = [
        "cycle", "big", "word", "n", "single", "text", "list", "choice",
    ];
    assert_eq!(
        json!(columns.map(|column| &table["types"][column])),
        json!([
            "BIGINT",
            "UBIGINT",
            "BIGINT",
            "INTEGER",
            "FLOAT",
            "VARCHAR",
            "UBIGINT[]",
            "JSON"
        ])
    );

    for list in ["list", "none"] {
        expected[list] = expected[list].to_string().into();
    }
    let table = &scratch.export("csv").judge("csv", &[])["all"];
    assert_eq!(table["rows"], json!([expected]));
}

#[test]
fn losses_have_their_own_rows() {
    let scratch = sample::sources().scratch();
    let loss = |since: u64, discarded: Option<u64>, lost: Option<u64>| {
        json!({ "time_ns": since, "until_ns": since + 10_000, "run": ".", "stream": "main",
                "events_discarded": discarded, "packets_lost": lost })
    };
    let expected = json!([loss(40_000, Some(7), None), loss(70_000, None, Some(2))]);
    for format in ["csv", "parquet"] {
        let tables = scratch.export(format).judge(format, &["hwtrace_losses"]);
        assert_eq!(tables["hwtrace_losses"]["rows"], expected);
    }
    assert_eq!(
        scratch.export("jsonl").judge("jsonl", &[])[12],
        json!({ "time_ns": 40_000, "run": ".", "stream": "main",
                "loss": { "until_ns": 50_000, "events_discarded": 7, "packets_lost": null } })
    );
}

#[test]
fn each_span_has_a_row_whose_integers_pandas_keeps_beside_nulls() {
    let scratch = sample::reads().scratch();
    let columns = [
        "time_ns",
        "cycle",
        "until_ns",
        "end_cycle",
        "duration_ns",
        "outcome",
        "tag",
        "address",
        "status_label",
    ];
    let expected = json!([
        [5000, 5, 9000, 9, 4000, "ended", 1, 8, "okay"],
        [
            12_000,
            12,
            61_000,
            61,
            49_000,
            "ended",
            2,
            u64::MAX - 1,
            "error"
        ],
        [14_000, 14, 70_000, null, null, "cut_short", 3, 24, null],
        [null, null, 97_000, 97, null, "unknown", 4, null, "okay"],
    ]);
    for format in ["csv", "parquet"] {
        let tables = scratch.export(format).judge(format, &["rd"]);
        assert_eq!(project(&tables["rd"]["rows"], &columns), expected);
    }
    let frames = scratch.ask("pandas", "parquet", &["rd", "fault"]);
    assert_eq!(
        frames["rd"]["address"],
        json!(["UInt64", [8, u64::MAX - 1, 24, null]])
    );
    assert_eq!(frames["rd"]["cycle"], json!(["Int64", [5, 12, 14, null]]));
    assert_eq!(frames["fault"]["cycle"], json!(["int64", [20, 60, 72, 90]]));

    let mut lines = scratch.export("jsonl").judge("jsonl", &[]);
    (lines.as_array_mut().unwrap()).retain(|line| line.get("duration_ns").is_some());
    assert_eq!(
        project(&lines, &["event", "span", "duration_ns"]),
        json!([
            ["rd_end", "rd", 4000],
            ["rd_end", "rd", 49_000],
            ["rd_end", "rd", null]
        ])
    );
}

#[test]
fn an_end_on_another_clock_has_its_duration_even_as_a_window_closes() {
    let other = "stream { id = 1; packet.context := struct { u64 content_size; u64 packet_size;
        time timestamp_begin; time timestamp_end; u64 packet_seq_num; u64 events_discarded; };
        event.header := struct { u16 id; time timestamp; }; };
        event { id = 0; stream_id = 1; name = job_end; };";
    let packet = |stream: u8, cycles: &[u64]| {
        let bits = 8 * (53 + 10 * cycles.len() as u64);
        let context = [bits, bits, 0, 99_999, 0, 0].map(u64::to_le_bytes);
        let event = |cycle: &u64| [&[0, 0][..], &cycle.to_le_bytes()].concat();
        let head = [
            &0xC1FC_1FC1_u32.to_le_bytes()[..],
            &[stream],
            context.as_flattened(),
        ];
        [head.concat(), cycles.iter().flat_map(event).collect()].concat()
    };
    let sample = Sample::new([("job_begin", "")])
        .with("u32 magic;", "u32 magic; u8 stream_id;")
        .with("stream {", &format!("{other} stream {{ id = 0;"))
        .with("id = 0; name = \"", "id = 0; stream_id = 0; name = \"")
        .with("env {", r#"env { hwtrace_kind_job = "span";"#)
        .with(
            "env {",
            "env { hwtrace_stream_0_late_min_ns = 0; hwtrace_stream_0_late_max_ns = 2000;",
        );
    // There are enough for the text to be written out between an end and its pairing.
    let begins: Vec<_> = (0..3000).map(|job| 20 * job).collect();
    let ends: Vec<_> = (0..3000).map(|job| 20 * job + job % 17).collect();
    let scratch = sample.scratch().with("trace/stream", packet(0, &begins));
    let scratch = scratch.with("trace/other", packet(1, &ends));
    let durations: Value = (0..3000).map(|job| json!([job % 17 * 1000])).collect();
    for options in ["jsonl", "jsonl --around job --before 1us"] {
        let mut lines = scratch.export(options).judge("jsonl", &[]);
        (lines.as_array_mut().unwrap()).retain(|line| line["event"] == "job_end");
        assert!(project(&lines, &["duration_ns"]) == durations, "{options}");
    }
    // Some of these windows open while an end of the one before still waits.
    let tables = scratch
        .export("csv --around job --before 2us")
        .judge("csv", &["job"]);
    assert!(project(&tables["job"]["rows"], &["duration_ns"]) == durations);
}

#[test]
fn a_cycle_that_no_signed_number_holds_is_null_in_parquet() {
    let cycles = [(1 << 63) - (1 << 20), 1 << 63];
    let sample = Sample::new([("tick", "")]).with("freq = 1000000", "freq = 4000000000");
    let scratch = (sample.packet(cycles, &cycles.map(|it| (it, "tick", &[][..])))).scratch();
    for (format, last) in [("csv", Some(cycles[1])), ("parquet", None)] {
        let rows = &scratch.export(format).judge(format, &[])["tick"]["rows"];
        assert_eq!(project(rows, &["cycle"]), json!([[cycles[0]], [last]]));
    }
}

#[test]
fn no_cell_is_a_formula_and_dropping_an_apostrophe_gives_the_text_back() {
    let texts = ["=1+1", "+1", "-x", "@SUM(A1)", "\t=1", " =1", "'tis", "＝1"];
    let texts = [&texts[..], &["a=b", ""]].concat();
    let fields: Vec<_> = texts.iter().map(|text| format!("{text}\0\x7f")).collect();
    let events: Vec<_> = fields.iter().map(|it| (1, "log", it.as_bytes())).collect();
    let declarations = r#"string text; enum : u8 { "=cmd()" = 127 } level;"#;
    let sample = Sample::new([("log", declarations)]).packet([0, 9], &events);
    let tables = sample.scratch().export("csv").judge("csv", &[]);
    for (index, text) in texts.iter().enumerate() {
        let (row, guard) = (
            &tables["log"]["rows"][index],
            if index < 8 { "'" } else { "" },
        );
        assert_eq!(row["text"], format!("{guard}{text}"));
        assert_eq!(row["level_label"], "'=cmd()");
    }
}

#[test]
fn no_name_leads_out_of_the_folder_or_onto_another_table() {
    let long = "x".repeat(300);
    let names = ["../up", "a/b", "a:b", "A_B", "hwtrace_losses", &long];
    let events = names.map(|name| (1, name, &[][..]));
    let sample = Sample::new(names.map(|name| (name, ""))).packet([0, 9], &events);
    let scratch = sample.scratch();
    for format in ["csv", "parquet"] {
        let output = scratch.run(&format!("export trace -f {format} -o {format}"));
        assert_ends(&output, 0, &["\"a:b\"", "goes to a_b_2"]);
        let tables = scratch.judge(format, &[]);
        let tables = tables.as_object().unwrap();
        let expected = ["A_B_3", "a_b", "a_b_2", "event____up", "hwtrace_losses_2"];
        let mut found: Vec<_> = tables.keys().collect();
        found.sort();
        assert_eq!(found, [&expected[..], &[&long[..120]]].concat());
        assert!(tables.values().all(|it| it["rows"][0]["cycle"] == 1));
    }
    assert_eq!(fs::read_dir(scratch.path(".")).unwrap().count(), 3);
}

#[test]
fn runs_share_a_table_unless_its_fields_have_changed() {
    let run = |fields, cycle, value: &[u8]| {
        Sample::new([("tick", fields)]).packet([cycle, cycle], &[(cycle, "tick", value)])
    };
    let scratch = run("u8 a;", 1, &[7]).add_to(Scratch::new(), "trace/run-00000");
    let scratch = run("u8 a;", 2, &[8]).add_to(scratch, "trace/run-00001/part-00003");
    let scratch = run("u16 a;", 3, &[0, 1]).add_to(scratch, "trace/run-00002");
    let tables = scratch.export("parquet").judge("parquet", &[]);
    let found = |table: &str| -> Value {
        let rows = tables[table]["rows"].as_array().unwrap().iter();
        rows.map(|row| json!([row["run"], row["a"]])).collect()
    };
    assert_eq!(found("tick"), json!([["run-00000", 7], ["run-00001", 8]]));
    assert_eq!(found("tick_2"), json!([["run-00002", 256]]));
}

/// The first row group is written while `log` is the only table, and its part stays open. The
/// second closes it, since by then the tables are many.
#[test]
fn row_groups_and_parts_are_read_as_one_table_and_tables_need_no_descriptors() {
    let names: Vec<_> = (0..2100).map(|index| format!("e{index}")).collect();
    let classes = names.iter().map(|name| (name.as_str(), ""));
    let mut sample = Sample::new(classes.chain([("log", "string text; u8 n;")]));
    let logs = |sample: Sample, counts: std::ops::Range<u8>| {
        counts.fold(sample, |sample, n| {
            let (cycle, fields) = (n.into(), [vec![b'a' + n; 1 << 20], vec![0, n]].concat());
            sample.packet([cycle, cycle], &[(cycle, "log", &fields)])
        })
    };
    let events: Vec<_> = names.iter().map(|it| (12, it.as_str(), &[][..])).collect();
    sample = logs(logs(sample, 0..12).packet([12, 12], &events), 12..25);
    let scratch = sample.scratch();

    let mut shell = std::process::Command::new("sh");
    shell.args([
        "-c",
        "ulimit -n 32; exec \"$0\" export trace -f parquet -o parquet",
    ]);
    shell.arg(hwtrace_tests::program::path("hwtrace"));
    let output = shell.current_dir(scratch.path(".")).output().unwrap();
    assert_ends(&output, 0, &["2,125 events"]);
    let parts = fs::read_dir(scratch.path("parquet/log")).unwrap();
    assert_eq!(parts.count(), 2);
    let tables = scratch.judge("parquet", &["log", "e2099"]);
    assert_eq!(tables["e2099"]["rows"][0]["cycle"], 12);
    let rows = tables["log"]["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 25);
    for (n, row) in (0_u8..).zip(rows) {
        let text = char::from(b'a' + n).to_string().repeat(1 << 20);
        assert!(row["n"] == n && row["text"] == text, "row {n}");
    }
}
