/* Events as strace prints them. */
#pragma once

#include "event/vcpu.h"
#include "output/stream.h"
#include "output/text/text_writer.h"
#include "query/number_set.h"

enum quiet {
	QUIET_ATTACH = 1,
	QUIET_EXIT = 2,
	QUIET_PATH_RESOLUTION = 4,
	QUIET_PERSONALITY = 8,
	QUIET_THREAD_EXECVE = 16,
};

enum clock_format {
	CLOCK_NOT_SHOWN,
	CLOCK_TIME_OF_DAY,
	CLOCK_UNIX
};

struct time_column {
	bool shown;
	unsigned int decimals;
};

struct strace_text_options {
	struct text_style style;
	unsigned int result_column;
	unsigned int quiet;
	u64 signals; /* bit n - 1: a death by signal n is shown */
	enum clock_format clock;
	unsigned int clock_decimals;
	s64 realtime_offset;
	struct time_column relative_time;
	struct time_column duration;
	bool shows_elapsed; /* of calls that have not returned */
	bool call_numbers;
	bool instruction_pointers;
	bool always_pids;
	bool bare_pids; /* without "[pid ]", also on stderr */
	bool run_times; /* of calls that did not run all along */
	bool hides_stacks;
	enum vcpu_detail vcpus;
	struct number_set dumped_reads;
	struct number_set dumped_writes;

	/* If set, each thread's lines go to the file PREFIX.TID. */
	const char *file_prefix;
	bool append;
	bool makes_empty_files; /* for threads that have no line */
};

/* Keeps pointers to both. */
struct sink *strace_text_new(const struct strace_text_options *options, struct stream *stream);
