"""Traces a cocotb bench with the description that also serves the board.

Build what `instrument` gives in place of the design's own files. Then, in a test:

    tracer = hwtrace.cocotb.Tracer("soc.toml")
    ...
    trace = await tracer.trace("simulated")
    trace.require("p99(rd) < 10us")
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import Timer

from ._capture import capture
from ._errors import CaptureError
from ._generate import generate
from ._job import StrPath
from ._trace import Trace

#: In a folder that a later simulation may replace.
_MARK = ".hwtrace-cocotb"


def instrument(description: StrPath, output: StrPath) -> dict[str, Any]:
    """Writes a copy of the design with an emitter in it, and gives the keywords that build it.

        runner.build(**hwtrace.cocotb.instrument("soc.toml", "traced"), hdl_toplevel="soc")

    If the description has no `[design]`, the sources are the emitter's alone.
    """
    it = generate(description, output, simulation=True)
    defines = it.defines | {"HWTRACE_CHECK_WIDTHS": "1"}
    return {"sources": it.sources, "includes": it.includes, "defines": defines}


class Tracer:
    """What the emitter of a description sends from now on, without what earlier tests made it send."""

    def __init__(self, description: StrPath) -> None:
        with tempfile.TemporaryDirectory() as folder:
            generated = generate(description, folder, simulation=True)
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
        """Stores all up to the last edge of the clock in a folder, and opens that.

        The folder must be new, or one that this method has filled before.
        """
        await Timer(1, "step")
        return self._store(Path(output))

    def _store(self, folder: Path) -> Trace:
        if self._size() <= self._start:
            raise CaptureError(
                "the emitter has sent nothing\nLet its clock run, out of reset, for 1,024 cycles."
            )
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
