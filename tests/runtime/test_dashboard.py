"""A trigger that is set from the view of waves, in a real terminal."""

import shlex
import time

from board import setting
from folder import HWTRACE


def test_a_key_loads_the_selected_signals_edge_or_any_other_condition(board):
    def tmux(*words):
        return board.call("tmux", "-S", "terminal", "-f", "/dev/null", *words).stdout

    def after(keys, phrase):
        tmux("send-keys", *keys, "")
        deadline = time.monotonic() + 60
        while phrase not in (screen := tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)

    flags = ["--watch", "far.c", "--device-trigger", "ack", "--device-after", "9cycles"]
    command = [it for it in board.command("steered", *flags) if it != "--no-tui"]
    tmux(
        "new-session",
        "-d",
        "-x",
        "160",
        "-y",
        "40",
        f"{shlex.join([HWTRACE, *command])}; echo ended; cat",
    )
    try:
        after([], "7 Waves")
        after(["7"], "pin.b")
        after(["T"], "s(pin.a)")
        after(["C-u", "rises(far.n)", "Enter"], "only a single bit")
        after(
            ["C-u", "far.n == 3 then rises(pin.b)", "Enter", "6"], ": far.n == 3 then rises(pin.b)"
        )
        after(["q"], "ended")
    finally:
        tmux("kill-server")
    events = board.events("steered")
    assert setting(events, "device-trigger")[1] == "far.n == 3 then rises(pin.b)"
    assert setting(events, "device-after")[1] == "9 cycles"
    assert any(it["fields"].get("signals") == "far.c,far.n" for it in events)
