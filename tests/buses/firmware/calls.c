/* Calls each kind of generated function on the host. It prints each store, and what printf makes of each log. */

#include <stdio.h>

#include "fw.h"

enum { WORDS = 64 * 32, UNTOUCHED = 0x5EA1ED };

volatile uint32_t hwtrace_fw[WORDS];
extern const char __executable_start[], etext[];

static void show_stores(void)
{
    for (int word = 0; word < WORDS; hwtrace_fw[word++] = UNTOUCHED)
        if (hwtrace_fw[word] != UNTOUCHED) printf("%d %u\n", 4 * word, hwtrace_fw[word]);
}

#define CALL(call) call; show_stores()
#define LOG(...) CALL(FW_LOG(__VA_ARGS__)); fprintf(stderr, __VA_ARGS__); fputs("\n", stderr)

int main(void)
{
    for (int word = 0; word < WORDS; word++) hwtrace_fw[word] = UNTOUCHED;
    CALL(FW_START(main, etext));
    CALL(fw_tick());
    CALL(fw_job(513));
    CALL(fw_copy_begin(3, -5));
    CALL(fw_wide(-2, 0xFEDCBA9876543210u, 1));
    CALL(fw_copy_end(3));
    LOG(BUILD);
    LOG("%d %i %u 100%%", -7, 8, 4000000000u);
    LOG("[%5d] [%-5d] [%05d] [%+d]", -42, 42, -42, 42);
    LOG("[% d] [%.3d] [%8.3d] [%.0d]", 1, -1, 12, 0);
    LOG("%x %#X %#010x %#x", 0xBEEFu, 0xBEEFu, 0xBEEFu, 0u);
    LOG("%o %#o %hhd %hu", 8u, 8u, 0x1FF, 0x12345);
    LOG("%c [%3c] [%-6s] [%.2s]", 'a', 'b', "text", "text");
    CALL(FW_LOG("%n\033[2J%s %9999999999d %d", 0, 1, 2));
}
