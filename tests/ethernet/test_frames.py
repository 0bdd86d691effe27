"""The frames on each PHY interface, under the models of models.py."""

import json
from pathlib import Path

import pytest
from cocotb_tools.runner import get_results, get_runner
from folder import Folder

HERE = Path(__file__).parent


@pytest.mark.parametrize("phy", ["mii", "rmii", "gmii", "rgmii"])
def test_each_interface_carries_good_frames_and_every_event(tmp_path, phy):
    it = Folder(tmp_path)
    (tmp_path / "trace.toml").write_text((HERE / "trace.toml").read_text().replace("PHY", phy))
    it.run("gen", "trace.toml", "-o", "rtl")
    it.call("verilator", "--lint-only", "-Wall", "-y", "rtl", "rtl/trace.v")
    runner, places = get_runner("icarus"), {"hdl_toplevel": "board", "build_dir": tmp_path}
    defines = {phy: 1, "BITS": 8 if phy == "gmii" else 4}
    runner.build(sources=[HERE / "board.v", *tmp_path.glob("rtl/*.v")], defines=defines, **places)
    results = runner.test(test_module="models", extra_env={"PHY": phy}, **places)
    assert get_results(results) == (3, 0)

    record = json.loads((tmp_path / "record.json").read_text())
    print(f"{phy}: {record['MB/s']:.1f} MB/s of simulated time")
    assert record["MB/s"] >= (110 if "g" in phy else 11)
    (tmp_path / "link.bin").write_bytes(bytes.fromhex("".join(record["packets"])))
    summary = it.json("capture", "--file", "link.bin", "--metadata", "rtl/metadata", "-o", "trace")
    assert summary["packets_corrupt"] == summary["bytes_skipped"] == 0
    lines = it.run("export", "trace", "-f", "jsonl", "-o", "-").stdout.splitlines()
    words = [it for it in map(json.loads, lines) if it.get("event") == "word"]
    values = [it["fields"]["value"] for it in words if it["run"] == words[-1]["run"]]
    assert len(values) > 500 and values[:500] == record["truth"][-1][:500]
