"""A description whose sources are a Python HDL's signals. `amaranth` and `litex` build on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from ._errors import UsageError
from ._generate import Generated, Port, generate

#: Whatever the HDL can assign to a signal, or a `Field` of that.
Value = Any

#: What stands for the signals that a bus may lack: all zeros, or all ones.
_LOW, _HIGH = 0, -1
_TIES = {
    **{a + b: _LOW for a in ("ar", "aw") for b in ("prot", "lock", "cache", "qos", "id")},
    **dict.fromkeys(("rid", "bid", "tid", "rresp", "bresp", "rdata", "wdata", "tdata"), _LOW),
    **dict.fromkeys(("dat", "err", "rty", "pprot", "pwdata", "pslverr"), _LOW),
    **dict.fromkeys(("wstrb", "tready", "tkeep", "tlast", "sel", "pstrb", "pready"), _HIGH),
}

#: What both HDLs put before the name of an instance's port, by its direction.
PREFIXES = {"input": "i", "output": "o", "inout": "io"}

#: How the names of the links' ports begin.
_LINK_PORTS = ("uart_", "ft_", "eth_", "m_axis_", "s_axis_", "altera_", "tck", "tms", "tdi", "tdo")


@dataclass(frozen=True)
class Field:
    """A signal, with how to show it: the `base` and the `labels` of a description's field."""

    value: Value
    base: str | None = None
    labels: Sequence[str] | Mapping[int, str] | None = None


def _pair(keyword: str, values: Any) -> Sequence[Value]:
    if not isinstance(values, tuple | list) or len(values) != 2:
        raise UsageError(f"`{keyword}` is a pair of signals here")
    return values


class Stream(ABC):
    """Sources that share a buffer and a clock.

    Each method is a description's table of that name, and its further `keys` are that table's.
    Types come from the signals.
    """

    def __init__(self, name: str, domain: str | None, keys: Mapping[str, Any]) -> None:
        self.name, self.domain = name, domain
        self._table: dict[str, Any] = {"name": name, **keys}
        self._ports: dict[str, Value] = {}
        self._ties: dict[str, int] = {}

    def event(self, name: str, valid: Value, /, **fields: Value) -> None:
        """An event in each cycle in which `valid` is high."""
        self._add("event", name, {"_valid": valid}, fields=self._fields(name, fields))

    def wave(self, name: str, signals: Mapping[str, Value], **keys: Any) -> None:
        """Each change of these signals."""
        self._add("wave", name, {}, fields=self._fields(name, signals), **keys)

    def state(self, name: str, value: Value, **keys: Any) -> None:
        """Each change of a value, and its shares of the time."""
        self._add("state", name, {"": value}, **(self._type(value) | keys))

    def counter(self, name: str, add: Value, *, period: str) -> None:
        """The sum of `add` over all cycles."""
        self._add("counter", name, {"_add": add}, step=self._type(add)["type"], period=period)

    def gauge(self, name: str, value: Value, *, period: str) -> None:
        """The least, the greatest and the last value of each period."""
        self._add("gauge", name, {"": value}, period=period, **self._type(value))

    def handshake(self, name: str, valid: Value, ready: Value, *, period: str, **keys: Any) -> None:
        """The beats and the stalls of each period."""
        self._add("handshake", name, {"_valid": valid, "_ready": ready}, period=period, **keys)

    def channel(self, name: str, stream: Any, *, period: str = "1ms", **keys: Any) -> None:
        """The HDL's own stream: a handshake, and the event `<name>_beat` with each payload."""
        self.handshake(name, stream.valid, stream.ready, period=period, **keys)
        self.event(f"{name}_beat", stream.valid & stream.ready, **self._payload(stream))

    def span(
        self,
        name: str,
        begin: Value,
        end: Value,
        *,
        tags: tuple[Value, Value] | None = None,
        cancel: Value | tuple[Value, Value] | None = None,
        begin_fields: Mapping[str, Value] | None = None,
        end_fields: Mapping[str, Value] | None = None,
        **keys: Any,
    ) -> None:
        """The time from `begin` to `end`. With the `tags` of the two, spans may end in any order.

        `cancel` ends a span that does not count. With tags it is a pair: that signal, and its tag.
        """
        ports = {"_begin": begin, "_end": end}
        if tags is not None:
            ports["_begin_tag"], ports["_end_tag"] = _pair("tags", tags)
            keys["tag"] = self._type(tags[0])["type"]
        if cancel is not None:
            keys["cancel"], ports["_cancel"] = True, cancel
            if tags is not None:
                ports["_cancel"], ports["_cancel_tag"] = _pair("cancel", cancel)
        keys["begin_fields"] = self._fields(f"{name}_begin", begin_fields or {})
        keys["end_fields"] = self._fields(f"{name}_end", end_fields or {})
        self._add("span", name, ports, **keys)

    def monitor(self, name: str, protocol: str, signals: Mapping[str, Value], **keys: Any) -> None:
        """A bus, from its signals by their standard's names, with its reset among them."""
        widths = {
            "address": ("araddr", "adr", "paddr"),
            "data": ("wdata", "tdata", "dat", "pwdata"),
            "id": ("arid", "tid"),
        }
        for key, names in widths.items():
            for signal in signals.keys() & names:
                keys.setdefault(key, self._field(signals[signal])[0])
        self._ties |= {f"{name}_{signal}": level for signal, level in _TIES.items()}
        ports = {f"_{signal}": value for signal, value in signals.items()}
        self._add("bus", name, ports, protocol=protocol, **keys)

    @abstractmethod
    def _field(self, value: Value) -> tuple[int, bool, dict[int, str]]:
        """Its width, whether it is signed, and its labels."""

    @abstractmethod
    def _payload(self, stream: Any) -> dict[str, Value]:
        """What a stream carries, by name."""

    def _parts(self, name: str, value: Value) -> dict[str, Value]:
        """The fields that a value makes, by name."""
        return {name: value}

    def _described(self) -> dict[str, Any]:
        return self._table

    def _add(self, kind: str, name: str, ports: Mapping[str, Value], /, **keys: Any) -> None:
        self._table.setdefault(kind, []).append({"name": name, **keys})
        self._ports |= {name + suffix: value for suffix, value in ports.items()}

    def _fields(self, prefix: str, fields: Mapping[str, Value]) -> list[dict[str, Any]]:
        fields = {key: part for it in fields.items() for key, part in self._parts(*it).items()}
        self._ports |= {f"{prefix}_{name}": value for name, value in fields.items()}
        return [{"name": name, **self._type(value)} for name, value in fields.items()]

    def _type(self, value: Value) -> dict[str, Any]:
        field = value if isinstance(value, Field) else Field(value)
        width, is_signed, own_labels = self._field(field.value)
        labels = field.labels or own_labels
        numbered = labels.items() if isinstance(labels, Mapping) else enumerate(labels)
        keys = {"base": field.base, "labels": {str(number): it for number, it in numbered}}
        return {"type": f"{'i' if is_signed else 'u'}{width}"} | {
            k: v for k, v in keys.items() if v
        }


class Emitter:
    """Streams, the description's other keys, and what the other ports are joined to."""

    def __init__(
        self, keys: Mapping[str, Any], pins: Mapping[str, Value], simulation: bool
    ) -> None:
        self.keys, self.pins, self.simulation = dict(keys), dict(pins), simulation
        self.streams: list[Stream] = []

    def add(self, stream: Stream) -> None:
        """Its sources may still grow."""
        if (stream.domain is None) == ("clock" in stream._table):
            raise UsageError(
                f"{stream.name} needs both another `domain` and its `clock`, or neither"
            )
        self.streams.append(stream)

    def domains(self, own: str) -> list[tuple[str, str]]:
        """What stands before each `clk` and `rst` among its ports, with the domain of those."""
        return [("", own), *((f"{it.name}_", it.domain) for it in self.streams if it.domain)]

    def generate(self, folder: Path) -> Generated:
        """Writes the description into `folder`, as `description.toml`, and the emitter beside it."""
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / "description.toml"
        described = {**self.keys, "stream": [it._described() for it in self.streams]}
        path.write_text(tomli_w.dumps(described), "utf-8")
        return generate(path, folder, simulation=self.simulation)

    def wiring(
        self, generated: Generated, clocks: Mapping[str, Value]
    ) -> Iterator[tuple[Port, Value]]:
        """Each port with its signal or its constant. An output that nobody needs is left out."""
        given, ties = {**clocks}, {"trigger_in": _LOW}
        for stream in self.streams:
            given |= stream._ports
            ties |= stream._ties
        given |= self.pins
        names = [it.name for it in generated.ports]
        if strangers := given.keys() - names:
            raise UsageError(f"the emitter has no port {min(strangers)}: it has {', '.join(names)}")
        for port in generated.ports:
            is_idle = self.simulation and port.name.startswith(_LINK_PORTS)
            if port.name in given:
                value = given[port.name]
                yield port, self._fitting(port, value.value if isinstance(value, Field) else value)
            elif port.direction == "input" and (port.name in ties or is_idle):
                yield port, ties.get(port.name, _LOW) % 2**port.width
            elif port.name != "trigger_out" and not is_idle:
                raise UsageError(
                    f"nothing is joined to the emitter's {port.name}: give it in `pins` or, for a bus, in `signals`"
                )

    def _fitting(self, port: Port, value: Value) -> Value:
        width = self.streams[0]._field(value)[0]
        if width > port.width:
            raise UsageError(
                f"the emitter's {port.name} has {port.width} bit{'s' * (port.width > 1)}, and is given {width}"
            )
        return value


def constraints(generated: Generated) -> dict[str, str]:
    """The emitter's XDC and SDC, if it has any, made to find its instance `u_<name>` anywhere."""
    name = generated.name
    cell = f"[get_cells -hierarchical -filter {{REF_NAME == {name} || ORIG_REF_NAME == {name}}}]"
    frames = {
        f"{name}.xdc": (f"current_instance {cell}\n", "current_instance\n"),
        f"{name}.sdc": (f"set ::{name}_instance *u_{name}\n", ""),
    }
    files = (it for it in generated.files if it.name in frames)
    return {it.name: it.read_text("utf-8").join(frames[it.name]) for it in files}
