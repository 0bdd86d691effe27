"""The simulated chain of chain.v, and Debian's OpenOCD in front of it."""

import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from folder import HWTRACE, Folder
from words import Words, wait_until

TAPS = [("arm", 4), ("xilinx", 6), ("ecp5", 8), ("gowin", 8), ("pins", 4), ("empty", 6), ("odd", 5)]
TAPS += [("intel", 10)]


class Chain(Words):
    def __init__(self, folder, simulator):
        self.pins = int(simulator.stdout.readline())
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        super().__init__(folder, simulator, ["--openocd", f"127.0.0.1:{self.port}"])

    @contextmanager
    def openocd(self, taps=TAPS, more=""):
        script = "adapter driver remote_bitbang; remote_bitbang host 127.0.0.1;"
        script += f"remote_bitbang port {self.pins}; tcl_port {self.port}; telnet_port disabled;"
        script += "".join(f"jtag newtap {name} tap -irlen {bits};" for name, bits in taps)
        with subprocess.Popen(
            ["openocd", "-c", script + more], stderr=subprocess.DEVNULL
        ) as process:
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
