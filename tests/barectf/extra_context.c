struct stream;
static void open_with_context(struct stream *stream);

#define OPEN_FIRST open_with_context
#define PACKET_BYTES 512
#define MAX_FULL_EVENTS 60
#include "driver.h"

static void open_with_context(struct stream *stream)
{
	static const uint16_t loads[] = {1000, 2000, 3000, 4000};
	const int core = random_below(4);
	const char *task = &"housekeeping"[random_below(12)];
	const int length = random_below(5);
	char *out = stream->context_fields;

	barectf_first_open_packet(&stream->ctx.first, core, task, length, loads);

	out += sprintf(out, "core=%d\ttask=\"%s\"\t_loads_len=%d\tloads=[", core, task, length);
	for (int i = 0; i < length; i++)
		out += sprintf(out, "%s [%d] = %d", i > 0 ? "," : "", i, loads[i]);
	sprintf(out, " ]\t");
}
