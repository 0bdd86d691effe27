/*
 * Traces from the main loop and from a timer's interrupt, to one stream. Some bursts are more than
 * its queue holds. At the end it faults, in the middle of an event, and the trace shows all up to then.
 */

#include "board.h"
#include "hwtrace.h"

#define JOBS 5000
#define TICK_HZ 20000
#define UNMAPPED ((const uint8_t *)0xf0000000)

HWTRACE_DEFINE_STREAM(app, 256, 4);
/* With a stream of its own, the fault's event finds room whatever became of the other. */
HWTRACE_DEFINE_STREAM(crash, 80, 2);

static const struct hwtrace_timeouts timeouts = {
	.flush_cycles = BOARD_HZ / 100,
	.idle_cycles = BOARD_HZ / 2,
	.announce_cycles = BOARD_HZ,
};

static volatile uint32_t jobs, ticks;

void on_tick(void)
{
	HWTRACE(app, tick, ticks);
	ticks++;
}

void on_hard_fault(void)
{
	HWTRACE(crash, hard_fault, jobs, ticks);
	hwtrace_finish();
	board_reset();
}

int main(void)
{
	hwtrace_init(&timeouts);
	if (!hwtrace_add_stream(&app_stream) || !hwtrace_add_stream(&crash_stream))
		return 1;
	board_start_ticks(TICK_HZ);

	for (; jobs < JOBS; jobs++) {
		const int in_burst = jobs % 1000 >= 400 && jobs % 1000 < 500;

		HWTRACE(app, job, jobs, (uint64_t)jobs * jobs);
		if (!in_burst)
			hwtrace_poll();
	}
	HWTRACE(app, frame, 8, UNMAPPED);
	return 0;
}
