"""Captures through OpenOCD, against the simulator's record."""

import random

import pytest
from conftest import TAPS
from words import wait_until


@pytest.mark.parametrize(
    "tap", ["1", "2", "3", "4", "7"], ids=["xilinx", "ecp5", "gowin", "pins", "intel"]
)
def test_each_port_carries_every_event_and_commands_too(chain, tap):
    with chain.openocd():
        flags = ["--tap", tap, "--stop-on", "400 times word", "--ask-metadata", "--strict"]
        chain.run("capture", *chain.link, "-o", "trace", "--duration", "60s", *flags)
    words = chain.words()
    assert words[0] == chain.truth()[0] and (0xB4B5B5B4 in [it[2] for it in words])
    chain.assert_whole(words)
    assert "announce" in chain.call("babeltrace2", "trace/run-00000").stdout


def test_another_tools_scans_cost_nothing(chain):
    dice = random.Random(1)
    with chain.openocd(), chain.capture("--tap", "1"):
        chain.wait_for_events()
        for _ in range(20):
            bits = dice.randint(1, 300)
            scan = f"irscan xilinx.tap 0x22; drscan xilinx.tap {bits} {dice.getrandbits(bits)}"
            assert int(chain.tcl(scan), 16) == 0
            chain.tcl("irscan ecp5.tap 1; drscan ecp5.tap 32 0; pathmove RESET IDLE")
        chain.wait_for_events()
    chain.assert_whole(chain.words())


def test_no_processor_is_polled_between_an_instruction_and_its_scan(chain):
    watched = """target create cpu testee -chain-position arm.tap; gdb_port disabled; init
        rename drscan shift
        proc drscan args { if {[string match *off* [poll]]} { shift {*}$args } }"""
    with chain.openocd(more=watched):
        with chain.capture("--tap", "1"):
            chain.wait_for_events()
        assert "polling: on" in chain.tcl("poll")
    chain.assert_whole(chain.words())


def test_a_scan_that_is_cut_short_costs_only_what_is_counted(chain):
    with chain.openocd(), chain.capture("--tap", "4"):
        chain.wait_for_events()
        chain.tcl("irscan pins.tap 2; drscan pins.tap 32 0xD5A368E9" + " 8 1" * 400 + " 3 1")
        chain.wait_for_events()
    words, summary = chain.words(), chain.summary()
    assert summary["packets_lost"] > 0 and set(words) < set(chain.truth())
    assert chain.json("check", "trace", status=None)["complete"] is False


def test_a_capture_outlives_openocd_and_a_reset(chain):
    with chain.openocd(), chain.capture("--tap", "2"):
        chain.wait_for_events()
        chain.tcl("shutdown")
        wait_until(lambda: "disconnected" in (chain.folder / "trace/log.jsonl").read_text())
        with chain.openocd():
            chain.wait_for_events()
            chain.order("r")
            wait_until((chain.folder / "trace/run-00001").exists)
            chain.wait_for_events()
    before, after = ([it for it in chain.words() if it[0] == run] for run in range(2))
    chain.assert_whole(after)
    # A scan that OpenOCD made and did not pass on is lost.
    missing = {it for it in chain.truth() if it <= before[-1]} ^ set(before)
    assert missing.isdisjoint(before) and (not missing or chain.summary()["packets_lost"] > 0)


@pytest.mark.parametrize(
    ("flags", "taps", "phrases"),
    [
        ([], TAPS, ["devices 1, 2, 3, 4", "--tap"]),
        (["--tap", "5"], TAPS, ["no emitter answers", "Load a bitstream"]),
        (["--tap", "6"], TAPS, ["0x4ba00477, 0x0362d093", "0x12345679", '"pins"']),
        (["--tap", "5"], [*TAPS[:5], ("empty", 7), ("odd", 4), TAPS[7]], ["not certain", "-irlen"]),
    ],
)
def test_a_chain_without_the_one_emitter_is_refused(chain, flags, taps, phrases):
    with chain.openocd(taps):
        said = chain.run("capture", *chain.link, "-o", "trace", *flags, status=1).stderr
    assert [it for it in phrases if it not in said] == [], said


def test_a_broken_chain_is_named(chain):
    chain.order("s")
    with chain.openocd():
        said = chain.run("capture", *chain.link, "-o", "trace", status=1).stderr
    assert "the chain is broken" in said and "power" in said
