"""`hwtrace gen`."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _native
from ._errors import DescriptionError
from ._job import StrPath, finish, flags


@dataclass(frozen=True)
class Port:
    """A port of the emitter. Its direction is `input`, `output` or `inout`."""

    name: str
    direction: str
    width: int


@dataclass(frozen=True)
class Generated:
    """An emitter's files, and what it takes to build them."""

    #: That of the emitter's module.
    name: str
    folder: Path
    #: The top of the instrumented design or, without a `[design]`, the emitter.
    top: str
    ports: list[Port]
    #: The Verilog in order, with the folders and the macros that it needs.
    sources: list[Path] = field(repr=False)
    includes: list[Path] = field(repr=False)
    defines: dict[str, str] = field(repr=False)
    #: All that was written, with the constraints, the firmware's headers and the metadata.
    files: list[Path] = field(repr=False)
    #: As in `gen --json`.
    budget: dict[str, Any] = field(repr=False)


def offer_this_python() -> None:
    """slang is installed beside this package, whichever `python3` the path has."""
    os.environ.setdefault("HWTRACE_PYTHON", sys.executable)


def generate(
    description: StrPath, output: StrPath, *, simulation: bool = False, every_span: bool = False
) -> Generated:
    """Writes the emitter of a description's file into the folder `output`.

    With `simulation`, its link rests, and its packets go to the file `<name>.bin`. With
    `every_span` too, it sends all spans in full, whatever `slower_than` says.
    """
    offer_this_python()
    folder = Path(output).absolute()
    words = [
        "gen",
        "--json",
        *flags({"output": folder, "simulation": simulation, "every_span": every_span}),
    ]
    job = _native.Job.command([*words, "--", os.fspath(description)])
    said = finish(job).result(DescriptionError)
    alone = {"top": said["name"], "files": [], "includes": [], "defines": [], "sources": []}
    design = said["design"] or alone
    emitter = [it for it in said["files"] if it.endswith(".v")]
    defines = (it.partition("=") for it in design["defines"])
    return Generated(
        name=said["name"],
        folder=folder,
        top=design["top"],
        ports=[Port(**it) for it in said["ports"]],
        sources=[folder / it for it in design["sources"] + emitter],
        includes=[folder / it for it in design["includes"]],
        defines={name: value if sign else "1" for name, sign, value in defines},
        files=[folder / it for it in design["files"] + said["files"]],
        budget=said["budget"],
    )
