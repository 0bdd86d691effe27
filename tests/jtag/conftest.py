"""The simulated chain of chain.v, and Debian's OpenOCD in front of it."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from folder import HWTRACE, Folder

TAPS = [("arm", 4), ("xilinx", 6), ("ecp5", 8), ("gowin", 8), ("pins", 4), ("empty", 6), ("odd", 5)]


def wait_until(is_done):
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Chain(Folder):
    def __init__(self, folder, simulator):
        super().__init__(folder)
        self.simulator, self.pins = simulator, int(simulator.stdout.readline())
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.link = ["--openocd", f"127.0.0.1:{self.port}"]

    def order(self, letter):
        self.simulator.stdin.write(letter.encode())

    @contextmanager
    def openocd(self, taps=TAPS):
        script = "adapter driver remote_bitbang; remote_bitbang host 127.0.0.1;"
        script += f"remote_bitbang port {self.pins}; tcl_port {self.port}; telnet_port disabled;"
        script += "".join(f"jtag newtap {name} tap -irlen {bits};" for name, bits in taps)
        with subprocess.Popen(["openocd", "-c", script], stderr=subprocess.DEVNULL) as process:
            try:
                wait_until(self.listens)
                yield
            finally:
                process.kill()

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def tcl(self, script):
        """As another of OpenOCD's clients."""
        with socket.create_connection(("127.0.0.1", self.port)) as client:
            client.sendall(script.encode() + b"\x1a")
            return b"".join(iter(lambda: client.recv(1), b"\x1a")).decode()

    @contextmanager
    def capture(self, *flags):
        command = [HWTRACE, "capture", *self.link, "-o", "trace", "--no-tui", *flags]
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
        lines = self.run("export", trace, "-f", "jsonl", "-o", "-").stdout.splitlines()
        events = [it for it in map(json.loads, lines) if it.get("event") == "word"]
        return [(int(it["run"][-5:]), it["cycle"], it["fields"]["value"]) for it in events]

    def truth(self):
        lines = (self.folder / "truth.txt").read_text().splitlines()
        return [tuple(map(int, line.split())) for line in lines]


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("chain"))
    folder.call(Path(__file__).parent / "build", HWTRACE)
    return folder.folder / "obj_dir/Vboard"


@pytest.fixture
def chain(program, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(program, cwd=tmp_path, **pipes) as simulator:
        yield Chain(tmp_path, simulator)
    assert simulator.returncode == 0, "a device was given a strange instruction"
