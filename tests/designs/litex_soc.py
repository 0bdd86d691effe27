"""Writes soc.v, a LiteX system whose VexRiscv counts in RAM and prints to its UART."""

from litex.build.generic_platform import Pins, Subsignal
from litex.build.sim import SimPlatform
from litex.soc.integration.soc_core import SoCCore
from migen import ClockDomain

# lui a0, 0x10000; lui a1, 0xf0001; then for ever: addi a2, a2, 1; sw a2, 0(a0); lw a3, 0(a0); sw a3, 0(a1)
PROGRAM = [0x10000537, 0xF00015B7, 0x613, 0x160613, 0xC52023, 0x52683, 0xD5A023, 0xFF1FF06F]
SERIAL = ("serial", 0, Subsignal("tx", Pins(1)), Subsignal("rx", Pins(1)))

platform = SimPlatform("SIM", [("sys_clk", 0, Pins(1)), ("sys_rst", 0, Pins(1)), SERIAL])
soc = SoCCore(
    platform,
    clk_freq=100_000_000,
    cpu_type="vexriscv",
    cpu_variant="minimal",
    integrated_rom_size=0x100,
    integrated_rom_init=PROGRAM,
    integrated_sram_size=0x100,
    uart_baudrate=10_000_000,
    with_timer=False,
)
soc.cd_sys = ClockDomain()
soc.comb += soc.cd_sys.clk.eq(platform.request("sys_clk"))
soc.comb += soc.cd_sys.rst.eq(platform.request("sys_rst"))
soc.finalize()
platform.get_verilog(soc, name="soc").write("soc.v")
