#include "file/perf/perf_jit.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/process_origin.h"
#include "base/time_units.h"
#include "file/perf/perf_files.h"

/* perf's clock is not steered, and NTP steers CLOCK_MONOTONIC by at most one part in this many. */
#define DRIFT_RATIO 2000

static s64 time_of(struct statx_timestamp time)
{
	return nanoseconds_of((struct timespec){ time.tv_sec, time.tv_nsec });
}

/*
 * Counting from this boot gives too late a time if the recording is of an earlier one, and the
 * file's birth does if the file is a copy. The earlier of the two is right in either case.
 */
static s64 estimate_start(const struct statx *file, u64 time)
{
	s64 now = read_nanoseconds(CLOCK_REALTIME);
	s64 boot = now - read_nanoseconds(CLOCK_MONOTONIC);
	s64 start = (s64)(boot + time - time / DRIFT_RATIO - NS_PER_SECOND);

	if (!(file->stx_mask & STATX_MTIME))
		return start;

	s64 end = time_of(file->stx_mtime);

	/* A copy that has kept its mtime was born after that. */
	if (file->stx_mask & STATX_BTIME && time_of(file->stx_btime) <= end)
		return MIN(start, time_of(file->stx_btime));
	return start <= end ? start : 0;
}

struct jit_writer perf_jit_writer(const struct perf_header *header, const struct input_file *file,
				  u64 time)
{
	struct jit_writer writer = { .owner = geteuid(), .owner_is_guessed = true };
	bool is_local = perf_is_from_this_host(header);
	struct statx status = { 0 };

	if (file->size &&
	    !statx(file->fd, "", AT_EMPTY_PATH, STATX_UID | STATX_MTIME | STATX_BTIME, &status))
		writer.owner = status.stx_uid;
	if (is_local)
		writer.latest_start = status.stx_mask ? time_of(status.stx_mtime)
						      : read_nanoseconds(CLOCK_REALTIME);
	if (time && header->realtime_offset)
		writer.earliest_start = (s64)(time + header->realtime_offset);
	else if (time && is_local)
		writer.earliest_start = estimate_start(&status, time);
	return writer;
}
