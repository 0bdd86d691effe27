"""An emitter for a LiteX system, or any Migen design.

soc.tracer = hwtrace.litex.Tracer(
    soc.platform, "soc_trace", clock=soc.sys_clk_freq, link={"type": "jtag", "port": "ecp5"}
)
cpu = soc.tracer.stream("cpu", at_once=1)
cpu.bus("data", soc.cpu.dbus, regions=soc.bus.regions, period="1ms", slower_than="1us")
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import migen
from litex.soc.integration.soc import SoCRegion
from litex.soc.interconnect import axi, wishbone
from migen.fhdl.bitcontainer import value_bits_sign

from . import _emitter
from ._emitter import Field, Value
from ._errors import UsageError
from ._generate import Generated
from ._job import StrPath

_AXI_LITE = {
    "ar": "valid ready addr prot",
    "aw": "valid ready addr prot",
    "r": "valid ready resp data",
    "w": "valid ready data strb",
    "b": "valid ready resp",
}
_AXI_FULL = {
    "ar": "id len size burst lock cache qos",
    "aw": "id len size burst lock cache qos",
    "r": "id last",
    "w": "last",
    "b": "id",
}


class Stream(_emitter.Stream):
    """Sources that share a buffer and a clock domain."""

    def __init__(self, name: str, domain: str | None, keys: Mapping[str, Any], own: str) -> None:
        super().__init__(name, domain, keys)
        self._reset = migen.ResetSignal(domain or own, allow_reset_less=True)

    def state(self, name: str, value: Value, **keys: Any) -> None:
        """Each change of a value, or of an FSM that has all its states."""
        if isinstance(value, migen.FSM):
            value.finalize()
            value = Field(value.state, labels={n: str(it) for it, n in value.encoding.items()})
        super().state(name, value, **keys)

    def bus(self, name: str, bus: Any, **keys: Any) -> None:
        """A Wishbone, AXI-Lite or AXI interface, with its addresses in bytes.

        `regions` may be a system's `bus.regions`, which is read as the system is finalized.
        """
        if isinstance(bus, wishbone.Interface):
            signals = {it: getattr(bus, it) for it in ("cyc", "stb", "we", "sel", "ack", "err")}
            shift = (bus.data_width // 8).bit_length() - 1 if bus.addressing == "word" else 0
            address = migen.Cat(migen.Constant(0, shift), bus.adr) if shift else bus.adr
            signals |= {"adr": address, "dat": bus.dat_w, "rst": self._reset}
            return self.monitor(name, "wishbone", signals, **keys)
        if not isinstance(bus, axi.AXILiteInterface | axi.AXIInterface):
            raise UsageError(f"{name} is no Wishbone, AXI-Lite or AXI interface: use `monitor`")
        is_full = isinstance(bus, axi.AXIInterface)
        signals = {
            channel + signal: getattr(getattr(bus, channel), signal)
            for table in ([_AXI_LITE, _AXI_FULL] if is_full else [_AXI_LITE])
            for channel, names in table.items()
            for signal in names.split()
        }
        signals["aresetn"] = self._reset == 0
        return self.monitor(name, "axi4" if is_full else "axi4-lite", signals, **keys)

    def _field(self, value: Value) -> tuple[int, bool, dict[int, str]]:
        width, is_signed = value_bits_sign(migen.wrap(value))
        return width, is_signed, {}

    def _payload(self, stream: Any) -> dict[str, Value]:
        leaves = {"first": stream.first, "last": stream.last}
        return leaves | _leaves(stream.payload) | _leaves(stream.param)

    def _described(self) -> dict[str, Any]:
        buses = [
            it | {"regions": _ranges(it["regions"])} if "regions" in it else it
            for it in self._table.get("bus", [])
        ]
        return self._table | {"bus": buses}


def _leaves(record: Any, prefix: str = "") -> dict[str, Value]:
    leaves: dict[str, Value] = {}
    for name, *_ in record.layout:
        part = getattr(record, name)
        is_nested = isinstance(part, migen.Record)
        leaves |= _leaves(part, f"{prefix}{name}_") if is_nested else {prefix + name: part}
    return leaves


def _ranges(regions: Mapping[str, Any]) -> dict[str, str]:
    """Those that are only for the linker lie within others."""
    return {
        name: f"{it.origin:#x}..{it.origin + it.size:#x}" if isinstance(it, SoCRegion) else it
        for name, it in regions.items()
        if not getattr(it, "linker", False)
    }


class Tracer(migen.Module):
    """An emitter. Finalizing it gives the platform its sources and constraints.

    `name`, `clock`, `link` and the further `keys` are a description's. `pins` has the signals for
    the link's ports and any others, by name. It is clocked by `domain`, and reset only at power-up,
    unless `pins` has `rst`. Its files go to `folder`, or else to `<name>` in the build's folder.
    With `simulation` its packets go to the file `<name>.bin`.
    """

    def __init__(
        self,
        platform: Any,
        name: str,
        *,
        clock: str | float,
        link: Mapping[str, Any],
        pins: Mapping[str, Value] | None = None,
        domain: str = "sys",
        folder: StrPath | None = None,
        simulation: bool = False,
        **keys: Any,
    ) -> None:
        described = {"name": name, "clock": clock, "link": link, **keys}
        self._emitter = _emitter.Emitter(described, pins or {}, simulation)
        self._platform, self._name, self._domain, self._folder = platform, name, domain, folder
        # A build changes the working directory.
        self._here = Path.cwd()
        #: Once it has been finalized.
        self.generated: Generated | None = None

    def stream(self, name: str, *, domain: str | None = None, **keys: Any) -> Stream:
        """Adds a stream. One in another `domain` needs that one's frequency, as `clock`."""
        stream = Stream(name, None if domain == self._domain else domain, keys, self._domain)
        self._emitter.add(stream)
        return stream

    def do_finalize(self) -> None:
        folder = self._folder or Path(self._platform.output_dir or "build", self._name)
        self.generated = generated = self._emitter.generate(self._here / folder)
        for source in generated.sources:
            self._platform.add_source(str(source))
        _add_constraints(self._platform.toolchain, generated)
        clocks: dict[str, Value] = {}
        for prefix, domain in self._emitter.domains(self._domain):
            starts = migen.Signal(reset=1, reset_less=True, name=f"{self._name}_{prefix}starts")
            synchronous = getattr(self.sync, domain)
            synchronous += starts.eq(0)
            clocks |= {f"{prefix}clk": migen.ClockSignal(domain), f"{prefix}rst": starts}
        ports = {}
        for port, value in self._emitter.wiring(generated, clocks):
            # A wire of its own keeps Verilog's rules for widths out of an expression.
            if port.direction == "input" and not isinstance(value, migen.ClockSignal):
                wire = migen.Signal(port.width, name=f"{self._name}_{port.name}")
                self.comb += wire.eq(value)
                value = wire
            ports[f"{_emitter.PREFIXES[port.direction]}_{port.name}"] = value
        self.specials += migen.Instance(generated.name, name=f"u_{generated.name}", **ports)


def _add_constraints(toolchain: Any, generated: Generated) -> None:
    """For Vivado and Quartus. nextpnr needs none."""
    if not (constraints := _emitter.constraints(generated)):
        return
    if hasattr(toolchain, "pre_synthesis_commands"):
        xdc = generated.folder / f"{generated.name}.xdc"
        quoted = re.sub(r"[^\w/.-]", r"\\\g<0>", xdc.as_posix())
        # The toolchain takes each command for a template.
        command = f"read_xdc -ref {generated.name} [list {quoted}]"
        toolchain.pre_synthesis_commands.append(command.replace("{", "{{").replace("}", "}}"))
    elif hasattr(toolchain, "additional_sdc_commands"):
        toolchain.additional_sdc_commands.append(constraints[f"{generated.name}.sdc"])
