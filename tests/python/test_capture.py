"""Captures beside a script."""

import _thread
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import warnings

import hwtrace
import polars
import pytest


@pytest.fixture
def board(demos):
    """A server on loopback. It sends the demo's bytes once it is driven, and stays connected."""

    class Board:
        def __init__(self, server):
            self.server, self.address = server, f"127.0.0.1:{server.getsockname()[1]}"

        def drive(self, name="whole"):
            self.client = self.server.accept()[0]
            self.client.sendall((demos.folder / f"{name}.bin").read_bytes())

    with socket.create_server(("127.0.0.1", 0)) as server:
        yield Board(server)


def stored(demos, name, **options):
    return polars.DataFrame(hwtrace.open(demos.folder / "whole").table(name, **options))


def test_live_events_are_those_that_are_stored(demos, here):
    with hwtrace.capture("trace", file=demos.folder / "whole.bin") as live:
        heard = list(live.events())
    assert len(heard) == live.summary["events"] == demos.json("check", "whole")["events"]
    for name in ("can_tx", "log", "drive_state"):
        ours = [{"cycle": it.cycle, **it.fields} for it in heard if it.name == name]
        assert ours == stored(demos, name).drop("time_ns", "run", "stream").to_dicts()


def test_each_wait_goes_on_from_the_last_however_late_it_is_called(demos, board, here):
    slow = stored(demos, "current_loop", where="current_loop > 10us")
    turns = stored(demos, "commutation")["cycle"]
    with hwtrace.capture("trace", tcp=board.address) as live:
        with pytest.raises(TimeoutError):
            live.wait("current_loop", timeout=0.1)
        board.drive()
        for cycle, duration in slow.select("end_cycle", "duration_ns").rows()[:3]:
            event = live.wait("current_loop > 10us", timeout=60)
            assert (event.name, event.cycle, event["duration_ns"]) == (
                "current_loop",
                cycle,
                duration,
            )
        assert live.wait("commutation", timeout=60).cycle == turns.filter(turns >= cycle)[0]
        assert live.wait("commutation", since_ns=0).cycle == turns[0]
        with pytest.raises(hwtrace.UsageError, match="did you mean `commutation`"):
            live.wait("comutation")
        assert live.wait("silent(commutation) > 3s", timeout=60).cycle is None
    assert live.summary["events"] == demos.json("check", "whole")["events"]


def test_a_sequence_across_streams_holds_where_it_does_in_the_stored_trace(demos, here):
    condition = "can_rx then commutation within 20us"
    with hwtrace.capture("trace", file=demos.folder / "whole.bin") as live:
        cycles = [it.cycle for it in live.events(condition)]
        with pytest.raises(hwtrace.CaptureError, match="has ended"):
            live.wait(condition)
    assert [] != cycles == stored(demos, "commutation", where=condition)["cycle"].to_list()


def test_polling_loses_no_event_of_a_stream_that_lags(here):
    with hwtrace.capture("trace", demo=True, duration=2) as live:
        count = 0
        while live.summary is None:
            count += sum(1 for _ in live.events(timeout=0.05))
    assert count == live.summary["events"]


def test_a_timeout_ends_no_capture_that_has_events_left(demos, here):
    with hwtrace.capture("trace", file=demos.folder / "whole.bin") as live:
        count = 0
        while live.summary is None:
            for _ in live.events("commutation", timeout=0):
                count += 1
                live._ending(60_000)
    assert count == len(stored(demos, "commutation"))


def test_a_wait_reads_all_that_has_come_before_it_times_out(demos, here):
    warnings.simplefilter("ignore", hwtrace.TraceWarning)
    live = hwtrace.capture("trace", file=demos.folder / "lossy.bin")
    turns = polars.DataFrame(live.finish().table("commutation"))["cycle"]
    assert [live.wait("commutation", timeout=0).cycle for _ in turns] == turns.to_list()


def test_another_condition_begins_after_the_last_event(demos, here):
    turns = stored(demos, "commutation")["cycle"]
    with hwtrace.capture("trace", file=demos.folder / "whole.bin") as live:
        conditions = ["commutation.rpm > -8192", "commutation", "3 times commutation"]
        assert [live.wait(it).cycle for it in conditions] == [turns[0], turns[1], turns[4]]


def test_a_condition_of_two_devices_has_what_came_before_the_second(demos, board, here):
    early = {"name": "left", "file": demos.folder / "whole.bin"}
    with hwtrace.capture("trace", devices=[early, {"name": "right", "tcp": board.address}]) as live:
        live.wait("left.log", timeout=60)
        board.drive()
        since, count = {"since_ns": 0}, len(stored(demos, "log"))
        heard = [live.wait("left.log || right.log", timeout=60, **since)]
        heard += [live.wait("left.log || right.log", timeout=60) for _ in range(2 * count - 1)]
    assert sorted(it.device for it in heard) == ["left"] * count + ["right"] * count


def test_a_loss_during_a_wait_is_told(demos, here):
    with hwtrace.capture("trace", file=demos.folder / "lossy.bin") as live:
        with pytest.warns(hwtrace.LossWarning, match="lost events"):
            list(live.events("current_loop > 1s"))
        warnings.simplefilter("ignore", hwtrace.TraceWarning)
    with pytest.raises(hwtrace.CaptureError, match="--strict"):
        hwtrace.capture("strict", file=demos.folder / "lossy.bin", strict=True).finish()


def test_devices_are_told_apart(demos, here):
    devices = [{"name": it, "file": demos.folder / "whole.bin"} for it in ("left", "right")]
    with hwtrace.capture("trace", devices=devices) as live:
        assert live.wait("right.log").device == "right"
    trace, count = hwtrace.open("trace"), len(stored(demos, "current_loop"))
    for name, runs in [("current_loop", ["left", "right"]), ("left.current_loop", ["left"])]:
        found = polars.DataFrame(trace.table(name))["run"].value_counts().rows()
        assert sorted(found) == [(f"{it}/run-00000", count) for it in runs]


def test_a_script_triggers_the_flight_recorder(board, here):
    with hwtrace.capture("trace", tcp=board.address, before="10ms", after="1ms") as live:
        board.drive()
        live.wait("silent(commutation) > 1s", timeout=60)
        live.trigger()
    assert "Python" in (here.folder / "trace/log.jsonl").read_text()
    assert 0 < live.summary["events"] < 1000


def test_a_trigger_without_a_flight_recorder_is_refused(board, here):
    with hwtrace.capture("trace", tcp=board.address) as live:
        board.drive()
        live.wait("commutation", timeout=60)
        with pytest.raises(hwtrace.UsageError, match="no flight recorder"):
            live.trigger()


def interrupt_soon():
    """The timer's thread can run only if the call has let go of the GIL."""
    threading.Timer(0.3, _thread.interrupt_main).start()


def test_ctrl_c_ends_a_wait_and_leaves_a_whole_trace(board, here):
    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt), hwtrace.capture("trace", tcp=board.address) as live:
        board.drive()
        live.wait("log", timeout=60)
        interrupt_soon()
        live.wait("current_loop > 1s")
    assert here.json("check", "trace")["events"] > 0
    assert (here.folder / "trace/capture.json").exists()
    assert signal.getsignal(signal.SIGINT) is handler


def test_ctrl_c_ends_a_question(demos, here):
    os.mkfifo("key")
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        hwtrace.open(demos.folder / "whole", key_file="key")
    (here.folder / "key").write_text("")


@pytest.mark.parametrize("reader", ["polars.DataFrame", "pyarrow.table"])
def test_ctrl_c_ends_the_reading_of_a_table(demos, here, reader):
    """The stream's file has become a pipe, which keeps the decoder waiting."""
    shutil.copytree(demos.folder / "whole", "trace")
    script = f"""
import _thread, os, threading, hwtrace, polars, pyarrow
table = hwtrace.open("trace").table("current_loop")
os.remove(stream := "trace/run-00000/stream_0")
os.mkfifo(stream)
threading.Timer(0.3, _thread.interrupt_main).start()
try:
    try:
        {reader}(table)
    except Exception:
        print(end="")
except KeyboardInterrupt:
    print("interrupted")
"""
    assert here.call(sys.executable, "-c", script).stdout == "interrupted\n"


def test_a_script_that_forgets_its_capture_leaves_a_whole_trace(here):
    script = "import hwtrace; live = hwtrace.capture('trace', demo=True); live.wait('log')"
    assert here.call(sys.executable, "-c", script).stderr == ""
    assert here.json("check", "trace")["complete"] is True


def test_the_wheels_program_ends_a_capture_in_order_on_ctrl_c(here):
    words = ["hwtrace", "capture", "--demo", "--duration", "1h", "-o", "trace"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        while "events" not in it.stderr.readline():
            assert it.poll() is None
        it.send_signal(signal.SIGINT)
        assert "Traceback" not in it.communicate()[1] and it.returncode == 0
    assert here.json("check", "trace")["complete"] is True
    assert here.call("hwtrace", "stats", status=2).stderr == here.run("stats", status=2).stderr
