"""cocotb's tests, which run inside the simulator. Models that others wrote drive each bus, and a
recorder notes what happens on its wires."""

import json
import logging
import os
import random
from collections import defaultdict, deque
from pathlib import Path

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext import apb, axi
from cocotbext.wishbone.driver import WBOp, WishboneMaster
from cocotbext.wishbone.monitor import WishboneSlave
from rig import DRAIN_CYCLES

RNG = random.Random(int(os.environ.get("SEED", "1")))
SIZE = 1 << 14
test = cocotb.test(timeout_time=300, timeout_unit="us")


class Recorder:
    """Calls `look` at each rising edge. That notes each direction's spans, bytes and stalls."""

    def __init__(self, dut):
        self.dut, self.cycle = dut, 0
        self.spans, self.bytes, self.stalls = defaultdict(list), defaultdict(int), defaultdict(int)
        self.open, self.was_stalled = defaultdict(deque), defaultdict(bool)
        logging.getLogger("cocotb.top").setLevel(logging.WARNING)

    def __getitem__(self, signal):
        handle = getattr(self.dut, f"mem_{signal}", None)
        return 0 if handle is None or not handle.value.is_resolvable else int(handle.value)

    def is_first(self, channel, valid, ready):
        """Whether something is offered for the first time."""
        was_stalled, self.was_stalled[channel] = self.was_stalled[channel], valid and not ready
        return valid and not was_stalled

    def begin(self, queue, **fields):
        self.open[queue].append((self.cycle, fields))

    def end(self, direction, queue, **more):
        begin, fields = self.open[queue].popleft()
        self.spans[direction].append([begin, self.cycle, fields | more])

    async def run(self, look, reset, asserted, work):
        getattr(self.dut, reset).value = asserted
        await ClockCycles(self.dut.clk, 3)
        self.dut.rst.value = 0
        watching = cocotb.start_soon(self.watch(look))
        await ClockCycles(self.dut.clk, 2)
        getattr(self.dut, reset).value = not asserted
        await ClockCycles(self.dut.clk, 2)
        for task in [cocotb.start_soon(it) for it in work]:
            await task
        await ClockCycles(self.dut.clk, 3)
        watching.cancel()
        await ClockCycles(self.dut.clk, 2000 + DRAIN_CYCLES)
        while not self.dut.is_between_packets.value:
            await RisingEdge(self.dut.clk)
        record = {"spans": self.spans, "bytes": self.bytes, "stalls": self.stalls}
        Path("record.json").write_text(json.dumps(record))

    async def watch(self, look):
        while True:
            await RisingEdge(self.dut.clk)
            look(self)
            self.cycle += 1


def pauses():
    """Stretches of no, few and many pauses, and now and then a long one."""
    while True:
        share = RNG.choice([0, 0, 0.2, 0.7])
        yield from (RNG.random() < share for _ in range(100))
        yield from [True] * RNG.choice([0, 0, 0, 25])


def pause_all(*models):
    for model in models:
        for side, channels in [(model.write_if, ["aw", "w", "b"]), (model.read_if, ["ar", "r"])]:
            for channel in channels:
                getattr(side, f"{channel}_channel").set_pause_generator(pauses())


def look_at_axi(it, has_bursts, strobes):
    stalled = {}
    for channel in ["ar", "r", "aw", "w", "b"]:
        stalled[channel] = it[f"{channel}valid"] and not it[f"{channel}ready"]
    taken = {channel: it[f"{channel}valid"] and it[f"{channel}ready"] for channel in stalled}
    it.stalls["read"] += stalled["ar"] or stalled["r"]
    it.stalls["write"] += stalled["aw"] or stalled["w"] or stalled["b"]
    for channel in ["ar", "aw"]:
        size = (it[f"{channel}len"] + 1) << it[f"{channel}size"] if has_bursts else 4
        if it.is_first(channel, it[f"{channel}valid"], it[f"{channel}ready"]):
            tag = it[f"{channel}id"]
            it.begin((channel, tag), address=it[f"{channel}addr"], id=tag, bytes=size, response=0)
        it.bytes["read"] += size * (channel == "ar" and taken["ar"])
    if taken["w"]:
        strobes.append(it["wstrb"].bit_count())
        it.bytes["write"] += strobes[-1]
    if taken["r"]:
        it.open["ar", it["rid"]][0][1]["response"] |= it["rresp"]
        if it["rlast"] or not has_bursts:
            it.end("read", ("ar", it["rid"]))
    if taken["b"]:
        more = {} if has_bursts else {"bytes": strobes.popleft()}
        it.end("write", ("aw", it["bid"]), response=it["bresp"], **more)


async def transfers(master, count, longest, options=dict):
    for _ in range(count):
        address, length = RNG.randrange(SIZE - longest), RNG.randrange(1, longest)
        if RNG.random() < 0.5:
            await master.read(address, length, **options())
        else:
            await master.write(address, RNG.randbytes(length), **options())


class Faulty(axi.MemoryRegion):
    """A slave answers with an error where this fails."""

    async def read(self, address, length, **options):
        assert address % 997 > 30
        return await super().read(address, length, **options)

    async def write(self, address, data, **options):
        assert address % 997 > 30
        await super().write(address, data, **options)


@test
async def axi4_lite(dut):
    bus, ports = axi.AxiLiteBus.from_prefix(dut, "mem"), (dut.clk, dut.mem_aresetn)
    master = axi.AxiLiteMaster(bus, *ports, reset_active_level=False)
    slave = axi.AxiLiteSlave(bus, *ports, target=Faulty(SIZE), reset_active_level=False)
    pause_all(master, slave)
    strobes, work = deque(), [transfers(master, 90, 16) for _ in range(4)]
    await Recorder(dut).run(lambda it: look_at_axi(it, False, strobes), "mem_aresetn", False, work)


def burst_options():
    return {"size": RNG.choice([0, 1, 2, 2])}


@test
async def axi4(dut):
    bus, ports = axi.AxiBus.from_prefix(dut, "mem"), (dut.clk, dut.mem_aresetn)
    master = axi.AxiMaster(bus, *ports, reset_active_level=False, max_burst_len=8)
    slave = axi.AxiSlave(bus, *ports, target=Faulty(SIZE), reset_active_level=False)
    pause_all(master, slave)
    work = [transfers(master, 35, 40, burst_options) for _ in range(5)]
    await Recorder(dut).run(lambda it: look_at_axi(it, True, []), "mem_aresetn", False, work)


@test
async def axi4_out_of_order(dut):
    """cocotbext-axi's own slaves answer in order. This one is made of their channels: it takes data
    before its address, answers ids in any order, and interleaves their beats."""
    bus, ports = axi.AxiBus.from_prefix(dut, "mem"), (dut.clk, dut.mem_aresetn, False)
    master, channels = axi.AxiMaster(bus, *ports, max_burst_len=4), axi.axi_channels
    ar, r = channels.AxiARSink(bus.read.ar, *ports), channels.AxiRSource(bus.read.r, *ports)
    aw, w = channels.AxiAWSink(bus.write.aw, *ports), channels.AxiWSink(bus.write.w, *ports)
    b = channels.AxiBSource(bus.write.b, *ports)
    pause_all(master)
    for channel in [ar, r, aw, w, b]:
        channel.set_pause_generator(pauses())
    beats, answers = defaultdict(deque), defaultdict(deque)

    async def take_reads():
        while request := await ar.recv():
            for beat in range(int(request.arlen), -1, -1):
                beats[int(request.arid)].append(
                    channels.AxiRTransaction(rid=request.arid, rlast=beat == 0)
                )

    async def take_writes():
        while request := await aw.recv():
            for _ in range(int(request.awlen) + 1):
                await w.recv()
            answers[int(request.awid)].append(channels.AxiBTransaction(bid=request.awid))

    async def answer(queues, source, share):
        while True:
            await RisingEdge(dut.clk)
            ready = [queue for queue in queues.values() if queue]
            if ready and source.empty() and RNG.random() < share:
                await source.send(RNG.choice(ready).popleft())

    for task in [take_reads(), take_writes(), answer(beats, r, 0.9), answer(answers, b, 0.3)]:
        cocotb.start_soon(task)
    work = [transfers(master, 25, 20) for _ in range(8)]
    await Recorder(dut).run(lambda it: look_at_axi(it, True, []), "mem_aresetn", False, work)


@test
async def axi_stream(dut):
    bus, ports = axi.AxiStreamBus.from_prefix(dut, "mem"), (dut.clk, dut.mem_aresetn, False)
    source, sink = axi.AxiStreamSource(bus, *ports), axi.AxiStreamSink(bus, *ports)
    source.set_pause_generator(pauses())
    sink.set_pause_generator(pauses())

    async def frames():
        for _ in range(300):
            data = RNG.randbytes(RNG.choice([1, 4, 5, 30, 61]))
            await source.send(axi.AxiStreamFrame(data, tid=RNG.randrange(4)))
        await source.wait()

    def look(it):
        tag, kept = it["tid"], it["tkeep"].bit_count()
        it.stalls["frame"] += it["tvalid"] and not it["tready"]
        if it["tvalid"] and not it.open[tag]:
            it.begin(tag, id=tag, bytes=0)
        if it["tvalid"] and it["tready"]:
            it.open[tag][0][1]["bytes"] += kept
            it.bytes["frame"] += kept
            if it["tlast"]:
                it.end("frame", tag)

    await Recorder(dut).run(look, "mem_aresetn", False, [frames()])


def look_at_shared(it, valid, taken, is_write, request, response):
    """Wishbone or APB. `response` is None until one comes."""
    direction = "write" if is_write else "read"
    if it.is_first("request", valid, taken):
        it.begin("all", id=0, direction=direction, **request)
    it.bytes[direction] += request["bytes"] * (valid and taken)
    if response is not None:
        it.end(it.open["all"][0][1].pop("direction"), "all", response=response)


async def pipelined_slave(dut):
    """cocotbext-wishbone's own slave takes no request until it has answered the last."""
    owed = 0
    while True:
        await RisingEdge(dut.clk)
        owed += bool(dut.mem_cyc.value and dut.mem_stb.value and not dut.mem_stall.value)
        answer = RNG.choice(["ack"] * 20 + ["err", "rty"] + [None] * 40) if owed else None
        owed -= answer is not None
        for signal in ["ack", "err", "rty"]:
            getattr(dut, f"mem_{signal}").value = signal == answer
        dut.mem_stall.value = RNG.random() < 0.3


def endless(choices):
    while True:
        yield RNG.choice(choices)


async def wishbone(dut, is_pipelined):
    signals = {name: name for name in ["cyc", "stb", "we", "adr", "ack", "sel", "err", "rty"]}
    signals |= {"datwr": "dat", "datrd": "read_data"} | ({"stall": "stall"} if is_pipelined else {})
    await ClockCycles(dut.clk, 1)
    master = WishboneMaster(dut, "mem", dut.clk, signals_dict=signals)
    if is_pipelined:
        cocotb.start_soon(pipelined_slave(dut))
    else:
        answers, waits = endless([1] * 30 + [2, 3]), endless([0, 0, 1, 2, 5, 30])
        WishboneSlave(dut, "mem", dut.clk, signals_dict=signals, ackgen=answers, waitreplygen=waits)

    async def cycles():
        for _ in range(100):
            operation = lambda: WBOp(
                RNG.randrange(SIZE),
                RNG.choice([None, RNG.getrandbits(32)]),
                idle=RNG.choice([0, 0, 2]),
                sel=RNG.randrange(1, 16),
            )
            await master.send_cycle([operation() for _ in range(RNG.randrange(1, 6))])

    def look(it):
        valid = it["cyc"] and it["stb"]
        response = 2 if it["err"] else 3 if it["rty"] else 0 if it["ack"] else None
        taken = not it["stall"] if is_pipelined else response is not None
        it.stalls["write" if it["we"] else "read"] += valid and not taken
        request = {"address": it["adr"], "bytes": it["sel"].bit_count()}
        look_at_shared(it, valid, taken, it["we"], request, response)

    await Recorder(dut).run(look, "mem_rst", True, [cycles()])


@test
async def wishbone_classic(dut):
    await wishbone(dut, False)


@test
async def wishbone_pipelined(dut):
    await wishbone(dut, True)


@test
async def apb4(dut):
    bus = apb.Apb4Bus.from_prefix(dut, "mem")
    master, slave = apb.ApbMaster(bus, dut.clk), apb.ApbRam(bus, dut.clk, size=SIZE)
    slave.enable_backpressure(seednum=1)

    async def accesses():
        for _ in range(400):
            address = 4 * RNG.randrange(SIZE // 4)
            if RNG.random() < 0.5:
                await master.read(address)
            else:
                await master.write(address, RNG.getrandbits(32), strb=RNG.randrange(1, 16))

    def look(it):
        taken = it["psel"] and it["penable"] and it["pready"]
        it.stalls["write" if it["pwrite"] else "read"] += it["psel"] and it["penable"] and not taken
        request = {"address": it["paddr"], "bytes": it["pstrb"].bit_count() if it["pwrite"] else 4}
        look_at_shared(
            it, it["psel"], taken, it["pwrite"], request, 2 * it["pslverr"] if taken else None
        )

    await Recorder(dut).run(look, "mem_presetn", False, [accesses()])


@test
async def mailbox_on_axi4_lite(dut):
    """Each store of `stores.json`, with reads between them."""
    master = axi.AxiLiteMaster(
        axi.AxiLiteBus.from_prefix(dut, "fw"), dut.clk, dut.fw_aresetn, False
    )
    pause_all(master)

    async def stores():
        pairs = json.loads(Path("stores.json").read_text())
        for task in [cocotb.start_soon(master.write_dword(*pair)) for pair in pairs]:
            await task
            assert await master.read_dword(0) == 0

    await Recorder(dut).run(lambda it: None, "fw_aresetn", False, [stores()])


@test
async def mailbox_on_apb(dut):
    master = apb.ApbMaster(apb.ApbBus.from_prefix(dut, "fw"), dut.clk)

    async def stores():
        for address, value in json.loads(Path("stores.json").read_text()):
            await master.write(address, value)
            await master.read(address)

    await Recorder(dut).run(lambda it: None, "fw_presetn", False, [stores()])
