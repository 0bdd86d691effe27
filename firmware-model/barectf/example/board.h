/* Arm's MPS2 board with the AN385 image, a Cortex-M3, as QEMU models it. */

#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#define BOARD_HZ 25000000

void board_start_ticks(uint32_t hz);
void board_reset(void);

/* The application's part. */
int main(void);
void on_tick(void);
void on_hard_fault(void);

#endif
