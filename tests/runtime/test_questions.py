"""One bitstream of PicoRV32 answers three questions in a row, with no `gen` between them."""

import json
from itertools import pairwise

import pythondata_cpu_picorv32
from board import Board, named, setting, whole_windows, windows

PICORV32 = pythondata_cpu_picorv32.data_file("picorv32.v")
# It stores a count to each of 16 words in turn, and waits a while between two.
PROGRAM = [0x00108093, 0x03C0F113, 0x10112023, 0x04000193, 0xFFF18193, 0xFE019EE3, 0xFE9FF06F]
WORDS = "".join(f"assign words[{at}] = 32'h{word:08x};" for at, word in enumerate([*PROGRAM, 0]))
SYSTEM = f"""
module system (input clk, input rst);
    wire valid;
    wire [31:0] address;
    reg ready = 0;
    reg [31:0] read;
    wire [31:0] words [0:7];
    {WORDS}
    picorv32 cpu (.clk(clk), .resetn(!rst), .mem_valid(valid), .mem_ready(ready), .mem_addr(address), .mem_rdata(read));
    always @(posedge clk) {{ready, read}} <= {{valid && !ready, words[address[4:2]]}};
endmodule
"""
DESCRIPTION = f"""
name = "probes"
clock = "8MHz"
flush = "2000 cycles"
design = {{ top = "system", files = ["system.v", "{PICORV32}"], clock = "clk", reset = "rst" }}
link = {{ type = "uart", baud = 1000000 }}
trigger = {{ programmable = true }}

[[stream]]
name = "cpu"
wave = {{ name = "cpu", width = 64, signals = ["cpu.cpu_state", "cpu.mem_*", "cpu.reg_*", "cpu.instr_*"] }}

[[stream.event]]
name = "access"
fields = [{{ name = "address", type = "u32" }}, {{ name = "strobes", type = "u4" }}]
connect = {{ valid = "valid && ready", address = "address", strobes = "cpu.mem_wstrb" }}
"""
TRUTH = {"cpu.mem_addr": 32, "cpu.mem_wdata": 32, "cpu.reg_pc": 32, "cpu.cpu_state": 8}
TRUTH |= {"cpu.mem_wstrb": 4, "cpu.mem_valid": 1, "cpu.mem_ready": 1}
BOARD = f"""
module board (input clk, rst, uart_rx, output uart_tx, output [127:0] truth);
    system dut (.clk(clk), .rst(rst), .uart_rx(uart_rx), .uart_tx(uart_tx));
    assign truth = {{{", ".join(f"dut.{name}" for name in reversed(TRUTH))}}};
endmodule
"""
DELAY_CYCLES = 10


def test_one_bitstream_answers_three_questions_in_a_row(tmp_path):
    board = Board(tmp_path, TRUTH)
    for name, text in {"system.v": SYSTEM, "probes.toml": DESCRIPTION, "board.v": BOARD}.items():
        (tmp_path / name).write_text(text)
    board.build("probes.toml", ["board.v"])
    assert "lane 1, bank 0: cpu.mem_addr" in board.budget

    with board.powered():
        # What does the bus do around a store to this word?
        names = ["cpu.mem_addr", "cpu.mem_valid", "cpu.mem_wstrb"]
        store = "rises(cpu.mem_valid) && cpu.mem_addr == 0x108"
        flags = ["--watch", ",".join(names), "--device-trigger", store, "--device-after", "5us"]
        events = board.events(board.capture(*flags, until=whole_windows(2)))
        fired = windows(events)[-1][1]["cycle"]
        board.assert_true_waves(events, names, fired - 300, fired + 39)
        (_, before), (_, then) = board.truth(fired - DELAY_CYCLES - 1, fired - DELAY_CYCLES)
        assert (before["cpu.mem_valid"], then["cpu.mem_valid"], then["cpu.mem_addr"]) == (
            0,
            1,
            0x108,
        )

        # Where is the processor when it has gone round its inner loop 40 times?
        names = ["cpu.reg_pc", "cpu.cpu_state"]
        loop = "cpu.reg_pc == 0xc then 40 times cpu.reg_pc == 0x10"
        flags = ["--watch", ",".join(names), "--device-trigger", loop, "--device-after", "5us"]
        events = board.events(board.capture(*flags, until=whole_windows(2)))
        fired = windows(events)[-1][1]["cycle"]
        board.assert_true_waves(events, names, fired - 200, fired + 39)
        path = [row["cpu.reg_pc"] for _, row in board.truth(fired - 2000, fired - DELAY_CYCLES)]
        path = [now for last, now in pairwise(path) if last != now]
        assert path[-1] == 0x10 and path[::-1][: path[::-1].index(0xC)].count(0x10) == 40

        # What is stored where, with nothing else in the way?
        flags = ["--watch", "cpu.mem_wdata", "--only", "access.strobes != 0"]
        trace = board.capture(*flags, until="80 times access.strobes == 15")
        events = board.events(trace)
        stores = named(events, "access")[20:80]
        first, last = stores[0]["cycle"], stores[-1]["cycle"]
        assert setting(events, "only")[0] < first
        board.assert_true_waves(events, ["cpu.mem_wdata"], first, stores[-2]["cycle"])
        assert [(it["cycle"], it["fields"]["address"]) for it in stores] == [
            (cycle, row["cpu.mem_addr"])
            for cycle, row in board.truth(first, last)
            if row["cpu.mem_valid"] and row["cpu.mem_ready"] and row["cpu.mem_wstrb"]
        ]
        # This is twice what the link carries, so the buffer overflows if the host is slow to stop.
        log = map(json.loads, (board.folder / trace / "log.jsonl").read_text().splitlines())
        assert all(it["begin_cycle"] > last for it in log if it["kind"] == "events_discarded")
