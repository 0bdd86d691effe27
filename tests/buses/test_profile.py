"""The manual's example: its profile, against the simulator's record of every cycle."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from folder import ROOT, Folder
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace
from rig import PICORV32

PERIOD = 97
ELF = ["--elf", "firmware.elf"]


@pytest.fixture(scope="module", name="example")
def fixture_example(tmp_path_factory):
    """With `functions`, the one that each cycle was in, by the compiler's own tools."""
    it = Folder(tmp_path_factory.mktemp("example"))
    shutil.copytree(ROOT / "hdl/examples/slow_read", it.folder, dirs_exist_ok=True)
    it.run("gen", "soc_trace.toml", "-o", "sim", "--simulation")
    it.call("make")
    sources = ["soc_bench.v", PICORV32, Path(__file__).parent / "firmware/counter.v"]
    it.call("iverilog", "-y", "sim", "-Psoc_bench.CYCLES=50500", "-o", "bench", *sources)
    lines = it.call("vvp", "-n", "bench").stdout.splitlines()
    it.run("capture", "--file", "soc_trace.bin", "-o", "trace")

    listed = it.call("riscv64-unknown-elf-nm", "-S", "firmware.elf").stdout.splitlines()
    sized = [row for row in map(str.split, listed) if len(row) == 4 and row[2] in "tT"]
    names = {int(row[0], 16) + at: row[3] for row in sized for at in range(int(row[1], 16))}
    it.functions = [names[int(line[3:])] for line in lines if line.startswith("pc ")]
    return it


def test_the_profile_agrees_with_the_simulators_count_of_cycles(example):
    profile = example.json("stats", "trace", "--profile", "pc", *ELF)["profile"]
    sampled = example.functions[PERIOD - 1 :: PERIOD]
    assert {it["function"]: it["samples"] for it in profile} == Counter(sampled)
    cycles = Counter(example.functions)
    for it in profile:
        assert it["share"] == pytest.approx(cycles[it["function"]] / cycles.total(), abs=0.01)
    assert len(profile) >= 3


def test_perfetto_gets_the_functions_and_the_logs(example):
    example.run("export", "trace", "-f", "perfetto", "-o", "perfetto", *ELF)
    packets = Trace.FromString((example.folder / "perfetto").read_bytes()).packet
    names = {it.name for packet in packets for it in packet.interned_data.event_names}
    names |= {packet.track_event.name for packet in packets}
    assert {"main", "read_row", "checksum"} <= names
    assert any(name.startswith("row 1 has the checksum ") for name in names)


def test_a_build_that_differs_in_one_constant_is_noticed(example):
    source = (example.folder / "main.c").read_text()
    (example.folder / "other.c").write_text(source.replace("raw + 8", "raw + 0x10"))
    flags = ["-march=rv32i", "-mabi=ilp32", "-O2", "-ffreestanding", "-nostdlib", "-Isim"]
    example.call("riscv64-unknown-elf-gcc", *flags, "-Tlink.ld", "start.S", "other.c")
    refusal = example.run("stats", "trace", "--profile", "pc", "--elf", "a.out", status=1)
    assert "of another build" in refusal.stderr
