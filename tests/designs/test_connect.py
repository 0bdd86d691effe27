"""`connect` for each kind of source, waves on a real link, and what is refused."""

from types import SimpleNamespace

import pytest
from dumps import Dump
from probed import CYCLE_PS, FIRST_PS, Probed

VERILOG = """
`define MAKE(name) leaf name (.clk(clk));
module leaf (input clk);
    reg [3:0] count = 0;
    always @(posedge clk) count <= count + 4'd1;
endmodule

module soc (input clk, input slow, input rst, input [31:0] dice, output uart_tx, output scope);
    reg  [15:0] time_ = 0;
    reg  [7:0]  far = 0, quiet = 8'd77;
    reg  [7:0]  memory [0:255];
    wire [7:0]  floating;
    wire        buffered;
    always @(posedge clk) time_ <= rst ? 16'd0 : time_ + 16'd1;
    always @(posedge slow) far <= far + 8'd1;
    always @(posedge clk) if (time_ == 5) quiet <= 8'd78;
    wire [7:0] after_far = ~far;
    wire       begins = time_[3:0] == 1, ends = time_[3:0] == 4;

    wire        o_wb_cyc = time_[3:0] == 8 || time_[3:0] == 9, o_wb_stb = o_wb_cyc, o_wb_we = 1'b1;
    wire        i_wb_ack = time_[3:0] == 9;
    wire [29:0] o_wb_adr = {26'd0, time_[7:4]};
    wire [3:0]  o_wb_sel = 4'h3;
    wire [31:0] o_wb_dat = 32'd0, i_wb_dat = dice;

    assign uart_tx = 1'b1;
    leaf plain (.clk(clk));
    `MAKE(made)
`ifdef SYNTHESIS
    BUFG buffer (.I(clk), .O(buffered));
`endif
endmodule
"""
HEAD = """name = "soc_trace"
clock = "100MHz"
flush = "300cycles"
design = {{ top = "soc", files = "soc.v", clock = "clk", reset = "rst"{design} }}
link = {{ type = {link} }}
{top}
[[stream]]
name = "waves"
"""
INPUTS = ".clk(clk), .slow(cycle[1]), .rst(rst), .dice(dice)"
DESIGN = SimpleNamespace(top="soc", inputs=INPUTS, needs_verilator=False)


def described(folder, sources, design="", link='"uart", baud = 2000000', top=""):
    it = Probed(folder)
    it.write("soc.v", VERILOG)
    it.write("trace.toml", HEAD.format(design=design, link=link, top=top) + sources)
    return it


def test_every_kind_of_source_can_be_connected(tmp_path):
    it = described(
        tmp_path,
        """
event = { name = "tick", connect = "begins" }
counter = { name = "sum", step = "u4", period = "100cycles", connect = "plain.count" }
gauge = { name = "level", period = "100cycles", connect = "plain.count" }
handshake = { name = "pair", period = "160cycles", connect = { valid = "o_wb_stb", ready = "i_wb_ack" } }
span = { name = "job", connect = { begin = "begins", end = "ends" } }
bus = { name = "mem", protocol = "wishbone", period = "160cycles", connect = "wb_" }
[[stream.mailbox]]
name = "fw"
protocol = "native"
log = false
events = { name = "note", fields = [{ name = "value", type = "u16" }] }
connect = { strobe = "time_ == 50", address = "4", data = "{16'd0, time_}" }
[[stream]]
name = "other"
clock = "25MHz"
connect = { clk = "slow" }
state = { name = "far_", connect = "after_far" }
""",
        link='"file"',
    )
    assert "counts words" in it.generate("--simulation").stdout
    it.simulate("copy", ["-f", "files.f"], DESIGN, 1000)
    assert it.json("capture", "--file", "soc_trace.bin", "-o", "trace")["complete"]
    requirements = [
        "count(tick) == 63",
        "max(level) == 15",
        "rate(sum) > 740M",
        "max(pair.longest_stall) == 1",
        "mean(job) == 3cycles",
        "max(mem_write.address) == 60",
        "min(mem_write.bytes) == 2",
        "count(mem_violation) == 0",
        "max(note) == 50",
        "count(far_ == 200) == 1",
    ]
    it.run("check", "trace", *(word for text in requirements for word in ("--require", text)))


def test_the_top_gains_the_links_ports_and_a_triggers_can_be_brought_up_or_connected(tmp_path):
    trigger = 'trigger = { ports = "in", connect = { out = "scope" } }'
    it = described(tmp_path, 'event = { name = "tick", connect = "begins" }', top=trigger)
    ports = it.json("gen", "trace.toml", "-o", "copy")["design"]["new_ports"]
    assert [(it["name"], it["direction"]) for it in ports] == [
        ("hwtrace_uart_tx", "output"),
        ("trigger_in", "input"),
    ]
    assert ".trigger_out(scope)" in it.read("copy/design/soc.v")


WAVE = 'wave = { name = "w", signals = ["time_", "quiet", "plain.count"] }'


def on_a_real_link(it, ready, cycles):
    """Returns the simulator's dump, the trace's, and the capture's summary."""
    it.generate()
    it.write(
        "copy/recorder.v",
        """module recorder;
        integer file;
        initial file = $fopen("link.bin", "wb");
        always @(posedge bench.clk)
            if (!bench.rst && bench.dut.m_axis_tvalid && bench.dut.m_axis_tready) $fwrite(file, "%u", bench.dut.m_axis_tdata);
    endmodule""",
    )
    design = SimpleNamespace(**vars(DESIGN) | {"inputs": f"{INPUTS}, .m_axis_tready({ready})"})
    truth = it.simulate("copy", ["-s", "recorder", "recorder.v", "-f", "files.f"], design, cycles)
    summary = it.json("capture", "--file", "link.bin", "-o", "trace")
    it.run("export", "trace", "-f", "vcd", "-o", "trace.vcd")
    return truth, Dump(it.folder / "trace.vcd", "waves"), summary


def known_cycles(truth, traced, name, first=0):
    """Those in which the trace has a value, each of which is right."""
    count = traced.end // CYCLE_PS - 1
    values = traced.samples(name, CYCLE_PS // 2, count, CYCLE_PS)
    true = truth.samples(name, FIRST_PS + first * CYCLE_PS, count, CYCLE_PS)
    assert all(
        value == "x" or int(value, 2) == int(it, 2) for value, it in zip(values, true, strict=True)
    )
    return [cycle for cycle, value in enumerate(values) if value != "x"]


def test_a_wave_is_unknown_in_a_gap_and_right_again_after_it(tmp_path):
    it = described(tmp_path, f"buffer = 512\n{WAVE}", link='"axis", width = 32')
    truth, traced, summary = on_a_real_link(it, "cycle < 900 || cycle > 2000", 4000)
    assert summary["events_discarded"] > 1000
    fast, quiet = (known_cycles(truth, traced, name) for name in ["time_", "quiet"])
    assert 1500 not in fast and sum(cycle > 2000 for cycle in fast) > 200
    assert len(quiet) > 0.95 * len(fast)


def test_with_a_trigger_a_wave_is_a_logic_analyser(tmp_path):
    trigger = 'trigger = { when = "time_ == 3000 && quiet == 78", after = "50cycles" }'
    it = described(tmp_path, WAVE, link='"axis", width = 32', top=trigger)
    truth, traced, summary = on_a_real_link(it, "1'b1", 5000)
    assert summary["events_discarded"] == 0
    cycles = [it["cycle"] for it in it.events() if it["event"] == "time_"]
    assert cycles == list(range(cycles[0], cycles[-1] + 1))
    assert cycles[0] < 2850 and cycles[-1] >= 3050
    # The signal that last changed long before the history is known from near its start.
    quiet = known_cycles(truth, traced, "quiet")
    assert quiet == list(range(quiet[0], quiet[-1] + 1)) and quiet[0] - cycles[0] <= 35


@pytest.mark.parametrize(
    ("source", "phrases"),
    [
        (
            'event = { name = "e", connect = "plane.count[0]" }',
            ["has no `plane.count`", "nearest are `plain.count`"],
        ),
        (
            'wave = { name = "w", signals = "plain.cnt*" }',
            ["nothing in the design matches", "`plain.count`"],
        ),
        ('wave = { name = "w", signals = "memory" }', ["soc.v:11", "an array of over 16 words"]),
        ('wave = { name = "w", signals = "floating" }', ["soc.v:12", "driven by nothing"]),
        ('wave = { name = "w", signals = "made.count" }', ["what a macro makes, at soc.v:28"]),
        (
            'wave = { name = "w", signals = "after_*" }',
            ["on the clock `slow`", 'synchronous = ["slow"]'],
        ),
        ('wave = { name = "w", signals = "plain.clk" }', ["its own clock"]),
        (
            'state = { name = "s", type = "u8", connect = "time_" }',
            ["has 16 bits, and the port `s` has 8"],
        ),
        ('state = { name = "s", type = "u8", connect = "time_ + 1" }', ["`time_ + 1` has 16 bits"]),
        (
            'event = { name = "e", connect = "time_[1:0]" }',
            ["has 2 bits, and the port `e_valid` has 1"],
        ),
        ('event = { name = "e", connect = "quiet[9]" }', ["`quiet[9]` selects a bit"]),
        (
            'event = { name = "e", connect = "begins &&" }',
            ["cannot elaborate the instrumented copy"],
        ),
        ('event = { name = "e", connect = "begins; initial $finish" }', ["';' cannot stand here"]),
        ('event = { name = "e", connect = "begins, evil = 1" }', ["a list needs braces"]),
        ('event = { name = "e" }', ["nothing is connected to `valid`"]),
        ('event = { name = "e", connect = { vaild = "begins" } }', ["did you mean `valid`?"]),
        (
            'bus = { name = "m", protocol = "apb", connect = "wb_" }',
            ["nothing is connected to `psel`"],
        ),
        (
            'mailbox = { name = "m", protocol = "wishbone", connect = "wb_" }',
            ["cannot drive `i_wb_ack`"],
        ),
    ],
)
def test_what_cannot_be_probed_is_refused_by_name(tmp_path, source, phrases):
    message = described(tmp_path, source).generate(status=1).stderr
    assert [it for it in phrases if it not in message] == [], message
    assert not (tmp_path / "copy").exists()


def test_clocks_can_be_declared_synchronous_and_a_black_box_drives_its_signals(tmp_path):
    wave = 'wave = { name = "w", signals = ["after_far", "buffered"] }'
    described(tmp_path, wave, design=', synchronous = "slow"').generate()


def test_without_slang_only_a_design_is_refused_and_the_message_says_what_to_install(
    tmp_path, monkeypatch
):
    it = described(tmp_path, WAVE)
    for python in ["/usr/bin/python3", "no-such-python"]:
        monkeypatch.setenv("HWTRACE_PYTHON", python)
        assert "pip install pyslang" in it.generate(status=1).stderr
    it.run("init", "plain.toml")
    it.run("gen", "plain.toml", "-o", "plain")
