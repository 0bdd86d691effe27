"""A design with a description, simulated as it was and as `gen` has instrumented it."""

import hashlib
import json
from pathlib import Path

from dumps import Dump, number
from folder import Folder

CYCLE_PS = 10_000
# The middle of the first cycle after the reset.
FIRST_PS = 40_000
# `dice` is new in each cycle. A `program` word is an ADDI, or an aligned load or store.
BENCH = """
`timescale 1ns/1ps
module bench;
    reg clk = 0, rst = 1;
    reg [31:0] dice = 1;
    integer cycle = 0;
    wire [31:0] program_word = dice[20] ? {{dice[31:15], 3'd0, dice[19:15], 7'h13}}
                             : dice[21] ? {{dice[31:22], 10'd2, dice[19:15], 7'h03}}
                             : {{dice[31:20], 8'd2, dice[17:15], 9'h23}};
    always #5 clk = !clk;
    always @(posedge clk) begin
        {{cycle, dice, rst}} <= {{cycle + 32'd1, dice * 32'd1664525 + 32'd1013904223, cycle < 3}};
    end
    {top} dut ({inputs});
    initial begin
        $dumpfile("{name}.vcd");
        $dumpvars(0, dut);
        #{end_ns} $finish;
    end
endmodule
"""


def digest(paths):
    return {path: hashlib.sha256(Path(path).read_bytes()).digest() for path in paths}


class Probed(Folder):
    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def generate(self, *options, status=0, into="copy"):
        return self.run("gen", "trace.toml", "-o", into, *options, status=status)

    def events(self, trace="trace"):
        lines = self.run("export", trace, "-f", "jsonl", "-o", "-").stdout.splitlines()
        return [it for it in map(json.loads, lines) if "event" in it]

    def simulate(self, name, sources, design, cycles):
        """`design` has the `top`, its `inputs`, and whether it `needs_verilator`. It runs in the folder `name`."""
        end_ns = (FIRST_PS + cycles * CYCLE_PS) // 1000
        place = Folder(self.folder / name)
        bench = BENCH.format(top=design.top, inputs=design.inputs, name=name, end_ns=end_ns)
        self.write(f"{name}/bench.v", bench)
        if design.needs_verilator:
            options = (
                "--binary --trace -Wno-fatal -Wno-lint -Wno-style -Wno-BLKANDNBLK --top bench -j 2"
            )
            quick = ["-MAKEFLAGS", "OPT_FAST=-O0", "--trace-max-width", "2048"]
            place.call("verilator", *options.split(), *quick, "bench.v", *sources)
            program = [str(place.folder / "obj_dir/Vbench")]
        else:
            place.call("iverilog", "-g2012", "-s", "bench", "-o", "bench", "bench.v", *sources)
            program = ["vvp", "-n", place.folder / "bench"]
        # The design's data files lie here.
        self.call(*program)
        return Dump(self.folder / f"{name}.vcd", "dut")

    def assert_true_copy(self, design, sources, cycles):
        """Every signal of the copy equals the original's in each cycle, and each wave equals that too."""
        self.generate("--simulation")
        original = self.simulate("original", sources, design, cycles)
        copy = self.simulate("copy", ["-f", "files.f"], design, cycles)
        assert len(original.changes) > 5
        for name, changes in original.changes.items():
            if copy.changes[name] != changes:
                grid = (FIRST_PS, cycles, CYCLE_PS)
                assert copy.samples(name, *grid) == original.samples(name, *grid), name

        (recording,) = self.folder.glob("*_trace.bin")
        assert self.json("capture", "--file", recording, "-o", "trace")["complete"]
        self.run("export", "trace", "-f", "vcd", "-o", "trace.vcd")
        traced = Dump(self.folder / "trace.vcd", "waves")
        names = [it for it in traced.changes if it in original.changes]
        count = min(cycles, traced.end // CYCLE_PS - 1)
        assert count > 0.9 * cycles
        for name in names:
            assert traced.widths[name] == original.widths[name], name
            truth = map(number, original.samples(name, FIRST_PS, count, CYCLE_PS))
            waves = traced.samples(name, CYCLE_PS // 2, count, CYCLE_PS)
            assert [int(it, 2) for it in waves] == list(truth), name
        return original, traced, names
