"""A Spark data source that decodes a lab's captures on the workers.

    spark.read.format("hwtrace").option("table", "rd").load("/lab/captures")

The folder must have that name on every worker, and each needs this package.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from ._errors import UsageError
from ._trace import Run, Trace, open, period

_OPTIONS = {"path", "table", "where", "split_bytes", "key_file", "clock_freq", "salvage"}
_SPLIT_BYTES = 64 << 20

#: A part must follow the spans and the states of all that lies before it. That is quick beside making
#: rows, but grows with the square of their number.
_MOST_PARTS = 16

#: The columns that it adds.
_ADDED = pa.schema([("device", pa.string()), ("complete", pa.bool_())])


@dataclass
class Part(InputPartition):
    """A run, or a stretch of its time. A span belongs to the one in which it ends or is given up."""

    run: Run
    begin_ns: int | None
    end_ns: int | None


class Source(DataSource):
    """The format `hwtrace`, with the options `table`, `where`, `split_bytes`, `key_file`,
    `clock_freq` and `salvage`."""

    @classmethod
    def name(cls) -> str:
        return "hwtrace"

    def schema(self) -> StructType:
        return from_arrow_schema(self.reader(StructType()).columns)

    def reader(self, schema: StructType) -> "Reader":
        return Reader(dict(self.options))


class Reader(DataSourceReader):
    """One table of all the runs under a folder."""

    def __init__(self, options: dict[str, str]) -> None:
        if options.keys() - _OPTIONS or not {"path", "table"} <= options.keys():
            raise UsageError(f"give one folder and a `table`; the options are {sorted(_OPTIONS)}")
        self.options, self.name = options, options["table"]
        trace = self._open(options["path"])
        table, about = trace._table(
            self.name, {"columns_only": True, "where": options.get("where")}
        )
        self.is_of_events = self.name in trace.names
        if not self.is_of_events and not self.name.startswith("hwtrace_"):
            raise UsageError(f"name {self.name} without its device, and filter the column `device`")
        # A loss, a histogram or the steps of a sequence may reach across a cut.
        self.may_split = self.is_of_events and not about["is_sequence"]
        self.options["key_file"] = str(trace._options["key_file"] or "")
        self.root, self.runs = trace.path, trace.runs
        fields = pa.RecordBatchReader.from_stream(table).schema
        own = [
            (it.name + "_2" * (it.name.lower() in _ADDED.names), _for_spark(it.type))
            for it in fields
        ]
        self.columns = pa.schema([*own, *_ADDED])

    def partitions(self) -> list[Part]:
        return [part for run in self.runs for part in self._split(run)]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        if not isinstance(partition, Part):
            return
        trace = self._open(self.root / partition.run.run)
        if self.is_of_events and self.name not in trace.names:
            return
        is_continued = partition.end_ns is not None
        options = {"where": self.options.get("where"), "part": True, "continued": is_continued}
        table, _ = trace._table(self.name, options | period(partition.begin_ns, partition.end_ns))
        for batch in pa.RecordBatchReader.from_stream(table):
            columns = dict(zip(self.columns.names, batch.columns, strict=False))
            fixed = {
                "run": partition.run.run,
                "device": partition.run.device,
                "complete": table.complete,
            }
            for name, value in fixed.items():
                columns[name] = pa.repeat(
                    pa.scalar(value, self.columns.field(name).type), len(batch)
                )
            yield pa.record_batch(columns).cast(self.columns)

    def _open(self, path: str | Path) -> Trace:
        get = self.options.get
        salvage = get("salvage", "false").lower() == "true"
        return open(
            path, key_file=get("key_file") or None, clock_freq=get("clock_freq"), salvage=salvage
        )

    def _split(self, run: Run) -> list[Part]:
        if run.period_ns is None or not self.may_split:
            return [Part(run, None, None)]
        first, last = run.period_ns
        most_bytes = max(1, int(self.options.get("split_bytes", _SPLIT_BYTES)))
        count = min(math.ceil(run.bytes / most_bytes), _MOST_PARTS)
        cuts = sorted({first + (last - first) * it // count for it in range(1, count)})
        begins: list[int | None] = [None, *(it + 1 for it in cuts)]
        return [Part(run, *it) for it in zip(begins, [*cuts, None], strict=True)]


def _for_spark(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_list(kind):
        return pa.list_(_for_spark(kind.value_type))
    others = {
        pa.uint64(): pa.decimal128(20, 0),
        pa.string_view(): pa.string(),
        pa.binary_view(): pa.binary(),
    }
    return others.get(kind, kind)
