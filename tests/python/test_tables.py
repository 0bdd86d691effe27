"""Tables and answers of stored traces, beside Parquet's, Babeltrace's and the command line's."""

import random
import re
import shutil
import warnings
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import hwtrace
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest


def rows(table):
    return pyarrow.table(table).to_pylist()


@pytest.fixture
def lossy(demos):
    warnings.simplefilter("ignore", hwtrace.LossWarning)
    return hwtrace.open(demos.folder / "lossy")


def test_every_table_equals_its_parquet(lossy, here):
    here.run("export", lossy.path, "--format", "parquet", "-o", "tables")
    exported = {it.name for it in (here.folder / "tables").iterdir()}
    assert {"current_loop", "can_tx", "log", "hwtrace_losses"} < exported
    for name in {*lossy.names, *exported}:
        theirs = (
            pyarrow.parquet.read_table(f"tables/{name}").to_pylist() if name in exported else []
        )
        assert rows(lossy.table(name)) == theirs, name


def test_polars_pandas_and_duckdb_have_what_babeltrace_prints(demos):
    text = demos.call("babeltrace2", "--clock-cycles", "whole").stdout
    found = re.findall(r"\[(\d+)\].* commutation: .*rpm = (-?\d+)", text)
    printed = [(int(cycle), int(rpm)) for cycle, rpm in found]
    table = hwtrace.open(demos.folder / "whole").table("commutation")
    assert table.complete is True and len(printed) > 1000
    assert polars.DataFrame(table).select("cycle", "rpm").rows() == printed
    frame = pandas.DataFrame.from_arrow(table)
    assert list(zip(frame["cycle"], frame["rpm"], strict=True)) == printed
    assert duckdb.from_arrow(table).select("cycle, rpm").fetchall() == printed


def test_pandas_rounds_no_time_beside_a_null(lossy):
    times = pandas.DataFrame.from_arrow(lossy.table("current_loop"))["time_ns"]
    exact = [it["time_ns"] for it in rows(lossy.table("current_loop"))]
    assert None in exact
    assert [None if it is pandas.NA else it for it in times.tolist()] == exact


def test_a_condition_and_a_period_choose_rows(demos):
    trace = hwtrace.open(demos.folder / "whole")
    every = rows(trace.table("current_loop"))
    begin, end = every[1000]["until_ns"], every[9000]["until_ns"]
    chosen = rows(trace.table("current_loop", where="current_loop > 5us", begin=begin, end=end))
    assert [] != chosen == [it for it in every[1000:9001] if it["duration_ns"] > 5000]
    second = begin // 10**9 + 1
    later = rows(trace.table("can_rx", begin=datetime.fromtimestamp(second, UTC)))
    assert later == [it for it in rows(trace.table("can_rx")) if it["time_ns"] >= second * 10**9]


@pytest.mark.parametrize("name", ["current_loop", "flash_write", "flash_erase", "drive_state"])
def test_parts_that_continue_one_another_have_each_row_once(lossy, name):
    whole, (first, last) = rows(lossy.table(name)), lossy.runs[0].period_ns
    edges = [
        it[key]
        for it in whole + rows(lossy.losses())
        for key in ("time_ns", "until_ns")
        if it.get(key)
    ]
    dice = random.Random(1)
    cuts = {dice.randrange(first, last) for _ in range(5)} | set(dice.sample(edges, 3))
    cuts = sorted(cuts | {it["time_ns"] for it in rows(lossy.losses())[::4]})
    parts = []
    for begin, end in zip([None, *(it + 1 for it in cuts)], [*cuts, None], strict=True):
        options = hwtrace._trace.period(begin, end) | {"continued": end is not None}
        parts += rows(lossy._table(name, options)[0])
    assert parts == whole


def test_a_table_from_a_lossy_trace_says_so(demos):
    trace, checked = hwtrace.open(demos.folder / "lossy"), demos.json("check", "lossy")
    with pytest.warns(hwtrace.LossWarning, match=f"{checked['events_discarded']:,} events") as said:
        table = trace.table("can_rx")
    assert said[0].filename == __file__
    assert (table.complete, table.flaws, trace.complete) == (False, checked["flaws"], False)
    assert pyarrow.table(table).schema.metadata[b"hwtrace.complete"] == b"false"
    losses = polars.DataFrame(trace.losses())
    for count in ("events_discarded", "packets_lost"):
        assert losses[count].sum() == checked[count]


def test_statistics_and_verdicts_are_the_command_lines(demos, lossy):
    whole = hwtrace.open(demos.folder / "whole")
    flags = ["--by", "commutation.sector", "--slowest", "2", "--end", "+1s"]
    ours = whole.stats(by="commutation.sector", slowest=2, end="+1s")
    assert ours == demos.json("stats", whole.path, *flags)
    whole.require("max(current_loop) < 1ms", "count(can_rx) > 0")
    with pytest.raises(AssertionError, match=r"^max\(current_loop\) < 1us is false, at \d+"):
        whole.require("count(can_rx) > 0", "max(current_loop) < 1us")
    with pytest.raises(AssertionError, match="is unknown.*what was lost"):
        lossy.require("max(current_loop) < 1ms")
    theirs = demos.json("diff", "whole", "lossy", status=None)["figures"]
    assert hwtrace.diff(whole, lossy.path) == theirs != []


def test_each_mistake_has_its_type_and_the_command_lines_message(demos, here):
    trace = hwtrace.open(demos.folder / "whole")
    for kind, call, words in [
        (hwtrace.NoTrace, lambda: hwtrace.open("absent"), ["check", here.folder / "absent"]),
        (hwtrace.TraceError, lambda: hwtrace.open("."), ["check", here.folder]),
        (
            hwtrace.UsageError,
            lambda: trace.table("can_rxx"),
            ["stats", trace.path, "--where", "can_rxx"],
        ),
        (
            hwtrace.UsageError,
            lambda: trace.check("max(x) < 1s"),
            ["check", trace.path, "--require", "max(x) < 1s"],
        ),
        (hwtrace.DescriptionError, lambda: hwtrace.generate("a", "b"), ["gen", "a", "-o", "b"]),
        (hwtrace.CaptureError, lambda: hwtrace.capture("c", file="a"), ["capture", "--file", "a"]),
    ]:
        with pytest.raises(kind) as raised:
            call()
        assert f"error: {raised.value}\n" == here.run(*words, status=None).stderr
    for condition in ("can_tx", "can_rx then can_tx"):
        with pytest.raises(hwtrace.UsageError, match="not about"):
            trace.table("can_rx", where=condition)


def test_damage_raises_unless_it_is_to_be_salvaged(demos, here):
    shutil.copytree(demos.folder / "whole", "torn")
    stream = max(here.folder.glob("torn/run-*/stream*"), key=lambda it: it.stat().st_size)
    trace = hwtrace.open("torn")
    early, whole = trace.table("current_loop"), rows(trace.table("commutation"))
    with stream.open("r+b") as file:
        file.truncate(stream.stat().st_size // 2 + 1)
    for call in (
        lambda: trace.table("commutation"),
        trace.stats,
        lambda: trace.check("count(log) > 0"),
    ):
        with pytest.raises(hwtrace.DamagedTrace, match=stream.name):
            call()
    for read in (polars.DataFrame, pyarrow.table):
        with pytest.raises(Exception, match=stream.name):
            read(early)
    with pytest.warns(hwtrace.LossWarning):
        rest = rows(hwtrace.open("torn", salvage=True).table("commutation"))
    assert 0 < len(rest) < len(whole) and rest == whole[: len(rest)]


@pytest.mark.parametrize("lose", [Path.unlink, lambda it: it.write_bytes(b"")])
def test_a_stream_whose_file_is_gone_is_not_taken_for_a_quiet_one(demos, here, lose):
    shutil.copytree(demos.folder / "whole", "copy")
    assert hwtrace.open("copy").check("count(current_loop > 1s) == 0")
    lose(here.folder / "copy/run-00000/stream_0")
    trace = hwtrace.open("copy")
    with pytest.warns(hwtrace.LossWarning, match="cannot be read"):
        assert trace.table("current_loop").complete is False
    verdicts = trace.check("count(current_loop > 1s) == 0")
    assert not verdicts and verdicts[0].verdict is None
    assert "Not complete" in here.run("check", "copy").stdout


def test_no_damage_is_worse_than_an_exception(demos, here):
    warnings.simplefilter("ignore", hwtrace.TraceWarning)
    here.run("export", demos.folder / "whole", "--format", "ctf", "--end", "+20ms", "-o", "small")
    files, dice, raised = sorted(here.folder.glob("small/[ms]*")), random.Random(2), 0
    for _ in range(60):
        file = dice.choice(files)
        sound = file.read_bytes()
        at = dice.randrange(len(sound))
        file.write_bytes(sound[:at] + dice.randbytes(4) + sound[at + 4 :])
        try:
            polars.DataFrame(hwtrace.open("small").table("current_loop"))
        except (hwtrace.TraceError, hwtrace.UsageError) as error:
            assert "fault of its own" not in str(error)
            raised += 1
        file.write_bytes(sound)
    assert raised > 10


WIDE = """
name = "wide"
clock = "1MHz"
link = { type = "file" }
[[stream]]
name = "s"
event = [{ name = "e", fields = [
  { name = "a", type = "u64" }, { name = "b", type = "i64" }, { name = "c", type = "u200" },
  { name = "d", type = "u32" }, { name = "list", type = "u8[2]" }, { name = "cycle", type = "u1" },
] }]
"""
BENCH = """
module bench;
    reg clk = 0, rst = 1;
    always #1 clk = !clk;
    wide u (.clk(clk), .rst(rst), .e_valid(1'b1), .e_a(~64'd0), .e_b(64'd1 << 63), .e_c(~200'd1),
            .e_d(~32'd0), .e_list(16'h0201), .e_cycle(1'b1));
    initial begin #2 rst = 0; #4 $finish; end
endmodule
"""


def test_integers_of_any_width_keep_their_values(here):
    (here.folder / "wide.toml").write_text(WIDE)
    (here.folder / "bench.v").write_text(BENCH)
    here.call("iverilog", "-o", "bench", "bench.v", *hwtrace.generate("wide.toml", "rtl").sources)
    here.call("vvp", "bench")
    sent = {"a": 2**64 - 1, "b": -(2**63), "c": 2**200 - 2, "d": 2**32 - 1, "list": [1, 2]}
    with hwtrace.capture("trace", file="wide.bin") as live:
        assert live.wait("e").fields == sent | {"cycle": 1}
    table = hwtrace.open("trace").table("e")
    for row in (rows(table)[0], polars.DataFrame(table).row(0, named=True)):
        assert {key: row[key] for key in sent} == sent | {"c": hex(sent["c"])}
        assert (row["cycle"], row["cycle_2"]) == (0, 1)
