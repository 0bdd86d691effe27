"""Traces a cocotb bench with the description that also serves the board.

Build what `instrument` gives in place of the design's own files. Then, in a test:

    tracer = hwtrace.cocotb.Tracer("soc.toml", dut.clk)
    ...
    trace = await tracer.trace("simulated")
    trace.require("p99(rd) < 10us")
"""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, Timer

from ._capture import capture
from ._errors import CaptureError, warn
from ._generate import generate
from ._job import StrPath
from ._trace import Trace

#: In a folder that a later simulation may replace.
_MARK = ".hwtrace-cocotb"

#: A quiet stream shows this often how far it has got.
_IDLE_CYCLES = 16

#: Within so many cycles a monitor has told of what it saw, and each stream has shown that it is past that.
_SETTLING_CYCLES = 48


def instrument(description: StrPath, output: StrPath) -> dict[str, Any]:
    """Writes a copy of the design with an emitter in it, and gives the keywords that build it.

        runner.build(**hwtrace.cocotb.instrument("soc.toml", "traced"), hdl_toplevel="soc")

    If the description has no `[design]`, the sources are the emitter's alone.
    """
    it = generate(description, output, simulation=True, every_span=True)
    defines = it.defines | {"HWTRACE_CHECK_WIDTHS": "1", "HWTRACE_IDLE_CYCLES": str(_IDLE_CYCLES)}
    return {"sources": it.sources, "includes": it.includes, "defines": defines}


class Tracer:
    """What the emitter of a description sends from now on, without what earlier tests made it send."""

    def __init__(self, description: StrPath, clock: Any) -> None:
        """`clock` is the signal that clocks the emitter."""
        self._clock = clock
        with tempfile.TemporaryDirectory() as folder:
            generated = generate(description, folder, simulation=True, every_span=True)
            self._metadata = (generated.folder / "metadata").read_bytes()
        self._file = Path(str(cocotb.plusargs.get(generated.name, f"{generated.name}.bin")))
        self._start = self._size() if get_sim_time() else 0

    def _size(self) -> int:
        if not self._file.exists():
            raise CaptureError(
                f"the simulation writes no {self._file}\nBuild the sources that `instrument` gives."
            )
        return self._file.stat().st_size

    async def trace(self, output: StrPath) -> Trace:
        """Lets the clock run for 48 cycles, since monitors report late, and stores all in a folder.

        The folder must be new, or one that this method has filled before.
        """
        await ClockCycles(self._clock, 1)
        began = get_sim_time("sec")
        await ClockCycles(self._clock, _SETTLING_CYCLES - 1)
        self._check_frequency((_SETTLING_CYCLES - 1) / (get_sim_time("sec") - began))
        await Timer(1, "step")
        return self._store(Path(output))

    def _check_frequency(self, hz: float) -> None:
        described = int(re.findall(rb"freq = (\d+);", self._metadata)[0])
        if abs(hz / described - 1) > 0.01:
            warn(f"the bench's clock has {hz:.0f} Hz, but times go by the described {described} Hz")

    def _store(self, folder: Path) -> Trace:
        if self._size() <= self._start:
            raise CaptureError("the emitter has sent nothing\nTake it out of reset.")
        if (folder / _MARK).exists():
            shutil.rmtree(folder)
        with tempfile.TemporaryDirectory() as scratch:
            metadata, packets = Path(scratch, "metadata"), Path(scratch, "packets")
            metadata.write_bytes(self._metadata)
            with self._file.open("rb") as sent, packets.open("wb") as own:
                sent.seek(self._start)
                shutil.copyfileobj(sent, own)
            trace = capture(folder, file=packets, metadata=metadata).finish()
        (folder / _MARK).touch()
        return trace
