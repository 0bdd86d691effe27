"""Linux's own stack against the Verilated emitter, through a TAP device in a network namespace."""

import subprocess
from pathlib import Path

import pytest
from folder import HWTRACE, Folder
from words import Words, wait_until

HERE = Path(__file__).parent
LINK = ["--ethernet", "192.168.1.50"]


class Network(Words):
    def __init__(self, folder, board):
        assert board.stdout.readline() == b"ready\n"
        inside = ["nsenter", "--user", "--net", "--preserve-credentials", f"--target={board.pid}"]
        super().__init__(folder, board, LINK, inside)
        self.within("ip", "address", "add", "192.168.1.1/24", "dev", "board")
        self.cable("up")

    def within(self, *command, status=0):
        return self.call(*self.inside, *command, status=status)

    def cable(self, state):
        self.within("ip", "link", "set", "board", state)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    it = Folder(tmp_path_factory.mktemp("board"))
    text = (HERE / "trace.toml").read_text().replace("PHY", "gmii").replace("125MHz", "1MHz")
    (it.folder / "trace.toml").write_text(text)
    it.run("gen", "trace.toml", "-o", "rtl")
    # A subscription is to last some seconds of this machine's time.
    top = it.folder / "rtl/trace.v"
    top.write_text(top.read_text().replace("LEASE_LOG2(28)", "LEASE_LOG2(23)"))
    options = "--cc --exe --build -j 2 -Wno-fatal -Wno-lint --top board -DBITS=8 -LDFLAGS -lz"
    sources = [HERE / "board.v", HERE / "board.cpp", *it.folder.glob("rtl/*.v")]
    it.call("verilator", *options.split(), "-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0", *sources)
    return it.folder / "obj_dir/Vboard"


@pytest.fixture
def network(program, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    command = ["unshare", "--map-root-user", "--net", program]
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as board:
        yield Network(tmp_path, board)
    assert board.returncode == 0, "a frame was bad"


def test_ping_and_a_capture_with_commands_work_together(network):
    ping = ["ping", "-c", "5", "-i", "0.2", "-w", "30", "192.168.1.50"]
    assert "5 received" in network.within(*ping, "-s", "400").stdout
    with network.capture("--ask-metadata"):
        network.wait_for_events()
        said = network.within(*ping).stdout
        assert "5 received" in said and "wrong" not in said
        network.wait_for_events()
    words = network.words()
    # The first events have waited in the buffer, which then overflowed.
    assert words[0] == network.truth()[0] and network.summary()["packets_lost"] == 0
    network.assert_whole(words[-300:])
    missing = [it for it in network.truth() if it <= words[-1]]
    assert len(missing) - len(words) == network.summary()["events_discarded"]
    assert "announce" in network.call("babeltrace2", "trace/run-00000").stdout


def test_a_second_capture_is_refused_until_the_first_has_ended(network):
    second = [HWTRACE, "capture", *LINK, "-o", "second", "--stop-on", "word", "--ask-metadata"]
    with network.capture():
        network.wait_for_events()
        assert "sending to another capture" in network.within(*second, status=1).stderr
        network.wait_for_events()
    assert network.summary()["packets_lost"] == 0
    network.within(*second)


def test_a_capture_outlives_a_pulled_cable_and_a_reset(network):
    log = network.folder / "trace/log.jsonl"
    with network.capture():
        network.wait_for_events()
        network.cable("down")
        wait_until(lambda: "disconnected" in log.read_text())
        network.cable("up")
        wait_until(lambda: "reconnected" in log.read_text())
        network.wait_for_events()
        network.order("r")
        wait_until((network.folder / "trace/run-00001").exists)
        network.wait_for_events()
    words = network.words()
    assert network.summary()["packets_lost"] > 0
    network.assert_accounted_for()
    network.assert_whole([it for it in words if it[0] == 1])


@pytest.mark.parametrize("address", ["192.168.1.51", "192.168.1.50:9"])
def test_silence_at_the_address_has_its_own_message(network, address):
    said = network.within(HWTRACE, "capture", "--ethernet", address, "-o", "no", status=1).stderr
    assert f"no emitter answers at {address}" in said and "`ping`" in said
