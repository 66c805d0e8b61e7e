#include "capture/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/time_units.h"

static s64 namespace_offset;

s64 clock_offset_of(pid_t tid)
{
	char path[64], line[128], *rest;
	s64 offset = 0;

	snprintf(path, sizeof(path), "/proc/%d/timens_offsets", tid);

	FILE *file = fopen(tid ? path : "/proc/self/timens_offsets", "re");

	if (!file)
		return 0;
	if (fgets(line, sizeof(line), file) && !strncmp(line, "monotonic", strlen("monotonic"))) {
		offset = strtoll(line + strlen("monotonic"), &rest, 10) * (s64)NS_PER_SECOND;
		offset += strtoll(rest, NULL, 10);
	}
	fclose(file);
	return offset;
}

static void read_namespace_offset(void)
{
	namespace_offset = clock_offset_of(0);
}

static u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

u64 clock_now(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_namespace_offset);
	return read_clock(CLOCK_MONOTONIC) - namespace_offset;
}

s64 clock_realtime_offset(void)
{
	u64 now = clock_now();

	return (s64)(read_clock(CLOCK_REALTIME) - now);
}
