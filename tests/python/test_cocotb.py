"""One description for a bench and for a board."""

from pathlib import Path

import hwtrace.cocotb
from cocotb_tools.runner import get_results, get_runner
from manual import write_examples


def simulate(here, name, sources):
    runner, places = (
        get_runner("icarus"),
        {"hdl_toplevel": "memory", "build_dir": here.folder / name},
    )
    runner.build(**sources, **places)
    options = {"test_module": "memory_bench", "test_filter": name, "test_dir": here.folder}
    return get_results(runner.test(**options, **places))


def test_a_bench_agrees_with_its_record_and_with_the_real_emitter(here, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    write_examples(here.folder)
    description = here.folder / "memory.toml"
    text = description.read_text().replace('"uart", baud = 2000000', '"axis"')
    field = (
        'begin_fields = [{ name = "address", type = "u8" }], connect = { begin_address = "address",'
    )
    description.write_text('flush = "1000 cycles"\n' + text.replace("connect = {", field))
    original = (here.folder / "memory.v").read_bytes()

    for _ in range(2):
        assert simulate(here, "simulated", hwtrace.cocotb.instrument(description, "traced")) == (
            3,
            0,
        )
    real = hwtrace.generate(description, "real")
    assert simulate(here, "board", {"sources": real.sources, "defines": real.defines}) == (1, 0)
    here.run("capture", "--file", "board.bin", "-o", "captured")

    hwtrace.open("captured").require("count(rd) == 200", "max(rd) <= 90ns")
    latencies = [it for it in hwtrace.diff("simulated1", "captured") if it["unit"] == "ns"]
    assert latencies and all(it["old"] == it["new"] and it["within"] for it in latencies)
    assert (here.folder / "memory.v").read_bytes() == original


MONITOR = """
[[stream.bus]]
name = "s"
protocol = "axi-stream"
slower_than = "1us"
connect = { aresetn = "!rst", tvalid = "request", tready = "address[0]", tdata = "address" }
"""


def test_what_a_monitor_reports_late_stays_in_its_own_test(here, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    write_examples(here.folder)
    head, _ = (here.folder / "memory.toml").read_text().split("span =")
    (here.folder / "monitor.toml").write_text(head + MONITOR)
    assert simulate(here, "monitored", hwtrace.cocotb.instrument("monitor.toml", "traced")) == (
        3,
        0,
    )
