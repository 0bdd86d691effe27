"""A lab's captures through Spark, beside `hwtrace stats`."""

import runpy
import warnings

import hwtrace
import pyarrow
import pytest
from folder import Folder
from manual import write_examples

CAPTURES = ["monday", "bench 2/friday", "pair/left", "pair/right"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    it = Folder(tmp_path_factory.mktemp("lab"))
    raw = tmp_path_factory.mktemp("raw") / "link.bin"
    it.run(
        "capture", "--demo", "--duration", "2s", "--raw", raw, "--rotate", "100KiB", "-o", "monday"
    )
    it.run("capture", "--demo", "lossy", "--duration", "2s", "-o", "bench 2/friday")
    twice = raw.with_name("twice.bin")
    twice.write_bytes(raw.read_bytes() * 2)
    it.run(
        "capture", "--file", raw, "--name", "left", "--file", twice, "--name", "right", "-o", "pair"
    )
    return it


@pytest.fixture(scope="module")
def spark(cluster):
    with cluster(2) as session:
        yield session


def load(spark, lab, table, **options):
    return spark.read.format("hwtrace").options(table=table, **options).load(str(lab.folder))


@pytest.mark.parametrize("span", ["current_loop", "flash_erase"])
def test_two_workers_give_the_counts_and_latencies_of_stats(spark, lab, span):
    frame = load(spark, lab, span, split_bytes=100_000)
    assert frame.rdd.getNumPartitions() >= 3 * 5
    figures = "count(duration_ns), min(duration_ns), max(duration_ns), avg(duration_ns)"
    query = f"SELECT device, {figures}, count(DISTINCT run), any(complete) FROM {{it}} GROUP BY 1"
    found = {device: rest for device, *rest in spark.sql(query, it=frame).collect()}
    assert sorted(found) == sorted(CAPTURES)
    for device, (count, least, most, mean, runs, complete) in found.items():
        (stats,) = (it for it in lab.json("stats", device)["spans"] if it["name"] == span)
        assert (count, least, most) == (stats["count"], stats["min_ns"], stats["max_ns"])
        assert mean == pytest.approx(stats["mean_ns"], abs=1)
        assert runs == 1 + (device == "pair/right")
        assert complete is True or device != "monday"
        assert complete is False or device != "bench 2/friday"
    assert frame.select("run", "complete").distinct().count() == len(CAPTURES) + 1
    assert spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 1 + 2


@pytest.mark.parametrize(
    ("table", "where"),
    [
        ("flash_write", None),
        ("current_loop", "current_loop > 9us"),
        ("can_tx", None),
        ("hwtrace_losses", None),
    ],
)
def test_the_parts_have_the_rows_of_the_whole(spark, lab, table, where):
    warnings.simplefilter("ignore", hwtrace.LossWarning)
    whole = pyarrow.table(hwtrace.open(lab.folder).table(table, where=where)).to_pylist()
    frame = load(spark, lab, table, where=where, split_bytes=150_000).drop("device", "complete")
    assert [] != sorted(map(repr, whole)) == sorted(repr(it.asDict()) for it in frame.collect())


def test_a_sequence_is_looked_for_in_each_run_by_itself(spark, lab):
    where = "flash_write_begin then flash_write_end"
    frame = load(spark, lab, "flash_write_end", where=where, split_bytes=150_000)
    found = dict(frame.groupBy("run").count().collect())
    assert len(found) == len(CAPTURES) + 1
    for run, rows in found.items():
        check = lab.json("check", run, "--require", f"count({where}) > 0", status=None)
        assert rows == check["requirements"][0]["value"]


def test_a_wrong_name_has_the_command_lines_message(spark, lab):
    with pytest.raises(Exception, match="did you mean"):
        load(spark, lab, "current_lop")
    with pytest.raises(Exception, match="the options are"):
        load(spark, lab, "current_loop", wher="x")


def test_the_manuals_example_runs(spark, lab, tmp_path, capsys):
    write_examples(tmp_path)
    script = tmp_path / "fleet.py"
    script.write_text(script.read_text().replace('"monday"', repr(str(lab.folder / "monday"))))
    runpy.run_path(str(script))
    assert "run-00000" in capsys.readouterr().out
