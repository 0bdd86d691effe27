"""A probe means what its text would in the design, and the copy builds wherever the design did."""

from types import SimpleNamespace

import pytest
from probed import Probed

TOP = """
`include "inc/sizes.vh"
module top (input clk, input rst);
    typedef enum logic signed [2:0] {LOW = -2, ZERO = 0, HIGH = 3} level_t;
    typedef enum logic [4:1] {ONE = 4'd1, EIGHT = 4'd8} hot_t;
    level_t level = LOW;
    hot_t hot = ONE;
    logic [1:0][3:0] pair = 8'hA6;
    logic which = 1;
    wire [`BITS-1:0] u_count;
`ifdef SYNTHESIS
    leaf u (.clk(clk), .count(u_count));
`else
    leaf u (.clk(clk), .count(u_count));
`endif
endmodule
"""
LEAF = """module leaf (input clk, output reg [`BITS-1:0] count = 250);
    always @(posedge clk) count <= count + 1'b1;
endmodule
"""
SIZES = "`ifdef SYNTHESIS\n`define BITS 8\n`else\n`define BITS 12\n`endif\n"
HEAD = """name = "top_trace"
clock = "100MHz"
design = { top = "top", files = ["my rtl/top.sv", "my rtl/a leaf.sv"], clock = "clk", reset = "rst" }
link = { type = "uart", baud = 2000000 }
[[stream]]
name = "waves"
"""
DESIGN = SimpleNamespace(top="top", inputs=".clk(clk), .rst(rst)", needs_verilator=False)


def described(folder, sources):
    it = Probed(folder)
    it.write("my rtl/top.sv", TOP)
    it.write("my rtl/a leaf.sv", LEAF)
    it.write("my rtl/inc/sizes.vh", SIZES)
    it.write("trace.toml", HEAD + sources)
    return it


def test_signs_indices_and_widths_are_those_that_the_simulator_has(tmp_path):
    values = {
        "level < ZERO": 1,
        "level == -2": 1,
        "hot[1]": 1,
        "pair[1]": 10,
        "pair[1][3]": 1,
        "which ? pair[1] : pair[0]": 10,
    }
    states = (
        f'[[stream.state]]\nname = "s{at}"\ntype = "u4"\nconnect = "({text})"\n'
        for at, text in enumerate(values)
    )
    wave = 'wave = { name = "w", signals = ["level", "u.count", "*count"] }\n'
    it = described(tmp_path, wave + "".join(states))
    assert "`u_count`, which is spelt like `u.count`" in it.generate("--simulation").stdout
    it.simulate("copy", ["-f", "files.f"], DESIGN, 100)
    it.run("capture", "--file", "top_trace.bin", "-o", "trace")
    requirements = [f"min(s{at}) == {value}" for at, value in enumerate(values.values())]
    requirements += ["min(level) == -2", "count(level == LOW) == 1", "max(u.count) > 300"]
    it.run("check", "trace", *(word for text in requirements for word in ("--require", text)))


@pytest.mark.parametrize("bits", [64, 65, 96, 100])
def test_a_signal_of_any_width_keeps_its_sign(tmp_path, bits):
    wave = 'wave = { name = "w", signals = ["sum"] }\n'
    fields = f'fields = [{{ name = "sum", type = "i{bits}" }}]'
    event = (
        f'[[stream.event]]\nname = "step"\n{fields}\nconnect = {{ valid = "n < 6", sum = "sum" }}'
    )
    it = described(tmp_path, wave + event)
    values = [3, -1, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1, -(2**40), 0]
    cases = "".join(f"n == {n} ? {bits}'d{value % 2**bits} : " for n, value in enumerate(values))
    it.write(
        "my rtl/top.sv",
        f"""module top (input clk, input rst);
            reg [7:0] n = 0;
            wire signed [{bits - 1}:0] sum = {cases} 0;
            always @(posedge clk) n <= rst ? 0 : n + 1'b1;
        endmodule""",
    )
    it.write("my rtl/a leaf.sv", "")
    it.generate("--simulation")
    it.simulate("copy", ["-f", "files.f"], DESIGN, 100)
    it.run("capture", "--file", "top_trace.bin", "-o", "trace")
    exported = [str(row["fields"]["sum"]) for row in it.events() if row["event"] == "step"]
    assert [int(text, 0) for text in exported] == values
    for name in ["sum", "step.sum"]:
        it.run("check", "trace", "--require", f"count({name} < 0) == 3")
        it.run("check", "trace", "--require", f"min({name}) == {min(values)}")
    it.run("export", "trace", "-f", "vcd", "-o", "trace.vcd")
    dump = it.read("trace.vcd")
    assert f"b{'1' * bits} " in dump
    assert f"$var integer {bits} " in dump
    assert f"$var wire {bits} " not in dump


@pytest.mark.parametrize("text", ["pair[which]", "pair[1:0]", "pair [0+1]", "pair[2]"])
def test_no_index_of_an_array_is_taken_for_that_of_a_bit(tmp_path, text):
    it = described(tmp_path, f'state = {{ name = "s", type = "u8", connect = "({text})" }}')
    assert "an element of `pair` is chosen by a plain number" in it.generate(status=1).stderr


def test_a_copy_that_is_built_with_other_macros_says_so_rather_than_cut_a_probe(tmp_path):
    it = described(tmp_path, '[[stream.wave]]\nname = "w"\nsignals = ["u.count"]\n')
    it.generate()
    place, said = Probed(tmp_path / "copy"), "a probe has another width than gen saw"
    for macros in [[], ["-DSYNTHESIS"]]:
        place.call("iverilog", "-g2012", *macros, "-s", "leaf", "-o", "top", "-f", "files.f")
        assert (said in place.call("vvp", "-n", "top").stdout) == (not macros)
    script = place.read("files.ys").replace("-defer", "-defer -nosynthesis")
    lines = [it for it in script.splitlines(True) if "top_trace" not in it]
    place.write("other.ys", "".join(lines).replace("design/top.sv", "design/inc/sizes.vh"))
    place.write("design.ys", "script other.ys\nhierarchy -top leaf")
    # Yosys 0.23 drops the text.
    assert "`$finish' executed" in place.call("yosys", "-s", "design.ys", status=1).stderr


def test_a_file_list_may_begin_with_a_byte_order_mark(tmp_path):
    it = described(tmp_path, "")
    it.write("rtl.f", '\ufeff"my rtl/top.sv"\r\n"my rtl/a leaf.sv"\r\n')
    it.write("trace.toml", HEAD.replace('"my rtl/top.sv", "my rtl/a leaf.sv"', '"rtl.f"'))
    assert "u.count" in it.run("signals", "trace.toml").stdout
