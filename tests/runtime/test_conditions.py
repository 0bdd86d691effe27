"""Conditions that are loaded into the chip, against the host's evaluator and the simulator's record."""

import os
import random

import pytest
from board import named, whole_windows, windows

# As the manual gives it, for four steps.
DELAY_CYCLES = 10
LOADED = "the loaded condition"
QUIET = ("--watch", "far.c,far.n")
ROUNDS = int(os.environ.get("HWTRACE_ROUNDS", "40"))


def field_test(dice):
    order = dice.choice(["==", "!=", "<", "<=", ">", ">="])
    key = dice.choice([0, 1 << 31, 1 << 32, 3 << 31]) + dice.randint(1, 3)
    return dice.choice(
        [
            f"req.size {order} {dice.randint(1, 6)}",
            f"req.size & 5 {order} {dice.choice([1, 4])}",
            f"req.level {order} {dice.randint(-7, 6)}",
            f"req.key {order} {key}",
            "req.level & 9",
        ]
    )


def state_test(dice):
    return dice.choice(
        [
            f"phase {dice.choice(['==', '!='])} {dice.choice(['idle', 'busy', 'done'])}",
            f"{dice.choice(['pin.a', 'pin.b', 'far.c'])} == {dice.randint(0, 1)}",
            f"far.n {dice.choice(['==', '<', '>='])} {dice.randint(1, 6)}",
            "far.n & 2 == 0",
        ]
    )


def step(dice):
    bit = dice.choice(["pin.a", "pin.b", "far.c"])
    edge = dice.choice([f"rises({bit})", f"falls({bit})", "changes(phase)", "changes(far.n)"])
    main = dice.choice(["req", "ack", "phase", edge, edge, field_test(dice), state_test(dice)])
    return dice.choice(
        [
            main,
            main,
            f"{main} && {state_test(dice)}",
            f"{main} && !({state_test(dice)} && {state_test(dice)})",
            f"{field_test(dice)} && {field_test(dice)}",
            f"{main} || {dice.choice(['ack', edge, state_test(dice)])}",
        ]
    )


def condition(dice):
    count = dice.choice([1, 2, 2, 3, 4])
    steps = [dice.choice(["", "", "", "2 times ", "5 times "]) + step(dice)]
    for number in range(2, count + 1):
        within = f" within {dice.choice([0, 1, 1, 2, 3, 7, 250])}cycles"
        shapes = ["{}", "3 times {}", "{}" + within, "{}" + within]
        shapes += ["no {}" + within.replace(" 0c", " 4c")] * 2 * (number == count)
        steps.append(dice.choice(shapes).format(step(dice)))
    return " then ".join(steps)


def hits(board, trace, text, first, last):
    period = ["--begin", f"{first}cycles", "--end", f"{last}cycles"]
    return board.verdict(trace, f"count({text}) == 0", *period)["value"] if first <= last else 0


@pytest.mark.parametrize("seed", [1, 2])
def test_random_conditions_fire_when_the_hosts_evaluator_first_finds_them(board, seed):
    dice, tried, firings = random.Random(seed), 0, 0
    while tried < ROUNDS // 2:
        text, trace = condition(dice), f"random{seed}-{next(board.numbers)}"
        flags = [*QUIET, "--device-trigger", text, "--device-after", "3 cycles"]
        flags += ["--stop-on", whole_windows(4)]
        done = board.run(*board.command(trace, *flags), "--duration", "30s", status=None)
        if done.returncode:
            reasons = ["never holds", "comparators", "counts cycles"]
            assert done.returncode == 2 and any(it in done.stderr for it in reasons), done.stderr
            continue
        tried += 1
        events = board.events(trace)
        loaded = named(events, "hwtrace_setting")[-1]["cycle"]
        whole = [it for it in windows(events) if it[0] > loaded][:4]
        assert len(whole) == 4, text
        for armed, fired in whole:
            # A period must go past the end of a wait for that to have run out in it.
            cause = fired["cycle"] - DELAY_CYCLES + ("then no" in text)
            assert hits(board, trace, text, armed, cause - 1) == 0, (text, trace, armed, fired)
            if fired["fields"]["cause"] == LOADED:
                firings += 1
                assert hits(board, trace, text, armed, cause) > 0, (text, trace, armed, fired)
    assert firings > tried
