"""The mailbox: its hardware, the generated C and Rust, and what `--elf` makes of their logs."""

import itertools
import json
import random
import shutil
from pathlib import Path

import pytest
from rig import PICORV32, RISCV_GCC, Rig

SOURCES = Path(__file__).parent / "firmware"
# An event is stamped so many cycles after its last store.
DELAY = 2
STEP = """
log = false
events = { name = "step", fields = [
  { name = "who", type = "u32" }, { name = "count", type = "u32" }, { name = "check", type = "u32" },
] }
"""
CALLS = """
events = [
  { name = "tick" },
  { name = "job", fields = [{ name = "id", type = "u16" }] },
  { name = "wide", fields = [
    { name = "int", type = "i5" }, { name = "fn", type = "u64" }, { name = "c", type = "u1" },
  ] },
]
spans = [{ name = "copy", tag = "u2", begin_fields = [{ name = "from", type = "i40" }] }]
"""
CALLED = [
    ("tick", {}),
    ("job", {"id": 513}),
    ("copy_begin", {"tag": 3, "from": -5}),
    ("wide", {"int": -2, "fn": 0xFEDCBA9876543210, "c": 1}),
    ("copy_end", {"tag": 3}),
]


def mailbox(protocol, keys):
    return f'[[stream.mailbox]]\nname = "fw"\nprotocol = "{protocol}"\n{keys}\n'


def store(address, value):
    return {"fw_strobe": 1, "fw_address": address, "fw_data": value}


def step(context, who, count):
    """The stores of one event of STEP."""
    values = [who, count, ~count - who]
    return [store(16 * context + 4 * word, value) for word, value in enumerate(values, 1)]


def whole_steps(rig):
    """Each event's writer and count, none of which is torn."""
    steps = [it["fields"] for it in rig.events("step")]
    assert all(it["check"] == (~it["count"] - it["who"]) % 2**32 for it in steps)
    return [(it["who"], it["count"]) for it in steps]


def interleaved(contexts, seed):
    """Rows in which each writer writes 60 events, and each event with the cycle of its last store."""
    rng, rows, ends = random.Random(seed), [], []
    queues = [
        [(row, count) for count in range(60) for row in step(context, who, count)]
        for who, context in enumerate(contexts)
    ]
    while any(queues):
        who = rng.choice([who for who, queue in enumerate(queues) if queue])
        for _ in range(min(rng.choice([1, 2, 9, 30]), len(queues[who]))):
            row, count = queues[who].pop(0)
            ends += [(who, count, len(rows))] * (len(queues[who]) % 3 == 0)
            rows += [row] + [{}] * rng.choice([0, 3, 9])
    return [{}, *rows, {}], [(who, count, cycle + 1) for who, count, cycle in ends]


def test_interleaved_events_are_whole_and_have_the_cycle_of_their_last_store(tmp_path):
    rig = Rig(tmp_path, mailbox("native", STEP))
    rows, ends = interleaved([0, 1, 17, 63], 1)
    assert rig.play(rows)["complete"]
    assert whole_steps(rig) == [end[:2] for end in ends]
    assert [it["cycle"] - DELAY for it in rig.events("step")] == [end[2] for end in ends]


@pytest.mark.parametrize("contexts", [[5, 5, 6], [1, 2, 3, 4, 5, 6, 7]], ids=["alike", "too many"])
@pytest.mark.parametrize("far_mhz", [None, 70])
def test_events_that_cannot_be_told_apart_are_counted_and_never_torn(tmp_path, contexts, far_mhz):
    rig = Rig(tmp_path, mailbox("native", STEP), far_mhz=far_mhz)
    rows, ends = interleaved(contexts, 2)
    discarded = rig.play(rows)["events_discarded"]
    steps = whole_steps(rig)
    assert len(steps) + discarded == len(ends)
    assert len(set(steps)) == len(steps) > 10 < discarded


def test_a_writer_that_found_no_room_does_not_finish_anothers_event(tmp_path):
    rig = Rig(tmp_path, mailbox("native", STEP + "in_flight = 1"))
    first, refused, alike, later = (
        step(context, who, 7) for who, context in enumerate([1, 9, 9, 9])
    )
    rows = [{}, first[0], refused[0], *first[1:], alike[0], *refused[1:], *alike[1:], *later, {}]
    assert rig.play(rows)["events_discarded"] == 2
    assert whole_steps(rig) == [(0, 7), (3, 7)]


def test_two_cores_and_their_interrupts_do_not_tear_one_another(tmp_path):
    rig = Rig(tmp_path, mailbox("wishbone", STEP))
    rig.run("gen", "design.toml", "-o", "rtl", "--simulation")
    script = "SECTIONS { .text 0 : { *(.text.start) *(.text*) } .data : { *(.*bss*) LONG(0) } }"
    (tmp_path / "link.ld").write_text(script)
    rig.call(*RISCV_GCC, "-Irtl", "-Tlink.ld", "-o", "cores.elf", SOURCES / "cores.c")
    to_hex = ["-Overilog", "--verilog-data-width=4", "cores.elf", "cores.hex"]
    rig.call("riscv64-unknown-elf-objcopy", *to_hex)
    rig.call("iverilog", "-y", "rtl", "-s", "cores", "-o", "cores", SOURCES / "cores.v", PICORV32)
    lines = [it.split() for it in rig.call("vvp", "-n", "cores").stdout.splitlines()]
    stores = [(int(it[1]), int(it[2]) // 4 % 4) for it in lines if it[0] == "store"]
    for core in range(2):
        words = [word for its_core, word in stores if its_core == core]
        assert any(pair in [(1, 1), (2, 1)] for pair in itertools.pairwise(words)), (
            "no interruption"
        )

    assert rig.capture("emitter.bin")["complete"]
    steps = whole_steps(rig)
    assert 0 <= sum(word == 3 for _, word in stores) - len(steps) <= 1
    for who in range(4):
        counts = [count for its_who, count in steps if its_who == who]
        assert counts == list(range(len(counts))) and len(counts) > 25


def build_calls(rig, build="first"):
    flags = ["-std=c99", "-O2", "-g", "-no-pie", "-Wall", "-Wextra", "-Werror", "-Irtl"]
    rig.call("cc", *flags, f'-DBUILD="{build}"', "-o", build, SOURCES / "calls.c")


def stores_of(rig, program):
    """Those of a program on the host, and what it has printed beside them."""
    done = rig.call(f"./{program}")
    return [list(map(int, it.split())) for it in done.stdout.splitlines()], done.stderr.splitlines()


def replay(rig, stores):
    assert rig.play([row for pair in stores for row in [{}] * 9 + [store(*pair)]] + [{}])[
        "complete"
    ]


def assert_called(rig):
    events = [it for it in rig.events() if not it["event"].startswith("fw_")]
    assert [(it["event"], it["fields"]) for it in events] == CALLED
    assert rig.stats("spans", "copy")["count"] == 1


def logs(rig, elf):
    lines = rig.run("export", "trace", "-f", "jsonl", "-o", "-", "--elf", elf).stdout.splitlines()
    return [it["text"] for it in map(json.loads, lines) if it.get("event") == "fw_log"]


@pytest.fixture(scope="module", name="calls")
def fixture_calls(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("calls"), mailbox("native", CALLS))
    build_calls(rig)
    stores, rig.printed = stores_of(rig, "first")
    replay(rig, stores)
    return rig


def test_the_c_functions_trace_their_arguments(calls):
    assert_called(calls)


def test_logs_are_formatted_as_by_the_c_library(calls):
    assert logs(calls, "first")[:-1] == calls.printed


def test_a_hostile_format_stays_plain_text(calls):
    line = calls.run("print", "trace", "--elf", "first").stdout.splitlines()[-1]
    assert line.isprintable() and line.endswith("[2J<text at 0x1> %9999999999d %d")


def test_the_file_of_another_build_is_refused(calls):
    build_calls(calls, "other")
    for command in [["print"], ["stats"], ["export", "-f", "jsonl", "-o", "-"]]:
        refusal = calls.run(*command, "trace", "--elf", "other", status=1)
        assert "other is of another build" in refusal.stderr and refusal.stdout == ""


def test_a_stripped_file_gives_only_its_logs_and_another_kind_is_refused(calls):
    calls.call("strip", "-o", "stripped", "first")
    done = calls.run("print", "trace", "--elf", "stripped")
    assert "is stripped" in done.stderr and calls.printed[1] in done.stdout
    calls.call("strip", "-R", ".hwtrace_log", "-o", "bare", "first")
    for name, cause in [("bare", "it is stripped"), ("design.toml", "as an ELF file")]:
        assert cause in calls.run("print", "trace", "--elf", name, status=1).stderr


@pytest.mark.parametrize("level", ["-O0", "-Os"])
def test_logs_work_in_the_templates_and_inline_functions_of_cpp(tmp_path, level):
    rig = Rig(tmp_path, mailbox("native", CALLS))
    flags = [level, "-no-pie", "-Wall", "-Wextra", "-Werror", "-Wl,--gc-sections", "-Irtl"]
    rig.call("c++", *flags, "-o", "calls", SOURCES / "calls.cpp")
    replay(rig, stores_of(rig, "calls")[0])
    assert logs(rig, "calls") == ['inline "1"', "template 2", "template 3"]


def test_an_argument_that_would_be_cut_does_not_compile(calls):
    (calls.folder / "wide.c").write_text('#include "fw.h"\nvoid f(void) { FW_LOG("%d", 1LL); }\n')
    refusal = calls.call(*RISCV_GCC, "-Irtl", "-c", "wide.c", status=1)
    assert "at most 32 bits" in refusal.stderr


def test_the_rust_functions_trace_their_arguments(tmp_path):
    rig = Rig(tmp_path, mailbox("native", CALLS))
    shutil.copy(SOURCES / "calls.rs", tmp_path / "rtl")
    flags = ["--edition=2024", "-O", "-Dwarnings", "-Crelocation-model=static"]
    rig.call("rustc", *flags, "rtl/calls.rs")
    replay(rig, stores_of(rig, "calls")[0])
    assert_called(rig)
    assert logs(rig, "calls") == ["-1 is 0xff"]


@pytest.mark.parametrize(
    ("protocol", "further"),
    [("axi4-lite", [("fw_araddr", 13)]), ("apb", [("fw_prdata", 32)])],
)
def test_models_that_others_wrote_can_write_to_it(tmp_path, protocol, further):
    rig = Rig(tmp_path, mailbox(protocol, CALLS))
    build_calls(rig)
    stores, printed = stores_of(rig, "first")
    (tmp_path / "stores.json").write_text(json.dumps(stores))
    rig.drive(f"mailbox_on_{protocol.replace('-', '_')}", further)
    assert_called(rig)
    assert logs(rig, "first")[:-1] == printed


def instructions_of_an_event(rig, *flags):
    """Of `fw_job`, for RV32I, with all that finds the mailbox."""
    (rig.folder / "one.c").write_text('#include "fw.h"\nvoid f(uint16_t id) { fw_job(id); }\n')
    rig.call(*RISCV_GCC, "-Irtl", *flags, "-c", "one.c")
    listing = rig.call("riscv64-unknown-elf-objdump", "-d", "one.o").stdout
    return sum(":\t" in line and "ret" not in line for line in listing.splitlines())


@pytest.mark.parametrize("flags", [[], ["-DFW_BASE=0x40000000"]])
def test_an_event_with_one_argument_takes_at_most_four_instructions(calls, flags):
    assert instructions_of_an_event(calls, *flags) in range(2, 5)
