/* See hwtrace.h. The first half fills each stream's queue; the second empties it onto the link. */

#include "hwtrace.h"

#include <string.h>

/* The layout that hwtrace-trace.yaml and hwtrace-stream.yaml give a data packet, in bytes. */
enum { UUID_AT = 4, UUID_BYTES = 16, PACKET_SIZE_AT = 24, CONTENT_SIZE_AT = 28, TRAILER_BYTES = 4 };

/* A CTF 1.8 metadata packet's header. */
enum {
	METADATA_CHECKSUM_AT = 20,
	METADATA_CONTENT_SIZE_AT = 24,
	METADATA_PACKET_SIZE_AT = 28,
	METADATA_SCHEMES_AT = 32,
	METADATA_HEADER_BYTES = 37
};

/* What is being done to a stream, as a handler that no lock holds off would find it. */
enum activity { NOT_ADDED, AT_REST, WRITING_EVENT, CHANGING_PACKET };

static const struct hwtrace_timeouts *timeouts;
static struct hwtrace_stream *streams;

static uint32_t load_word(const uint8_t *at)
{
	uint32_t word;

	memcpy(&word, at, sizeof word);
	return word;
}

/* barectf writes in the processor's byte order, so we do too. */
static void store_word(uint8_t *at, uint32_t word)
{
	memcpy(at, &word, sizeof word);
}

/* ---- Filling the queue: all in the critical section ---- */

/* The packet that lies `places` after the oldest. */
static uint8_t *queue_place(const struct hwtrace_stream *stream, uint32_t places)
{
	const struct hwtrace_class *class_ = stream->class_;
	uint32_t place = stream->state.oldest + places;

	if (place >= class_->packets)
		place -= class_->packets;
	return class_->queue + place * HWTRACE_PLACE_BYTES(class_->packet_bytes);
}

static uint64_t read_clock(void *data)
{
	return ((const struct hwtrace_stream *)data)->state.now_cycles;
}

static int is_queue_full(void *data)
{
	const struct hwtrace_stream *stream = data;

	return stream->state.queued == stream->class_->packets;
}

static void open_packet(void *data)
{
	struct hwtrace_stream *stream = data;
	const uint8_t activity = stream->state.activity;

	stream->state.activity = CHANGING_PACKET;
	stream->class_->open();
	stream->state.changed_cycles = stream->state.now_cycles;
	stream->state.whole_bits = stream->class_->ctx->at;
	stream->state.activity = activity;
}

static void close_packet(void *data)
{
	struct hwtrace_stream *stream = data;
	struct barectf_ctx *ctx = stream->class_->ctx;
	uint8_t activity = stream->state.activity;

	/* An event that has filled its packet leaves with it, and can no longer be taken back. */
	if (activity == WRITING_EVENT && ctx->at != stream->state.whole_bits)
		activity = AT_REST;
	stream->state.activity = CHANGING_PACKET;
	stream->class_->close();
	/* barectf leaves the packet open while its tracing is disabled. */
	if (!barectf_packet_is_open(ctx)) {
		stream->state.changed_cycles = stream->state.now_cycles;
		stream->state.reported = ctx->events_discarded;
		stream->state.queued++;
		/* If the queue is now full, this place is not written until it has been sent. */
		barectf_packet_set_buf(ctx, queue_place(stream, stream->state.queued),
				       barectf_packet_buf_size(ctx));
	}
	stream->state.activity = activity;
}

/* Claims the stream, unless this call has interrupted another on it. */
static int begin(struct hwtrace_stream *stream)
{
	uint32_t missed;

	if (stream->state.activity != AT_REST)
		return 0;
	stream->state.activity = CHANGING_PACKET;
	stream->state.now_cycles = hwtrace_port_clock();
	missed = stream->state.missed;
	stream->class_->ctx->events_discarded += missed - stream->state.missed_counted;
	stream->state.missed_counted = missed;
	return 1;
}

static uint64_t cycles_since_change(const struct hwtrace_stream *stream)
{
	return stream->state.now_cycles - stream->state.changed_cycles;
}

int hwtrace_begin_event(struct hwtrace_stream *stream)
{
	if (!begin(stream)) {
		stream->state.missed++;
		return 0;
	}
	/* An event has 32 bits of time, which must not wrap within a packet even if polling stops. */
	if (cycles_since_change(stream) > UINT32_MAX && barectf_packet_is_open(stream->class_->ctx))
		close_packet(stream);
	stream->state.whole_bits = stream->class_->ctx->at;
	stream->state.discarded_before = stream->class_->ctx->events_discarded;
	stream->state.activity = WRITING_EVENT;
	return 1;
}

/* Ends a trace call as if its event had been discarded. */
static void take_event_back(struct hwtrace_stream *stream)
{
	struct barectf_ctx *ctx = stream->class_->ctx;

	if (barectf_packet_is_open(ctx))
		ctx->at = stream->state.whole_bits;
	ctx->events_discarded = stream->state.discarded_before + 1;
	ctx->in_tracing_section = 0;
}

void hwtrace_end_event(struct hwtrace_stream *stream)
{
	const struct barectf_ctx *ctx = stream->class_->ctx;

	/* barectf measures an event before it opens a packet, in which it may need more padding. */
	if (ctx->at > ctx->packet_size)
		take_event_back(stream);
	stream->state.activity = AT_REST;
}

/* Queues the open packet or an empty one, if that is due. It waits while others are queued. */
static void flush(struct hwtrace_stream *stream, uint64_t flush_cycles, uint64_t idle_cycles)
{
	const struct barectf_ctx *ctx = stream->class_->ctx;
	const uint32_t lock = hwtrace_port_lock();

	if (begin(stream)) {
		const int is_open = barectf_packet_is_open(ctx);
		const int has_news = is_open || ctx->events_discarded != stream->state.reported;

		if (stream->state.queued == 0 && barectf_is_tracing_enabled(ctx) &&
		    cycles_since_change(stream) >= (has_news ? flush_cycles : idle_cycles)) {
			if (!is_open)
				open_packet(stream);
			close_packet(stream);
		}
		stream->state.activity = AT_REST;
	}
	hwtrace_port_unlock(lock);
}

/* Whether a closed packet's sizes are where we look for them. */
static int has_our_layout(const struct barectf_ctx *ctx, const uint8_t *packet)
{
	return load_word(packet + PACKET_SIZE_AT) == ctx->packet_size &&
	       load_word(packet + CONTENT_SIZE_AT) == ctx->content_size;
}

int hwtrace_add_stream(struct hwtrace_stream *stream)
{
	const struct hwtrace_class *class_ = stream->class_;
	struct barectf_platform_callbacks callbacks = { 0 };
	const uint32_t lock = hwtrace_port_lock();
	int is_usable;

	callbacks.cpu_clock_get_value = read_clock;
	callbacks.is_backend_full = is_queue_full;
	callbacks.open_packet = open_packet;
	callbacks.close_packet = close_packet;
	barectf_init(class_->ctx, class_->queue, class_->packet_bytes - TRAILER_BYTES, callbacks, stream);

	/* An empty first packet tells the host of the reset, and gives discards a count to rise from. */
	stream->state.now_cycles = hwtrace_port_clock();
	open_packet(stream);
	close_packet(stream);
	is_usable = has_our_layout(class_->ctx, class_->queue);
	if (is_usable) {
		stream->next = streams;
		streams = stream;
		stream->state.activity = AT_REST;
	}
	hwtrace_port_unlock(lock);
	return is_usable;
}

/* ---- Emptying the queues: outside the critical section ---- */

static struct {
	uint64_t announced_cycles;
	/* The packet on its way is this stream's oldest, or else the metadata. */
	struct hwtrace_stream *stream;
	/* Its length, or 0 between packets, and how much has been written. */
	uint32_t packet_bytes;
	uint32_t written_bytes;
	/* The stream to look at first, so that each has its turn. */
	struct hwtrace_stream *turn;
	uint8_t metadata_header[METADATA_HEADER_BYTES];
	uint8_t has_announced;
	uint8_t is_datas_turn;
	volatile uint8_t is_polling;
} sender;

/* zlib's CRC-32, four bits at a time for the sake of a table of 64 bytes. */
static uint32_t crc32(const uint8_t *bytes, uint32_t count)
{
	static const uint32_t table[16] = {
		0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4,
		0x4db26158, 0x5005713c, 0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
		0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c,
	};
	uint32_t crc = UINT32_MAX;

	while (count-- > 0) {
		crc ^= *bytes++;
		crc = (crc >> 4) ^ table[crc & 15];
		crc = (crc >> 4) ^ table[crc & 15];
	}
	return ~crc;
}

/* Cuts a packet's padding off, adds its trailer, and returns its length. */
static uint32_t seal(uint8_t *packet)
{
	const uint32_t content_bytes = (load_word(packet + CONTENT_SIZE_AT) + 7) / 8;

	store_word(packet + PACKET_SIZE_AT, 8 * (content_bytes + TRAILER_BYTES));
	store_word(packet + content_bytes, crc32(packet, content_bytes));
	return content_bytes + TRAILER_BYTES;
}

/* barectf tells the UUID only in its packets. A queue's first place always holds one. */
static void write_metadata_header(void)
{
	/* gzip, no encryption, CRC-32; CTF 1.8. */
	static const uint8_t schemes_and_version[] = { 2, 0, 3, 1, 8 };
	const uint32_t bits = 8 * (METADATA_HEADER_BYTES + hwtrace_metadata_gzip_bytes);
	uint8_t *header = sender.metadata_header;

	store_word(header, 0x75d11d57);
	memcpy(header + UUID_AT, streams->class_->queue + UUID_AT, UUID_BYTES);
	store_word(header + METADATA_CHECKSUM_AT,
		   crc32(hwtrace_metadata_gzip, hwtrace_metadata_gzip_bytes));
	store_word(header + METADATA_CONTENT_SIZE_AT, bits);
	store_word(header + METADATA_PACKET_SIZE_AT, bits);
	memcpy(header + METADATA_SCHEMES_AT, schemes_and_version, sizeof schemes_and_version);
}

/* The next stream in turn that has a packet queued, if any. */
static struct hwtrace_stream *next_stream(void)
{
	struct hwtrace_stream *const first = sender.turn ? sender.turn : streams;
	struct hwtrace_stream *stream = first;

	while (stream->state.queued == 0) {
		stream = stream->next ? stream->next : streams;
		if (stream == first)
			return NULL;
	}
	return stream;
}

/*
 * Chooses the next packet, and returns 0 if there is none. The metadata never goes twice in a row
 * while data waits, however short its period.
 */
static int start_packet(int may_repeat_metadata)
{
	const uint32_t lock = hwtrace_port_lock();
	const uint64_t now_cycles = hwtrace_port_clock();
	struct hwtrace_stream *stream = next_stream();

	hwtrace_port_unlock(lock);
	sender.written_bytes = 0;
	if (!sender.has_announced ||
	    (may_repeat_metadata && !(stream && sender.is_datas_turn) &&
	     now_cycles - sender.announced_cycles >= timeouts->announce_cycles)) {
		if (!sender.has_announced)
			write_metadata_header();
		sender.announced_cycles = now_cycles;
		sender.stream = NULL;
		sender.packet_bytes = METADATA_HEADER_BYTES + hwtrace_metadata_gzip_bytes;
		sender.has_announced = sender.is_datas_turn = 1;
	} else if (stream) {
		sender.stream = stream;
		sender.packet_bytes = seal(queue_place(stream, 0));
		sender.turn = stream->next;
		sender.is_datas_turn = 0;
	}
	return sender.packet_bytes != 0;
}

/* Writes what the link takes of the present packet, and returns whether that was all. */
static int write_packet(void)
{
	while (sender.written_bytes < sender.packet_bytes) {
		const uint32_t at = sender.written_bytes;
		size_t count = sender.packet_bytes - at;

		if (sender.stream)
			count = hwtrace_port_write(queue_place(sender.stream, 0) + at, count);
		else if (at < METADATA_HEADER_BYTES)
			count = hwtrace_port_write(sender.metadata_header + at, METADATA_HEADER_BYTES - at);
		else
			count = hwtrace_port_write(hwtrace_metadata_gzip + (at - METADATA_HEADER_BYTES), count);
		if (count == 0)
			return 0;
		sender.written_bytes += (uint32_t)count;
	}
	return 1;
}

static void end_packet(void)
{
	struct hwtrace_stream *stream = sender.stream;
	const uint32_t lock = hwtrace_port_lock();

	sender.packet_bytes = 0;
	if (stream) {
		const uint8_t activity = stream->state.activity;

		stream->state.activity = CHANGING_PACKET;
		if (++stream->state.oldest == stream->class_->packets)
			stream->state.oldest = 0;
		stream->state.queued--;
		stream->state.sent++;
		stream->state.activity = activity;
	}
	hwtrace_port_unlock(lock);
}

/* Writes at most the queues' worth, as interrupts may fill them again. */
static void send(void)
{
	const struct hwtrace_stream *stream;
	uint32_t packets = 1;

	for (stream = streams; stream; stream = stream->next)
		packets += stream->class_->packets;
	while (packets-- > 0 && (sender.packet_bytes != 0 || start_packet(1)) && write_packet())
		end_packet();
}

/* Waits until what the stream has queued by now is out, and the link is between packets. */
static void drain(const struct hwtrace_stream *stream)
{
	const uint32_t goal = stream->state.sent + stream->state.queued;

	while (sender.packet_bytes != 0 || (stream->state.sent != goal && start_packet(0)))
		if (write_packet())
			end_packet();
}

void hwtrace_init(const struct hwtrace_timeouts *given)
{
	timeouts = given;
}

void hwtrace_poll(void)
{
	struct hwtrace_stream *stream;
	const uint32_t lock = hwtrace_port_lock();
	const int may_poll = timeouts && streams && !sender.is_polling;

	if (may_poll)
		sender.is_polling = 1;
	hwtrace_port_unlock(lock);
	if (!may_poll)
		return;
	for (stream = streams; stream; stream = stream->next)
		flush(stream, timeouts->flush_cycles, timeouts->idle_cycles);
	send();
	sender.is_polling = 0;
}

void hwtrace_finish(void)
{
	struct hwtrace_stream *stream;

	if (!streams)
		return;
	/* There is no telling how much of an interrupted write went out. */
	if (sender.is_polling)
		sender.written_bytes = 0;
	sender.is_polling = 1;
	for (stream = streams; stream; stream = stream->next) {
		if (stream->state.activity == WRITING_EVENT) {
			take_event_back(stream);
			stream->state.activity = AT_REST;
		}
		drain(stream);
		flush(stream, 0, UINT64_MAX);
		drain(stream);
	}
	sender.is_polling = 0;
}
