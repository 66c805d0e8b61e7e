#include "capture/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/scoped.h"
#include "base/time_units.h"

static s64 namespace_offset;

s64 clock_offset_of(pid_t tid)
{
	SCOPED_MEMORY char *text =
		read_file(NULL, tid ? "/proc/%d/timens_offsets" : "/proc/self/timens_offsets", tid);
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

s64 clock_realtime_offset(void)
{
	u64 now = clock_now();

	return (s64)(read_nanoseconds(CLOCK_REALTIME) - now);
}
