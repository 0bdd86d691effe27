/* Five million events, of two kinds in no order, in packets of 4 KiB. */
#include <stdio.h>

#include "barectf.h"

static struct barectf_main_ctx ctx;
static uint8_t buffer[4096];
static uint64_t cycle;
static FILE *out;

static uint64_t now(void *data) { return cycle; }

static int is_full(void *data) { return 0; }

static void open_packet(void *data) { barectf_main_open_packet(&ctx); }

static void close_packet(void *data)
{
	barectf_main_close_packet(&ctx);
	fwrite(buffer, sizeof buffer, 1, out);
	printf("packet\t0\t%zu\n", sizeof buffer);
}

int main(int argc, char **argv)
{
	const struct barectf_platform_callbacks callbacks = {
		.cpu_clock_get_value = now,
		.is_backend_full = is_full,
		.open_packet = open_packet,
		.close_packet = close_packet,
	};
	uint64_t random = 1;

	out = fopen(argv[1], "wb");
	barectf_init(&ctx, buffer, sizeof buffer, callbacks, NULL);
	open_packet(NULL);
	for (uint32_t i = 0; i < 5000000; i++) {
		random = random * 6364136223846793005u + 1442695040888963407u;
		cycle += 1 + (random >> 56);
		if (random >> 55 & 1)
			barectf_main_trace_transfer(&ctx, random >> 20, random >> 12 & 2047, i % 16, i % 3);
		else
			barectf_main_trace_credit(&ctx, i, (int32_t)(random >> 40 & 1023) - 512);
	}
	if (barectf_packet_is_open(&ctx))
		close_packet(NULL);
	return fclose(out) != 0;
}
