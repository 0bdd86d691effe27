"""Captures from a simulator whose emitter has one event, `word`, and which writes each to truth.txt."""

import json
import subprocess
import time
from contextlib import contextmanager
from itertools import pairwise

from folder import HWTRACE, Folder


def wait_until(is_done):
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Words(Folder):
    """`link` has the flags that reach the emitter, and `inside` what a command needs before it for that."""

    def __init__(self, folder, simulator, link, inside=()):
        super().__init__(folder)
        self.simulator, self.link, self.inside = simulator, link, inside

    def order(self, letter):
        self.simulator.stdin.write(letter.encode())

    @contextmanager
    def capture(self, *flags):
        command = [*self.inside, HWTRACE, "capture", *self.link, "-o", "trace", "--no-tui", *flags]
        with subprocess.Popen(command, cwd=self.folder) as process:
            try:
                yield
            finally:
                process.terminate()

    def summary(self):
        path = self.folder / "trace/capture.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def wait_for_events(self, count=300):
        goal = self.summary().get("events", 0) + count
        wait_until(lambda: self.summary().get("events", 0) >= goal)

    def words(self, trace="trace"):
        """The run, cycle and value of each."""
        return [word for word, _ in self.exported(trace)[0]]

    def exported(self, trace):
        """Each word with its time, and the times between which each loss lies."""
        lines = self.run("export", trace, "-f", "jsonl", "-o", "-").stdout.splitlines()
        words, losses = [], []
        for it in map(json.loads, lines):
            if it.get("event") == "word":
                word = int(it["run"][-5:]), it["cycle"], it["fields"]["value"]
                words.append((word, it["time_ns"]))
            elif "loss" in it and it["stream"] == "words":
                losses.append((it["time_ns"], it["loss"]["until_ns"]))
        return words, losses

    def truth(self):
        lines = (self.folder / "truth.txt").read_text().split("\n")[:-1]
        return [tuple(map(int, line.split())) for line in lines]

    def assert_whole(self, words):
        """They are all that the simulator saw, from the first of them to the last."""
        assert len(words) > 200
        assert words == [it for it in self.truth() if words[0] <= it <= words[-1]]

    def assert_accounted_for(self):
        """Each is one that the simulator saw, and wherever a run lacks one the trace has a loss."""
        (words, losses), places = (
            self.exported("trace"),
            {it: n for n, it in enumerate(self.truth())},
        )
        for (word, time_ns), (following, next_ns) in pairwise(words):
            step = places[following] - places[word]
            is_lossy = any(since <= next_ns and time_ns <= until for since, until in losses)
            assert step == 1 or step > 1 and (is_lossy or word[0] < following[0])
