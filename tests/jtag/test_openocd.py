"""Captures through OpenOCD, against the simulator's record."""

import random
import re
import shlex

import pytest
from conftest import TAPS
from folder import ROOT, Folder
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
    assert chain.summary()["packets_lost"] > 0
    chain.assert_accounted_for()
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
    chain.assert_whole([it for it in chain.words() if it[0] == 1])
    # A scan that OpenOCD made and did not pass on is lost.
    chain.assert_accounted_for()


def test_a_second_capture_is_refused_until_the_first_has_ended(chain):
    second = ["capture", *chain.link, "-o", "second", "--stop-on", "word", "--ask-metadata"]
    with chain.openocd():
        with chain.capture("--tap", "1"):
            chain.wait_for_events()
            assert "another capture" in chain.run(*second, "--tap", "1", status=1).stderr
            chain.wait_for_events()
        chain.run(*second, "--tap", "1")
    chain.assert_whole(chain.words())


def test_a_trigger_is_loaded_after_the_link_has_long_been_stalled(chain):
    chain.order("w")
    flags = [
        "--device-trigger",
        "word.value & 0x3000 == 0x1000",
        "--device-once",
        "--device-after",
        "9cycles",
    ]
    with chain.openocd(more="init"):
        said = chain.run(
            "capture",
            *chain.link,
            "-o",
            "trace",
            "--tap",
            "4",
            "--strict",
            "--duration",
            "60s",
            *flags,
        )
    (cycle,) = map(int, re.findall(r"fired in cycle (\d+)", said.stderr))
    values = {it[1]: it[2] for it in chain.truth()}
    assert cycle > 4_000_000 and values[cycle - 10] & 0x3000 == 0x1000


def test_the_manuals_line_configures_openocd(tmp_path):
    (line,) = re.findall("^openocd .*", (ROOT / "docs/jtag.md").read_text(), re.MULTILINE)
    Folder(tmp_path).call(*shlex.split(line), "-c", "shutdown")


@pytest.mark.parametrize(
    ("flags", "taps", "phrases"),
    [
        ([], TAPS, ["devices 1, 2, 3, 4", "--tap"]),
        (["--tap", "5"], TAPS, ["no emitter answers", "Load a bitstream"]),
        (["--tap", "6"], TAPS, ["0x4ba00477, 0x0362d093", "0x12345679", '"pins"']),
        (["--tap", "8"], TAPS, ["no device 8", "from 0"]),
        (["--tap", "5"], [*TAPS[:5], ("empty", 7), ("odd", 4), TAPS[7]], ["not fit", "-irlen"]),
        (["--tap", "1"], [*TAPS[:6], ("odd", 4), TAPS[7]], ["not fit", "-irlen"]),
        (["--tap", "1"], [*TAPS[:6], ("odd", 6), TAPS[7]], ["not fit", "-irlen"]),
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
