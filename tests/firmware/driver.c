/*
 * Runs the C platform on the host, through the scenario that its argument names. The link is its
 * standard output. At the end it prints to standard error how many events each stream was offered.
 *
 * An interrupt is a call from within a port function, or from an event's argument.
 */

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hwtrace.h"

enum { APP_PACKET_BYTES = 200 };

HWTRACE_DEFINE_STREAM(app, APP_PACKET_BYTES, 3);
HWTRACE_DEFINE_STREAM_WITH_CONTEXT(bus, 131, 1, barectf_bus_open_packet(&bus_ctx, 7));
HWTRACE_DEFINE_STREAM(odd, 128, 1);

static const struct hwtrace_timeouts timeouts = { 100, 1000, 2500 };
static const uint8_t data[APP_PACKET_BYTES];

static uint64_t cycles;
static uint32_t lock_depth, app_events, bus_events;
/* The most that one write takes, and how much more the link takes in all. */
static size_t write_bytes = SIZE_MAX, room_bytes = SIZE_MAX;
/* Each is called once, from within the next write or reading of the clock. */
static void (*during_write)(void), (*during_clock)(void);

static void fire(void (**pending)(void))
{
	void (*const handler)(void) = *pending;

	*pending = NULL;
	if (handler)
		handler();
}

size_t hwtrace_port_write(const uint8_t *bytes, size_t count)
{
	assert(lock_depth == 0);
	count = count < write_bytes ? count : write_bytes;
	count = count < room_bytes ? count : room_bytes;
	room_bytes -= fwrite(bytes, 1, count, stdout);
	fire(&during_write);
	return count;
}

uint64_t hwtrace_port_clock(void)
{
	assert(lock_depth > 0);
	fire(&during_clock);
	return cycles;
}

uint32_t hwtrace_port_lock(void) { return lock_depth++; }

void hwtrace_port_unlock(uint32_t state) { assert(--lock_depth == state); }

/* A seeded xorshift, so that every C library gives the same scenario. */
static uint32_t below(uint32_t bound)
{
	static uint32_t state = 1;

	state ^= state << 13;
	state ^= state >> 17;
	state ^= state << 5;
	return state % bound;
}

static void trace_app_with(uint32_t bytes)
{
	const uint32_t number = app_events++;

	HWTRACE(app, app, number, cycles, bytes, data, 5);
}

static void trace_app(void) { trace_app_with(0); }

static void trace_bus(void)
{
	const uint32_t number = bus_events++;

	HWTRACE(bus, bus, number, cycles, 5);
}

static void start(void)
{
	hwtrace_init(&timeouts);
	assert(hwtrace_add_stream(&app_stream) && hwtrace_add_stream(&bus_stream));
}

static void end(void)
{
	/* What a fault has interrupted never unlocks. */
	lock_depth = 0;
	room_bytes = SIZE_MAX;
	hwtrace_finish();
	fprintf(stderr, "%u %u", (unsigned)app_events, (unsigned)bus_events);
	exit(0);
}

/* A link that stalls, events of all sizes, leaps in time, and handlers that no lock holds off. */
static void rough(void)
{
	trace_app();
	hwtrace_poll();
	start();
	write_bytes = 23;
	for (int step = 0; step < 20000; step++) {
		const uint32_t choice = below(100);

		cycles += below(5);
		if (choice < 30) {
			room_bytes = below(3) ? below(400) : 0;
			hwtrace_poll();
		} else if (choice < 70)
			trace_app_with(below(30));
		else if (choice < 73)
			trace_app_with(below(sizeof data));
		else if (choice < 90)
			trace_bus();
		else if (choice < 93)
			during_clock = below(2) ? trace_app : trace_bus;
		else if (choice < 98)
			during_write = below(2) ? trace_app : hwtrace_poll;
		else if (below(4) == 0)
			cycles += (uint64_t)UINT32_MAX - 50 + below(100);
	}
	during_clock = during_write = NULL;
}

/* One event, one that no packet holds, and a poll in every cycle. */
static void quiet(void)
{
	start();
	for (; cycles < 3000; cycles++) {
		if (cycles == 10)
			trace_app();
		if (cycles == 500)
			trace_app_with(sizeof data);
		hwtrace_poll();
	}
}

static void fault_while_sending(void)
{
	start();
	hwtrace_poll();
	for (; app_events < 8; cycles++)
		trace_app();
	room_bytes = 30;
	hwtrace_poll();
	room_bytes = 10;
	during_write = end;
	hwtrace_poll();
	abort();
}

/* The fault comes as barectf returns from an event with this much data. */
static void fault_after_event_with(uint32_t bytes)
{
	start();
	hwtrace_poll();
	app_events++;
	HWTRACE_GUARDED(app, (barectf_app_trace_app(&app_ctx, 0, cycles, bytes, data, 5), end()));
}

static void fault_after_event(void) { fault_after_event_with(1); }

static void fault_after_discard(void) { fault_after_event_with(sizeof data); }

static void fault_after_full_packet(void) { fault_after_event_with(APP_PACKET_BYTES - 60 - 23); }

static void flood(void)
{
	assert(app_events < 100000);
	for (int events = 0; events < 20; events++)
		trace_app();
	during_write = flood;
}

/* An interrupt fills one stream's queue faster than the link empties it. */
static void finish_in_a_flood(void)
{
	start();
	hwtrace_poll();
	trace_bus();
	flood();
	hwtrace_poll();
	hwtrace_finish();
	during_write = NULL;
}

/* Events of about a packet's size, whose padding depends on where the one before ended. */
static void padded(void)
{
	start();
	for (uint32_t bytes = 100; bytes < 140; bytes++) {
		for (uint32_t lead = 0; lead < 8; lead++) {
			trace_app_with(lead);
			app_events++;
			HWTRACE(app, padded, 0, bytes, data);
			hwtrace_finish();
		}
	}
}

static void foreign_layout(void)
{
	assert(!hwtrace_add_stream(&odd_stream));
	start();
	HWTRACE0(odd, odd);
	HWTRACE0(app, idle);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "rough", rough },
		{ "quiet", quiet },
		{ "fault_while_sending", fault_while_sending },
		{ "fault_after_event", fault_after_event },
		{ "fault_after_discard", fault_after_discard },
		{ "fault_after_full_packet", fault_after_full_packet },
		{ "finish_in_a_flood", finish_in_a_flood },
		{ "padded", padded },
		{ "foreign_layout", foreign_layout },
	};

	for (size_t at = 0; argc == 2 && at < sizeof scenarios / sizeof *scenarios; at++) {
		if (!strcmp(argv[1], scenarios[at].name)) {
			scenarios[at].run();
			end();
		}
	}
	return 2;
}
