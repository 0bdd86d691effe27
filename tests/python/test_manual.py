"""Every example of the manual's page. Spark's is in the suite `spark`."""

import sys

import hwtrace
import yaml
from manual import BLOCKS, write_examples


def test_the_scripts_run_in_order(here):
    for script in write_examples(here.folder):
        if script != "fleet.py":
            assert "hwtrace" not in here.call(sys.executable, script).stderr.replace(".hwtrace", "")
    assert (here.folder / "latency.png").read_bytes().startswith(b"\x89PNG")
    assert hwtrace.open("simulated").stats()["spans"][0]["max_ns"] == 90
    assert "soc_trace.v" in (here.folder / "build/top.ys").read_text()


def test_fusesoc_builds_the_probed_copy(here, monkeypatch):
    write_examples(here.folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(here.folder / "cache"))
    (command,) = (text for language, text in BLOCKS if language == "sh")
    here.call("bash", "-ec", command)
    (listed,) = here.folder.glob("build/**/*.eda.yml")
    names = [it["name"] for it in yaml.safe_load(listed.read_text())["files"]]
    assert names[0].endswith("design/memory.v")
    assert b"memory_trace" in listed.with_name("memory_0").read_bytes()
    (here.folder / "memory.toml").write_text("name = 3")
    done = here.call("bash", "-ec", command, status=1)
    assert "error: `clock` is missing" in done.stderr and "Traceback" not in done.stderr


def test_the_stub_is_true_to_the_module(here):
    here.call(sys.executable, "-m", "mypy.stubtest", "hwtrace._native")
