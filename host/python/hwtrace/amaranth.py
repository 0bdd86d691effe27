"""An emitter for an Amaranth design.

m.submodules.tracer = tracer = hwtrace.amaranth.Tracer(
    "soc_trace", clock="48MHz", link={"type": "uart", "baud": 3_000_000}, pins={"uart_tx": tx}
)
dma = tracer.stream("dma")
dma.state("phase", phase)
dma.event("drop", fifo.w_en & ~fifo.w_rdy, level=fifo.level)
"""

import enum
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from amaranth import hdl
from amaranth.lib import data

from . import _emitter
from ._emitter import Value
from ._errors import UsageError
from ._generate import Generated
from ._job import StrPath


class Stream(_emitter.Stream):
    """Sources that share a buffer and a clock domain. An enumeration brings its labels, and a
    structure or an array is a field for each of its members."""

    def _field(self, value: Value) -> tuple[int, bool, dict[int, str]]:
        if isinstance(value, hdl.IOValue):
            return len(value), False, {}
        try:
            shape = hdl.Value.cast(value).shape()
        except TypeError as error:
            raise UsageError(str(error)) from None
        kind = value.shape() if isinstance(value, hdl.ValueCastable) else None
        members: Any = kind.__members__.values() if isinstance(kind, enum.EnumMeta) else []
        labels = {hdl.Const.cast(it).value: it.name for it in members}
        return shape.width, shape.signed, labels

    def _parts(self, name: str, value: Value) -> dict[str, Value]:
        return _leaves(value, name) if isinstance(value, data.View) else {name: value}

    def _payload(self, stream: Any) -> dict[str, Value]:
        return _leaves(stream.payload, "")


def _leaves(value: Value, path: str) -> dict[str, Value]:
    if not isinstance(value, data.View):
        return {path or "payload": value} if len(hdl.Value.cast(value)) else {}
    keys = [key for key, _ in data.Layout.cast(value.shape())]
    parts = (
        _leaves(value[key], f"{path or 'payload'}_{key}" if path or isinstance(key, int) else key)
        for key in keys
    )
    return {name: leaf for part in parts for name, leaf in part.items()}


class Tracer(hdl.Elaboratable):
    """An emitter. Elaborating it gives the platform its sources and constraints.

    `name`, `clock`, `link` and the further `keys` are a description's. `pins` has the signals for
    the link's ports and any others, by name. It is clocked by `domain`, and reset only at power-up,
    unless `pins` has `rst`. Without a platform its files go to `folder`. With `simulation` its
    packets go to the file `<name>.bin`; that needs a simulator of Verilog, and not Amaranth's own.
    """

    def __init__(
        self,
        name: str,
        *,
        clock: str | float,
        link: Mapping[str, Any],
        pins: Mapping[str, Value] | None = None,
        domain: str = "sync",
        folder: StrPath | None = None,
        simulation: bool = False,
        **keys: Any,
    ) -> None:
        described = {"name": name, "clock": clock, "link": link, **keys}
        self._emitter = _emitter.Emitter(described, pins or {}, simulation)
        self._domain, self._folder = domain, folder
        #: Once it has been elaborated with a `folder`.
        self.generated: Generated | None = None

    def stream(self, name: str, *, domain: str | None = None, **keys: Any) -> Stream:
        """Adds a stream. One in another `domain` needs that one's frequency, as `clock`."""
        stream = Stream(name, None if domain == self._domain else domain, keys)
        self._emitter.add(stream)
        return stream

    def elaborate(self, platform: Any) -> hdl.Module:
        if platform is None and self._folder is None:
            raise UsageError("there is no platform to take the emitter's files: give a `folder`")
        with tempfile.TemporaryDirectory() as scratch:
            generated = self._emitter.generate(Path(self._folder or scratch))
            self.generated = generated if self._folder else None
            if platform is not None:
                _add_files(platform, generated)
        clocks: dict[str, Value] = {}
        domains = self._emitter.domains(self._domain)
        for prefix, domain in domains:
            starts = hdl.Signal(init=1, reset_less=True, name=f"{prefix}starts")
            clocks |= {f"{prefix}clk": hdl.ClockSignal(domain), f"{prefix}rst": starts}
        wiring, m, ports = list(self._emitter.wiring(generated, clocks)), hdl.Module(), []
        for prefix, domain in domains:
            m.d[domain] += clocks[f"{prefix}rst"].eq(0)
        for port, value in wiring:
            if port.direction == "input" and not isinstance(value, hdl.IOValue | hdl.ClockSignal):
                wire = hdl.Signal(port.width, name=port.name)
                m.d.comb += wire.eq(value)
                value = wire
            ports.append((_emitter.PREFIXES[port.direction], port.name, value))
        m.submodules[f"u_{generated.name}"] = hdl.Instance(generated.name, *ports)
        return m


def _add_files(platform: Any, generated: Generated) -> None:
    files = {it.name: it.read_text("utf-8") for it in generated.files}
    files |= _emitter.constraints(generated)
    for name, text in files.items():
        platform.add_file(f"{generated.name}/{name}", text)
