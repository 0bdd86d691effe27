"""A FuseSoC library with the generator `hwtrace`. `python -m hwtrace.fusesoc` prints its folder."""

from pathlib import Path
from typing import Any

import yaml

from .._emitter import constraints
from .._errors import UsageError
from .._generate import Generated, generate

#: The folder to give `fusesoc library add` or `--cores-root`.
LIBRARY = Path(__file__).parent

_TYPES = {".sv": "systemVerilogSource", ".xdc": "xdc", ".sdc": "SDC"}


def run(task_file: str) -> None:
    """Writes an emitter, and the core that lists it, into the working directory."""
    task = yaml.safe_load(Path(task_file).read_text("utf-8"))
    given = task["parameters"] or {}
    simulation = given.get("simulation", False)
    if given.keys() - {"simulation"} != {"description"} or not isinstance(simulation, bool):
        raise UsageError(
            "the parameters are `description`, a file, and `simulation`, true or false"
        )
    it = generate(Path(task["files_root"], given["description"]), ".", simulation=simulation)
    core = {
        "name": task["vlnv"],
        "filesets": {"rtl": {"files": _files(it)}},
        "parameters": {name: _macro(value) for name, value in it.defines.items()},
        "targets": {"default": {"filesets": ["rtl"], "parameters": list(it.defines)}},
    }
    Path(f"{it.name}.core").write_text("CAPI=2:\n" + yaml.safe_dump(core), "utf-8")


def _files(it: Generated) -> list[dict[str, Any]]:
    def entry(path: Path, **keys: Any) -> dict[str, Any]:
        keys["file_type"] = _TYPES.get(path.suffix, "verilogSource")
        return {path.relative_to(it.folder).as_posix(): keys}

    files = []
    for path in it.files:
        if path.parent != it.folder and path not in it.sources:
            above = (folder for folder in it.includes if path.is_relative_to(folder))
            folder = next(above, path.parent).relative_to(it.folder).as_posix()
            files.append(entry(path, is_include_file=True, include_path=folder))
    files += map(entry, it.sources)
    for name, text in constraints(it).items():
        (path := it.folder / f"scoped_{name}").write_text(text, "utf-8")
        files.append(entry(path))
    return files


def _macro(value: str) -> dict[str, Any]:
    """Edalize puts a text in quotes, so only a number or a quoted text can be passed on."""
    if value.isdecimal():
        return {"paramtype": "vlogdefine", "datatype": "int", "default": int(value)}
    if value[:1] == value[-1:] == '"':
        return {"paramtype": "vlogdefine", "datatype": "str", "default": value[1:-1]}
    raise UsageError(f"FuseSoC cannot pass on a macro's value {value}: define it in a file")
