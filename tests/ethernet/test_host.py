"""The host's half, against a stand-in for an emitter on loopback."""

import json
import signal
import socket
import subprocess
import time
from pathlib import Path

from folder import HWTRACE
from words import wait_until

ACCEPTED = b"hwt1\0\0\0\0\1"


def dropped(port):
    """By the kernel's own count."""
    rows = (it.split() for it in Path("/proc/net/udp").read_text().splitlines())
    return next(int(it[-1]) for it in rows if it[1].endswith(f":{port:04X}"))


def test_a_host_that_stood_still_counts_what_its_socket_dropped_and_keeps_the_rest(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as emitter:
        emitter.bind(("127.0.0.1", 0))
        emitter.settimeout(60)
        address = f"127.0.0.1:{emitter.getsockname()[1]}"
        command = [HWTRACE, "capture", "--ethernet", address, "--json", "-o", "trace"]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as capture:
            host = emitter.recvfrom(64)[1]
            emitter.sendto(ACCEPTED, host)
            emitter.recvfrom(64)
            capture.send_signal(signal.SIGSTOP)
            wait_until(lambda: " T " in Path(f"/proc/{capture.pid}/stat").read_text())
            sent = 0
            while not (drops := dropped(host[1])):
                sent += sum(emitter.sendto(bytes(1000), host) > 0 for _ in range(100))
            time.sleep(3.5)
            capture.send_signal(signal.SIGCONT)
            so_far, kept = tmp_path / "trace/capture.json", 1000 * (sent - drops)
            wait_until(lambda: so_far.exists() and json.loads(so_far.read_text())["bytes"] >= kept)
            capture.terminate()
            summary = json.loads(capture.communicate()[0])
    assert (summary["overruns"], summary["bytes"]) == (drops, kept)
