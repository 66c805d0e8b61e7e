/* Changes what a stopped thread's call does: its memory, its result, and when it goes on. */
#pragma once

#include "capture/injection.h"

struct tracer;
struct tracee;

/* A thread's part. */
struct tampering {
	u64 (*counts)[CALL_SLOTS];	   /* for each ABI; allocated when first needed */
	const struct injection *injection; /* into the call that it is in, or NULL */
	u8 return_flags;		   /* what has been done to that call */
	bool is_at_entry;
};

/* For a selected call. Returns true if it has changed the thread's memory. */
bool tamper_with_entry(struct tracer *tracer, struct tracee *tracee);

/* As the thread leaves its stop, after any delay. Returns the signal to send it, or 0. */
int tamper_on_resuming(struct tracee *tracee);

/* Returns the enum return_flags for the call's record. */
u8 tamper_with_exit(struct tracer *tracer, struct tracee *tracee, s64 *result);
