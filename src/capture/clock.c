#include "capture/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/proc_ids.h"
#include "base/scoped.h"
#include "base/time_units.h"

/* A thread can be preempted between the readings of two clocks. */
#define READING_LIMIT 8
#define TOLERATED_ERROR (2 * NS_PER_US)

static s64 namespace_offset;

s64 clock_offset_of(pid_t tid)
{
	SCOPED_MEMORY char *text = read_file(
		NULL, tid ? "/proc/%d/timens_offsets" : "/proc/self/timens_offsets", proc_id(tid));
	char *rest;
	s64 seconds = strtoll(text_after(text, "monotonic"), &rest, 10);

	return seconds * (s64)NS_PER_SECOND + strtoll(rest, NULL, 10);
}

static void read_namespace_offset(void)
{
	namespace_offset = clock_offset_of(0);
}

u64 clock_now(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_namespace_offset);
	return read_nanoseconds(CLOCK_MONOTONIC) - namespace_offset;
}

s64 clock_distance(clockid_t other)
{
	u64 least_error = UINT64_MAX;
	s64 distance = 0;

	for (int i = 0; i < READING_LIMIT && least_error > TOLERATED_ERROR; i++) {
		u64 before = clock_now();
		s64 reading = read_nanoseconds(other);
		u64 error = (clock_now() - before) / 2;

		if (error < least_error) {
			least_error = error;
			distance = reading - (s64)(before + error);
		}
	}
	return distance;
}

s64 clock_realtime_offset(void)
{
	return clock_distance(CLOCK_REALTIME);
}
