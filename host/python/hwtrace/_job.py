"""From keywords to a command's flags, and from its end to a result or an exception."""

import json
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._errors import Error, UsageError, warn

StrPath = str | os.PathLike[str]

#: The exit status after wrong arguments.
USAGE = 2

#: Ctrl-C is seen within this time.
POLL_MS = 50

_native.set_program(sys.executable, str(Path(__file__).with_name("__main__.py")))


def flags(options: Mapping[str, object]) -> list[str]:
    """True is a bare flag, None and False are none, and a list repeats its flag."""
    words = []
    for key, given in options.items():
        flag = "--" + key.replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return words


@dataclass(frozen=True)
class Ending:
    """How a command has ended."""

    status: int
    output: str
    errors: list[str]

    def result(self, failure: type[Error]) -> dict[str, Any]:
        """Its JSON, unless it has told of an error."""
        if self.errors:
            raise (UsageError if self.status == USAGE else failure)("\n".join(self.errors))
        result: dict[str, Any] = json.loads(self.output)
        return result


def finish(job: _native.Job) -> Ending:
    """Waits for a command, and passes on its warnings. Ctrl-C calls it off."""
    try:
        while (status := job.wait(POLL_MS)) is None:
            pass
    except BaseException:
        job.stop()
        raise
    output, warnings, errors = job.take_said()
    for warning in warnings:
        warn(warning)
    return Ending(status, output, errors)
