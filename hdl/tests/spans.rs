//! What a span's keys make of the ports, the metadata and the budget, and which are refused.

use hwtrace_ctf::Metadata;
use hwtrace_hdl::{Description, Generated, generate};

/// The span `job` has `keys`. The streams `main` and `near` are on `clk`, and `far` is not.
fn description(keys: &str) -> String {
    format!(
        "name = 't'\nclock = '100MHz'\ncontrol = true\nlink = {{ type = 'axis' }}
         [[stream]]\nname = 'main'
         [[stream.span]]\nname = 'job'\n{keys}
         [[stream]]\nname = 'near'\nevent = {{ name = 'tick' }}
         [[stream]]\nname = 'far'\nclock = '25MHz'\nevent = {{ name = 'tock' }}"
    )
}

fn generated(text: &str) -> Generated {
    generate(&Description::parse(text).unwrap())
}

fn metadata(generated: &Generated) -> &str {
    &generated.files.last().unwrap().text
}

/// Each event of `job`, as its stream's id, its name and its fields' names.
fn events(generated: &Generated) -> Vec<String> {
    let model = Metadata::from_tsdl(metadata(generated)).unwrap();
    let mut lines = Vec::new();
    for stream in &model.streams {
        for event in stream.events.iter().filter(|e| e.name.starts_with("job")) {
            let fields = event.payload.iter().flat_map(|payload| payload.fields());
            let fields = Vec::from_iter(fields.map(|field| field.name.as_str()));
            lines.push(format!(
                "{} {}({})",
                stream.id,
                event.name,
                fields.join(" ")
            ));
        }
    }
    lines
}

const FULL: &str = "tag = 'u4'\ncancel = true
    begin_fields = [{ name = 'address', type = 'u16' }]
    end_fields = [{ name = 'failed', type = 'u1' }]\n";

#[test]
fn a_begin_says_how_many_are_open_if_both_ends_share_a_clock() {
    for (end_stream, id) in [
        ("", 0),
        ("end_stream = 'main'", 0),
        ("end_stream = 'near'", 1),
    ] {
        assert_eq!(
            events(&generated(&description(&format!("{FULL}{end_stream}")))),
            [
                "0 job_begin(tag address open)".to_owned(),
                format!("{id} job_end(tag failed)"),
                format!("{id} job_cancel(tag)"),
            ]
        );
    }
}

#[test]
fn ends_on_different_clocks_each_have_a_serial() {
    assert_eq!(
        events(&generated(&description(&format!(
            "{FULL}end_stream = 'far'"
        )))),
        [
            "0 job_begin(tag address serial)",
            "2 job_end(tag failed serial)",
            "2 job_cancel(tag serial)"
        ]
    );
}

#[test]
fn only_the_designs_own_fields_have_ports() {
    let generated = generated(&description(&format!("{FULL}end_stream = 'far'")));
    let ports = generated.instantiation.split_whitespace();
    assert_eq!(
        Vec::from_iter(ports.filter_map(|port| port.strip_prefix(".job_"))).join(" "),
        "begin begin_tag begin_address end end_tag end_failed cancel cancel_tag"
    );
}

#[test]
fn a_span_in_two_streams_is_one_source_to_the_host() {
    let generated = generated(&description("end_stream = 'near'"));
    let lines = metadata(&generated).lines().map(str::trim);
    assert_eq!(
        Vec::from_iter(lines.filter_map(|line| line.strip_prefix("hwtrace_source_"))),
        [r#"1 = "job";"#, r#"2 = "tick";"#, r#"3 = "tock";"#]
    );
}

#[test]
fn a_stream_may_hold_nothing_but_the_end_of_a_span() {
    let text = description("end_stream = 'near'").replace("event = { name = 'tick' }", "");
    assert_eq!(
        events(&generated(&text)),
        ["0 job_begin(open)", "1 job_end()"]
    );
}

#[test]
fn the_metadata_and_the_budget_say_how_a_span_is_paired_and_counted() {
    let cases = [
        ("", "in-order", false, "65,534 open spans, in 16 flip"),
        ("order = 'Nested'", "nested", false, "65,534 open spans, in"),
        (
            "tag = 'u4'",
            "in-order",
            false,
            "62 open spans of each tag, in 96",
        ),
        (
            "tag = 'i6'",
            "in-order",
            false,
            "14 open spans of each tag, in 256",
        ),
        ("tag = 'u7'", "in-order", true, "65,534 open spans, in 16"),
        (
            "tag = 'u4'\nend_stream = 'far'",
            "in-order",
            false,
            "63 open spans of each tag, in 224",
        ),
        (
            "tag = 'u7'\nend_stream = 'far'",
            "in-order",
            true,
            "32,767 open spans, in 32",
        ),
    ];
    for (keys, order, lumps_tags, budget) in cases {
        let generated = generated(&description(keys));
        let says = |line: &str| metadata(&generated).contains(line);
        assert!(says("hwtrace_kind_job = \"span\";"), "{keys}");
        assert!(says(&format!("hwtrace_order_job = \"{order}\";")), "{keys}");
        assert_eq!(says("hwtrace_open_job = \"all\";"), lumps_tags, "{keys}");
        assert!(
            generated.budget.to_string().contains(budget),
            "{}",
            generated.budget
        );
    }
}

#[test]
fn packets_with_no_room_for_the_count_still_carry_the_span() {
    let with_packets = |bytes: u32| {
        generated(&format!(
            "name = 't'\nclock = '100MHz'\nlink = {{ type = 'axis', packet = {bytes} }}
             stream = {{ name = 's', span = {{ name = 'job' }} }}"
        ))
    };
    let (tight, roomy) = (with_packets(168), with_packets(216));
    assert_eq!(events(&tight), ["0 job_begin()", "0 job_end()"]);
    assert!(
        tight
            .budget
            .to_string()
            .contains("too small for `job` to count")
    );
    assert_eq!(events(&roomy), ["0 job_begin(open)", "0 job_end()"]);
}

#[test]
fn a_wrong_key_of_a_span_is_refused_at_its_line() {
    let field = |key: &str, name: &str| format!("{key} = [{{ name = '{name}', type = 'u1' }}]");
    let both = format!(
        "{}\n{}",
        field("begin_fields", "id"),
        field("end_fields", "id")
    );
    let mut cases = vec![
        ("order = 'inorder'".into(), "did you mean `in-order`?"),
        ("cancel = 'maybe'".into(), "on or off"),
        ("end_stream = 'neer'".into(), "did you mean `near`?"),
        ("end_stream = 'hwtrace'".into(), "there is no stream"),
        (both, "`id` is already a field of the span's begin"),
        (field("end_fields", "a-b"), "Verilog cannot take"),
        (
            field("end_fields", "a").replace("u1", "u2048"),
            "room for 2032 bits",
        ),
    ];
    for name in ["tag", "open", "serial", "duration"] {
        let keys = ["begin_fields", "end_fields"];
        cases.extend(keys.map(|key| (field(key, name), "a span's own field")));
    }
    for (keys, words) in cases {
        let message = Description::parse(&description(&keys)).unwrap_err();
        let (message, line) = (message.to_string(), keys.lines().last().unwrap());
        assert!(
            message.contains(words) && message.contains(line),
            "{message}"
        );
    }
}
