"""Buses that break a rule, hang or are reset. A row has the signals that are high or set in one cycle."""

import random

import pytest
from judge import sent_in_full
from rig import Rig

REST = [{}] * 2100
# What is high unless a row says otherwise.
USUAL = {"aresetn": 1, "presetn": 1, "wstrb": 15, "sel": 15, "pstrb": 15, "tkeep": 15}
USUAL |= {"arsize": 2, "awsize": 2, "arburst": 1, "awburst": 1}


def idle(cycles):
    return [{}] * cycles


def on(channel, ready=1, **payload):
    """A cycle of one of AXI's channels."""
    signals = {"valid": 1, "ready": ready} | payload
    return {channel + signal: value for signal, value in signals.items()}


def wb(ack=0, **signals):
    return {"cyc": 1, "stb": 1, "ack": ack} | signals


def apb(penable=1, **signals):
    return {"psel": 1, "penable": penable} | signals


def axi_pair(cycles):
    read = [on("ar"), *idle(cycles - 1), on("r", last=1)]
    return [*read, on("aw") | on("w", last=1), *idle(cycles - 1), on("b")]


def classic_pair(cycles):
    return [*[wb()] * cycles, wb(1), {}, *[wb(we=1)] * cycles, wb(1, we=1), {}]


def pipelined_pair(cycles):
    wait = [*[{"cyc": 1}] * (cycles - 1), {"cyc": 1, "ack": 1}]
    return [wb(), *wait, wb(we=1), *wait, {}]


def apb_pair(cycles):
    read = [apb(0), *[apb()] * (cycles - 1), apb(pready=1)]
    return read + [row | {"pwrite": 1} for row in read]


def frame(cycles):
    return [on("t")] * cycles + [on("t", last=1)]


# Legal traffic in each direction, with a given latency.
LEGAL = {
    "axi4": axi_pair,
    "axi4-lite": axi_pair,
    "axi-stream": frame,
    "wishbone": classic_pair,
    "wishbone-pipelined": pipelined_pair,
    "apb": apb_pair,
}


def play(folder, protocol, rows, keys='timeout = "2us"'):
    keys += f'\nname = "mem"\nprotocol = "{protocol}"\nperiod = "10us"\n'
    rig = Rig(folder, f"[[stream.bus]]\n{keys}")
    ports = rig.inputs()
    rows = [USUAL | row for row in idle(1) + rows + REST]
    rows = [{f"mem_{key}": value for key, value in row.items()} for row in rows]
    assert rig.play([{key: row[key] for key in row.keys() & ports} for row in rows])["complete"]
    return rig


def labels(rig, event, *fields):
    return [tuple(row[f"{it}_label"] for it in fields) for row in rig.table(event)]


def directions(protocol):
    return ["mem_frame"] if protocol == "axi-stream" else ["mem_read", "mem_write"]


W, R = on("w", last=1), on("r", last=1)
WITHDRAWN, CHANGED, STRAY = "valid_withdrawn", "payload_changed", "response_without_request"
# Each case: the rule, its channel, the rows, and the latencies in them that are beyond doubt.
OF_AXI = {
    "ar withdrawn": (WITHDRAWN, "ar", [on("ar", 0), on("ar", 0)], []),
    "aw withdrawn": (WITHDRAWN, "aw", [on("aw", 0)], []),
    "w withdrawn": (WITHDRAWN, "w", [on("aw") | on("w", 0), {}, W, on("b")], [3]),
    "r withdrawn": (WITHDRAWN, "r", [on("ar"), R | {"rready": 0}, {}, R], []),
    "b withdrawn": (WITHDRAWN, "b", [on("aw") | W, on("b", 0), {}, on("b")], []),
    "araddr changed": (CHANGED, "ar", [on("ar", 0, addr=4), on("ar", addr=8), R], []),
    "awprot changed": (CHANGED, "aw", [on("aw", 0), on("aw", prot=1) | W, on("b")], []),
    "wdata changed": (CHANGED, "w", [on("aw") | W | {"wready": 0, "wdata": 1}, W, on("b")], [2]),
    "wstrb changed": (CHANGED, "w", [on("aw") | W | {"wready": 0, "wstrb": 1}, W, on("b")], [2]),
    "rdata changed": (CHANGED, "r", [on("ar"), R | {"rready": 0, "rdata": 1 << 31}, R], []),
    "bresp changed": (CHANGED, "b", [on("aw") | W, on("b", 0, resp=2), on("b")], []),
    "stray r": (STRAY, "r", [R], []),
    "stray b": (STRAY, "b", [on("b")], []),
    "r with its request": (STRAY, "r", [on("ar") | R, R], []),
    "r before arready": (STRAY, "r", [on("ar", 0), on("ar", 0) | R, on("ar"), R], []),
    "b before its data": (STRAY, "b", [on("aw"), on("b")], []),
}
OF_BURSTS = {
    "arlen changed": (CHANGED, "ar", [on("ar", 0, len=3), on("ar"), R], []),
    "arid changed": (CHANGED, "ar", [on("ar", 0, id=3), on("ar"), R], []),
    "r of another id": (STRAY, "r", [on("ar", id=1), on("r", last=1, id=2), R | {"rid": 1}], []),
    "early rlast": ("wrong_last", "r", [on("ar", len=2), on("r"), R], []),
    "no rlast": ("wrong_last", "r", [on("ar", len=1), on("r"), on("r")], []),
    "early wlast": ("wrong_last", "w", [on("aw", len=2), on("w"), W, on("b")], [3]),
    "late wlast": ("wrong_last", "w", [on("aw"), on("w"), W, *idle(4), on("b")], [7]),
    "short data first": ("wrong_last", "w", [W, on("aw", len=1), *idle(4), on("b")], [5]),
    "read across": ("crosses_4kib", "ar", [on("ar", addr=0x1FFC, len=1), on("r"), R], [2]),
    "write across": ("crosses_4kib", "aw", [on("aw", addr=0xFFD, len=1), on("w"), W, on("b")], [3]),
}
OF_STREAMS = {
    "withdrawn": (WITHDRAWN, "t", [on("t", 0), {}, on("t", last=1)], []),
    "tdata changed": (CHANGED, "t", [on("t", 0, data=5, last=1), on("t", last=1)], [1]),
    "tlast changed": (CHANGED, "t", [on("t", 0), on("t", last=1)], []),
}
OF_CLASSIC = {
    "stb withdrawn": (WITHDRAWN, "request", [wb(), {"cyc": 1}], []),
    "cyc withdrawn": (WITHDRAWN, "request", [wb(), wb()], []),
    "adr changed": (CHANGED, "request", [wb(adr=4), wb(), wb(1)], []),
    "we changed": (CHANGED, "request", [wb(we=1), wb(), wb(1)], []),
    "dat changed": (CHANGED, "request", [wb(we=1, dat=1), wb(1, we=1)], [1]),
    "stray ack": (STRAY, "response", [{"ack": 1}], []),
}
OF_PIPELINED = {
    "withdrawn": (WITHDRAWN, "request", [wb(stall=1), {"cyc": 1}], []),
    "changed": (CHANGED, "request", [wb(stall=1, adr=4), wb(), {"cyc": 1, "ack": 1}], []),
    "stray err": (STRAY, "response", [{"cyc": 1}, {"cyc": 1, "err": 1}], []),
}
OF_APB = {
    "withdrawn": (WITHDRAWN, "request", [apb(0), apb()], []),
    "changed": (CHANGED, "request", [apb(0, paddr=4), apb(pready=1)], []),
    "no setup": ("wrong_phase", "request", [apb(), apb(pready=1)], []),
    "long setup": ("wrong_phase", "request", [apb(0), apb(0), apb(pready=1)], []),
}
BROKEN = {
    "axi4": OF_AXI | OF_BURSTS,
    "axi4-lite": OF_AXI,
    "axi-stream": OF_STREAMS,
    "wishbone": OF_CLASSIC,
    "wishbone-pipelined": OF_PIPELINED,
    "apb": OF_APB,
}


def assert_recovers(rig, protocol, before, between, after):
    """No latency is wrong, those of the legal traffic are all there, and nothing stays open."""
    others = []
    for name in directions(protocol):
        cycles = [it.cycles for it in sent_in_full(rig, name)]
        assert [it for it in cycles if it > 10] == before + after
        others += [it for it in cycles if it <= 10]
        entry = rig.stats("spans", name)
        assert (entry["count"], entry["open"]) == (len(cycles), 0)
    assert set(others) <= set(between)


@pytest.mark.parametrize("protocol", BROKEN)
def test_each_broken_rule_is_named_once_and_the_figures_after_it_are_right(tmp_path, protocol):
    cases, legal = BROKEN[protocol].values(), LEGAL[protocol]
    rows, latencies = legal(11), range(12, 12 + len(cases))
    for cycles, (_, _, broken, _) in zip(latencies, cases):
        rows += idle(8) + broken + idle(8) + legal(cycles)
    rig = play(tmp_path, protocol, rows)
    assert labels(rig, "mem_violation", "rule", "channel") == [case[:2] for case in cases]
    sure = [cycles for case in cases for cycles in case[3]]
    assert_recovers(rig, protocol, [11], sure, list(latencies))
    assert rig.events("mem_stuck") == []


@pytest.mark.parametrize(
    ("protocol", "rows"),
    [
        ("axi4", [on("ar", addr=0xFF8, len=1), on("r"), R]),
        ("axi4", [on("ar", addr=0xFFF), R]),
        ("axi4", [on("ar", addr=0xFFC, len=1, burst=2), on("r"), R]),
        ("axi4", [on("w"), W, W, on("aw", len=1), on("aw"), on("b"), on("b")]),
        ("axi4-lite", [on("aw") | on("w", 0, strb=1, data=256), on("w", strb=1), on("b")]),
        ("axi-stream", [on("t", 0, keep=2, data=1, last=1), on("t", keep=2, last=1)]),
        ("wishbone", [wb(1), {"ack": 1}, wb(1), wb(dat=1), wb(1, dat=2)]),
        ("apb", [apb(0, pwdata=1), apb(pready=1), {"penable": 1, "pready": 1}]),
    ],
)
def test_what_a_standard_allows_is_no_violation(tmp_path, protocol, rows):
    rig = play(tmp_path, protocol, rows)
    assert rig.events("mem_violation") == []
    entries = [rig.stats("spans", name) for name in directions(protocol)]
    assert sum(it["count"] for it in entries) > 0 == sum(it["unmeasured"] for it in entries)


# Rows that leave a transaction open in each direction, as far as the protocol can; and the reset.
IN_MID_BURST = {
    "axi4": [on("ar", len=3) | on("aw", len=3), on("r") | on("w"), on("r", 0) | on("w", 0)],
    "axi4-lite": [on("ar") | on("aw"), on("ar", 0)],
    "axi-stream": [on("t"), on("t", 0)],
    "wishbone": [wb(), wb()],
    "wishbone-pipelined": [wb(), wb(we=1), wb(stall=1)],
    "apb": [apb(0), apb()],
}


@pytest.mark.parametrize(
    ("protocol", "given_up"), list(zip(IN_MID_BURST, [2, 3, 1, 1, 3, 1], strict=True))
)
def test_a_reset_in_mid_burst_leaves_those_unmeasured(tmp_path, protocol, given_up):
    legal, reset = LEGAL[protocol], {"aresetn": 0, "presetn": 0, "rst": 1}
    rig = play(tmp_path, protocol, legal(11) + IN_MID_BURST[protocol] + [reset] + legal(12))
    assert rig.events("mem_violation") == []
    assert_recovers(rig, protocol, [11], [], [12])
    names = directions(protocol)
    assert sum(rig.stats("spans", name)["unmeasured"] for name in names) == given_up
    assert rig.verdicts(f"max({names[0]}) < 1us") == [None]


@pytest.mark.parametrize("protocol", ["axi4", "axi4-lite"])
def test_a_bus_that_stays_in_doubt_is_measured_again_after_two_timeouts(tmp_path, protocol):
    """The response that came too soon was the only one, so its request is open for ever."""
    rows = [on("ar") | R, *idle(300), *axi_pair(5) * 3, *idle(300), *axi_pair(12)]
    rig = play(tmp_path, protocol, rows)
    assert [it.cycles for it in sent_in_full(rig, "mem_read")] == [12]
    assert rig.stats("spans", "mem_read")["unmeasured"] == 4


@pytest.mark.parametrize("protocol", ["axi4", "axi4-lite"])
def test_an_answer_that_comes_after_the_timeout_closes_no_other_request(tmp_path, protocol):
    ahead = [on("ar"), {}, R, *idle(20)] * 5
    rows = [on("ar", 0, addr=4), on("ar"), *idle(900), *ahead, R, *idle(5), *axi_pair(12)]
    rig = play(tmp_path, protocol, rows)
    assert [it.cycles for it in sent_in_full(rig, "mem_read")] == [12]


@pytest.mark.parametrize("protocol", ["axi4", "axi4-lite"])
def test_requests_that_hang_in_turn_are_not_given_up_while_their_answers_are_due(
    tmp_path, protocol
):
    ahead = [on("ar"), {}, R, *idle(20)] * 5
    rows = [on("ar", 0, addr=4), on("ar"), *idle(300), on("ar"), R, *idle(300), *ahead, R]
    rig = play(tmp_path, protocol, rows + idle(5) + axi_pair(12))
    assert [it.cycles for it in sent_in_full(rig, "mem_read")] == [12]
    assert labels(rig, "mem_violation", "rule") == [(CHANGED,)]


@pytest.mark.parametrize("protocol", ["axi4", "axi4-lite"])
def test_a_response_that_is_withdrawn_for_good_leaves_its_request_stuck(tmp_path, protocol):
    rows = [on("ar"), R | {"rready": 0}, *idle(300), {"aresetn": 0}, *axi_pair(12)]
    rig = play(tmp_path, protocol, rows)
    assert labels(rig, "mem_stuck", "direction", "channel") == [("read", "r")]
    assert_recovers(rig, protocol, [], [], [12])


def flaky(rng, request, response, ids, cycles=6000):
    """One direction of a pipelined bus whose master and slave now and then withdraw or change an offer.

    Returns its rows, the latency of each address, and how many requests were withdrawn.
    """
    rows, latencies, withdrawn = [], {}, 0
    asking, taken, answering = None, [], None
    while len(rows) < cycles or asking or taken:
        row, now, slips = {}, len(rows), rng.random() < 0.06
        if answering and slips:
            answering = None
        elif answering or (taken and rng.random() < 0.2):
            tag = rng.choice(taken)[1]
            answering = answering or next(it for it in taken if it[1] == tag)
            is_ready = rng.random() < 0.4
            row |= on(response, is_ready, id=answering[1], last=1)
            if is_ready:
                latencies[answering[0]] = now - answering[0]
                taken.remove(answering)
                answering = None
        if asking and slips:
            asking, withdrawn = None, withdrawn + 1
        elif asking or (now < cycles and rng.random() < 0.07):
            asking, is_ready = asking or (now, rng.randrange(ids)), rng.random() < 0.5
            row |= on(request, is_ready, addr=asking[0], id=asking[1])
            if is_ready:
                row |= W if request == "aw" else {}
                taken.append(asking)
                asking = None
        rows.append(row)
    return rows, latencies, withdrawn


@pytest.mark.parametrize(("protocol", "ids"), [("axi4", 1), ("axi4", 3), ("axi4-lite", 1)])
@pytest.mark.parametrize(("name", "channels"), [("read", ("ar", "r")), ("write", ("aw", "b"))])
def test_no_latency_is_wrong_on_a_bus_that_keeps_withdrawing(
    tmp_path, protocol, ids, name, channels
):
    rows, latencies, withdrawn = flaky(random.Random(ids), *channels, ids)
    rig = play(tmp_path, protocol, rows, 'timeout = "1ms"')
    sent = {it.fields["address"]: it.cycles for it in sent_in_full(rig, f"mem_{name}")}
    assert sent.items() <= latencies.items()
    assert len(latencies) / 2 < len(sent) < len(latencies)
    entry = rig.stats("spans", f"mem_{name}")
    assert entry["count"] + entry["unmeasured"] == len(latencies) + withdrawn
    assert set(labels(rig, "mem_violation", "rule")) == {(WITHDRAWN,)}


@pytest.mark.parametrize("protocol", ["axi4", "axi4-lite"])
def test_more_open_than_can_be_counted_are_no_violation_and_no_figure(tmp_path, protocol):
    deep = [on("ar") | on("aw") | W] * 2500 + [R | on("b")] * 2500
    rig = play(tmp_path, protocol, [*deep, {"aresetn": 0}, *axi_pair(12)], 'timeout = "1ms"')
    assert rig.events("mem_violation") == []
    for name in directions(protocol):
        entry, traffic = rig.stats("spans", name), rig.stats("buses", name)
        assert (entry["count"], entry["unmeasured"], entry["max_ns"]) == (1, 2500, 120)
        assert (traffic["mean_outstanding"], traffic["max_outstanding"]) == (None, None)


@pytest.mark.parametrize(("deep", "in_flight"), [(62, 16), (63, 16), (200, 16), (1200, 256)])
def test_a_wishbone_cycle_of_any_depth_has_right_counts_and_nothing_stuck(
    tmp_path, deep, in_flight
):
    dice, held = random.Random(1), {"cyc": 1}
    writes = [dice.random() < 0.3 for _ in range(deep + 2500)]
    rows = [wb(int(at >= deep), we=int(it)) for at, it in enumerate(writes)]
    rows += [held | {"ack": 1}] * deep + [held] * 3000 + [{}, *pipelined_pair(12)]
    keys = f'timeout = "15us"\nin_flight = {in_flight}'
    rig = play(tmp_path, "wishbone-pipelined", rows, keys + '\nslower_than = "14us"')
    assert rig.events("mem_violation") == rig.events("mem_stuck") == []
    assert rig.verdicts("count(mem_stuck) == 0") == [deep == 62 or None]
    for name, is_write in [("mem_read", False), ("mem_write", True)]:
        entry, traffic = rig.stats("spans", name), rig.stats("buses", name)
        assert entry["count"] + entry["unmeasured"] == writes.count(is_write) + 1
        assert entry["min_ns"] == 120 and entry["max_ns"] in (120, 10 * deep)
        most = max(writes[at : at + deep].count(is_write) for at in range(2501))
        assert traffic["max_outstanding"] == (most if deep == 62 else None)


def test_a_hang_in_a_wishbone_cycle_that_is_too_deep_passes_no_limit(tmp_path):
    rows = [*pipelined_pair(12), *[wb()] * 64, *[{"cyc": 1}] * 6000]
    rig = play(tmp_path, "wishbone-pipelined", rows)
    for requirement in ["count(open(mem_read) > 1us) == 0", "count(mem_stuck) == 0"]:
        late = ["--require", requirement, "--begin", "2500cycles", "--end", "5500cycles"]
        verdict = rig.json("check", "trace", *late, status=None)["requirements"][0]["verdict"]
        assert verdict is not True, requirement


@pytest.mark.parametrize("protocol", ["axi4", "axi4-lite"])
def test_the_shortest_reset_lets_such_a_bus_be_measured_at_once(tmp_path, protocol):
    rows = [on("ar")] * 1100 + [{"aresetn": 0}, *axi_pair(12)]
    rig = play(tmp_path, protocol, rows, 'timeout = "1ms"')
    assert rig.events("mem_violation") == []
    assert [it.cycles for it in sent_in_full(rig, "mem_read")] == [12]


@pytest.mark.parametrize("protocol", ["axi4", "axi4-lite"])
def test_a_deep_queue_is_no_violation(tmp_path, protocol):
    writes = [W | {"wstrb": 1}] + [W] * 39 + [on("aw"), on("b")] * 40
    rows = writes + [on("ar")] * 300 + [R] * 300 + idle(5) + axi_pair(12)
    rig = play(tmp_path, protocol, rows, 'timeout = "1ms"')
    assert rig.events("mem_violation") == []
    for name, count in [("mem_write", 41), ("mem_read", 301)]:
        entry, spans = rig.stats("spans", name), sent_in_full(rig, name)
        assert (entry["count"] + entry["unmeasured"], spans[-1].cycles) == (count, 12)
    assert rig.stats("buses", "mem_read")["max_outstanding"] == 300
    if protocol == "axi4-lite":
        assert [it.fields["bytes"] for it in sent_in_full(rig, "mem_write")] == [4]


def test_the_data_of_a_withdrawn_write_is_not_taken_for_the_next_ones(tmp_path):
    later = [on("aw") | W | {"wstrb": 3}, on("b"), on("aw") | W, on("b")]
    rig = play(tmp_path, "axi4-lite", [on("aw", 0) | W | {"wstrb": 1}, *idle(9), *later])
    assert [it.fields["bytes"] for it in sent_in_full(rig, "mem_write")] == [2, 4]


@pytest.mark.parametrize(
    ("rows", "timeout", "is_quiet"),
    [([on("ar")] * 17 + [R] * 16, "2us", None), ([on("ar"), R, on("ar")], "1ms", True)],
    ids=["without a slot", "within its timeout"],
)
def test_a_hang_that_no_event_reports_fails_a_limit(tmp_path, rows, timeout, is_quiet):
    rig = play(tmp_path, "axi4-lite", rows, f'timeout = "{timeout}"')
    requirements = ["max(mem_read) < 1us", "count(open(mem_read) > 1us) == 0"]
    assert rig.verdicts(*requirements, "count(mem_stuck) == 0") == [False, False, is_quiet]
    assert rig.stats("spans", "mem_read")["open"] == 1
    assert rig.stats("buses", "mem_read")["mean_outstanding"] > 0.99


@pytest.mark.parametrize("condition", ["mem_read > 300ns", "open(mem_read) > 300ns", "mem_stuck"])
def test_a_slow_transaction_triggers_a_capture(tmp_path, condition):
    rig = play(tmp_path, "axi4-lite", axi_pair(5) + axi_pair(250))
    options = ["--file", "link.bin", "--metadata", "rtl/metadata", "--trigger", condition]
    rig.run("capture", *options, "-o", "triggered")
    assert 250 in [it["fields"]["cycles"] for it in rig.events("mem_read_end", "triggered")]


LONG = 300
AR, AW = on("ar", addr=0x40, id=3), on("aw", addr=0x40, id=3)
HANGS = [
    ("read", "ar", [AR | {"arready": 0}] * LONG + [AR, R | {"rid": 3}]),
    ("read", "r", [AR, *idle(LONG), R | {"rid": 3}]),
    ("write", "aw", [W] + [AW | {"awready": 0}] * LONG + [AW, on("b", id=3)]),
    ("write", "w", [AW] + [W | {"wready": 0}] * (LONG - 1) + [W, on("b", id=3)]),
    ("write", "b", [AW | W, *idle(LONG), on("b", id=3)]),
]
CYC = {"cyc": 1}
STUCK = {
    "axi4": HANGS,
    "axi4-lite": HANGS,
    "axi-stream": [("frame", "t", [on("t")] + [on("t", 0)] * (LONG - 1) + frame(1))],
    "wishbone": [
        ("write", "response", [wb(we=1, adr=0x40)] * (LONG + 1) + [wb(1, we=1, adr=0x40)])
    ],
    "wishbone-pipelined": [
        ("read", "request", [wb(stall=1, adr=0x40)] * LONG + [wb(adr=0x40), CYC | {"ack": 1}]),
        ("write", "response", [wb(we=1, adr=0x40), *[CYC] * LONG, CYC | {"ack": 1}]),
    ],
    "apb": [
        ("read", "response", [row | {"paddr": 0x40} for row in apb_pair(LONG + 1)[: LONG + 2]])
    ],
}


@pytest.mark.parametrize("protocol", STUCK)
def test_a_transaction_that_hangs_is_named_with_its_channel(tmp_path, protocol):
    cases = STUCK[protocol]
    rig = play(tmp_path, protocol, [row for *_, rows in cases for row in rows + idle(20)])
    assert labels(rig, "mem_stuck", "direction", "channel") == [case[:2] for case in cases]
    for event in rig.events("mem_stuck"):
        fields = event["fields"]
        assert (fields.get("address", 0x40), fields["id"]) == (0x40, 3 * (protocol == "axi4"))
        assert 200 <= fields["waited"] < 230
    spans = [it for name in directions(protocol) for it in sent_in_full(rig, name)]
    assert [it.cycles for it in spans] == [LONG + 1] * len(cases)
    assert rig.events("mem_violation") == []


@pytest.mark.parametrize("protocol", ["axi4", "axi4-lite"])
def test_data_that_no_address_follows_is_stuck(tmp_path, protocol):
    rig = play(tmp_path, protocol, [W])
    assert labels(rig, "mem_stuck", "direction", "channel") == [("write", "aw")]
