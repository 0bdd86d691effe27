"""What --watch, --only and the flags beside --device-trigger do to a device, and to its trace."""

import itertools
import signal
import subprocess
import time

import pytest
from board import ARMED, named, setting, whole_windows, windows
from folder import HWTRACE

# It fires as it is armed, and stays so.
ALWAYS = ("--device-trigger", "phase", "--device-after", "forever")
CALM = ("--watch", "far.c", "--disable", "phase,pin,far,ack")
RARE = "req.size == 5 && req.level < -6 && phase != idle"


def is_rare(row):
    return row["req"] and row["size"] == 5 and row["level"] in (8, 9) and row["phase"] != 0


def test_a_watch_sends_just_its_signals_and_the_others_are_unknown(board):
    flags = ["--watch", "far.?", "--device-trigger", "ack", "--device-after", "100 cycles"]
    trace = board.capture(*flags, until=whole_windows(3))
    events = board.events(trace)
    assert named(events, "hwtrace_watch")[-1]["fields"]["signals"] == "far.c,far.n"
    assert named(events, "far.busy") == []
    for armed, fired in windows(events)[-2:]:
        board.assert_true_waves(events, ["far.c", "far.n", "pin.a"], armed, fired["cycle"] + 99)
    period = ["--begin", f"{armed}cycles", "--end", f"{fired['cycle']}cycles"]
    assert board.verdict(trace, "count(far.n == 7) == 0", *period)["verdict"] is not None
    for requirement in [
        "count(far.busy == 1) == 0",
        "count(far.noise == 1) == 0",
        "share(far.busy == 1) < 1%",
    ]:
        assert board.verdict(trace, requirement, *period)["verdict"] is None, requirement
    for reader in ["babeltrace", "babeltrace2"]:
        lines = board.call(reader, f"{trace}/run-00000").stdout.splitlines()
        assert sum(" far.n: " in it for it in lines) == len(named(events, "far.n"))
        assert len(lines) == len(events)


def test_a_filter_drops_just_what_fails_it_from_its_cycle_on_and_that_is_no_loss(board):
    trace = board.capture(*CALM, "--only", RARE, *ALWAYS, until="100 times req")
    events = board.events(trace)
    since, text = setting(events, "only")
    assert text == RARE
    kept = [
        it["cycle"]
        for it in named(events, "req")
        if it["cycle"] >= setting(events, "device-trigger")[0]
    ]
    assert kept == [cycle for cycle, row in board.truth(kept[0], kept[-1]) if is_rare(row)]
    period = ["--begin", f"{kept[0]}cycles", "--end", f"{kept[-1]}cycles"]
    streams = board.json("stats", trace, *period)["streams"]
    assert since < kept[0] and [it["events_discarded"] for it in streams] == [0, 0, 0]
    assert board.verdict(trace, "count(req.size == 4) == 0", *period)["verdict"] is None
    assert board.verdict(trace, "max(req.size) < 6", *period)["verdict"] is None
    assert board.verdict(trace, "count(req) == 0", *period)["verdict"] is False


def test_a_requirement_about_what_passes_the_filter_is_decided(board):
    only = "req.size == 5 && req.level < -5"
    trace = board.capture(*CALM, "--only", only, *ALWAYS, until="100 times req")
    period = ["--begin", f"{named(board.events(trace), 'req')[-50]['cycle']}cycles"]
    assert board.verdict(trace, "count(req.size == 5 && req.level == -8) > 0", *period)["verdict"]
    assert board.verdict(trace, f"count({only} && req.key == 77) == 0", *period)["verdict"]


@pytest.mark.parametrize("cycles", [1, 2, 77, 65_536, 65_613])
def test_the_time_after_the_trigger_is_exact(board, cycles):
    flags = ["--watch", "far.c", "--device-trigger", "ack", "--device-after", f"{cycles}cycles"]
    events = board.events(board.capture(*flags, until=whole_windows(2)))
    assert setting(events, "device-after")[1] == f"{cycles} cycles"
    fired = windows(events)[-1][1]["cycle"]
    later = [it for it in named(events, "hwtrace_trigger") if it["cycle"] > fired]
    assert (later[0]["fields"]["state"], later[0]["cycle"] - fired) == ("draining", cycles)


def test_a_single_shot_fires_once_and_the_trace_names_its_condition(board):
    flags = ["--watch", "far.c", "--device-trigger", "req then ack", "--device-once"]
    trace = "single"
    board.run(*board.command(trace, *flags))
    events = board.events(trace)
    since = setting(events, "device-once")[0]
    states = [
        it["fields"]["state"] for it in named(events, "hwtrace_trigger") if it["cycle"] > since
    ]
    states = [state for state, _ in itertools.groupby(states)]
    assert states[-3:] == ["fired", "draining", "armed"] and states.count("fired") == 1
    assert '"cause":"req then ack"' in board.run("export", trace, "-f", "jsonl", "-o", "-").stdout


def test_a_raw_recording_gives_the_same_events(board):
    trace = board.capture(*CALM, "--only", RARE, *ALWAYS, "--raw", "raw", until="9 times req")
    board.run("capture", "--file", "raw", "-o", "replayed", "--no-tui")
    live, replayed = (
        [(it["cycle"], it["event"], it["fields"]) for it in board.events(name)]
        for name in [trace, "replayed"]
    )
    assert len(live) > 20 and [it for it in live if it not in replayed] == []


def test_what_a_killed_capture_left_is_undone_and_never_misread(board):
    command = [HWTRACE, *board.command("killed", *CALM, "--only", RARE, *ALWAYS)]
    log = board.folder / "killed/log.jsonl"
    with subprocess.Popen(command, cwd=board.folder, stderr=subprocess.DEVNULL) as killed:
        deadline = time.monotonic() + 40
        while (
            not (log.exists() and '"cause":"phase"' in log.read_text())
            and time.monotonic() < deadline
        ):
            time.sleep(0.05)
        killed.kill()
    trace = board.capture("--ask-metadata", "--arm", until="far.noise then req.size == 0")
    events = board.events(trace)
    assert named(events, "far.n") == named(events, "far.c") == []
    assert board.json("check", trace, status=None)["complete"] is not True
    period = ["--end", f"{events[0]['cycle'] + 10}cycles"]
    assert board.verdict(trace, "count(req.size == 4) == 0", *period)["verdict"] is None


def test_a_capture_has_nothing_from_before_its_question(board):
    # This one ends on the spot, and leaves the device with a full buffer.
    board.capture("--watch", "far.noise", *ALWAYS, until="300 times far.noise")
    flags = [
        "--watch",
        "far.n",
        "--only",
        RARE,
        "--device-trigger",
        "pin.a && !pin.b && far.n == 3'd5",
    ]
    done = board.run(*board.command("fresh", *flags, "--device-once", "--strict"))
    events = board.events("fresh")
    assert done.stderr.count("trigger fired") == 1 and named(events, "far.noise") == []
    assert all(it["fields"]["size"] == 5 for it in named(events, "req"))
    (fired,) = (
        it["cycle"] for it in named(events, "hwtrace_trigger") if it["fields"]["state"] == "fired"
    )
    ((_, cause),) = board.truth(fired - 10, fired - 10)
    assert (cause["pin.a"], cause["pin.b"], cause["far.n"]) == (1, 0, 5)
    board.assert_true_waves(events, ["pin.a", "far.n"], fired - 10, fired + 19)


def test_a_window_is_in_sight_from_its_first_event_of_any_name(board):
    flags = ["--watch", "far.c", "--device-trigger", "ack", "--device-after", "3 cycles"]
    trace = board.capture(*flags, until=whole_windows(3))
    events = board.events(trace)
    start = next(it["cycle"] for it in events if it["event"] == "hwtrace_trigger")
    assert min(it["cycle"] for it in named(events, "req")) > start
    for armed, _ in windows(events)[-2:]:
        period = ["--begin", f"{armed}cycles", "--end", f"{armed + 1}cycles"]
        assert board.verdict(trace, "rate(req) >= 0/s", *period)["verdict"] is True


def test_a_capture_that_joins_as_a_window_drains_knows_no_value_after_that_window(board):
    board.capture("--raw", "whole.bin", until=f"9 times {ARMED}")
    whole = (board.folder / "whole.bin").read_bytes()
    for missed in range(len(whole) // 2, 0, -200):
        (board.folder / "late.bin").write_bytes(whole[missed:])
        trace = f"late{next(board.numbers)}"
        board.run("capture", "--file", "late.bin", "--metadata", "built/metadata", "-o", trace)
        events = board.events(trace)
        report = named(events, "hwtrace_trigger")[0]
        armed = report["cycle"]
        rest = [it["cycle"] for it in named(events, "far.noise") if it["cycle"] < armed]
        if rest and report["fields"]["state"] == "armed":
            break
    else:
        pytest.fail("no capture has joined in the middle of a window")

    def known_ns(begin, end):
        stats = board.json("stats", trace, "--begin", f"{begin}cycles", "--end", f"{end}cycles")
        return next(it["observed_ns"] for it in stats["states"] if it["name"] == "far.noise")

    assert known_ns(rest[0], rest[-1] + 1) > 0 == known_ns(rest[-1] + 100, armed - 1)


def test_the_end_of_a_capture_cuts_no_window(board):
    flags = ["--watch", "far.c", "--device-trigger", "ack"]
    with subprocess.Popen(
        [HWTRACE, *board.command("ended", *flags)], cwd=board.folder, stderr=subprocess.PIPE
    ) as capture:
        assert any(b"firings so far" in line for line in capture.stderr)
        capture.send_signal(signal.SIGINT)
        capture.communicate()
    events = board.events("ended")
    acks = {it["cycle"] for it in named(events, "ack")}
    firings = [it["cycle"] for _, it in windows(events) if it["fields"]["cause"] != "trigger_in"]
    assert firings and all(it - 10 in acks for it in firings)
    assert named(events, "hwtrace_trigger")[-1]["fields"]["state"] == "armed"


def test_each_piece_of_a_trace_knows_of_the_filter(board):
    trace = board.capture(*CALM, "--only", RARE, *ALWAYS, "--rotate", "10ms", until="100 times req")
    pieces = sorted((board.folder / trace).glob("run-00000/part-*"))
    assert len(pieces) > 2
    assert board.verdict(str(pieces[-2]), "count(req.size == 4) == 0")["verdict"] is None


@pytest.mark.parametrize(
    ("flags", "phrases"),
    [
        (["--watch", "far.noise,far.n"], ["`far.noise` and `far.n` cannot be watched together"]),
        (["--watch", "far.noise", "--device-trigger", "far.c"], ["`far.noise` and `far.c`"]),
        (["--watch", "far.nose"], ["no signal of a wave matches", "far.noise"]),
        (["--device-trigger", "ack then " * 4 + "ack"], ["5 steps", "steps = 5"]),
        (
            ["--device-trigger", "||".join(f"req.key == {it}" for it in range(9))],
            ["comparators = 10"],
        ),
        (["--device-trigger", "silent(ack) > 1ms"], ["then no"]),
        (["--device-trigger", "ack then req within 1h"], ["4294967295 cycles"]),
        (["--device-trigger", "akc"], ["did you mean `ack`"]),
        (["--disable", "ack", "--device-trigger", "ack"], ["events of `ack`", "off"]),
        (
            ["--disable", "*", "--enable", "req", "--device-trigger", "req then no ack within 1ms"],
            ["events of `ack`"],
        ),
        (["--only", "phase == busy"], ["[[stream.event]]"]),
        (["--only", "req then ack"], ["one event at a time"]),
        (["--only", "!ack"], ["cannot drop all of `ack`"]),
        (["--device-trigger", "far.n[1]"], ["far.n & 0x8"]),
    ],
)
def test_what_the_device_cannot_do_is_refused_with_what_to_change(board, flags, phrases):
    said = board.refusal(*flags)
    assert [phrase for phrase in phrases if phrase not in said] == [], said
    assert not (board.folder / "refused").exists()
