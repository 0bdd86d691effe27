/* The board's start-up, and the four functions that hwtrace.h asks of firmware. */

#include "board.h"

#include <string.h>

#include "hwtrace.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_VALUE REGISTER(0x40000004)
#define TIMER_RELOAD REGISTER(0x40000008)
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define RESET_CONTROL REGISTER(0xe000ed0c)

#define BAUD 1000000
#define UART_TX_FULL 1u

size_t hwtrace_port_write(const uint8_t *bytes, size_t count)
{
	size_t taken = 0;

	while (taken < count && !(UART_STATE & UART_TX_FULL))
		UART_DATA = bytes[taken++];
	return taken;
}

/* The timer counts down, in 32 bits. */
uint64_t hwtrace_port_clock(void)
{
	static uint64_t cycles;

	cycles += (uint32_t)(~TIMER_VALUE - (uint32_t)cycles);
	return cycles;
}

uint32_t hwtrace_port_lock(void)
{
	uint32_t primask;

	__asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory");
	return primask;
}

void hwtrace_port_unlock(uint32_t primask)
{
	__asm__ volatile("msr primask, %0" : : "r"(primask) : "memory");
}

void board_start_ticks(uint32_t hz)
{
	SYSTICK_RELOAD = BOARD_HZ / hz - 1;
	SYSTICK_CONTROL = 7; /* on, with its interrupt, from the processor's clock */
}

void board_reset(void)
{
	while (UART_STATE & UART_TX_FULL)
		;
	RESET_CONTROL = 0x05fa0004; /* the key, and a request to reset the system */
	for (;;)
		;
}

/* From board.ld. */
extern uint8_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

void on_reset(void)
{
	memcpy(data_start, data_image, (size_t)(data_end - data_start));
	memset(bss_start, 0, (size_t)(bss_end - bss_start));
	TIMER_RELOAD = UINT32_MAX;
	TIMER_VALUE = UINT32_MAX;
	TIMER_CONTROL = 1; /* on */
	UART_DIVIDER = BOARD_HZ / BAUD;
	UART_CONTROL = 1; /* the transmitter on */
	main();
	board_reset();
}

static const struct {
	uint8_t *stack;
	void (*reset)(void), (*nmi)(void), (*hard_fault)(void), (*unused[11])(void), (*systick)(void);
} vectors __attribute__((section(".vectors"), used)) = {
	.stack = stack_top,
	.reset = on_reset,
	.hard_fault = on_hard_fault,
	.systick = on_tick,
};
