"""Figures for `tests/run bench`: a logic analyser beside LiteScope, and what choosing signals costs."""

import re
import statistics

from folder import Folder
from litescope import LiteScopeAnalyzer
from litex.build.generic_platform import Pins, Subsignal
from litex.build.lattice import LatticeiCE40Platform
from litex.soc.integration.soc_core import SoCMini
from migen import ClockDomain

SEEDS = range(1, 4)
ANALYSER = """
name = "top"
clock = "100MHz"
link = { type = "uart", baud = 3000000 }
trigger = { programmable = true }
[[stream]]
name = "waves"
buffer = "8KiB"
wave = { name = "probe", fields = [{ name = "word", type = "u32" }] }
"""


def lanes(widths, width):
    fields = ", ".join(f'{{ name = "s{at}", type = "u{bits}" }}' for at, bits in enumerate(widths))
    return f"""
name = "top"
clock = "100MHz"
control = true
announce = false
link = {{ type = "uart", baud = 3000000 }}
stream = {{ name = "waves", wave = {{ name = "w", width = {width}, fields = [{fields}] }} }}
"""


def synthesised(place, sources):
    """Returns the LUT4 and the RAMs."""
    script = f"read_verilog -defer {sources}; synth_ice40 -top top -json netlist.json; stat"
    log = place.call("yosys", "-p", script).stdout
    return [int(re.findall(rf"{cell} +(\d+)", log)[-1]) for cell in ["SB_LUT4", "SB_RAM40_4K"]]


def generated(folder, description):
    place = Folder(folder)
    (folder / "top.toml").write_text(description)
    place.run("gen", "top.toml", "-o", "rtl")
    return place, synthesised(place, "rtl/*.v")


def report(name, place, luts, rams):
    route = ["nextpnr-ice40", "--hx8k", "--package", "ct256", "--json", "netlist.json", "--seed"]
    logs = [place.call(*route, str(seed)).stderr for seed in SEEDS]
    speeds = (float(re.findall(r"Max frequency .*: ([\d.]+) MHz \(", log)[-1]) for log in logs)
    cells = re.findall(r"ICESTORM_LC: +(\d+)", logs[0])[-1]
    speed = statistics.median(speeds)
    print(f"\n{name}: {luts} LUT4, {cells} logic cells, {rams} RAMs, {speed:.0f} MHz")
    return speed


def test_a_32_bit_wave_with_a_programmable_trigger(tmp_path):
    place, area = generated(tmp_path, ANALYSER)
    assert report("hwtrace", place, *area) > 77


def test_litescope_with_32_bits_and_1024_samples(tmp_path):
    serial = ("serial", 0, Subsignal("tx", Pins(1)), Subsignal("rx", Pins(1)))
    pins = [("clk", 0, Pins(1)), ("rst", 0, Pins(1)), ("probe", 0, Pins(32)), serial]
    platform = LatticeiCE40Platform("ice40-hx8k-ct256", pins, toolchain="icestorm")
    soc = SoCMini(platform, clk_freq=int(100e6), with_ctrl=False)
    soc.clock_domains.cd_sys = ClockDomain()
    soc.comb += [
        soc.cd_sys.clk.eq(platform.request("clk")),
        soc.cd_sys.rst.eq(platform.request("rst")),
    ]
    soc.add_uartbone(baudrate=3_000_000)
    soc.submodules.analyzer = LiteScopeAnalyzer(
        [platform.request("probe")], depth=1024, csr_csv=None
    )
    soc.finalize()
    (tmp_path / "top.v").write_text(str(platform.get_verilog(soc.get_fragment(), name="top")))
    place = Folder(tmp_path)
    assert report("LiteScope", place, *synthesised(place, "top.v")) > 0


def test_choosing_32_of_1024_bits(tmp_path):
    _, (fixed, _) = generated(tmp_path / "fixed", lanes([32], 32))
    for name, widths in {"words": [32] * 32, "mixed": [1, 1, 2, 4, 8, 16, 32] * 16}.items():
        _, (luts, _) = generated(tmp_path / name, lanes(widths, 32))
        print(f"\nchoosing among 1,024 bits, {name}: {(luts - fixed) / 1024:.2f} LUT4 a bit")
        assert luts - fixed < 1024
