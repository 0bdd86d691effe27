"""cocotb's tests of the manual's memory. Each keeps its own record of the latencies."""

import random
from pathlib import Path

import cocotb
import hwtrace.cocotb
import polars
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge


async def work(dut, seed, resets):
    """Gives the address and the latency in nanoseconds of each read."""
    Clock(dut.clk, 10, "ns").start()
    dut.rst.value, dut.request.value = resets, 0
    await ClockCycles(dut.clk, 2)
    dut.rst.value, dice, record = 0, random.Random(seed), []
    for _ in range(200):
        await ClockCycles(dut.clk, dice.randint(1, 9))
        dut.request.value, dut.address.value = 1, (address := dice.randrange(256))
        await RisingEdge(dut.clk)
        dut.request.value, cycles = 0, 0
        while not cycles or not dut.done.value:
            await RisingEdge(dut.clk)
            cycles += 1
        record.append((address, 10 * cycles))
    return record


@cocotb.test()
@cocotb.parametrize((("seed", "resets"), [(1, 1), (2, 0), (3, 1)]))
async def simulated(dut, seed, resets):
    tracer = hwtrace.cocotb.Tracer("memory.toml", dut.clk)
    record = await work(dut, seed, resets)
    trace = await tracer.trace(f"simulated{seed}")
    assert polars.DataFrame(trace.table("rd")).select("address", "duration_ns").rows() == record
    trace.require("count(rd) == 200", "max(rd) <= 90ns")
    with pytest.raises(AssertionError, match="false"):
        trace.require("max(rd) < 90ns")


@cocotb.test()
async def board(dut):
    """The emitter that a board would have, with its link's bytes taken at the pins."""
    sent = bytearray()

    async def receive():
        while True:
            await RisingEdge(dut.clk)
            if dut.m_axis_tvalid.value == 1:
                sent.append(int(dut.m_axis_tdata.value))

    dut.m_axis_tready.value = 1
    cocotb.start_soon(receive())
    await work(dut, 1, 1)
    await ClockCycles(dut.clk, 4000)
    Path("board.bin").write_bytes(sent)


@cocotb.test()
@cocotb.parametrize(kind=["clean", "withdrawn", "idle"])
async def monitored(dut, kind):
    """A monitor takes the request for a stream's valid, and a bit of the address for its ready."""
    tracer = hwtrace.cocotb.Tracer("monitor.toml", dut.clk)
    Clock(dut.clk, 10, "ns").start()
    dut.rst.value, dut.request.value, dut.address.value = kind == "clean", 0, 0
    await ClockCycles(dut.clk, 2)
    dut.rst.value, dut.address.value = 0, int(kind == "clean")
    await ClockCycles(dut.clk, 2)
    dut.request.value = kind != "idle"
    await ClockCycles(dut.clk, 1)
    dut.request.value = 0
    trace = await tracer.trace(kind)
    trace.require(f"count(s_violation) == {int(kind == 'withdrawn')}")
    if kind == "clean":
        trace.require("count(s_frame) == 1", "max(s_frame) < 20ns")
