/* What is known of a trace beside its events. */
#pragma once

#include "abi/fetch.h"

/* perf's names for the two ends of a system call. */
enum call_forms {
	CALL_AS_NAMED = 1, /* syscalls:sys_enter_NAME */
	CALL_AS_RAW = 2,   /* raw_syscalls:sys_enter */
};

#define EXIT_FORMS_SHIFT 2 /* to the same for sys_exit */

struct trace_info {
	u64 start;	     /* the time of its first event; 0 while tracing live */
	s64 realtime_offset; /* at first; see unix_time_of() */

	/* It began and ended regardless of any thread, as with --all and --cgroup. */
	bool is_wide;
	u64 end; /* of what was read of all its threads, once that is known; else 0 */

	/* Of what is asked for; the whole trace is 0 to UINT64_MAX. */
	u64 from;
	u64 until;
	const u8 (*call_forms)[CALL_SLOTS]; /* by ABI and slot, if -e has chosen any; 0 for all */
	bool hides_lifecycle_events;	    /* -e names neither forks, execs and exits, */
	bool hides_signals;		    /* nor signals */

	/* Never NULL. The bytes are from outside. */
	const char *target; /* such as the command line */
	const char *host;
	const char *kernel;

	u64 abi; /* of the 64-bit programs there; from outside, so perhaps no enum abi */

	/* What was captured, so that nothing else is taken for zero. */
	bool has_calls;
	bool has_all_calls;
	bool has_scheduling;
	bool has_faults;
	bool holds_calls; /* each until it has proved slow, or the trace ends */

	bool from_perf;
};
