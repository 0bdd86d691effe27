"""An emitter that runs behind its ports, for a filter's or a lane's sake, stamps as one that does not."""

import json

import pytest
from folder import Folder

HEAD = """
clock = "100MHz"
flush = "256 cycles"
link = { type = "axis", width = 32 }
"""
SOURCES = """
[[stream]]
name = "main"
history = false
event = { name = "tick", fields = [{ name = "n", type = "u8" }] }
counter = { name = "sum", step = "u3", period = "200 cycles" }
gauge = { name = "level", type = "u5", period = "300 cycles" }
state = { name = "mode", type = "u2" }
span = { name = "job", tag = "u2" }
handshake = { name = "pipe", period = "400 cycles" }
wave = { name = "w", WIDTH fields = [{ name = "a", type = "u4" }, { name = "b", type = "u4" }] }

[[stream]]
name = "soft"
history = false
mailbox = { name = "fw", protocol = "wishbone", log = false, events = [{ name = "note" }] }
bus = { name = "apb", protocol = "apb", address = 4, period = "1000 cycles" }

[[stream]]
name = "far"
clock = "70MHz"
history = false
event = { name = "beat" }
"""
FIXED = {"clk": "clk", "rst": "rst", "far_clk": "far_clk", "far_rst": "rst", "m_axis_tready": "1"}
FIXED |= {"s_axis_tvalid": "0", "fw_rst": "0", "fw_cyc": "1", "fw_we": "1", "fw_adr": "4"}
FIXED |= {"apb_presetn": "1", "apb_psel": "cycle[4:1] == 3", "apb_penable": "cycle[4:0] == 7"}
FIXED |= {"apb_pready": "1", "trigger_in": "cycle == 1234", "beat_valid": "far_cycle % 37 == 0"}
BENCH = """
module bench;
    reg clk = 0, far_clk = 0, rst = 1;
    reg [63:0] slow = 0, pulses = 0;
    integer cycle = 0, far_cycle = 0, file;
    wire [31:0] data;
    wire valid, ack;
    always #50 clk = !clk;
    always #71 far_clk = !far_clk;
    initial file = $fopen("link.bin", "wb");
    always @(posedge far_clk) far_cycle <= far_cycle + 1;
    always @(posedge clk) begin
        {cycle, rst} <= {cycle + 32'd1, cycle < 9};
        pulses <= cycle %% 29 == 0 ? {$random, $random} : 0;
        if (cycle %% 64 == 0) slow <= {$random, $random};
        if (valid === 1) $fwrite(file, "%%u", data);
        if (ack !== dut.fw_stb) $fatal(1, "the mailbox answers late");
        if (cycle == 7000) $finish;
    end
    dut dut (%s, .m_axis_tdata(data), .m_axis_tvalid(valid), .fw_ack(ack));
endmodule
"""


def traced(folder, trigger, width):
    it = Folder(folder)
    sources = SOURCES.replace("WIDTH", width)
    (folder / "dut.toml").write_text(
        f'name = "dut"\ncontrol = true{HEAD}trigger = {trigger}{sources}'
    )
    ports = it.json("gen", "dut.toml", "-o", "rtl")["ports"]
    pins = []
    for at, port in enumerate(it for it in ports if it["direction"] == "input"):
        dice = f"pulses[{at}]" if port["width"] == 1 else f"slow[{at} +: 8]"
        pins.append(f".{port['name']}({FIXED.get(port['name'], dice)})")
    (folder / "bench.v").write_text(BENCH % ", ".join(pins))
    it.call("iverilog", "-g2012", "-y", "rtl", "-o", "bench", "bench.v")
    it.call("vvp", "-n", "bench")
    it.run("capture", "--file", "link.bin", "-o", "trace")
    rows = map(json.loads, it.run("export", "trace", "-f", "jsonl", "-o", "-").stdout.splitlines())
    events = [it for it in rows if it.get("event") not in (None, "w.b", "hwtrace_watch")]
    return sorted(
        (it["cycle"], it["event"], str(it["fields"])) for it in events if it["cycle"] < 5500
    )


@pytest.mark.parametrize(
    ("trigger", "width"),
    [("{ programmable = true }", ""), ("{}", "width = 4,")],
    ids=["filter", "lane"],
)
def test_every_kind_of_source_has_the_same_stamps_and_values(tmp_path, trigger, width):
    prompt, lagging = (
        traced(tmp_path / "prompt", "{}", ""),
        traced(tmp_path / "lagging", trigger, width),
    )
    kinds = {
        "tick",
        "sum",
        "level",
        "mode",
        "job_end",
        "pipe",
        "w.a",
        "note",
        "beat",
        "apb_read_end",
    }
    assert kinds <= {name for _, name, _ in prompt} and "'trigger_in'" in str(prompt)
    assert lagging == prompt
