"""A capture that runs beside a script."""

import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from . import _native
from ._errors import CaptureError, Error, LossWarning, UsageError, warn
from ._job import POLL_MS, Ending, StrPath, flags
from ._trace import Trace, open

_BEFORE_ALL = -(2**63)
_IDLE_SECONDS = 0.005
_MOST_LISTENERS = 16


@dataclass(frozen=True)
class Event:
    """An event, the end of a span, or the moment at which a wait such as `silent` ran out."""

    name: str
    #: By the host's clock, as that was known then. The stored trace may date it a little better.
    time_ns: int
    #: The device's count, unless it has none or nothing came.
    cycle: int | None
    #: The name of its device, if there are several.
    device: str
    #: As the columns of its table, so a span has `duration_ns`. Integers have any width.
    fields: dict[str, Any]

    def __getitem__(self, field: str) -> Any:
        return self.fields[field]


class Capture:
    """A running capture. See `capture`."""

    def __init__(self, words: list[str], is_replay: bool) -> None:
        self._job = _native.Job.command(["capture", "--json", *words])
        self._is_replay = is_replay
        self._output, self._errors = "", list[str]()
        #: The latest event that was given out.
        self._last: Event | None = None
        #: By condition, those that have been listening since then. Each goes on just where it was.
        self._listeners: dict[str | None, _native.Listener] = {}
        weakref.finalize(self, _wind_up, self._job)
        while (folder := self._job.folder()) is None:
            if (ending := self._ending(1)) and self._job.folder() is None:
                ending.result(CaptureError)
        #: The folder that it fills.
        self.path: Path = folder.absolute()
        #: Its `capture.json`, once it has ended.
        self.summary: dict[str, Any] | None = None

    def wait(
        self, condition: str, *, timeout: float | None = None, since_ns: int | None = None
    ) -> Event:
        """The first moment at which a condition holds, since the last event that was given out.

        So it misses nothing that came before the call. `since_ns`, such as `time.time_ns()`, looks
        from then instead. It raises `TimeoutError` after `timeout` seconds, once it has read all
        that has come, and `CaptureError` if the capture ends first.
        """
        for event in self.events(condition, timeout=timeout, since_ns=since_ns):
            return event
        if self.summary is not None:
            raise CaptureError(f"the capture has ended, and {condition!r} was not seen to hold")
        raise TimeoutError(f"{condition!r} was not seen to hold within {timeout} s")

    def events(
        self,
        condition: str | None = None,
        *,
        timeout: float | None = None,
        since_ns: int | None = None,
    ) -> Iterator[Event]:
        """Each event for which a condition holds, or every one, from where `wait` would look.

        It ends with the capture, or after `timeout` seconds. Each stream's events are in order.
        """
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        listener, given = self._listener(condition, since_ns)
        has_warned = False
        while True:
            try:
                polled = listener.poll()
            except Error:
                self._listeners.pop(condition, None)
                raise
            match polled:
                case tuple() as heard if (event := Event(*heard)) != given:
                    if self._last is None or event.time_ns >= self._last.time_ns:
                        self._last = event
                    self._listeners = {condition: listener}
                    yield event
                case "loss" if not has_warned:
                    has_warned = True
                    warn("the device or the link has lost events meanwhile", LossWarning)
                    continue
                case "idle":
                    self._ending(0)
                    time.sleep(_IDLE_SECONDS)
                case "end":
                    self.stop()
                    return
                case _:
                    continue
            if time.monotonic() > deadline:
                return

    def trigger(self) -> None:
        """Triggers the flight recorder, in a capture that has `before` or `trigger`."""
        if not self._job.trigger():
            raise UsageError("this capture has no flight recorder to trigger: give it `before`")

    def finish(self) -> Trace:
        """Waits until it ends by itself, as with `duration` or `stop_on`, and opens its trace."""
        try:
            while not (ending := self._ending(POLL_MS)):
                pass
        except BaseException:
            _wind_up(self._job)
            raise
        self.summary = ending.result(CaptureError)
        return open(self.path)

    def stop(self) -> Trace:
        """Ends it in order, and opens its trace."""
        self._job.stop()
        return self.finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None:
            _wind_up(self._job)
        elif self._is_replay:
            self.finish()
        else:
            self.stop()

    def _ending(self, milliseconds: int) -> Ending | None:
        status = self._job.wait(milliseconds)
        output, warnings, errors = self._job.take_said()
        self._output, self._errors = self._output + output, self._errors + errors
        for warning in warnings:
            warn(warning)
        return None if status is None else Ending(status, self._output, self._errors)

    def _listener(
        self, condition: str | None, since_ns: int | None
    ) -> tuple[_native.Listener, Event | None]:
        """With the event that it must not give out again, if it is new."""
        listener, given = self._listeners.pop(condition, None), None
        if since_ns is None and listener is None:
            given = self._last
            since_ns = given.time_ns if given else _BEFORE_ALL
        if since_ns is not None:
            listener = self._job.listen(condition, since_ns)
        assert listener, "the links are open"
        kept = list(self._listeners.items())[-_MOST_LISTENERS:]
        self._listeners = dict([*kept, (condition, listener)])
        return listener, given


def _wind_up(job: _native.Job) -> None:
    job.stop()
    while job.wait(POLL_MS) is None:
        pass


def capture(
    output: StrPath | None = None,
    *,
    devices: Sequence[Mapping[str, Any]] = (),
    **options: Any,
) -> Capture:
    """Begins a capture into a new folder, and returns once its links are open.

        with hwtrace.capture("monday", uart="/dev/ttyUSB0", baud=3_000_000) as live:
            board.start()
            fault = live.wait("descriptor.status == timeout", timeout=60)

    The `options` are the flags of `hwtrace capture`: True for one that has no value, and a list for
    one that repeats. Several `devices` each have their own link, options and `name`. The end of the
    `with` stops a live link, and waits for the end of a file.
    """
    links = [options, *devices]
    words = flags({"output": output}) + [word for it in links for word in flags(_spelt(it))]
    files = [it.get("file") or it.get("dump") for it in devices or [options]]
    return Capture(words, all(it and Path(it).is_file() for it in files))


def _spelt(options: Mapping[str, Any]) -> dict[str, Any]:
    """With the link first, since flags belong to the link before them."""
    links = ("usb", "uart", "openocd", "ethernet", "tcp", "udp", "file", "dump", "demo")
    spelt = dict(sorted(options.items(), key=lambda it: it[0] not in links))
    for line in ("dtr", "rts"):
        if isinstance(spelt.get(line), bool):
            spelt[line] = "on" if spelt[line] else "off"
    return spelt
