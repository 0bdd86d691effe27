/* A mailbox on the host. CALL prints each store of a call: its address and its value. */

#include <stdio.h>

#include "fw.h"

enum { WORDS = 64 * 32, UNTOUCHED = 0x5EA1ED };

volatile uint32_t hwtrace_fw[WORDS];

static void clear(void)
{
    for (int word = 0; word < WORDS; word++) hwtrace_fw[word] = UNTOUCHED;
}

static void show_stores(void)
{
    for (int word = 0; word < WORDS; word++)
        if (hwtrace_fw[word] != UNTOUCHED) printf("%d %u\n", 4 * word, hwtrace_fw[word]);
}

#define CALL(call) clear(); call; show_stores()
