/* How a thread's time divides when the kernel leaves out a switch to it. */
#include "event/schedule.h"

#include <string.h>

#include "check.h"

/* A record every nanosecond: switch In, Preempted, Sleeps, Woken, call Entry or eXit. */
static struct run_times times_after(struct schedule schedule, const char *story)
{
	static const u8 kinds[] = {
		['I'] = RECORD_SWITCH_IN, ['P'] = RECORD_SWITCH_OUT, ['S'] = RECORD_SWITCH_OUT,
		['W'] = RECORD_WAKEUP,	  ['E'] = RECORD_CALL_ENTRY, ['X'] = RECORD_CALL_EXIT
	};

	for (u64 i = 0; story[i]; i++) {
		struct schedule_record record = { .task.head = { .kind = kinds[(u8)story[i]],
								 story[i] == 'S' ? SWITCH_BLOCKED
										 : 0,
								 .time = i + 1 } };

		if (strchr("EX", story[i]))
			schedule_note_running(&schedule, &record.task.head);
		else
			schedule_take(&schedule, &record.task.head);
	}
	return schedule_times(&schedule, strlen(story));
}

static bool are(struct run_times times, u64 running, u64 waiting, u64 blocked, u64 unknown)
{
	return times.in[RUN_RUNNING] == running && times.in[RUN_WAITING] == waiting &&
	       times.in[RUN_BLOCKED] == blocked && times.in[RUN_UNKNOWN] == unknown;
}

int main(void)
{
	struct schedule running = { RUN_RUNNING }, forked = { RUN_WAITING };
	struct schedule found_runnable = { RUN_WAITING, .is_guessed = true };

	CHECK(are(times_after(running, "PISWIP"), 3, 2, 1, 0));
	CHECK(are(times_after(running, "PPI"), 1, 1, 0, 1));
	CHECK(are(times_after(running, "PEX"), 2, 0, 0, 1));
	CHECK(are(times_after(running, "ESWX"), 2, 0, 1, 1));
	CHECK(are(times_after(running, "ESX"), 2, 0, 1, 0));
	CHECK(are(times_after(running, "SS"), 1, 0, 0, 1));
	CHECK(are(times_after(forked, "E"), 0, 0, 0, 1));
	CHECK(are(times_after(found_runnable, "I"), 0, 1, 0, 0));
	CHECK(are(times_after(found_runnable, "PP"), 1, 0, 0, 1));
	return 0;
}
