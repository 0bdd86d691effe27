/*
 * Makes the calls on its standard input, one a line as `cycles call value`, on barectf's tracer.
 * After each it prints what the accessors say. The packets go to the file `stream_0`.
 *
 * With an argument, the platform reports each gap in an empty packet, as the model does. barectf
 * alone decides what fits, what is discarded and when a packet is full.
 */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "barectf.h"

/* The model keeps the last bytes of its buffer for a CRC. */
enum { FIRST_BUFFER_BYTES = 256, TRAILER_BYTES = 4 };

static const uint16_t loads[] = { 10, 20, 30 };

static struct barectf_main_ctx ctx;
static uint8_t buffer[1024], data[1024];
static FILE *stream;
static uint64_t cycles, gap_cycles;
static uint32_t spare_bytes, reported;
static uint8_t core;
static int is_full, spans_gaps;

static uint64_t read_clock(void *unused) { return cycles; }

static int is_backend_full(void *unused) { return is_full; }

static int has_gap(void) { return barectf_discarded_event_records_count(&ctx) != reported; }

static void open_with_context(void) { barectf_main_open_packet(&ctx, core, core % 4, loads); }

static void close_packet(void *unused)
{
	barectf_main_close_packet(&ctx);
	fwrite(barectf_packet_buf_addr(&ctx), barectf_packet_buf_size(&ctx), 1, stream);
	reported = barectf_discarded_event_records_count(&ctx);
	if (spare_bytes)
		barectf_packet_set_buf(&ctx, buffer, spare_bytes - TRAILER_BYTES);
	spare_bytes = 0;
}

static void report_gap(void)
{
	const uint64_t now = cycles;

	/* Within a trace function, barectf stamps packets with the event's time. */
	cycles = ctx.cur_last_event_ts = gap_cycles;
	open_with_context();
	cycles = ctx.cur_last_event_ts = now;
	close_packet(NULL);
}

static void open_packet(void *unused)
{
	if (spans_gaps && has_gap())
		report_gap();
	open_with_context();
}

static void make_call(const char *call, uint64_t value)
{
	const int is_open = barectf_packet_is_open(&ctx);

	if (!strcmp(call, "Frame"))
		barectf_main_trace_frame(&ctx, value, data);
	else if (!strcmp(call, "Note"))
		barectf_main_trace_note(&ctx, value % 8, &"the quick brown fox"[value % 19]);
	else if (!strcmp(call, "Sample"))
		barectf_main_trace_sample(&ctx, (uint16_t)value / 8.0f, (int16_t)value, value);
	else if (!strcmp(call, "Tick"))
		barectf_main_trace_tick(&ctx, value);
	else if (!strcmp(call, "Full"))
		is_full = value;
	else if (!strcmp(call, "Core"))
		core = value;
	else if (!strcmp(call, "Spare"))
		spare_bytes = value;
	else if (!strcmp(call, "Open") && !is_open && !is_full)
		open_packet(NULL);
	else if ((!strcmp(call, "Close") || !strcmp(call, "Flush")) && is_open)
		close_packet(NULL);
	else if (!strcmp(call, "Flush") && has_gap() && !is_full)
		report_gap();
}

int main(int argc, char **argv)
{
	const struct barectf_platform_callbacks callbacks = {
		read_clock, is_backend_full, open_packet, close_packet,
	};
	char call[16];
	uint64_t value;

	for (size_t at = 0; at < sizeof data; at++)
		data[at] = at;
	spans_gaps = argc > 1;
	stream = fopen("stream_0", "wb");
	barectf_init(&ctx, buffer, FIRST_BUFFER_BYTES - TRAILER_BYTES, callbacks, NULL);
	while (scanf("%" SCNu64 " %15s %" SCNu64, &cycles, call, &value) == 3) {
		if (!has_gap())
			gap_cycles = cycles;
		make_call(call, value);
		printf("open %d, empty %d, discarded %" PRIu32 ", closed %" PRIu32 "\n",
		       barectf_packet_is_open(&ctx),
		       !barectf_packet_is_open(&ctx) || barectf_packet_is_empty(&ctx),
		       barectf_discarded_event_records_count(&ctx), barectf_packet_sequence_number(&ctx));
	}
	return fclose(stream);
}
