"""`export --partition`, as DuckDB, pandas and polars read it."""

import shutil

import duckdb
import pandas
import polars

ODD = "../a b/ü=%41'"


def export(here, trace, *keys, more=(), status=0):
    partition = [word for key in keys for word in ("--partition", key)]
    return here.run("export", trace, "-f", "parquet", "-o", "lab", *partition, *more, status=status)


def test_captures_are_added_and_one_is_replaced(demos, here):
    export(here, demos.folder / "lossy", "board=left", "day=monday")
    export(here, demos.folder / "lossy", "board=left", f"day={ODD}")
    (here.folder / "lab/.DS_Store").touch()
    export(here, demos.folder / "whole", "board=left", "day=monday")
    counts = {}
    for day, trace in [("monday", "whole"), (ODD, "lossy")]:
        spans = demos.json("stats", trace)["spans"]
        counts[day] = next(it["count"] for it in spans if it["name"] == "current_loop")
    query = "SELECT day, count(duration_ns) FROM 'lab/current_loop/**/*.parquet' GROUP BY day"
    assert dict(duckdb.sql(query).fetchall()) == counts
    frame = pandas.read_parquet("lab/current_loop")
    assert frame.groupby("day", observed=True)["duration_ns"].count().to_dict() == counts
    assert set(polars.read_parquet("lab/hwtrace_losses", hive_partitioning=True)["day"]) == {ODD}


def test_nothing_else_is_replaced_or_mixed_in(demos, here):
    def files():
        return {it: it.read_bytes() for it in here.folder.glob("lab/**/*") if it.is_file()}

    whole = demos.folder / "whole"
    export(here, whole, "day=monday")
    (here.folder / "lab/log/day=monday/notes.txt").write_text("mine")
    before = files()
    for keys, status, phrase in [
        (["day=monday"], 1, "log/day=monday"),
        (["board=left"], 1, "give its keys"),
        (["day=friday", "board=left"], 1, "give its keys"),
        ([], 1, "no earlier export"),
        (["friday"], 2, "KEY=VALUE"),
        (["day=a", "DAY=b"], 2, "twice"),
        (["day=" + "ü" * 50], 2, "too long"),
    ]:
        assert phrase in export(here, whole, *keys, status=status).stderr
    said = here.run("export", whole, "-f", "parquet", "-o", "lab/can_rx", status=1).stderr
    assert "no earlier export" in said and files() == before
    for flags, status, phrase in [
        (["-f", "parquet", "-o", "new", "--partition", "RPM=1"], 1, "has a column RPM"),
        (["-f", "csv", "-o", "new", "--partition", "a=1"], 2, "is for --format parquet"),
        (["-f", "parquet", "-o", whole, "--partition", "a=1"], 1, "never replaced"),
    ]:
        assert phrase in here.run("export", whole, *flags, status=status).stderr


def test_a_damaged_trace_adds_a_partition_and_replaces_none(demos, here):
    shutil.copytree(demos.folder / "whole", "damaged")
    stream = max(here.folder.glob("damaged/run-*/*"), key=lambda it: it.stat().st_size)
    sound = stream.read_bytes()
    stream.write_bytes(sound[: len(sound) // 2] + b"\xff" * (len(sound) // 2))
    export(here, demos.folder / "whole", "day=monday")
    query = "SELECT day, count(*) FROM 'lab/current_loop/**/*.parquet' GROUP BY day"
    ((_, rows),) = duckdb.sql(query).fetchall()
    assert "replaces none" in export(here, "damaged", "day=monday", status=1).stderr
    export(here, "damaged", "day=friday", status=1)
    counts = dict(duckdb.sql(query).fetchall())
    assert 0 < counts["friday"] < counts["monday"] == rows
