"""Events and counters from running FPGAs and firmware.

    trace = hwtrace.open("monday")
    reads = polars.DataFrame(trace.table("rd"))
    trace.require("p99(rd) < 10us")

The answers are the command line's own, and so are the messages. A keyword stands for the flag of
its name. `hwtrace.cocotb`, `.amaranth`, `.litex`, `.fusesoc` and `.spark` join it to those tools.
"""

from ._capture import Capture, Event, capture
from ._emitter import Field
from ._errors import (
    CaptureError,
    DamagedTrace,
    DescriptionError,
    Error,
    FellBehind,
    LossWarning,
    NoTrace,
    RequirementError,
    TraceError,
    TraceWarning,
    UsageError,
)
from ._generate import Generated, Port, generate
from ._native import VERSION as __version__
from ._table import Table
from ._trace import Run, Trace, Verdict, diff, open

__all__ = [
    "Capture",
    "CaptureError",
    "DamagedTrace",
    "DescriptionError",
    "Error",
    "Event",
    "FellBehind",
    "Field",
    "Generated",
    "LossWarning",
    "NoTrace",
    "Port",
    "RequirementError",
    "Run",
    "Table",
    "Trace",
    "TraceError",
    "TraceWarning",
    "UsageError",
    "Verdict",
    "__version__",
    "capture",
    "diff",
    "generate",
    "open",
]
