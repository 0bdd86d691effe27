//! Names and labels that mean something to Verilog, to CTF or to the generator stay mere names.

use std::fs;
use std::process::Command;

use hwtrace_hdl::{Description, generate};
use hwtrace_tests::babeltrace;

use crate::bench::{lint, run};

const DESCRIPTION: &str = r#"
    name = "stamp"
    clock = "1MHz"
    flush = "100us"
    announce = false
    link = { type = "axis" }
    [[stream]]
    name = "trace"
    [[stream.event]]
    name = "stream"
    fields = [
        { name = "id", type = "u2", labels = ['"; }; */ `x \', "reserved", "é", "reserved"] },
        { name = "struct", type = "i3" },
        { name = "_align", type = "u1" },
        { name = "fired", type = "u1" },
        { name = "source", type = "u1" },
    ]
    [[stream.event]]
    name = "verilator"
    [[stream.event]]
    name = "packets"
    fields = [{ name = "data", type = "u8" }, { name = "timestamp", type = "u8" }]
"#;

const BENCH: &str = r#"
    reg clk = 0, rst = 1, stream_valid = 0;
    reg [1:0] stream_id = 0;
    wire [2:0] stream_struct = -2;
    wire stream__align = 1, stream_fired = 0, stream_source = 1, m_axis_tready = 1;
    wire verilator_valid = 0, packets_valid = stream_valid && stream_id == 3;
    wire [7:0] packets_data = 9, packets_timestamp = 200;
    wire [7:0] m_axis_tdata;
    wire m_axis_tvalid, m_axis_tlast;
    integer cycle, file;
    initial begin
        file = $fopen("trace/stream", "wb");
        for (cycle = -1; cycle < 400; cycle = cycle + 1) begin
            {rst, stream_valid, stream_id} = {cycle < 0, cycle < 4, cycle[1:0]};
            if (m_axis_tvalid) $fwrite(file, "%c", m_axis_tdata);
            #1 clk = 1;
            #1 clk = 0;
        end
    end
"#;

#[test]
fn awkward_names_pass_through_the_printed_instantiation_to_babeltrace() {
    let generated = generate(&Description::parse(DESCRIPTION).unwrap());
    let dir = tempfile::tempdir().unwrap();
    let (dir, trace) = (dir.path(), dir.path().join("trace"));
    generated.write_to(dir).unwrap();
    lint(dir);

    let bench = format!("module bench;{BENCH}{}endmodule\n", generated.instantiation);
    fs::write(dir.join("bench.v"), bench).unwrap();
    fs::create_dir(&trace).unwrap();
    fs::rename(dir.join("metadata"), trace.join("metadata")).unwrap();
    run(
        Command::new("iverilog").args(["-y.", "-obench", "bench.v"]),
        dir,
    );
    run(Command::new("vvp").arg("bench"), dir);

    let events = babeltrace::Reader::Two.read(&trace).events;
    let labels: Vec<_> = events[..4].iter().map(|e| e.label("id").unwrap()).collect();
    assert_eq!(labels, [r#"\"; }; */ `x \\"#, "reserved", "é", "reserved"]);
    let values = ["struct", "_align", "fired", "source"].map(|name| events[0].integer(name));
    assert_eq!(values, [-2, 1, 0, 1]);
    assert_eq!((events[4].cycle, events[4].integer("timestamp")), (3, 200));
    assert_eq!(
        babeltrace::Reader::One.run(&trace, &[]).0.lines().count(),
        5
    );
}
