"""Figures for `tests/run bench`: `gen` on Ibex, and what probes cost PicoRV32 in speed."""

import re
import statistics
from pathlib import Path

import pythondata_cpu_ibex
from folder import HWTRACE
from probed import Probed
from test_others import PICORV32

IBEX = Path(pythondata_cpu_ibex.data_location)
SEEDS = range(1, 6)
# The processor runs from a block RAM, so its pins are few.
SYSTEM = """
module system (input clk, input resetn, output reg [7:0] leds);
    wire valid;
    wire [31:0] address, written;
    wire [3:0] strobes;
    reg ready = 0;
    reg [31:0] read, memory [0:255];
    picorv32 cpu (.clk(clk), .resetn(resetn), .mem_valid(valid), .mem_ready(ready), .mem_addr(address),
                  .mem_wdata(written), .mem_wstrb(strobes), .mem_rdata(read), .irq(32'd0),
                  .pcpi_wr(1'b0), .pcpi_rd(32'd0), .pcpi_wait(1'b0), .pcpi_ready(1'b0));
    always @(posedge clk) begin
        ready <= valid && !ready;
        read <= memory[address[9:2]];
        if (valid && strobes[0]) memory[address[9:2]] <= written;
        if (valid && strobes[0] && address[31]) leds <= written[7:0];
    end
endmodule
"""
PROBES = f"""
name = "probes"
clock = "48MHz"
design = {{ top = "system", files = ["system.v", "{PICORV32}/picorv32.v"], clock = "clk" }}
link = {{ type = "uart", baud = 3000000 }}
[[stream]]
name = "waves"
buffer = "1KiB"
wave = {{ name = "cpu", signals = ["cpu.reg_pc", "cpu.mem_wdata"] }}
"""


def test_gen_on_ibex(tmp_path):
    it, library = Probed(tmp_path), IBEX / "vendor/lowrisc_ip"
    primitives = library / "ip/prim/rtl"
    sources = [*IBEX.glob("rtl/*_pkg.sv"), *sorted(IBEX.glob("rtl/*.sv"))]
    sources = [
        str(it) for it in dict.fromkeys(sources) if not re.search("top|trac|lockstep", it.name)
    ]
    options = ["--top", "ibex_core", "-I", primitives, "-I", library / "dv/sv/dv_utils"]
    it.run("init", "trace.toml", "--clock", "100MHz", *options, *sources)
    timed = it.call("/usr/bin/time", "-f", "%e %M", HWTRACE, "gen", "trace.toml", "-o", "copy")
    seconds, kibibytes = timed.stderr.split()[-2:]
    print(f"\ngen on Ibex: {seconds} s, {int(kibibytes) // 1024} MiB")
    assert "hwtrace_probes" in it.read(next((it.folder / "copy").rglob("ibex_controller.sv")))


def megahertz(it, read):
    """On an HX8K: the median of the seeds."""
    it.call("yosys", "-q", "-p", f"{read}; synth_ice40 -top system -json netlist.json")
    route = ["nextpnr-ice40", "--hx8k", "--package", "ct256", "--json", "netlist.json", "--seed"]
    logs = (it.call(*route, str(seed)).stderr for seed in SEEDS)
    return statistics.median(
        float(re.findall(r"Max frequency .*: ([\d.]+) MHz \(", log)[-1]) for log in logs
    )


def test_picorv32_with_64_probed_bits(tmp_path):
    it = Probed(tmp_path)
    it.write("system.v", SYSTEM)
    it.write("trace.toml", PROBES)
    it.generate()
    alone = megahertz(it, f"read_verilog system.v {PICORV32}/picorv32.v")
    probed = megahertz(Probed(tmp_path / "copy"), "script files.ys")
    print(
        f"\nPicoRV32: {alone:.1f} MHz alone, {probed:.1f} with 64 probed bits: {probed / alone:.0%}"
    )
    assert probed > 48
