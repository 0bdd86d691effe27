"""A stored trace."""

import json
import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from . import _native
from ._errors import DamagedTrace, LossWarning, NoTrace, RequirementError, TraceError, warn
from ._job import USAGE, Ending, StrPath, finish, flags
from ._table import Table

#: As `--begin` takes it, such as "+1.5ms" or "157051cycles"; a date; or a value of `time_ns`.
Time = str | datetime | int


@dataclass(frozen=True)
class Run:
    """What one device sent between two resets."""

    #: Its folder within the trace's, and that folder without the run's own name.
    run: str
    device: str
    bytes: int
    #: Its first and last `time_ns`, if it has times.
    period_ns: tuple[int, int] | None


@dataclass(frozen=True)
class Verdict:
    """Whether a requirement is met. It is true only if that is known."""

    text: str
    #: None if a loss leaves it unknown.
    verdict: bool | None
    #: What was measured. A time is in nanoseconds, and a rate is per second.
    value: int | float | str | None
    note: str | None

    def __bool__(self) -> bool:
        return self.verdict is True

    def __str__(self) -> str:
        word = {True: "true", False: "false", None: "unknown"}[self.verdict]
        value = "" if self.value is None else f", at {self.value}"
        return f"{self.text} is {word}{value}" + (f": {self.note}" if self.note else "")


class Verdicts(list[Verdict]):
    """One for each requirement. It is true only if all of them are."""

    def __bool__(self) -> bool:
        return all(self)


class Trace:
    """A trace, or all those under a folder. Each question reads it as it is then. See `open`.

    `names` has the kind of each event and span by its name, and `runs` each `Run`.
    """

    def __init__(self, path: StrPath, options: Mapping[str, object], salvage: bool) -> None:
        self.path = Path(path).absolute()
        self._options, self._salvage = dict(options), salvage
        survey = self._result(finish(_native.Job.survey(self._words({}))))
        #: The kind of each event and span, by its name.
        self.names: dict[str, str] = survey["names"]
        #: As they were when it was opened.
        self.runs = [
            Run(it["run"], it["device"], it["bytes"], it["period_ns"] and tuple(it["period_ns"]))
            for it in survey["runs"]
        ]

    def table(
        self,
        name: str,
        *,
        where: str | None = None,
        begin: Time | None = None,
        end: Time | None = None,
        around: str | None = None,
        before: str | None = None,
        after: str | None = None,
        elf: StrPath | None = None,
    ) -> Table:
        """A row for each event or span of this name. Only the rows that are chosen are decoded.

        It warns with `LossWarning` unless nothing is missing.
        """
        options = {"where": where, "around": around, "before": before, "after": after, "elf": elf}
        table, about = self._table(name, {**options, **period(begin, end)})
        if not table.complete and name != "hwtrace_losses":
            warn(f"the table {name!r} is not known to be whole: {about['lack']}", LossWarning)
        return table

    def losses(self, *, begin: Time | None = None, end: Time | None = None) -> Table:
        """A row for each loss that the packets show."""
        return self.table("hwtrace_losses", begin=begin, end=end)

    def histograms(self, *, begin: Time | None = None, end: Time | None = None) -> Table:
        """The buckets of the spans that the chip measures."""
        return self.table("hwtrace_histograms", begin=begin, end=end)

    def stats(
        self,
        *,
        where: str | None = None,
        begin: Time | None = None,
        end: Time | None = None,
        by: str | Sequence[str] = (),
        slowest: int | None = None,
        profile: str | None = None,
        elf: StrPath | None = None,
    ) -> dict[str, Any]:
        """Counts, rates, latencies, shares and losses, as `hwtrace stats --json` gives them."""
        options = {"where": where, "by": by, "slowest": slowest, "profile": profile, "elf": elf}
        return self._ask("stats", {**options, **period(begin, end)})

    @property
    def complete(self) -> bool | None:
        """True if nothing is missing, False after a known loss, and otherwise None."""
        complete: bool | None = self._ask("check", {})["complete"]
        return complete

    def check(
        self,
        requirement: str,
        *more: str,
        begin: Time | None = None,
        end: Time | None = None,
        assume_no_loss: bool = False,
    ) -> Verdicts:
        """The verdict on each requirement, such as "p99(rd) < 10us"."""
        options = {"require": [requirement, *more], "assume_no_loss": assume_no_loss}
        said = self._ask("check", {**options, **period(begin, end)})
        return Verdicts(Verdict(**it) for it in said["requirements"])

    def require(
        self,
        requirement: str,
        *more: str,
        begin: Time | None = None,
        end: Time | None = None,
        assume_no_loss: bool = False,
    ) -> None:
        """Raises `RequirementError`, an `AssertionError`, if any is false or unknown."""
        __tracebackhide__ = True
        every = self.check(requirement, *more, begin=begin, end=end, assume_no_loss=assume_no_loss)
        if not every:
            raise RequirementError("\n".join(str(it) for it in every if not it))

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<hwtrace.Trace {str(self.path)!r}, names={list(self.names)}>"

    def _table(self, name: str, options: Mapping[str, object]) -> tuple[Table, dict[str, Any]]:
        job, rows = _native.Job.table(self._words({"name": name, **options}))
        about = self._result(finish(job))
        return Table(name, rows, about), about

    def _ask(self, command: str, options: Mapping[str, object], *others: StrPath) -> dict[str, Any]:
        words = [command, "--json", *self._words(options), *(os.fspath(it) for it in others)]
        return self._result(finish(_native.Job.command(words)))

    def _words(self, options: Mapping[str, object]) -> list[str]:
        return [*flags({**self._options, **options}), "--", str(self.path)]

    def _result(self, ending: Ending) -> dict[str, Any]:
        # After damage, a command gives its result all the same.
        if ending.errors and ending.output and ending.status != USAGE:
            if not self._salvage:
                raise DamagedTrace("\n".join(ending.errors))
            warn("\n".join(ending.errors), LossWarning)
            return dict(json.loads(ending.output))
        return ending.result(TraceError if self.path.exists() else NoTrace)


def open(
    path: StrPath,
    *,
    clock_freq: str | int | None = None,
    key_file: StrPath | None = None,
    order: Mapping[str, str] | None = None,
    salvage: bool = False,
) -> Trace:
    """Opens a trace, or any folder above traces. It reads no events yet.

    `order` pairs spans otherwise than the metadata says, as in `{"irq": "nested"}`. With `salvage`,
    a damaged file gives a `LossWarning` and all before the damage, in place of `DamagedTrace`.
    """
    orders = [f"{span}={it}" for span, it in (order or {}).items()]
    # What is no file may be the key itself, which the message for that must not show.
    if key_file and os.path.exists(key_file):
        key_file = os.path.abspath(key_file)
    return Trace(path, {"clock_freq": clock_freq, "key_file": key_file, "order": orders}, salvage)


def diff(
    old: StrPath, new: StrPath, *, tolerance: str = "10%", only: str | Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Compares the rates, percentiles and shares of two traces, which are both opened as `old` is.

    Each figure has `measure`, `unit`, `old`, `new`, `change` and `within`, which is None if a loss
    leaves that unknown.
    """
    trace = old if isinstance(old, Trace) else open(old)
    options = {"tolerance": tolerance, "only": only}
    return list(
        trace._ask("diff", options, new if isinstance(new, Trace) else open(new))["figures"]
    )


def period(begin: Time | None, end: Time | None) -> dict[str, str | None]:
    """As the flags take it."""
    return {"begin": _bound(begin), "end": _bound(end)}


def _bound(time: Time | None) -> str | None:
    if time is None or isinstance(time, str):
        return time
    if isinstance(time, datetime):
        since = time.astimezone(UTC) - datetime.fromtimestamp(0, UTC)
        time = since // timedelta(microseconds=1) * 1000 + getattr(time, "nanosecond", 0)
    seconds, nanoseconds = divmod(abs(operator.index(time)), 10**9)
    return f"{'-' * int(time < 0)}{seconds}.{nanoseconds:09}"
