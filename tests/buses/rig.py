"""An emitter in Icarus, and `hwtrace` on what it sent."""

import csv
import json

import pythondata_cpu_picorv32
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from folder import Folder

PICORV32 = pythondata_cpu_picorv32.data_file("picorv32.v")
RISCV_GCC = ["riscv64-unknown-elf-gcc", "-march=rv32i", "-mabi=ilp32", "-O2", "-Wall", "-Werror"]
RISCV_GCC += ["-ffreestanding", "-nostdlib"]
NS_PER_CYCLE = 10
# The emitter sends all that it holds within so many cycles.
DRAIN_CYCLES = 2500

FAST_LINK = 'flush = "500cycles"\nlink = { type = "axis", width = 32 }'
HEAD = """
name = "emitter"
clock = "100MHz"
announce = false
{link}
[[stream]]
name = "main"
"""

# `stall` holds the link. `far` is the stream's own clock, if it has one.
BENCH = """
`timescale 1ns/1ps
module top;
    reg clk = 0, far = 0, rst = 1, stall = 0;
    always #5 clk = !clk;
    always #{far_half_ns} far = !far;
    {declarations}
    emitter emitter ({connections});
    integer file;
    initial file = $fopen("link.bin", "wb");
    always @(posedge clk) if (!rst && m_axis_tvalid && !stall) $fwrite(file, "%u", m_axis_tdata);
    reg [31:0] was_sending = 0;
    always @(posedge clk) was_sending <= {{was_sending, m_axis_tvalid}};
    wire is_between_packets = was_sending == 0;
    {player}
endmodule
"""

PLAYER = """
    reg [{bits}-1:0] rows [0:{count}-1];
    integer row;
    initial begin
        $readmemh("rows.hex", rows);
        {{{inputs}}} = rows[0];
        // As in many a bench, the clock runs before the reset has a value.
        rst = 1'bx;
        repeat (5) @(posedge {clock});
        rst <= 1;
        repeat (3) @(posedge {clock});
        for (row = 0; row < {count}; row = row + 1) begin
            {{{inputs}}} <= rows[row];
            @(posedge {clock});
        end
        repeat ({drain}) @(posedge clk);
        wait (is_between_packets) $finish;
    end
"""


class Rig(Folder):
    """A folder with an emitter, whose one stream has the tables of `sources`."""

    def __init__(self, folder, sources, link=FAST_LINK, far_mhz=None):
        super().__init__(folder)
        self.far_mhz = far_mhz
        clock = f'clock = "{far_mhz}MHz"\n' if far_mhz else ""
        (self.folder / "design.toml").write_text(HEAD.format(link=link) + clock + sources)
        self.ports = self.json("gen", "design.toml", "-o", "rtl")["ports"]
        self.call("verilator", "--lint-only", "-Wall", "-y", "rtl", "rtl/emitter.v")

    def inputs(self):
        """The width of each input that a test drives."""
        own = ("clk", "rst", "m_axis_tready", "main_clk", "main_rst")
        ports = (it for it in self.ports if it["direction"] == "input" and it["name"] not in own)
        return {port["name"]: port["width"] for port in ports}

    def write_bench(self, player="", further=()):
        """`further` are signals that models need, and the emitter lacks: each a name and a width."""
        nets = {"m_axis_tready": "!stall", "main_clk": "far", "main_rst": "rst"}
        wires = (it for it in self.ports if it["direction"] == "output")
        regs = [*self.inputs().items(), *further]
        declarations = [f"wire [{it['width'] - 1}:0] {it['name']};" for it in wires]
        declarations += [f"reg [{bits - 1}:0] {name} = 0;" for name, bits in regs]
        # Icarus drops a signal that nothing reads.
        declarations += [f"wire unused_{name} = |{name};" for name, _ in further]
        names = (port["name"] for port in self.ports)
        text = BENCH.format(
            far_half_ns=500 / (self.far_mhz or 0.01),
            declarations="\n    ".join(declarations),
            connections=", ".join(f".{name}({nets.get(name, name)})" for name in names),
            player=player,
        )
        (self.folder / "top.v").write_text(text)

    def play(self, rows):
        """Gives the inputs each row's values for a cycle, and captures. Those it lacks are 0."""
        inputs = {"rst": 1, "stall": 1, **self.inputs()}
        lines = []
        for row in rows:
            assert row.keys() <= inputs.keys(), row.keys() - inputs.keys()
            word = 0
            for name, bits in inputs.items():
                word = word << bits | row.get(name, 0) % (1 << bits)
            lines.append(f"{word:x}\n")
        (self.folder / "rows.hex").write_text("".join(lines))
        self.write_bench(
            PLAYER.format(
                bits=sum(inputs.values()),
                count=len(lines),
                inputs=", ".join(inputs),
                clock="far" if self.far_mhz else "clk",
                drain=DRAIN_CYCLES,
            )
        )
        self.call("iverilog", "-g2012", "-y", "rtl", "-o", "top", "top.v")
        assert self.call("vvp", "-n", "top").stderr == ""
        return self.capture()

    def drive(self, test, further=()):
        """Has a test of `models` drive the inputs, and captures. Returns that test's record."""
        self.write_bench(further=further)
        runner, places = get_runner("icarus"), {"hdl_toplevel": "top", "build_dir": self.folder}
        runner.build(sources=[self.folder / "top.v", *self.folder.glob("rtl/*.v")], **places)
        results = runner.test(test_module="models", test_filter=f"\\.{test}$", **places)
        assert get_results(results) == (1, 0)
        assert self.capture()["complete"]
        return json.loads((self.folder / "record.json").read_text())

    def capture(self, recording="link.bin", into="trace"):
        return self.json("capture", "--file", recording, "--metadata", "rtl/metadata", "-o", into)

    def events(self, name=None, trace="trace"):
        """As JSON Lines has them, once Babeltrace has read as many."""
        lines = self.run("export", trace, "-f", "jsonl", "-o", "-").stdout.splitlines()
        events = [it for it in map(json.loads, lines) if "event" in it]
        assert len(self.call("babeltrace2", trace).stdout.splitlines()) == len(events)
        return [it for it in events if name in (None, it["event"])]

    def table(self, name, *options):
        self.run("export", "trace", "-f", "csv", "-o", "tables", *options)
        path = self.folder / "tables" / f"{name}.csv"
        return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []

    def stats(self, kind, name, *options, trace="trace"):
        entries = self.json("stats", trace, *options)[kind]
        return next(entry for entry in entries if entry["name"] == name)

    def verdicts(self, *requirements, trace="trace"):
        flags = (word for it in requirements for word in ("--require", it))
        return [
            it["verdict"] for it in self.json("check", trace, *flags, status=None)["requirements"]
        ]
