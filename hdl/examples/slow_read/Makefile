# Builds the firmware, once `hwtrace gen` has written sim/fw.h.

TOOLS = riscv64-unknown-elf-
CFLAGS = -march=rv32i -mabi=ilp32 -O2 -g -ffreestanding -nostdlib -Wall -Isim

firmware.hex: firmware.elf
	$(TOOLS)objcopy -O verilog --verilog-data-width 4 $< $@

firmware.elf: start.S main.c link.ld sim/fw.h
	$(TOOLS)gcc $(CFLAGS) -T link.ld -o $@ start.S main.c
