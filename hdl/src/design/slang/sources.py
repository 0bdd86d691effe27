"""The design's files, and the places in them at which text can be added."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyslang import BufferKind
from pyslang.syntax import SyntaxKind, SyntaxNode

Json = dict[str, Any]
# A file's number and a byte in it.
Point = tuple[int, int]


def nodes(separated: Any) -> list[Any]:
    """The elements of a list, without its commas."""
    return [it for it in separated if isinstance(it, SyntaxNode)]


class Sources:
    def __init__(self, driver: Any) -> None:
        self.driver, self.manager = driver, driver.sourceManager
        self.paths: dict[Path, int] = {}
        self.units: list[int] = []
        lists = set(driver.commandFileMetadata)
        for buffer in self.manager.getAllBuffers():
            kind = self.manager.getBufferKind(buffer)
            is_unit = kind in (BufferKind.DesignFile, BufferKind.LibraryFile)
            is_source = self.path(buffer).is_file() and self.path(buffer) not in lists
            if (is_unit or kind == BufferKind.IncludeFile) and is_source:
                number = self.paths.setdefault(self.path(buffer), len(self.paths))
                self.units += [number] * (is_unit and number not in self.units)

    def path(self, buffer: Any) -> Path:
        return Path(self.manager.getFullPath(buffer))

    def point(self, location: Any) -> Point | None:
        """None if a macro has made the text there."""
        if not self.manager.isFileLoc(location):
            return None
        return self.paths[self.path(location.buffer)], location.offset

    def start(self, node: Any) -> Point | None:
        return self.point(node.sourceRange.start)

    def end(self, node: Any) -> Point | None:
        return self.point(node.sourceRange.end)

    def place(self, location: Any) -> str:
        """`file:line`, for a message."""
        location = self.manager.getFullyExpandedLoc(location)
        return f"{self.manager.getFileName(location)}:{self.manager.getLineNumber(location)}"

    def module(self, declaration: Any) -> Json:
        header, ports = declaration.header, declaration.header.ports
        return {
            "name": header.name.valueText,
            "place": self.place(header.name.location),
            "ports_end": self.point(ports.closeParen.location if ports else header.semi.location),
            "port_count": len(nodes(ports.ports)) if ports else None,
            "is_ansi": not ports or ports.kind == SyntaxKind.AnsiPortList,
            "body_start": self.point(header.semi.range.end),
        }

    def site(self, instance: Any) -> Json:
        """Where a module is instantiated."""
        connections = nodes(instance.connections)
        by_position = (SyntaxKind.OrderedPortConnection, SyntaxKind.EmptyPortConnection)
        return {
            "module": instance.parent.type.valueText,
            "place": self.place(instance.openParen.location),
            "start": self.start(instance.parent),
            "ports_end": self.point(instance.closeParen.location),
            "port_count": len(connections),
            "is_positional": any(it.kind in by_position for it in connections),
        }

    def sites(self) -> list[Json]:
        """All, and also those that this top does not use."""
        found: list[Json] = []
        table = {SyntaxKind.HierarchicalInstance: lambda it: found.append(self.site(it))}
        for tree in self.driver.syntaxTrees:
            tree.root.visit(lookup_table=table)
        return found

    def searched(self) -> Iterator[Path]:
        """The folders in which included files were found. Not every tool looks beside their includer."""
        for tree in self.driver.syntaxTrees:
            for it in tree.getIncludeDirectives():
                found, name = self.path(it.buffer.id), Path(it.path)
                place = self.manager.getFullyExpandedLoc(it.syntax.directive.location)
                folders = [self.path(place.buffer).parent, *found.parents]
                leading = (own for own in folders if (own / name).resolve() == found)
                yield next(leading, found.parent)

    def json(self, data_files: list[tuple[Any, str]]) -> Json:
        """`data_files` are those that the design reads, each with the place of that call."""
        options = self.driver.createOptionBag().preprocessorOptions
        beside = (
            self.path(self.manager.getFullyExpandedLoc(location).buffer).parent / name
            for location, name in data_files
        )
        return {
            "files": [str(path) for path in self.paths],
            "units": self.units,
            "sites": self.sites(),
            "data_files": sorted({str(path.resolve()) for path in beside if path.is_file()}),
            "includes": [str(it) for it in dict.fromkeys(self.searched())],
            "defines": list(options.predefines),
        }
