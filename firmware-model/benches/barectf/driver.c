/* Traces the number of events given as its argument, and prints the seconds that took. */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "barectf.h"

static struct barectf_bench_ctx ctx;
static volatile uint64_t cycles;

static uint64_t read_clock(void *data) { return ++cycles; }
static int is_backend_full(void *data) { return 0; }
static void open_packet(void *data) { barectf_bench_open_packet(&ctx); }
static void close_packet(void *data) { barectf_bench_close_packet(&ctx); }

int main(int argc, char **argv)
{
	static uint8_t buffer[4096];
	const struct barectf_platform_callbacks callbacks = {
		read_clock, is_backend_full, open_packet, close_packet,
	};
	const uint32_t events = atoi(argv[1]);
	struct timespec begin, end;

	barectf_init(&ctx, buffer, sizeof buffer, callbacks, NULL);
	open_packet(NULL);
	clock_gettime(CLOCK_MONOTONIC, &begin);
	for (uint32_t n = 0; n < events; n++)
		barectf_bench_trace_sample(&ctx, n, ~n, 3 * (uint64_t)n);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%f", end.tv_sec - begin.tv_sec + (end.tv_nsec - begin.tv_nsec) / 1e9);
	return 0;
}
