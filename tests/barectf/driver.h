/*
 * A barectf platform and a seeded workload, shared by the drivers beside this file.
 *
 * A driver defines any of the options below, then includes this. The program writes its packets to
 * the file named by its argument, and the record that src/barectf.rs describes to standard output.
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "barectf.h"

/* Every packet's size. */
#ifndef PACKET_BYTES
#define PACKET_BYTES 256
#endif

/* The most that the clock moves from one event to the next. */
#ifndef MAX_STEP_CYCLES
#define MAX_STEP_CYCLES 1000
#endif

/* The most events for which the back end stays full; 0 for one that never is. */
#ifndef MAX_FULL_EVENTS
#define MAX_FULL_EVENTS 0
#endif

/* 2 if the configuration has the stream `second` as well as `first`. */
#ifndef STREAMS
#define STREAMS 1
#endif

/* Opens a packet of `first`, and may describe its extra context in `stream->context_fields`. */
#ifndef OPEN_FIRST
#define OPEN_FIRST(stream) barectf_first_open_packet(&(stream)->ctx.first)
#endif

#define EVENTS 6000

#if STREAMS == 2
#define CALL(stream, function, ...)                                                   \
	((stream)->id == 0 ? barectf_first_##function(&(stream)->ctx.first, __VA_ARGS__) \
			   : barectf_second_##function(&(stream)->ctx.second, __VA_ARGS__))
#else
#define CALL(stream, function, ...) barectf_first_##function(&(stream)->ctx.first, __VA_ARGS__)
#endif

struct stream {
	int id;
	union {
		struct barectf_first_ctx first;
#if STREAMS == 2
		struct barectf_second_ctx second;
#endif
	} ctx;
	uint8_t buffer[PACKET_BYTES];
	char context_fields[256];
};

static FILE *link_file;
static uint64_t cycles;
static uint64_t full_for_events;

/* Marsaglia's xorshift, so that the workload is the same with any C library. */
static uint64_t random_below(uint64_t limit)
{
	static uint64_t state = 1;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state % limit;
}

static uint64_t read_clock(void *data)
{
	(void)data;
	return cycles;
}

static int is_backend_full(void *data)
{
	(void)data;
	return full_for_events > 0;
}

static void open_packet(void *data)
{
	struct stream *stream = data;

	if (stream->id == 0)
		OPEN_FIRST(stream);
#if STREAMS == 2
	else
		barectf_second_open_packet(&stream->ctx.second);
#endif
}

static void close_packet(void *data)
{
	struct stream *stream = data;

	if (stream->id == 0)
		barectf_first_close_packet(&stream->ctx.first);
#if STREAMS == 2
	else
		barectf_second_close_packet(&stream->ctx.second);
#endif
	if (fwrite(stream->buffer, PACKET_BYTES, 1, link_file) != 1)
		exit(EXIT_FAILURE);
	printf("packet\t%d\t%d\n", stream->id, PACKET_BYTES);
}

static void trace_one(struct stream *stream, uint32_t n)
{
	const uint32_t discarded = barectf_discarded_event_records_count(&stream->ctx);
	const int is_note = random_below(5) == 0;
	char fields[96];

	if (is_note) {
		const char *text = &"overflow"[random_below(8)];

		CALL(stream, trace_note, n, text);
		sprintf(fields, "text=\"%s\"", text);
	} else {
		const int delta = (int)random_below(4096) - 2048;
		const uint64_t wide = random_below(UINT64_MAX);

		CALL(stream, trace_sample, n, delta, wide);
		sprintf(fields, "delta=%d\twide=%" PRIu64, delta, wide);
	}
	if (barectf_discarded_event_records_count(&stream->ctx) == discarded)
		printf("event\t%" PRIu64 "\t%s\t%sn=%" PRIu32 "\t%s\n", cycles,
		       is_note ? "note" : "sample", stream->context_fields, n, fields);
}

/* A last packet, empty if need be, carries the final count of discards. */
static void finish(struct stream *stream)
{
	if (!barectf_packet_is_open(&stream->ctx))
		open_packet(stream);
	close_packet(stream);
	printf("discarded\t%d\t%" PRIu32 "\n", stream->id,
	       barectf_discarded_event_records_count(&stream->ctx));
}

int main(int argc, char **argv)
{
	static struct stream streams[STREAMS];
	const struct barectf_platform_callbacks callbacks = {
		.cpu_clock_get_value = read_clock,
		.is_backend_full = is_backend_full,
		.open_packet = open_packet,
		.close_packet = close_packet,
	};

	if (argc != 2 || !(link_file = fopen(argv[1], "wb")))
		return EXIT_FAILURE;
	for (int id = 0; id < STREAMS; id++) {
		streams[id].id = id;
		barectf_init(&streams[id].ctx, streams[id].buffer, PACKET_BYTES, callbacks, &streams[id]);
		open_packet(&streams[id]);
	}
	for (uint32_t n = 0; n < EVENTS; n++) {
		cycles += 1 + random_below(MAX_STEP_CYCLES);
		if (n % 100 == 50)
			full_for_events = random_below(MAX_FULL_EVENTS + 1);
		else if (full_for_events > 0)
			full_for_events--;
		trace_one(&streams[random_below(STREAMS)], n);
	}
	for (int id = 0; id < STREAMS; id++)
		finish(&streams[id]);
	return fclose(link_file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
