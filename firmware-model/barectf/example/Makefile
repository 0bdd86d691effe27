# Needs barectf 3.1 and arm-none-eabi-gcc. `make size` prints what each part takes, and
# `make run` has qemu-system-arm write what the UART sends to build/link.bin.

BUILD = build
PLATFORM = ..
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m3 -mthumb -Os -g -ffreestanding -ffunction-sections \
	-std=c99 -Wall -Wextra -Werror -pedantic -I$(BUILD) -I$(PLATFORM) -Ilibc
OBJECTS = $(addprefix $(BUILD)/,hwtrace.o barectf.o metadata.o main.o board.o string.o)

vpath %.c $(PLATFORM) libc

$(BUILD)/example.elf: $(OBJECTS) board.ld
	$(CC) $(CFLAGS) -nostdlib -T board.ld -Wl,--gc-sections -o $@ $(OBJECTS) -lgcc

$(BUILD)/barectf.c: config.yaml $(wildcard $(PLATFORM)/*.yaml)
	mkdir -p $(BUILD)
	barectf generate -I $(PLATFORM) -c $(BUILD) -H $(BUILD) -m $(BUILD) $<

$(BUILD)/metadata.c: $(BUILD)/barectf.c
	$(PLATFORM)/embed-metadata $(BUILD)/metadata >$@

$(BUILD)/%.o: %.c $(BUILD)/barectf.c $(PLATFORM)/hwtrace.h board.h
	$(CC) $(CFLAGS) -c -o $@ $<

$(BUILD)/%.o: $(BUILD)/%.c
	$(CC) $(CFLAGS) -Wno-unused -c -o $@ $<

size: $(BUILD)/example.elf
	arm-none-eabi-size $(OBJECTS) $<

run: $(BUILD)/example.elf
	qemu-system-arm -machine mps2-an385 -icount shift=5 -display none -monitor none -no-reboot \
		-serial file:$(BUILD)/link.bin -kernel $<

.PHONY: size run
.DELETE_ON_ERROR:
