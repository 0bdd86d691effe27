"""Follows each probe of an instrumented design back to the signal that drives it."""

from typing import Any

from flow import VALUES, bare, path_of
from pyslang.ast import ExpressionKind, RangeSelectionKind, SymbolKind, VisitAction
from sources import Json

# The instance in the top that holds the emitter, and how the names of the probes' nets begin.
HOLDER, OURS = "hwtrace", "hwtrace_"
# A signal and one of its bits.
Bit = tuple[str, int]


def bits_of(expression: Any) -> list[Bit]:
    """The lowest first."""
    expression, low = bare(expression), 0
    count = expression.type.bitWidth
    if expression.kind == ExpressionKind.RangeSelect:
        expression, low = expression.value, int(expression.right.constant.value)
    selects = ""
    while expression.kind == ExpressionKind.ElementSelect:
        expression, selects = (
            expression.value,
            f"[{int(expression.selector.constant.value)}]{selects}",
        )
    if expression.kind not in VALUES:
        return []
    return [(path_of(expression.symbol) + selects, low + bit) for bit in range(count)]


def selects_nothing(value: Any) -> bool:
    """Whether it has a bit that its signal lacks, which would be unknown."""
    misses: list[bool] = []

    def check(select: Any, *indices: Any) -> None:
        known = (int(it.constant.value) for it in indices if it.constant)
        misses.extend(not select.value.type.fixedRange.containsPoint(it) for it in known)

    table = {
        ExpressionKind.ElementSelect: lambda it: check(it, it.selector),
        ExpressionKind.RangeSelect: lambda it: check(it, it.left, *[it.right] * is_simple(it)),
    }
    value.visit(lookup_table=table)
    return any(misses)


def is_simple(select: Any) -> bool:
    return bool(select.selectionKind == RangeSelectionKind.Simple)


def trace(top: Any) -> Json:
    """For each wire of the holder: the bits that its value needs, and each bit's driver."""
    drivers: dict[Bit, Bit] = {}

    def assign(target: list[Bit], source: list[Bit]) -> None:
        drivers.update(zip(target, source, strict=False))

    def is_ours(expression: Any) -> bool:
        symbol = expression.getSymbolReference()
        return bool(symbol and symbol.name.startswith(OURS))

    def continuous(symbol: Any) -> None:
        if is_ours(symbol.assignment.left):
            assign(bits_of(symbol.assignment.left), bits_of(symbol.assignment.right))

    def instance(symbol: Any) -> None:
        for it in symbol.portConnections:
            if it.port.name == "hwtrace_probes" and it.expression:
                width = it.port.type.bitWidth
                inside = [(path_of(it.port.internalSymbol), bit) for bit in range(width)]
                if it.expression.kind == ExpressionKind.Assignment:
                    assign(bits_of(it.expression.left), inside)
                else:
                    assign(inside, bits_of(it.expression))

    def follow(bit: Bit) -> Bit:
        while bit in drivers:
            bit = drivers[bit]
        return bit[0].partition(".")[2], bit[1]

    top.visit(
        lookup_table={
            SymbolKind.GenerateBlock: lambda it: VisitAction.Skip if it.isUninstantiated else None,
            SymbolKind.ContinuousAssign: continuous,
            SymbolKind.Instance: instance,
        }
    )
    found = {}
    for net in top.body.find(HOLDER).body:
        if net.kind == SymbolKind.Net and net.initializer:
            value = bare(net.initializer)
            is_probe = is_ours(value) and value.getSymbolReference().name == "hwtrace_probes"
            drivers_of = [follow(bit) for bit in bits_of(value)] if is_probe else []
            found[net.name] = {
                "bits": value.effectiveWidth,
                "drivers": drivers_of,
                "selects_nothing": selects_nothing(value),
            }
    return found
