"""The Windows program in Wine, beside the Linux one."""

import json
import os
import socket
import subprocess
import threading

import pytest
from folder import ROOT, Folder

PROGRAM = ROOT / "target/systems/x86_64-pc-windows-gnu/debug/hwtrace.exe"


class Windows(Folder):
    def run(self, *arguments, status=0):
        return self.call("wine", PROGRAM, *arguments, status=status)


@pytest.fixture(scope="module", autouse=True)
def wine(tmp_path_factory):
    """A Wine of the tests' own, which asks for no add-ons."""
    os.environ.update(
        WINEPREFIX=str(tmp_path_factory.mktemp("wine")),
        WINEDEBUG="-all",
        WINEDLLOVERRIDES="mscoree,mshtml=",
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["wineboot", "--init"], check=True, timeout=300, **quiet)
    yield
    subprocess.run(["wineserver", "--wait"], check=True, timeout=60)


@pytest.fixture
def systems(tmp_path):
    linux = Folder(tmp_path)
    linux.run("capture", "--demo", "lossy", "--duration", "1s", "--raw", "link.bin", "-o", "linux")
    (tmp_path / "link.bin.times").unlink()
    return linux, Windows(tmp_path)


def assert_stored_alike(linux, folder):
    ours, theirs = (
        linux.call("babeltrace2", "--clock-cycles", "--no-delta", it) for it in ("linux", folder)
    )
    assert ours.stdout.count("\n") > 10_000
    assert theirs.stdout == ours.stdout
    ours, theirs = (linux.json("check", it) for it in ("linux", folder))
    for count in ("events", "events_discarded", "packets_lost"):
        assert theirs[count] == ours[count] > 0


def test_a_file_is_captured_as_on_linux(systems):
    linux, windows = systems
    done = windows.run("capture", "--file", "link.bin", "--rotate", "200KiB", "-o", "größe 1")
    assert "warning" not in done.stderr
    windows.run("capture", "--file", "link.bin", "-o", "whole")
    assert linux.json("check", "größe 1")["events"] == linux.json("check", "whole")["events"]
    assert_stored_alike(linux, "whole")


def test_a_tcp_server_is_captured_as_on_linux(systems):
    linux, windows = systems
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as client:
                client.sendall((linux.folder / "link.bin").read_bytes())

        threading.Thread(target=serve, daemon=True).start()
        address = f"127.0.0.1:{server.getsockname()[1]}"
        windows.run("capture", "--tcp", address, "--no-reconnect", "-o", "tcp")
    assert_stored_alike(linux, "tcp")


def test_questions_and_exports_get_the_same_answers(systems):
    linux, _ = systems
    ours, theirs = (it.json("stats", "linux") for it in systems)
    assert theirs["spans"] == ours["spans"] != []
    for name, system in zip(("ours", "theirs"), systems, strict=True):
        for _ in range(2):
            system.run("export", "linux", "--format", "csv", "-o", name)
    linux.call("diff", "-r", "ours", "theirs")


def test_gen_writes_the_same_files(systems):
    linux, windows = systems
    windows.run("init", "trace.toml")
    linux.run("gen", "trace.toml", "-o", "ours")
    assert json.loads(windows.run("gen", "trace.toml", "-o", "theirs", "--json").stdout)["ports"]
    linux.call("diff", "-r", "ours", "theirs")


def test_a_missing_port_is_not_called_busy(tmp_path):
    said = Windows(tmp_path).run("capture", "--uart", "COM99", status=1).stderr
    assert "plugged in" in said
