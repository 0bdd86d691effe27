"""One bitstream in Verilator, which captures reach one after another through its UART's pins."""

import itertools
import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from folder import Folder

HERE = Path(__file__).parent
ARMED = "hwtrace_trigger.state == armed"


class Board(Folder):
    """`truth` names what the module `board` records in each cycle, the lowest bits first, with widths."""

    def __init__(self, folder, truth):
        super().__init__(folder)
        self.layout, self.numbers, self.port = truth, itertools.count(), None
        self.row_bytes = 4 * -(-sum(truth.values()) // 32)

    def build(self, description, sources):
        self.budget = self.run("gen", description, "-o", "built").stdout
        has_design = (self.folder / "built/files.f").exists()
        emitter = ["-F", "built/files.f"] if has_design else self.folder.glob("built/*.v")
        options = "--cc --exe --build -j 2 -Wno-fatal -Wno-lint -Wno-style --top board"
        quick = ["-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0"]
        self.call("verilator", *options.split(), *quick, *sources, *emitter, HERE / "board.cpp")

    @contextmanager
    def powered(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": self.folder}
        with subprocess.Popen(self.folder / "obj_dir/Vboard", **pipes) as process:
            self.port = int(process.stdout.readline())
            try:
                yield self
            finally:
                process.kill()

    def command(self, trace, *flags):
        return ["capture", "--tcp", f"127.0.0.1:{self.port}", "-o", trace, "--no-tui", *flags]

    def capture(self, *flags, until):
        """Returns the folder of a capture that ends with a condition."""
        trace = f"trace{next(self.numbers)}"
        done = self.run(*self.command(trace, *flags), "--stop-on", until, "--duration", "30s")
        assert until in (self.folder / trace / "log.jsonl").read_text(), done.stderr
        return trace

    def refusal(self, *flags, status=2):
        command = self.command("refused", *flags)
        return self.run(*command, "--duration", "20s", status=status).stderr

    def events(self, trace):
        lines = self.run("export", trace, "-f", "jsonl", "-o", "-").stdout.splitlines()
        events = [it for it in map(json.loads, lines) if "event" in it]
        for fields in (it["fields"] for it in events if it["event"] == "hwtrace_trigger"):
            fields |= {"state": fields["state_label"], "cause": fields["cause_label"]}
        return events

    def verdict(self, trace, requirement, *flags):
        done = self.json("check", trace, "--require", requirement, *flags, status=None)
        return done["requirements"][0]

    def truth(self, first, last):
        """Each cycle from one to another, with what the simulator saw in it."""
        with open(self.folder / "truth.bin", "rb") as file:
            file.seek(first * self.row_bytes)
            for cycle in range(first, last + 1):
                bits, row = int.from_bytes(file.read(self.row_bytes), "little"), {}
                for name, width in self.layout.items():
                    bits, row[name] = divmod(bits, 1 << width)
                yield cycle, row

    def assert_true_waves(self, events, names, first, last):
        """In each cycle from one to another, each of these signals has the simulator's value."""
        values, changes = {}, [it for it in events if it["event"] in names][::-1]
        for cycle, row in self.truth(first, last):
            while changes and changes[-1]["cycle"] <= cycle:
                change = changes.pop()
                values[change["event"]] = change["fields"]["value"]
            assert values == {name: row[name] for name in names}, cycle


def setting(events, name):
    """The cycle from which the last one of that name holds, and its text."""
    made = [it for it in named(events, "hwtrace_setting") if it["fields"]["text"]]
    last = [it for it in made if it["fields"]["name"] == name][-1]
    return last["cycle"], last["fields"]["text"]


def named(events, name):
    return [it for it in events if it["event"] == name]


def whole_windows(count):
    """Holds after so many of the loaded trigger. Before the load, each answer repeats the state."""
    return f"hwtrace_setting then {count + 1} times {ARMED}"


def windows(events):
    """For each firing between two armings: the cycle of the first, and the firing's event."""
    states = named(events, "hwtrace_trigger")
    changes = [next(same) for _, same in itertools.groupby(states, lambda it: it["fields"])]
    return [
        (armed["cycle"], fired)
        for draining, armed, fired in zip(changes, changes[1:], changes[2:-2])
        if (draining["fields"]["state"], fired["fields"]["state"]) == ("draining", "fired")
    ]
