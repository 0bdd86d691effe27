"""Compares a simulator's dump of a design with that of its copy, and with an exported trace."""

from bisect import bisect_right
from collections import defaultdict

UNITS_PS = {"ps": 1, "ns": 1000, "s": 10**12}


class Dump:
    """A VCD file. `changes` has each signal's times in picoseconds and its values, by its path below `top`."""

    def __init__(self, path, top):
        head, _, body = path.read_text().partition("$enddefinitions")
        self.widths, self.ranges, codes, scopes = {}, {}, {}, []
        for kind, *words in (it.split() for it in head.split("$end")[:-1]):
            if kind == "$timescale":
                scale = "".join(words)
                unit = int(scale.rstrip("pns")) * UNITS_PS[scale.lstrip("01")]
            elif kind == "$scope":
                scopes.append(words[1].replace("(", "[").replace(")", "]"))
            elif kind == "$upscope":
                scopes.pop()
            elif kind == "$var" and top in scopes:
                name = ".".join([*scopes[scopes.index(top) + 1 :], words[3].lstrip("\\")])
                codes[name], self.widths[name] = words[2], int(words[1])
                self.ranges[name] = "".join(words[4:])
        by_code, time = defaultdict(lambda: ([], [])), 0
        for line in filter(None, body.splitlines()):
            if line[0] == "#":
                time = unit * int(line[1:])
            elif line[0] not in "$ ":
                value, code = line[1:].split() if line[0] in "bsr" else (line[0], line[1:])
                by_code[code][0].append(time)
                by_code[code][1].append(value)
        self.changes, self.end = {name: by_code[code] for name, code in codes.items()}, time

    def at(self, name, time):
        times, values = self.changes[name]
        return values[bisect_right(times, time) - 1]

    def samples(self, name, first, count, period):
        return [self.at(name, first + period * cycle) for cycle in range(count)]


def number(digits):
    """An unknown bit is traced as 0."""
    return int(digits.replace("x", "0").replace("z", "0"), 2)
