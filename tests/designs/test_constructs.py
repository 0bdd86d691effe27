"""Each construct of Verilog that lies between a signal and the top."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from folder import Folder
from probed import Probed

DESIGN = SimpleNamespace(top="top", inputs=".clk(clk), .rst_n(!rst)", needs_verilator=True)
PATTERNS = """"lane[*].*.inner.count", "genblk2.several.count", "row[1].count", "bus.data",
    "writer.bus.data", "portless.constant", "tree.**.own.count", "request", "nibbles", "rising",
    "level", "wide", "looked_up","""


@pytest.fixture(name="it")
def fixture_it(tmp_path):
    shutil.copytree(Path(__file__).with_name("constructs"), tmp_path, dirs_exist_ok=True)
    it = Probed(tmp_path)
    it.run("init", "trace.toml", "--top", "top", "--clock", "100MHz", "sources.f")
    return it


def watch(it, patterns):
    it.write("trace.toml", it.read("trace.toml").replace("signals = [", f"signals = [{patterns}"))


def test_every_construct_passes_its_signal_up(it):
    watch(it, PATTERNS)
    sources = ["-I../headers", "-DSTEP_OF_LIST=4", "../old.v", "../top.sv"]
    original, traced, names = it.assert_true_copy(DESIGN, sources, 300)
    assert traced.ranges["rising"] == original.ranges["rising"] == "[4:11]"
    assert (
        len(names) == 20 == sum(not name.endswith(("_label", "_loss")) for name in traced.changes)
    )
    assert set(traced.changes["old.phase_label"][1]) >= {"WAIT", "RUN"}
    assert set(traced.changes["state_label"][1]) >= {"IDLE", "BUSY", "DONE"}
    requirements = ["min(level) == -32", "share(lane[1].genblk1[0].inner.count < 4) > 49%"]
    it.run("check", "trace", *(word for text in requirements for word in ("--require", text)))

    for name in ["top.sv", "old.v"]:
        old, new = ((it.folder / folder / name).read_bytes() for folder in [".", "copy/design"])
        for before, after in zip(old.split(b"\n"), new.split(b"\n"), strict=False):
            rest = iter(after)
            assert all(byte in rest for byte in before), "each line keeps its bytes and its number"
    Folder(it.folder / "copy").call(
        "verilator", "--lint-only", "-Wno-LITENDIAN", "--top", "top", "-f", "files.f"
    )


def test_members_elements_and_labels_can_be_named(it):
    watch(it, '"request.*", "nibbles[1]", "words[0]",')
    event = """
[[stream.event]]
name = "hit"
fields = [{ name = "low", type = "u4" }, { name = "high", type = "u4" }]
connect = { valid = "request.state == BUSY && old.phase != WAIT", low = "rising[8:11]", high = "words[0]" }
[[stream.state]]
name = "all"
connect = "looked_up"
"""
    it.write("trace.toml", it.read("trace.toml") + event)
    it.generate("--simulation")
    dump = it.simulate("copy", ["-f", "files.f"], DESIGN, 100)
    it.run("capture", "--file", "top_trace.bin", "-o", "trace")
    events = it.events()
    at = lambda name, event: int(dump.at(name, 40_000 + 10_000 * event["cycle"]), 2)
    parts = {"request.address": ("bus.data", 0, 8), "nibbles[1]": ("bus.data", 4, 4)}
    parts |= {
        "request.state": ("state", 0, 2),
        "words[0]": ("looked_up", 4, 4),
        "all": ("looked_up", 0, 8),
    }
    for name, (whole, low, bits) in parts.items():
        own = [event for event in events if event["event"] == name]
        assert (
            [event["fields"]["value"] for event in own]
            == [at(whole, it) >> low & 2**bits - 1 for it in own]
            != []
        )
    hits = [event for event in events if event["event"] == "hit"]
    assert [it["cycle"] for it in hits] == list(range(1, 100, 6))
    assert all(
        16 * it["fields"]["high"] + it["fields"]["low"] == at("looked_up", it) for it in hits
    )


def test_a_parameter_is_set_in_the_copy_and_cannot_change_after_it(it):
    watch(it, '"lane[2].*.inner.count",')
    assert "lane[1].genblk1[0].inner.count" in it.generate(status=1).stderr
    it.write(
        "trace.toml",
        it.read("trace.toml").replace("[design]", "[design]\nparameters = { LANES = 3 }"),
    )
    it.generate()
    assert "parameter LANES = 3," in it.read("copy/design/top.sv")
    lint = ["verilator", "--lint-only", "-Wno-LITENDIAN", "--top", "top", "-f", "files.f"]
    Folder(it.folder / "copy").call(*lint)
    refusal = Folder(it.folder / "copy").call(*lint, "-GLANES=2", status=1)
    assert "hwtrace_gen_was_run_with_another_LANES" in refusal.stderr


def test_signals_lists_paths_widths_and_clocks(it):
    listed = it.json("signals", "trace.toml", "*.phase")["signals"]
    assert [(it["path"], it["width"], it["clocks"], it["place"]) for it in listed] == [
        ("old.phase", 2, ["clk"], "old.v:9")
    ]
    assert "`old.phase`" in it.run("signals", "trace.toml", "old.fase", status=2).stderr


def test_gen_again_changes_nothing_and_keeps_an_edit(it):
    it.write(
        "trace.toml",
        it.read("trace.toml").replace(
            '"sources.f"]',
            '"**/*.v", "**/*.sv"]\ninclude = "headers"\ndefines = { STEP_OF_LIST = 4 }',
        ),
    )
    times = []
    for _ in range(2):
        it.generate()
        times.append({path: path.stat().st_mtime_ns for path in it.folder.glob("copy/**/*.*")})
    assert times[0] == times[1]
    it.write("copy/design/headers/steps.svh", "// mine")
    assert "has been edited" in it.generate(status=1).stderr
