"""A design's trace in Icarus, beside what Amaranth's own simulator makes of the design."""

import hwtrace.amaranth
import polars
import pytest
from amaranth import ClockDomain, Module, Signal, signed
from amaranth.back import verilog
from amaranth.build import Pins, Resource
from amaranth.lib import data, enum, io, stream
from amaranth.sim import Simulator
from amaranth.vendor import XilinxPlatform

CYCLES = 3000
UART = {"clock": "48MHz", "link": {"type": "uart", "baud": 3_000_000}}
AXIS = {"clock": "48MHz", "link": {"type": "axis"}}
BENCH = f"""
module bench;
    reg clk = 0;
    always #1 clk = !clk;
    top top (.clk(clk), .rst(1'b0));
    initial #{2 * CYCLES} $finish;
endmodule
"""


class Phase(enum.Enum, shape=2):
    IDLE = 0
    BUSY = 1
    DONE = 3


class Design:
    def __init__(self):
        self.m = m = Module()
        self.dice, self.phase = Signal(16, init=1), Signal(Phase)
        m.d.sync += self.dice.eq((self.dice >> 1) ^ (self.dice[0] * 0xB400))
        layout = data.StructLayout({"kind": Phase, "pair": data.ArrayLayout(signed(5), 2)})
        self.out = out = stream.Signature(layout).create()
        m.d.comb += [out.valid.eq(self.dice[3]), out.ready.eq(self.dice[7] & self.dice[9])]
        m.d.comb += [out.p.kind.eq(self.phase), out.p.pair.eq(self.dice[4:14])]
        self.begins = (self.phase == Phase.IDLE) & self.dice[1]
        self.ends = (self.phase == Phase.BUSY) & (self.dice[5:8] == 0)
        for when, then in [
            (self.phase == Phase.DONE, Phase.IDLE),
            (self.begins, Phase.BUSY),
            (self.ends, Phase.DONE),
        ]:
            with m.If(when):
                m.d.sync += self.phase.eq(then)


def recorded():
    """The emitter's cycle 0 is the design's second."""
    it, beats, jobs, phases = Design(), [], [], []

    async def bench(context):
        began = None
        for cycle in range(CYCLES - 1):
            await context.tick()
            get, phase = context.get, context.get(it.phase).name
            if get(it.out.valid & it.out.ready):
                beats.append((cycle, phase, *(get(it.out.p.pair[at]) for at in (0, 1))))
            if get(it.begins):
                began = (cycle, get(it.dice))
            if get(it.ends) and began:
                jobs.append((*began, cycle))
            if not phases or phases[-1][1] != phase:
                phases.append((cycle, phase))

    simulator = Simulator(it.m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return beats, jobs, phases


def test_a_trace_agrees_with_amaranths_simulator(here):
    it = Design()
    tracer = hwtrace.amaranth.Tracer("traced", **AXIS, folder="rtl", simulation=True)
    it.m.submodules.tracer = tracer
    main = tracer.stream("main")
    main.channel("out", it.out, period="1000 cycles")
    main.span("job", it.begins, it.ends, begin_fields={"dice": hwtrace.Field(it.dice, base="hex")})
    main.state("phase", it.phase)
    main.event("offer", it.out.valid & it.out.ready, p=it.out.p)
    main.span("try", it.begins, 0, tags=(it.phase, it.phase), cancel=(it.ends, Phase.IDLE))
    main.counter("odd", it.dice[0], period="1000 cycles")
    main.gauge("level", it.out.p.pair[0], period="1000 cycles")
    main.wave("inner", {"phase": it.phase})
    (here.folder / "top.v").write_text(verilog.convert(it.m, ports=[]) + BENCH)
    here.call("iverilog", "-g2012", "-o", "bench", "top.v", *tracer.generated.sources)
    here.call("vvp", "bench")
    trace = hwtrace.capture("trace", file="traced.bin").finish()

    def rows(name, *columns):
        return polars.DataFrame(trace.table(name)).select(*columns).drop_nulls().rows()

    beats, jobs, phases = recorded()
    assert min(len(beats), len(jobs)) > 100
    assert rows("out_beat", "cycle", "kind_label", "pair_0", "pair_1") == beats
    assert rows("offer", "cycle", "p_kind_label", "p_pair_0", "p_pair_1") == beats
    assert rows("try", "cycle", "end_cycle") == [(began, ended) for began, _, ended in jobs]
    assert rows("job", "cycle", "dice", "end_cycle") == jobs
    assert (
        rows("phase", "cycle", "value_label")
        == phases
        == rows("inner.phase", "cycle", "value_label")
    )
    assert rows("out", "beats")[0] == (sum(cycle < 1000 for cycle, *_ in beats),)
    assert rows("level", "min", "max")[0] == (-16, 15)


class Board(XilinxPlatform):
    device, package, speed = "xc7a35ti", "csg324", "1L"
    resources, connectors = (Resource("tx", 0, Pins("D10", dir="o")),), ()


def test_a_platform_gets_the_sources_and_the_constraints(here):
    board, m, count = Board(), Module(), Signal(8)
    m.domains += [ClockDomain("sync"), ClockDomain("rx")]
    m.submodules.tx = tx = io.Buffer("o", board.request("tx", dir="-"))
    m.d.rx += count.eq(count + 1)
    m.submodules.tracer = tracer = hwtrace.amaranth.Tracer("traced", **UART, pins={"uart_tx": tx.o})
    tracer.stream("rx", domain="rx", clock="125MHz").event("wrap", count == 0)
    plan = board.prepare(m)
    assert 'read_xdc "traced/traced.xdc"' in plan.files["top.tcl"]
    assert "REF_NAME == traced" in plan.files["traced/traced.xdc"]
    plan.extract(here.folder)
    sources = [
        it
        for it in plan.files
        if it.endswith(".v") and f'add_files "{it}"' in plan.files["top.tcl"]
    ]
    (here.folder / "obuf.v").write_text(
        "module OBUFT(input I, T, output O); endmodule module OBUF(input I, output O); endmodule"
    )
    here.call("iverilog", "-g2012", "-s", "top", "-o", "elaborated", "top.v", "obuf.v", *sources)


@pytest.mark.parametrize(
    ("pins", "valid", "phrase"),
    [
        ({}, 1, "nothing is joined to the emitter's uart_tx"),
        ({"tx": Signal()}, 1, "no port tx"),
        ({"uart_tx": Signal()}, Signal(2), "e_valid has 1 bit, and is given 2"),
    ],
)
def test_a_port_is_never_left_open_or_cut_short(here, pins, valid, phrase):
    tracer = hwtrace.amaranth.Tracer("traced", **UART, pins=pins, folder="rtl")
    tracer.stream("s").event("e", valid)
    with pytest.raises(hwtrace.UsageError, match=phrase):
        verilog.convert(tracer, ports=[])
