# The Arty A7: its 100 MHz oscillator and, if the design uses it, the serial port of its FT2232H.
set_property -dict {PACKAGE_PIN E3 IOSTANDARD LVCMOS33} [get_ports clk]
set_property -quiet -dict {PACKAGE_PIN D10 IOSTANDARD LVCMOS33} [get_ports -quiet uart_tx]
create_clock -period 10 [get_ports clk]
set_false_path -quiet -to [get_ports -quiet uart_tx]
set_property CFGBVS VCCO [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]
