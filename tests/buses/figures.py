"""Figures for `tests/run bench`: a bus that never pauses on a UART, and an event's instructions."""

from rig import Rig
from test_mailbox import CALLS, instructions_of_an_event, mailbox

CYCLES = 3_000_000
BUS = """
[[stream.bus]]
name = "mem"
protocol = "axi4-lite"
period = "1ms"
slower_than = "1us"
"""
# A read and a write begin in every cycle. Every 5,000 cycles their slave misses a beat, up to
# 12 times over, so their latency climbs; then they pause for it to catch up.
BENCH = """
`timescale 1ns/1ps
module top;
    reg clk = 0, rst = 1;
    integer cycle = 0, open = 0, ended = 0, file, i;
    wire asks = !rst && cycle < CYCLES && !(cycle % 60000 < 12 && open > 1);
    wire answers = open > 0 && cycle % 5000 != 4999;
    wire tx;
    emitter emitter (.clk(clk), .rst(rst), .uart_tx(tx), .mem_aresetn(1'b1),
        .mem_arvalid(asks), .mem_arready(1'b1), .mem_awvalid(asks), .mem_awready(1'b1),
        .mem_wvalid(asks), .mem_wready(1'b1), .mem_wstrb(4'hF), .mem_araddr(cycle), .mem_awaddr(cycle),
        .mem_rvalid(answers), .mem_rready(1'b1), .mem_bvalid(answers), .mem_bready(1'b1));
    always #5 clk = !clk;
    always @(posedge clk) begin
        {rst, cycle} <= {cycle < 3, cycle + 32'd1};
        open  <= open + asks - answers;
        ended <= ended + answers;
    end
    reg [7:0] octet;
    initial begin
        file = $fopen("link.bin", "wb");
        while (cycle < CYCLES + 2500000) begin
            @(negedge tx) #167;
            for (i = 0; i < 8; i = i + 1) #333 octet[i] = tx;
            #333 $fwrite(file, "%c", octet);
        end
        $display("%0d", ended);
        $finish;
    end
endmodule
"""


def test_a_bus_that_is_busy_in_every_cycle_fits_a_uart(tmp_path):
    rig = Rig(tmp_path, BUS, link='link = { type = "uart", baud = 3000000 }')
    (tmp_path / "top.v").write_text(BENCH.replace("CYCLES", str(CYCLES)))
    rig.call("verilator", "--binary", "-Wno-fatal", "-Wno-lint", "-y", "rtl", "top.v")
    ended = int(rig.call("obj_dir/Vtop").stdout.split()[0])
    summary = rig.capture()
    assert (summary["events_discarded"], summary["packets_lost"]) == (0, 0)
    for name in ["mem_read", "mem_write"]:
        entry = rig.stats("spans", name)
        assert (entry["count"], entry["unmeasured"]) == (ended, 0)
        assert entry["histogram"]["observed_ns"] / entry["histogram"]["periods"] < 1.001e6
    seconds = rig.json("stats", "trace")["duration_ns"] / 1e9
    print(f"\n{2 * ended:,} transactions in {CYCLES:,} cycles, none dropped or unmeasured;")
    print(f"the link carried {summary['bytes'] / seconds:,.0f} of its 300,000 bytes a second")


def test_the_instructions_of_an_event(tmp_path):
    rig = Rig(tmp_path, mailbox("native", CALLS))
    fixed, linked = (instructions_of_an_event(rig, *it) for it in [["-DFW_BASE=0x40000000"], []])
    print(f"\nan event with one argument: {fixed} instructions, or {linked} by the linker's symbol")
    assert max(fixed, linked) <= 4
