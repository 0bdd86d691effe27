"""A LiteX system's buses, beside a record of their wires."""

import hwtrace.litex
import migen
import polars
import pytest
from litex.build.generic_platform import Pins
from litex.build.sim import SimPlatform
from litex.build.xilinx import Xilinx7SeriesPlatform
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import axi, stream

# lui a0, 0x10000; lui a1, 0xf0000; then for ever: addi a2, a2, 1; sw a2, 0(a0); lw a3, 0(a0); sb a3, 4(a1)
PROGRAM = [0x10000537, 0xF00005B7, 0x613, 0x160613, 0xC52023, 0x52683, 0xD58223, 0xFF1FF06F]
LINK = {"type": "file"}
BENCH = """
`timescale 1ns / 1ps
module bench;
    reg clk = 0, rst = 1;
    integer cycle = -1, began = -1;
    always #5 clk = !clk;
    soc soc (.sys_clk(clk), .sys_rst(rst), .sim_trace(1'b0));
    always @(posedge clk) begin
        if (soc.{cyc} && soc.{stb}) begin
            if (began < 0) began = cycle;
            if (soc.{ack}) begin
                $display("%0d %0d %0d %0d %0d", soc.{we}, began, cycle, 4 * soc.{adr}, $countones(soc.{sel}));
                began = -1;
            end
        end
        cycle = cycle + 1;
        rst <= cycle < 8;
    end
    initial #20000 $finish;
endmodule
"""


def system(platform, **options):
    soc = SoCCore(
        platform,
        clk_freq=100e6,
        cpu_variant="minimal",
        integrated_rom_size=0x100,
        integrated_rom_init=PROGRAM,
        integrated_sram_size=0x100,
        with_uart=False,
        **options,
    )
    soc.cd_sys = migen.ClockDomain()
    soc.comb += soc.cd_sys.clk.eq(platform.request("sys_clk"))
    soc.comb += soc.cd_sys.rst.eq(platform.request("sys_rst"))
    return soc


def test_a_systems_wishbone_agrees_with_its_wires(here):
    platform = SimPlatform("SIM", [("sys_clk", 0, Pins(1)), ("sys_rst", 0, Pins(1))])
    soc = system(platform, bus_standard="axi-lite")
    bus = soc.cpu.dbus
    soc.tracer = hwtrace.litex.Tracer(platform, "traced", clock=100e6, link=LINK, simulation=True)
    cpu = soc.tracer.stream("cpu")
    cpu.bus("data", bus, regions=soc.bus.regions, period="5us")
    cpu.bus("bridged", soc.bus.masters["cpu_bus1"], period="5us")
    cpu.bus("code", soc.cpu.ibus, period="5us", slower_than="1us")
    soc.finalize()
    output = platform.get_verilog(soc, name="soc")
    output.write("soc.v")
    names = {it: output.ns.get_name(getattr(bus, it)) for it, *_ in bus.layout}
    (here.folder / "bench.v").write_text(BENCH.format(**names))
    # In Icarus, LiteX's own combinational blocks wake one another for ever.
    options = "--binary -j 2 -Wno-fatal -Wno-lint -Wno-style --top bench soc.v bench.v -MAKEFLAGS OPT_FAST=-O0"
    here.call("verilator", *options.split(), *(it[0] for it in platform.sources))
    lines = here.call("obj_dir/Vbench").stdout.splitlines()
    record = [tuple(map(int, it.split())) for it in lines if it[0].isdigit()]
    trace = hwtrace.capture("trace", file="traced.bin").finish()

    trace.require("count(data_violation || bridged_violation) == 0")
    with pytest.warns(hwtrace.LossWarning, match="only the unusual"):
        assert trace.table("code_read").complete is False
    buckets = polars.DataFrame(trace.histograms()).filter(span="code_read")
    (fetches,) = (it["count"] for it in trace.stats()["spans"] if it["name"] == "code_read")
    assert buckets["count"].sum() == fetches > 20
    for writes, direction, regions in [(0, "read", {"sram"}), (1, "write", {"sram", "csr"})]:
        table = polars.DataFrame(trace.table(f"data_{direction}"))
        ours = table.select("cycle", "end_cycle", "address", "bytes").rows()
        # The last ones are still on their way through the monitor.
        wires = [it[1:] for it in record if it[0] == writes]
        assert len(ours) > 20 and ours == wires[: len(ours)] and len(wires) - len(ours) <= 2
        assert set(table["region_label"]) == regions
        bridged = polars.DataFrame(trace.table(f"bridged_{direction}"))["address"].to_list()
        assert bridged[:20] == table["address"].to_list()[:20]


def test_vivado_gets_the_sources_and_the_constraints_of_streams_states_and_axi(here):
    pins = [(name, 0, Pins(pin)) for name, pin in [("sys_clk", "E3"), ("sys_rst", "C2")]]
    platform = Xilinx7SeriesPlatform("xc7a35ticsg324-1L", pins, toolchain="vivado")
    soc, link = system(platform), {"type": "jtag", "port": "xilinx"}
    soc.fsm = fsm = migen.FSM()
    fsm.act("IDLE", migen.NextState("BUSY"))
    fsm.act("BUSY", migen.NextState("IDLE"))
    soc.tracer = hwtrace.litex.Tracer(platform, "traced", clock=100e6, link=link, folder="a {b}")
    main = soc.tracer.stream("main", at_once=1)
    main.state("phase", fsm)
    main.channel("out", stream.Endpoint([("data", 8)]))
    main.bus("dma", axi.AXIInterface(id_width=2), period="1ms")
    soc.build(build_name="top", run=False)
    script = (here.folder / "build/top.tcl").read_text()
    reads = [it for it in script.splitlines() if it.startswith("read_xdc -ref")]
    (here.folder / "read.tcl").write_text(
        "proc read_xdc {_ ref files} {puts $ref:[lindex $files 0]}\n" + reads[0]
    )
    assert here.call("tclsh", "read.tcl").stdout == f"traced:{here.folder}/a {{b}}/traced.xdc\n"
    assert "a {b}/traced.v" in script
    metadata = (here.folder / "a {b}/metadata").read_text()
    assert all(it in metadata for it in ("BUSY", "out_beat", "dma_read"))
