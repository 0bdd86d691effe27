"""A table of a trace."""

import json
from typing import Any

from . import _native


class Table:
    """Rows that are decoded as they are read, and as often.

    It is an Arrow stream, which `polars.DataFrame`, `pandas.DataFrame.from_arrow`, `pyarrow.table`
    and DuckDB take without a copy. Its columns are those of `hwtrace export --format parquet`.
    `complete` says whether it lacks nothing, and `flaws` why not.
    """

    def __init__(self, name: str, rows: _native.Table, about: dict[str, Any]) -> None:
        self.name = name
        #: True if nothing is missing from its time, False after a known loss, and otherwise None.
        self.complete: bool | None = about.get("complete")
        #: Why it is not complete, as in `hwtrace check --json`; or `left_out_by_chip`.
        self.flaws: list[str] = about.get("flaws", [])
        self._rows, self._damage = rows, about.get("errors", [])

    @property
    def columns(self) -> list[str]:
        """The names of its columns."""
        return self._rows.columns()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream of its rows. The schema's metadata has `hwtrace.complete`, as JSON."""
        return self._rows.stream([("hwtrace.complete", json.dumps(self.complete))], self._damage)

    def __repr__(self) -> str:
        return f"<hwtrace.Table {self.name!r}, complete={self.complete}, columns={self.columns}>"
