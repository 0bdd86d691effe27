# TCK at up to 30 MHz, beside arty.xdc.
create_clock -name tck -period 33.333 [get_pins -filter {REF_PIN_NAME == TCK} -of_objects [get_cells -hierarchical -filter {REF_NAME == BSCANE2}]]
