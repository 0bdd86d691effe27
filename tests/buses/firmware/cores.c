/* Two cores run this, each with its own stack. Both trace in a loop, and in their interrupts. */

#define FW_BASE 0x10000
#include "fw.h"

#define CORE (*(volatile uint32_t *)0x20000)

__asm__(".section .text.start\n"
        "    j 1f\n"
        "    .balign 16\n"
        "    addi sp, sp, -64\n"
        "    .irp n, 1, 5, 6, 7, 10, 11, 12, 13, 14, 15\n"
        "    sw x\\n, 4 * \\n(sp)\n"
        "    .endr\n"
        "    call interrupt\n"
        "    .irp n, 1, 5, 6, 7, 10, 11, 12, 13, 14, 15\n"
        "    lw x\\n, 4 * \\n(sp)\n"
        "    .endr\n"
        "    addi sp, sp, 64\n"
        "    .word 0x0400000b # retirq\n"
        "1:  .word 0x0600000b # maskirq zero, zero\n"
        "    j main\n"
        ".text");

static uint32_t interrupts;

void interrupt(void)
{
    fw_step(2 + CORE, interrupts, ~interrupts - 2 - CORE);
    interrupts++;
}

int main(void)
{
    for (uint32_t who = CORE, count = 0;; count++)
        fw_step(who, count, ~count - who);
}
