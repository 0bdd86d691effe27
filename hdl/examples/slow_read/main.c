/* Reads a picture from a sensor, row by row, and corrects its brightness by a table. */

#include <stdint.h>

#define FW_BASE 0x20000
#include "fw.h"

#define GAMMA ((const volatile uint32_t *)0x10000) /* 64 entries */
#define SENSOR (*(const volatile uint32_t *)0x28000) /* 10 bits */

enum { WIDTH = 32, HEIGHT = 12 };

extern const char code_begin[], code_end[];

static uint32_t correct(uint32_t raw)
{
    uint32_t level = (raw + 8) / 16;
    return GAMMA[level];
}

__attribute__((noinline)) static void read_row(uint32_t *row)
{
    for (int x = 0; x < WIDTH; x++)
        row[x] = correct(SENSOR);
}

__attribute__((noinline)) static uint32_t checksum(const uint32_t *row)
{
    uint32_t sum = 0;
    for (int x = 0; x < WIDTH; x++)
        sum = (sum << 5 | sum >> 27) ^ row[x];
    return sum;
}

int main(void)
{
    uint32_t row[WIDTH];

    FW_START(code_begin, code_end);
    for (;;) {
        for (int y = 0; y < HEIGHT; y++) {
            fw_row_begin(y);
            read_row(row);
            FW_LOG("row %d has the checksum %08x", y, checksum(row));
            fw_row_end();
        }
    }
}
