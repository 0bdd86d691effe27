"""What drives each signal, and so which clock it is on. Signals are known by their full paths."""

import re
from collections import defaultdict
from typing import Any

from pyslang.ast import (
    ArgumentDirection,
    BinaryOperator,
    EdgeKind,
    ExpressionKind,
    StatementKind,
    SymbolKind,
    TimingControlKind,
    VisitAction,
)

EDGES = (EdgeKind.PosEdge, EdgeKind.NegEdge, EdgeKind.BothEdges)

VALUES = (ExpressionKind.NamedValue, ExpressionKind.HierarchicalValue)
SELECTS = (ExpressionKind.ElementSelect, ExpressionKind.RangeSelect, ExpressionKind.MemberAccess)
CLOCK = re.compile("cl(oc)?k", re.IGNORECASE)


def bare(expression: Any) -> Any:
    while expression.kind == ExpressionKind.Conversion:
        expression = expression.operand
    return expression


def path_of(symbol: Any) -> str:
    is_modport = symbol.kind == SymbolKind.ModportPort and symbol.internalSymbol
    return str((symbol.internalSymbol if is_modport else symbol).hierarchicalPath)


def named(expression: Any) -> Any:
    """The symbol that an expression is, if it is no more than that."""
    expression = bare(expression)
    return expression.symbol if expression.kind in VALUES else None


def read_by(node: Any) -> set[str]:
    found: set[str] = set()
    node.visit(lookup_table=dict.fromkeys(VALUES, lambda it: found.add(path_of(it.symbol))))
    return found


def written_by(target: Any) -> list[str]:
    target = bare(target)
    if target.kind in SELECTS:
        return written_by(target.value)
    if target.kind == ExpressionKind.Concatenation:
        return [path for part in target.operands for path in written_by(part)]
    return [path_of(target.symbol)] if target.kind in VALUES else list(read_by(target))


class Flow:
    def __init__(self, top: Any) -> None:
        self.driven: set[str] = set()
        # The signal that another only passes on, and those that it is worked out from with no register.
        self.origins: dict[str, str] = {}
        self.inputs: dict[str, set[str]] = defaultdict(set)
        # A register's clock; and which signals select among cases, and the parameters that they meet.
        self.edges: dict[str, str] = {}
        self.selectors: set[str] = set()
        self.constants: dict[str, dict[str, Any]] = defaultdict(dict)
        self.data_files: list[tuple[Any, str]] = []
        top.visit(
            lookup_table={
                SymbolKind.Instance: self.instance,
                SymbolKind.UninstantiatedDef: self.black_box,
                SymbolKind.PrimitiveInstance: self.black_box,
                SymbolKind.GenerateBlock: lambda it: (
                    VisitAction.Skip if it.isUninstantiated else None
                ),
                SymbolKind.Net: self.declaration,
                SymbolKind.Variable: self.declaration,
                SymbolKind.ContinuousAssign: lambda it: self.pass_on(it.assignment),
                SymbolKind.ProceduralBlock: self.process,
                StatementKind.Case: self.case,
                ExpressionKind.Assignment: self.assignment,
                ExpressionKind.BinaryOp: self.comparison,
                ExpressionKind.Call: self.call,
            }
        )
        for port in top.body.portList:
            if port.kind == SymbolKind.Port and port.direction != ArgumentDirection.Out:
                self.driven.add(path_of(port.internalSymbol or port))
        self.clocks = self.spread_clocks()

    def connect(self, target: str, source: Any, is_whole: bool = True) -> None:
        self.driven.add(target)
        self.inputs[target] |= read_by(source)
        if is_whole and (symbol := named(source)) and symbol.kind != SymbolKind.Parameter:
            self.origins[target] = path_of(symbol)

    def pass_on(self, assignment: Any) -> None:
        for target in written_by(assignment.left):
            self.connect(target, assignment.right, named(assignment.left) is not None)

    def declaration(self, symbol: Any) -> None:
        if symbol.initializer:
            self.connect(path_of(symbol), symbol.initializer, symbol.kind == SymbolKind.Net)

    def instance(self, instance: Any) -> None:
        for connection in instance.portConnections:
            port, outside = connection.port, connection.expression
            if port.kind != SymbolKind.Port or not port.internalSymbol or not outside:
                continue
            inside = path_of(port.internalSymbol)
            if outside.kind != ExpressionKind.Assignment:
                self.connect(inside, outside)
                continue
            for target in written_by(outside.left):
                self.inputs[target].add(inside)
                if port.direction != ArgumentDirection.Out:
                    self.connect(inside, outside.left)
                elif named(outside.left):
                    self.origins[target] = inside

    def black_box(self, instance: Any) -> None:
        """The directions of its ports are not known."""
        for connection in filter(None, instance.portConnections):
            # slang cannot tell such a connection from an assertion, unless it is a gate's.
            self.driven |= read_by(getattr(connection, "expr", connection))

    def process(self, block: Any) -> None:
        targets: list[str] = []
        table = {ExpressionKind.Assignment: lambda it: targets.extend(written_by(it.left))}
        block.visit(lookup_table=table)
        timing = block.body.timing if block.body.kind == StatementKind.Timed else None
        events = (
            timing.events if timing and timing.kind == TimingControlKind.EventList else [timing]
        )
        signals = (it for it in events if it and it.kind == TimingControlKind.SignalEvent)
        edges = [path for it in signals if it.edge in EDGES for path in written_by(it.expr)]
        read = read_by(block.body.stmt if timing else block.body)
        for target in set(targets):
            if edges:
                # A process reads its asynchronous reset, and not its clock.
                self.edges[target] = min(edges, key=lambda it: it in read)
            elif target not in self.edges:
                self.inputs[target] |= read

    def meet(self, signal: Any, other: Any) -> None:
        symbol, constant = named(signal), named(other)
        if symbol and constant and constant.kind == SymbolKind.Parameter:
            self.constants[path_of(symbol)][constant.name] = constant.value.value

    def case(self, statement: Any) -> None:
        if symbol := named(statement.expr):
            self.selectors.add(path_of(symbol))
        for item in statement.items:
            for expression in item.expressions:
                self.meet(statement.expr, expression)

    def assignment(self, assignment: Any) -> None:
        self.driven.update(written_by(assignment.left))
        self.meet(assignment.left, assignment.right)

    def comparison(self, operation: Any) -> None:
        if operation.op == BinaryOperator.Equality and (symbol := named(operation.left)):
            self.meet(operation.left, operation.right)
            if named(operation.right) and path_of(symbol) in self.constants:
                self.selectors.add(path_of(symbol))

    def call(self, call: Any) -> None:
        if call.subroutineName in ("$readmemh", "$readmemb"):
            name = bare(call.arguments[0])
            value = (
                name.symbol.value
                if named(name) and hasattr(name.symbol, "value")
                else name.constant
            )
            text = name.value if name.kind == ExpressionKind.StringLiteral else None
            if text := text or (value and value.convertToStr().value):
                self.data_files.append((call.sourceRange.start, text))

    def origin(self, path: str) -> str:
        """The signal that it is, under whichever names that is passed on."""
        seen = set()
        while path in self.origins and path not in seen:
            seen.add(path)
            path = self.origins[path]
        return path

    def root_clock(self, path: str) -> str:
        """Through gates, if just one of their inputs is called a clock."""
        seen = set()
        while (path := self.origin(path)) not in seen and path not in self.edges:
            seen.add(path)
            names = ((it, it.rpartition(".")[2]) for it in self.inputs.get(path, ()))
            clocks = [it for it, name in names if CLOCK.search(name) and "en" not in name.lower()]
            path = clocks[0] if len(clocks) == 1 else path
        return path

    def spread_clocks(self) -> dict[str, set[str]]:
        """For each signal, the clocks of the registers that it follows."""
        roots = {edge: self.root_clock(edge) for edge in set(self.edges.values())}
        clocks = defaultdict(set, {path: {roots[edge]} for path, edge in self.edges.items()})
        readers = defaultdict(list)
        for target, inputs in self.inputs.items():
            for path in inputs if target not in self.edges else ():
                readers[path].append(target)
        changed = list(clocks)
        while changed:
            path = changed.pop()
            for reader in readers[path]:
                if not clocks[path] <= clocks[reader]:
                    clocks[reader] |= clocks[path]
                    changed.append(reader)
        return clocks
