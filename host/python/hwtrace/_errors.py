"""What can go wrong. Each has the message that the command line gives."""

import sys
import warnings


class Error(Exception):
    """Any failure of hwtrace."""


class UsageError(Error, ValueError):
    """A name, a condition or an option is wrong."""


class TraceError(Error):
    """A trace cannot be read."""


class NoTrace(TraceError, FileNotFoundError):
    """The folder does not exist."""


class DamagedTrace(TraceError):
    """A file cannot be read to its end. `open(salvage=True)` takes what lies before the damage."""


class DescriptionError(Error):
    """An emitter cannot be generated."""


class CaptureError(Error):
    """A capture cannot begin, or has failed."""


class FellBehind(CaptureError):
    """Live events were asked for too late. The stored trace has them."""


class RequirementError(Error, AssertionError):
    """A requirement is false, or unknown."""


class TraceWarning(UserWarning):
    """What the command line warns of."""


class LossWarning(TraceWarning):
    """Events are missing, or may be."""


def warn(message: str, category: type[TraceWarning] = TraceWarning) -> None:
    """Warns at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
