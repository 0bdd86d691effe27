# Builds the tutorial's design for a board: make icebreaker, hx8k, ulx3s or arty.
# docs/boards.md says what each needs, and how to put your own design in its place.

TOP         ?= stall_top
DESCRIPTION ?= ../examples/stall/stall_trace.toml
SOURCES     ?= $(addprefix ../examples/stall/stall_,top.v writer.v memory.v)
BUILD       ?= build

HWTRACE      ?= hwtrace
NEXTPNR_ECP5 ?= nextpnr-ecp5
ECPPACK      ?= ecppack
ULX3S_PART   ?= --85k

icebreaker_clock := 12MHz
icebreaker_synth := synth_ice40
icebreaker_part  := --up5k --package sg48
hx8k_clock       := 12MHz
hx8k_synth       := synth_ice40
hx8k_part        := --hx8k --package ct256
ulx3s_clock      := 25MHz
ulx3s_synth      := synth_ecp5
ulx3s_pins       := cd $(TOP); add -output wifi_gpio0 1; connect -set wifi_gpio0 1; cd;
arty_clock       := 100MHz
arty_synth       := synth_xilinx -flatten

.PHONY: icebreaker hx8k ulx3s arty
.SECONDARY:
.DELETE_ON_ERROR:

icebreaker hx8k ulx3s: %: $(BUILD)/%/top.bit
arty: $(BUILD)/arty/netlist.json

# The description's first `clock` is the emitter's, and becomes the board's.
$(BUILD)/%/trace.toml: $(DESCRIPTION)
	mkdir -p $(@D)
	awk '/^[ \t]*clock[ \t]*=/ && !seen++ { $$0 = "clock = \"$($*_clock)\"" } 1' $< >$@
	$(HWTRACE) gen $@ -o $(@D)/trace

$(BUILD)/%/netlist.json: $(BUILD)/%/trace.toml $(SOURCES)
	yosys -q -l $(@D)/yosys.log -p 'read_verilog -defer $(SOURCES) $(@D)/trace/*.v' \
		-p '$($*_synth) -top $(TOP); $($*_pins) check -assert; write_json $@'

$(BUILD)/%/top.bit: $(BUILD)/%/netlist.json %.pcf
	nextpnr-ice40 -q -l $(@D)/nextpnr.log $($*_part) --pcf $*.pcf --json $< --asc $(@D)/top.asc
	icepack $(@D)/top.asc $@

$(BUILD)/ulx3s/top.bit: $(BUILD)/ulx3s/netlist.json ulx3s.lpf
	$(NEXTPNR_ECP5) -q -l $(@D)/nextpnr.log $(ULX3S_PART) --package CABGA381 --lpf ulx3s.lpf \
		--json $< --textcfg $(@D)/top.config
	$(ECPPACK) --compress $(@D)/top.config $@
