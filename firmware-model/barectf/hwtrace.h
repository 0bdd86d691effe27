/*
 * A platform for barectf's generated tracer that `hwtrace capture` reads with no options.
 *
 * Tracing only ever writes to memory. hwtrace_poll() does the rest: it closes packets that have
 * waited, cuts their padding off, adds the CRC, repeats the metadata, and feeds the link.
 *
 *     HWTRACE_DEFINE_STREAM(app, 256, 4);
 *
 *     hwtrace_init(&timeouts);
 *     hwtrace_add_stream(&app_stream);
 *     HWTRACE(app, sample, channel, level);    from anywhere
 *     hwtrace_poll();                          from the main loop, or a timer
 *
 * The configuration includes hwtrace-trace.yaml and hwtrace-stream.yaml, and keeps barectf's default
 * prefix. No field may be aligned to more than 64 bits.
 */

#ifndef HWTRACE_H
#define HWTRACE_H

#include <stddef.h>
#include <stdint.h>

#include "barectf.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What the firmware supplies ---- */

/*
 * Takes as many of the bytes as the link has room for, and returns how many. They do not outlast the
 * call. Only hwtrace_poll() and hwtrace_finish() call it, outside the critical section; so it may
 * wait, if their caller may.
 */
size_t hwtrace_port_write(const uint8_t *bytes, size_t count);

/*
 * The time in cycles of the clock `cpu`. It must never step back. Each poll calls it, always in the
 * critical section, so it can widen a counter that wraps.
 */
uint64_t hwtrace_port_clock(void);

/* A critical section, which must nest: unlocking restores the state that locking returned. */
uint32_t hwtrace_port_lock(void);
void hwtrace_port_unlock(uint32_t state);

/* ---- Setting up ---- */

struct hwtrace_timeouts {
	/* An event or a discard is sent within this time, while the link keeps up. */
	uint64_t flush_cycles;
	/* A stream that is silent for this long sends an empty packet, so quiet differs from dead. */
	uint64_t idle_cycles;
	/* The metadata is sent first, and then this often, for a host that joins late. */
	uint64_t announce_cycles;
};

/*
 * Defines the stream that the configuration calls `name`, as `name_stream`, with a queue of
 * `packets` packets of up to `packet_bytes` each. Two or more let tracing go on while one is sent.
 */
#define HWTRACE_DEFINE_STREAM(name, packet_bytes, packets)                                         \
	HWTRACE_DEFINE_STREAM_WITH_CONTEXT(name, packet_bytes, packets,                            \
					   barectf_##name##_open_packet(&name##_ctx))

/* The same for a stream with extra packet context members. `open` opens a packet of `name_ctx`. */
#define HWTRACE_DEFINE_STREAM_WITH_CONTEXT(name, packet_bytes, packets, open)                      \
	HWTRACE_DECLARE_STREAM(name);                                                              \
	struct barectf_##name##_ctx name##_ctx;                                                    \
	static uint8_t name##_queue[(packets) * HWTRACE_PLACE_BYTES(packet_bytes)];                \
	static void name##_open(void) { open; }                                                    \
	static void name##_close(void) { barectf_##name##_close_packet(&name##_ctx); }             \
	static const struct hwtrace_class name##_class = {                                         \
		&name##_ctx.parent, name##_open, name##_close, name##_queue, packet_bytes, packets \
	};                                                                                         \
	struct hwtrace_stream name##_stream = { &name##_class, NULL, { 0 } };                      \
	typedef char name##_needs_a_packet_of_at_least_64_bytes                                    \
		[(packet_bytes) >= 64 && (packets) >= 1 ? 1 : -1]

/* Lets another file trace to the stream. */
#define HWTRACE_DECLARE_STREAM(name)                                                               \
	extern struct barectf_##name##_ctx name##_ctx;                                             \
	extern struct hwtrace_stream name##_stream

struct hwtrace_stream;

/* Call it once, before the first poll. It keeps the pointer. */
void hwtrace_init(const struct hwtrace_timeouts *timeouts);

/*
 * Starts a stream; call it once for each. Returns 0 if its configuration lacks hwtrace-trace.yaml or
 * hwtrace-stream.yaml, or overrides their packet layout. The stream then sends nothing.
 */
int hwtrace_add_stream(struct hwtrace_stream *stream);

/* ---- Tracing ---- */

/*
 * Calls barectf's trace function for `event` in the critical section, where the arguments are
 * evaluated too. It never waits.
 *
 * The event is discarded and counted if the queue is full, if it is larger than a packet, if the
 * stream has not been added yet, or if this call has interrupted another on the same stream, as an
 * NMI can. In the last two cases the arguments are not evaluated.
 */
#define HWTRACE(stream, event, ...)                                                                \
	HWTRACE_GUARDED(stream, barectf_##stream##_trace_##event(&stream##_ctx, __VA_ARGS__))

/* The same for an event without fields. */
#define HWTRACE0(stream, event)                                                                    \
	HWTRACE_GUARDED(stream, barectf_##stream##_trace_##event(&stream##_ctx))

/*
 * Closes what has waited too long, and writes until the link takes no more or as much as the queues
 * hold is out. A call that has interrupted another returns at once.
 */
void hwtrace_poll(void);

/*
 * Closes every open packet, reports discards, and waits until all that was traced before the call has
 * been written. It needs no interrupt, so call it before power-off or from a fault handler.
 *
 * If it has interrupted tracing or polling, that must never resume. An event that was being written
 * is taken back and counted as discarded, and a packet that was being sent is sent again.
 */
void hwtrace_finish(void);

/* ---- What the macros need. No part of the API. ---- */

/* With the trailer's room, this takes the up to 7 bytes that barectf can write past a packet. */
#define HWTRACE_PLACE_BYTES(packet_bytes) ((packet_bytes) + 4)

#define HWTRACE_GUARDED(stream, call)                                                              \
	do {                                                                                       \
		const uint32_t hwtrace_state_ = hwtrace_port_lock();                               \
		if (hwtrace_begin_event(&stream##_stream)) {                                       \
			call;                                                                      \
			hwtrace_end_event(&stream##_stream);                                       \
		}                                                                                  \
		hwtrace_port_unlock(hwtrace_state_);                                               \
	} while (0)

struct hwtrace_class {
	struct barectf_ctx *ctx;
	void (*open)(void);
	void (*close)(void);
	uint8_t *queue;
	uint32_t packet_bytes;
	uint32_t packets;
};

struct hwtrace_stream {
	const struct hwtrace_class *class_;
	struct hwtrace_stream *next;
	struct {
		/* The time of the call under way, and when a packet last opened or closed. */
		uint64_t now_cycles;
		uint64_t changed_cycles;
		/* The queue: the place of the oldest closed packet, and how many there are. */
		uint32_t oldest;
		uint32_t queued;
		/* How many packets have left it. */
		uint32_t sent;
		/* Before the event under way: where the last one ended, and the discard count. */
		volatile uint32_t whole_bits;
		volatile uint32_t discarded_before;
		/* Events that could not reach barectf, and how many of them it has been told of. */
		volatile uint32_t missed;
		uint32_t missed_counted;
		/* The discard count in the last packet. */
		uint32_t reported;
		volatile uint8_t activity;
	} state;
};

/* Written by embed-metadata. */
extern const uint8_t hwtrace_metadata_gzip[];
extern const uint32_t hwtrace_metadata_gzip_bytes;

int hwtrace_begin_event(struct hwtrace_stream *stream);
void hwtrace_end_event(struct hwtrace_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
