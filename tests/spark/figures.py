"""Figures for `tests/run bench`: tables beside Babeltrace's Python bindings, their memory, and Spark."""

import json
import sys
import time

import hwtrace
import polars
import pytest
from folder import Folder

DESCRIPTION = """
name = "t"
clock = "100MHz"
link = { type = "axis", width = 64 }
[[stream]]
name = "s"
event = [{ name = "e", fields = [{ name = "a", type = "u16" }, { name = "b", type = "u12" }] }]
span = [{ name = "rd" }]
"""
#: An event in every fourth cycle, and a span in every 64.
BOARD = """
#include <cstdio>
#include <cstdlib>
#include "Vt.h"
int main(int, char **words) {
    Vt t;
    FILE *out = fopen("link.bin", "wb");
    t.m_axis_tready = 1;
    for (long cycle = 0; cycle < atol(words[1]); cycle++) {
        t.rst = cycle == 0, t.e_valid = cycle % 4 == 0, t.e_a = rand(), t.e_b = rand() % 4096;
        t.rd_begin = cycle % 64 == 1, t.rd_end = cycle % 64 == 9 + cycle / 64 % 50;
        t.clk = 0, t.eval();
        if (t.m_axis_tvalid && cycle) fwrite(&t.m_axis_tdata, 8, 1, out);
        t.clk = 1, t.eval();
    }
    return fclose(out);
}
"""
#: Debian's Python has the bindings, and no polars, so the time of making the frame is not even counted.
BABELTRACE = """
import bt2, json, time
started, cycles, a, b = time.perf_counter(), [], [], []
for message in bt2.TraceCollectionMessageIterator("small"):
    if type(message) is bt2._EventMessageConst and (event := message.event).name == "e":
        payload = event.payload_field
        cycles.append(message.default_clock_snapshot.value)
        a.append(int(payload["a"]))
        b.append(int(payload["b"]))
print(json.dumps([time.perf_counter() - started, len(a), sum(a), sum(b)]))
"""
STREAM = """
import hwtrace, pyarrow, re
rows = sum(map(len, pyarrow.RecordBatchReader.from_stream(hwtrace.open("large").table("e"))))
print(rows, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
EVENTS = 3_000_000


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    it = Folder(tmp_path_factory.mktemp("traces"))
    (it.folder / "t.toml").write_text(DESCRIPTION)
    (it.folder / "board.cpp").write_text(BOARD)
    sources = hwtrace.generate(it.folder / "t.toml", it.folder / "rtl").sources
    options = "--cc --exe --build -j 2 -O3 -MAKEFLAGS OPT_FAST=-O2 --top t board.cpp"
    it.call("verilator", *options.split(), *sources)
    for name, events in [("small", EVENTS), ("large", 10 * EVENTS)]:
        it.call("obj_dir/Vt", str(4 * events))
        it.run("capture", "--file", "link.bin", "--strict", "-o", name)
    return it


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def test_a_table_reaches_polars_fifty_times_as_fast(traces):
    seconds, *theirs = json.loads(traces.call("/usr/bin/python3", "-c", BABELTRACE).stdout)
    runs = [
        timed(lambda: polars.DataFrame(hwtrace.open(traces.folder / "small").table("e")))
        for _ in range(3)
    ]
    frame, ours = min(runs, key=lambda it: it[1])
    assert [len(frame), frame["a"].cast(int).sum(), frame["b"].cast(int).sum()] == theirs
    print(
        f"polars has {len(frame) / ours / 1e6:.1f} M rows a second, {seconds / ours:.0f} times Babeltrace's bindings"
    )
    assert seconds / ours >= 50


def test_ten_times_the_data_streams_in_little_memory(traces):
    rows, kib = map(int, traces.call(sys.executable, "-c", STREAM).stdout.split())
    print(f"{rows / 1e6:.0f} M rows stream in {kib >> 10} MiB, with Python and pyarrow")
    assert rows > 9 * EVENTS and kib < 256 << 10


@pytest.mark.parametrize("workers", [1, 2])
def test_sparks_time(traces, cluster, workers):
    with cluster(workers) as spark:
        reader = spark.read.format("hwtrace").option("table", "e")

        def total():
            return (
                reader.load(str(traces.folder / "large"))
                .selectExpr("count(*)", "sum(a)")
                .first()[0]
            )

        # The first run starts each worker's Python, and warms its JVM.
        rows, seconds = min((timed(total) for _ in range(3)), key=lambda it: it[1])
    print(f"Spark sums {rows / 1e6:.0f} M rows in {seconds:.1f} s with {workers} worker(s)")
    assert rows > 9 * EVENTS
