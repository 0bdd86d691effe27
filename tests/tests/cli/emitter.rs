//! From a description, through a user's bench in Icarus and a real link, to a trace.

use std::fs;

use hwtrace_tests::babeltrace;
use serde_json::Value;

use crate::scratch::{Scratch, assert_ends};

/// `link` has further keys of the link, and `stream` those of the one stream.
fn description(link: &str, stream: &str) -> String {
    format!(
        "name = 'probe'\nclock = '100MHz'\nflush = '200 cycles'\nannounce = '2500 cycles'\n\
         [link]\ntype = 'axis'\nwidth = 32\n{link}\n[[stream]]\nname = 'main'\n{stream}"
    )
}

/// It runs for 6,000 cycles, which `c` counts, and prints the length in bytes of each packet.
fn bench(logic: &str, connections: &str) -> String {
    format!(
        "module bench;
            reg clk = 0, rst = 1;
            integer c = -1, bytes = 0;
            wire [31:0] word;
            wire valid, last;
            {logic}
            recorder recorder (clk, rst, word, valid);
            probe probe (.clk(clk), .rst(rst), .m_axis_tdata(word), .m_axis_tvalid(valid),
                .m_axis_tready(1'b1), .m_axis_tlast(last), {connections});
            always #500 clk = !clk;
            always @(posedge clk) begin
                {{rst, c}} <= {{1'b0, c + 32'd1}};
                if (!rst && valid) bytes <= last ? 0 : bytes + 4;
                if (!rst && valid && last) $display(\"%0d\", bytes + 4);
                if (c >= 6000 && bytes == 0 && !valid) $finish;
            end
        endmodule"
    )
}

fn capture(scratch: &Scratch, file: &str) -> Value {
    let output = scratch.run(&format!("capture --file {file} -o {file}.trace --json"));
    assert_ends(&output, 0, &[]);
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn text_and_labels_with_gaps_are_read_and_asked_for() {
    let event = "event = { name = 'log', fields = [
        { name = 'level', type = 'i9', labels = { 0x80 = 'fault', -3 = 'odd', 0b1 = 'odd' } },
        { name = 'text', type = 'text[5]' } ] }";
    // The first character is lowest, so a Verilog string reads backwards.
    let connections = r#".log_valid(c == 100 || c == 200 || c == 300),
        .log_level(c == 100 ? 9'h80 : c == 200 ? -9'd3 : 9'd7),
        .log_text(c == 100 ? "olleh" : c == 200 ? "ih" : 40'h1b)"#;
    let scratch = Scratch::new();
    scratch.simulate(&description("", event), &bench("", connections));
    capture(&scratch, "link.bin");

    let trace = scratch.path("link.bin.trace");
    for reader in babeltrace::Reader::BOTH {
        let events = reader.read(&trace).events;
        let read = events
            .iter()
            .map(|it| (it.label("level"), it.field("text")));
        let expected = [(Some("fault"), "\"hello\""), (Some("odd"), "\"hi\"")];
        assert_eq!(Vec::from_iter(read.take(2)), expected);
        assert_eq!(events[2].integer("level"), 7);
    }
    let printed = |arguments| String::from_utf8(scratch.run(arguments).stdout).unwrap();
    let found = printed("print link.bin.trace --where log.text==hi&&log.level==odd");
    assert!(found.lines().count() == 1 && found.contains("container = -3"));
    assert!(!printed("print link.bin.trace").contains('\x1b'));
}

#[test]
fn no_packet_exceeds_max_packet_and_metadata_with_a_hole_is_not_believed() {
    let event = "event = { name = 'word', fields = { name = 'value', type = 'u32' } }";
    let connections = ".word_valid(c >= 0 && c < 5000 && c % 5 == 0), .word_value(c)";
    let scratch = Scratch::new();
    let output = scratch.simulate(
        &description("max_packet = 300", event),
        &bench("", connections),
    );
    let lengths = String::from_utf8(output.stdout).unwrap();
    let lengths: Vec<usize> = lengths.lines().map(|it| it.parse().unwrap()).collect();
    assert!(lengths.iter().all(|&bytes| bytes <= 300), "{lengths:?}");

    let whole = capture(&scratch, "link.bin");
    assert_eq!(whole["complete"], true);
    let events = babeltrace::read(scratch.path("link.bin.trace")).events;
    let values = events.iter().map(|it| it.integer("value"));
    assert!(values.eq((0..5000).step_by(5)));

    // Each file lacks one packet of the first of the three announcements.
    let link = fs::read(scratch.path("link.bin")).unwrap();
    let mut rest = &link[..];
    let packets = lengths
        .iter()
        .map(|&bytes| rest.split_off(..bytes).unwrap());
    let packets = Vec::from_iter(packets);
    let is_metadata = |&index: &usize| packets[index].starts_with(&0x75D1_1D57_u32.to_le_bytes());
    let pieces = Vec::from_iter((0..packets.len()).filter(is_metadata));
    assert!(pieces.len() >= 9, "{pieces:?}");
    for &lost in &pieces[..pieces.len() / 3] {
        let file = format!("{lost}.bin");
        let holed = [&packets[..lost], &packets[lost + 1..]].concat().concat();
        fs::write(scratch.path(&file), holed).unwrap();
        assert_eq!(capture(&scratch, &file)["runs"], whole["runs"]);
        let trace = scratch.path(&format!("{file}.trace"));
        assert_eq!(babeltrace::read(trace).events, events, "without {lost}");
    }
}

#[test]
fn a_clock_that_is_faster_than_described_has_its_overflow_counted() {
    let stream = "clock = '98MHz'\nbuffer = '16KiB'
        event = { name = 'word', fields = { name = 'value', type = 'u16' } }";
    for (half_period, overflows) in [(510, false), (400, true), (32, true)] {
        let logic = format!(
            "reg far = 0, far_rst = 1;
             reg [15:0] n = 0;
             wire offers = c > 100 && n < 1500;
             always #{half_period} far = !far;
             always @(posedge far) {{far_rst, n}} <= {{1'b0, n + {{15'd0, offers}}}};"
        );
        let connections = ".main_clk(far), .main_rst(far_rst), .word_valid(offers), .word_value(n)";
        let scratch = Scratch::new();
        scratch.simulate(&description("", stream), &bench(&logic, connections));
        assert_eq!(capture(&scratch, "link.bin")["complete"], !overflows);
        let read = babeltrace::read(scratch.path("link.bin.trace"));
        assert_eq!(read.events.len() as u64 + read.events_discarded(), 1500);
        assert_eq!(read.events_discarded() > 0, overflows);
        assert!(
            read.events
                .is_sorted_by(|a, b| a.integer("value") < b.integer("value"))
        );
    }
}

#[test]
fn an_x_costs_only_its_own_value_on_a_real_link_and_is_reported() {
    let stream = "at_once = 1
        state = { name = 'phase', type = 'u2' }
        event = { name = 'word', fields = [{ name = 'a', type = 'u8' }, { name = 'b', type = 'u8' }] }";
    let connections = ".word_valid(c == 100 || c == 200), .word_a(c == 200 ? 8'd5 : 8'bx),
        .word_b(8'd9), .phase(c < 300 ? 2'bz : 2'd2)";
    let scratch = Scratch::new();
    let output = scratch.simulate(&description("", stream), &bench("", connections));
    assert_ends(&output, 0, &["word_a is X or Z", "phase is X or Z"]);
    assert_eq!(capture(&scratch, "link.bin")["complete"], true);
    let events = babeltrace::read(scratch.path("link.bin.trace")).events;
    let read = events.iter().map(|event| {
        let values = event.fields.iter().map(|(_, value)| value.as_str());
        (event.cycle, Vec::from_iter(values).join(" "))
    });
    let expected = [(0, "0"), (100, "0 9"), (200, "5 9"), (300, "2")];
    assert_eq!(
        Vec::from_iter(read),
        expected.map(|(cycle, values)| (cycle, values.to_owned()))
    );
}

#[test]
fn nor_do_such_a_clocks_samples_overfill_a_packet() {
    let stream = "clock = '98MHz'\ncounter = { name = 'ticks', step = 'u1', period = '64 cycles' }";
    let logic = "reg far = 0, far_rst = 1;
        always #32 far = !far;
        always @(posedge far) far_rst <= 0;";
    let connections = ".main_clk(far), .main_rst(far_rst || c > 2000), .ticks_add(1'b1)";
    let scratch = Scratch::new();
    scratch.simulate(
        &description("packet = 256", stream),
        &bench(logic, connections),
    );
    let summary = capture(&scratch, "link.bin");
    assert!(summary["events"].as_u64() > Some(100), "{summary}");
    assert_eq!(
        [&summary["packets_corrupt"], &summary["packets_lost"]],
        [0; 2]
    );
}
