# Builds the tutorial's design for a board. docs/boards.md lists the targets, says what each needs,
# and how to put your own design in its place.

TOP         ?= $(if $(link),cable_top,stall_top)
DESCRIPTION ?= ../examples/stall/stall_trace.toml
SOURCES     ?= $(if $(link),cable_top.v,../examples/stall/stall_top.v) $(addprefix ../examples/stall/stall_,writer.v memory.v)
BUILD       ?= build
ADDRESS     ?= 192.168.1.50

HWTRACE      ?= hwtrace
NEXTPNR_ECP5 ?= nextpnr-ecp5
ECPPACK      ?= ecppack
ULX3S_PART   ?= --85k
ECPIX5_PART  ?= --um5g-85k

icebreaker_clock := 12MHz
icebreaker_synth := synth_ice40
icebreaker_part  := --up5k --package sg48
hx8k_clock       := 12MHz
hx8k_synth       := synth_ice40
hx8k_part        := --hx8k --package ct256
ulx3s_clock      := 25MHz
ulx3s_synth      := synth_ecp5
ulx3s_part       := $(ULX3S_PART) --package CABGA381
ulx3s_pins        = cd $(TOP); add -output wifi_gpio0 1; connect -set wifi_gpio0 1'\''b1; cd;
ecpix5_clock     := 100MHz
ecpix5_synth     := synth_ecp5
ecpix5_part      := $(ECPIX5_PART) --package CABGA554 --speed 8
arty_clock       := 100MHz
arty_synth       := synth_xilinx -flatten

# For a target that is a board and a link: cable_top.v's macro, and the lines of [link].
ulx3s_jtag_link      := JTAG type="jtag" port="ecp5"
arty_jtag_link       := JTAG type="jtag" port="xilinx"
ecpix5_ethernet_link := RGMII type="ethernet" phy="rgmii" address="$(ADDRESS)"
arty_ethernet_link   := MII type="ethernet" phy="mii" address="$(ADDRESS)"

board = $(firstword $(subst _, ,$*))
link  = $($*_link)

ICE40 := icebreaker hx8k
ECP5  := ulx3s ulx3s_jtag ecpix5_ethernet
ARTY  := arty arty_jtag arty_ethernet

.PHONY: $(ICE40) $(ECP5) $(ARTY)
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

$(ICE40) $(ECP5): %: $(BUILD)/%/top.bit
$(ARTY): %: $(BUILD)/%/netlist.json

# The description's first `clock` is the emitter's, and becomes the board's.
$(BUILD)/%/trace.toml: $(DESCRIPTION)
	mkdir -p $(@D)
	awk '/^[ \t]*clock[ \t]*=/ && !seen++ { $$0 = "clock = \"$($(board)_clock)\"" } 1' $< >$@
	$(if $(link),awk '/^\[/ { skips = /^\[link\]/ } !skips' $@ >$@.new && mv $@.new $@)
	$(if $(link),printf '%s\n' '[link]' $(patsubst %,'%',$(wordlist 2,9,$(link))) >>$@)
	$(HWTRACE) gen $@ -o $(@D)/trace

$(BUILD)/%/netlist.json: $(BUILD)/%/trace.toml $$(SOURCES)
	yosys -q -l $(@D)/yosys.log -p 'read_verilog -defer $(addprefix -D,$(firstword $(link))) $(SOURCES) $(@D)/trace/*.v' \
		-p '$($(board)_synth) -top $(TOP); $($(board)_pins) check -assert; write_json $@'

$(ICE40:%=$(BUILD)/%/top.bit): $(BUILD)/%/top.bit: $(BUILD)/%/netlist.json %.pcf
	nextpnr-ice40 -q -l $(@D)/nextpnr.log $($*_part) --pcf $*.pcf --json $< --asc $(@D)/top.asc
	icepack $(@D)/top.asc $@

$(ECP5:%=$(BUILD)/%/top.bit): $(BUILD)/%/top.bit: $(BUILD)/%/netlist.json $$(board).lpf
	$(NEXTPNR_ECP5) -q -l $(@D)/nextpnr.log $($(board)_part) --lpf $(board).lpf --freq 30 \
		--json $< --textcfg $(@D)/top.config
	$(ECPPACK) --compress $(@D)/top.config $@
