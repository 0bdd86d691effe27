/* Calls each kind of generated function on the host. Beside each log it prints what printf makes of it. */

#include "stores.h"

extern const char etext[];

#define LOG(...) CALL(FW_LOG(__VA_ARGS__)); fprintf(stderr, __VA_ARGS__); fputs("\n", stderr)

int main(void)
{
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
