"""The design's scopes, and the signals in them. Paths begin below the top."""

import re
from typing import Any

from flow import Flow, path_of
from pyslang import SVInt
from pyslang.ast import ArgumentDirection, SymbolKind
from pyslang.syntax import SyntaxKind
from sources import Json, Sources

MARKS = {"mark_debug", "keep", "syn_keep", "preserve"}
# A larger array is most likely a RAM, which a probe would turn into registers.
MOST_ELEMENTS = 16
PLAIN_NAME = re.compile("[A-Za-z_][A-Za-z0-9_$]*")


def spelled(name: str) -> str:
    return name if PLAIN_NAME.fullmatch(name) else f"\\{name} "


def number(value: Any) -> int | None:
    return int(value) if isinstance(value, SVInt) and not value.hasUnknown else None


def indices(bounds: Any) -> range:
    """The rightmost first."""
    step = 1 if bounds.left >= bounds.right else -1
    return range(bounds.right, bounds.left + step, step)


class Hierarchy:
    def __init__(self, top: Any, compilation: Any, sources: Sources, flow: Flow) -> None:
        self.top, self.compilation, self.sources, self.flow = top, compilation, sources, flow
        self.modules: dict[str, Json] = {}
        self.scopes: list[Json] = []
        self.signals: list[Json] = []
        self.instance(top, None, "", (0, 1))

    def json(self) -> Json:
        parameters = (it for it in self.top.body.parameters if it.kind == SymbolKind.Parameter)
        return {
            "modules": list(self.modules.values()),
            "scopes": self.scopes,
            "signals": self.signals,
            "top_names": [it.name for it in self.top.body if it.name],
            "parameters": [self.parameter(it) for it in parameters if not it.isLocalParam],
        }

    def parameter(self, symbol: Any) -> Json:
        value, default = symbol.value.value, symbol.syntax.initializer
        ends = (
            (self.sources.start(default.expr), self.sources.end(default.expr)) if default else None
        )
        is_known = number(value) is not None
        return {
            "name": symbol.name,
            "literal": f"{value.bitWidth}'{'s' * value.isSigned}h{int(value) % 2**value.bitWidth:x}"
            if is_known
            else None,
            "default": ends if ends and None not in ends else None,
        }

    def relative(self, path: str) -> str:
        return path.partition(".")[2]

    def scope(self, members: Any, path: str, about: Json) -> None:
        self.scopes.append(about)
        scope = len(self.scopes) - 1
        for member in members:
            self.member(member, scope, path)

    def instance(
        self, symbol: Any, parent: int | None, path: str, element: tuple[int, int]
    ) -> None:
        declaration = symbol.body.syntax
        if symbol.definition.name not in self.modules:
            self.modules[symbol.definition.name] = self.sources.module(declaration)
        about = {
            "parent": parent,
            "place": self.sources.place(symbol.location),
            "end": self.sources.point(declaration.endmodule.location),
            "module": symbol.definition.name,
            "site": None if parent is None else self.sources.site(symbol.syntax),
            "element": element,
        }
        self.scope(symbol.body, path, about)

    def block(self, symbol: Any, parent: int, path: str, condition: str | None) -> None:
        syntax = symbol.syntax
        syntax = syntax.block if syntax.kind == SyntaxKind.LoopGenerate else syntax
        has_end = syntax.kind == SyntaxKind.GenerateBlock
        about = {
            "parent": parent,
            "place": self.sources.place(syntax.sourceRange.start),
            "end": self.sources.point(syntax.end.location) if has_end else self.sources.end(syntax),
            "is_bare": not has_end,
            "start": self.sources.start(syntax),
            "condition": condition,
        }
        self.scope(symbol, path, about)

    def member(self, symbol: Any, scope: int, path: str) -> None:
        kind, name = symbol.kind, symbol.name
        if kind in (SymbolKind.Net, SymbolKind.Variable):
            self.variable(symbol, scope, path + name, spelled(name))
        elif kind in (SymbolKind.Instance, SymbolKind.InstanceArray):
            self.instances(symbol, scope, path, name, (0, 1))
        elif kind == SymbolKind.InterfacePort and symbol.connection[0]:
            instance, modport = symbol.connection
            if instance.kind == SymbolKind.Instance:
                self.interface(modport or instance.body, scope, path, name)
        elif kind == SymbolKind.GenerateBlock and not symbol.isUninstantiated:
            self.block(symbol, scope, f"{path}{symbol.externalName}.", None)
        elif kind == SymbolKind.GenerateBlockArray:
            for entry in symbol.entries:
                index, variable = int(entry.arrayIndex), symbol.syntax.identifier.valueText
                inner = f"{path}{symbol.externalName}[{index}]."
                self.block(entry, scope, inner, f"{variable} == {index}")

    def instances(
        self, symbol: Any, scope: int, path: str, name: str, element: tuple[int, int]
    ) -> None:
        """`element` is its place in an array, and how many that has."""
        if symbol.kind == SymbolKind.InstanceArray:
            count = len(symbol.elements)
            for index, inner in enumerate(symbol.elements, symbol.range.lower):
                place = (
                    element[0] * count + indices(symbol.range).index(index),
                    element[1] * count,
                )
                self.instances(inner, scope, path, f"{name}[{index}]", place)
        elif symbol.kind == SymbolKind.Instance and symbol.isInterface:
            self.interface(symbol.body, scope, path, name)
        elif symbol.kind == SymbolKind.Instance:
            self.instance(symbol, scope, f"{path}{name}.", element)

    def interface(self, members: Any, scope: int, path: str, name: str) -> None:
        """Its signals count as those of the module that has it."""
        for member in members:
            if member.kind in (SymbolKind.Net, SymbolKind.Variable, SymbolKind.ModportPort):
                local = f"{name}.{member.name}"
                self.variable(member, scope, path + local, local)

    def variable(self, symbol: Any, scope: int, path: str, local: str) -> None:
        full, flow = path_of(symbol), self.flow
        attributes = self.compilation.getAttributes(symbol)
        port = self.top.body.findPort(symbol.name) if scope == 0 else None
        origin = flow.origin(full)
        common = {
            "scope": scope,
            "net": self.relative(full),
            "place": self.sources.place(symbol.location),
            "clocks": sorted(map(self.relative, flow.clocks.get(full, ()))),
            "origin": self.relative(origin),
            "root_clock": self.relative(flow.root_clock(full)),
            "is_driven": origin in flow.driven,
            "is_register": full in flow.edges,
            "is_selector": full in flow.selectors,
            "is_input": port is not None and port.direction != ArgumentDirection.Out,
            "is_marked": any(it.name.lower() in MARKS and is_on(it.value) for it in attributes),
        }
        constants = flow.constants.get(origin, {}) if origin in flow.selectors else {}
        self.element(symbol.type, common | {"path": path, "local": local}, constants)

    def element(self, declared: Any, about: Json, constants: dict[str, Any]) -> None:
        kind = declared.canonicalType
        if kind.isIntegral:
            self.part(kind, about | {"whole": len(self.signals), "low": 0}, constants)
        elif (
            kind.kind == SymbolKind.FixedSizeUnpackedArrayType and kind.range.width <= MOST_ELEMENTS
        ):
            for index in sorted(indices(kind.range)):
                names = {key: f"{about[key]}[{index}]" for key in ("path", "local", "net")}
                self.element(kind.elementType, about | names, {})
        else:
            what = (
                f"an array of over {MOST_ELEMENTS} words"
                if kind.isArray
                else f"of the type {declared}"
            )
            self.signals.append(about | {"whole": len(self.signals), "refusal": what})

    def part(self, kind: Any, about: Json, constants: dict[str, Any]) -> None:
        """Adds some bits, and then the members or the elements among them."""
        if kind.isEnum:
            constants = {it.name: it.value.value for it in kind if it.kind == SymbolKind.EnumValue}
        bits = kind.bitWidth
        values = ((number(value), name) for name, value in constants.items())
        labels = {
            value % 2**bits: name for value, name in values if value is not None and value < 2**bits
        }
        shape = kind.baseType.canonicalType if kind.isEnum else kind
        is_array = shape.kind == SymbolKind.PackedArrayType
        is_vector = is_array and shape.elementType.bitWidth == 1
        self.signals.append(
            about
            | {
                "bits": bits,
                "is_signed": kind.isSigned,
                "range": (shape.range.left, shape.range.right) if is_vector else (bits - 1, 0),
                "labels": sorted(labels.items()) if bits <= 64 else [],
                "has_elements": is_array and not is_vector,
                "is_enum": kind.isEnum,
            }
        )
        parts = []
        if kind.kind in (SymbolKind.PackedStructType, SymbolKind.PackedUnionType):
            fields = (it for it in kind if it.kind == SymbolKind.Field)
            parts = [(f".{it.name}", it.type, it.bitOffset) for it in fields]
        elif is_array and not is_vector:
            element = shape.elementType
            parts = [
                (f"[{it}]", element, at * element.bitWidth)
                for at, it in enumerate(indices(shape.range))
            ]
        for suffix, inner, low in parts:
            place = {"path": about["path"] + suffix, "low": about["low"] + low, "is_marked": False}
            self.part(inner.canonicalType, about | place, {})


def is_on(value: Any) -> bool:
    """Vendors write true, "true", "TRUE" or "yes", and likewise the opposite."""
    return bool(value.isTrue()) and value.convertToStr().value.lower() not in ("false", "no", "0")
