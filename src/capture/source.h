/*
 * Something beside system calls that feeds a capture. It has a constant table of steps for each
 * caller. Any table, and any step, may be NULL. Each step goes through the sources in order.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "capture/targets.h"

struct merger;

struct source {
	const struct bpf_steps *bpf;	   /* capture/bpf/kernel.h */
	const struct ptrace_steps *ptrace; /* capture/ptrace/steps.h */
	const struct reader_steps *reader;
	const struct drainer_steps *drainer;
	void (*free)(struct source *source);

	bool is_busy;	 /* set by `poll`, to be called again in a millisecond */
	bool has_warned; /* set by `check`: the user has been told all this at once */
	bool failed;	 /* set by `check`: what was asked for could not be done */
};

/* On the thread that opens the capture and takes its records. */
struct reader_steps {
	/*
	 * After the back end's `start`. Definitions that it appends to `batch` come before all
	 * events. It must be quick, as nothing empties the rings yet.
	 */
	void (*start)(struct source *source, const struct targets *targets, struct buffer *batch);

	/* For what takes time. The rings are being emptied, and the command still waits. */
	bool (*arm)(struct source *source, struct error *error);

	/* May rewrite each batch. No private kind may remain in it. */
	void (*refine)(struct source *source, struct buffer *batch);
};

/* On the thread that drains the rings. */
struct drainer_steps {
	/*
	 * At least every 10 ms, before the rings are merged up to `now`. It may append definitions
	 * to `batch`, and must be quick.
	 */
	void (*poll)(struct source *source, u64 now, struct buffer *batch);

	/* Once the merger has advanced: may call merger_add_feed(). */
	void (*offer)(struct source *source, struct merger *merger);

	/* Before the last poll; or on the reader's thread after any start, if the run cannot begin.
	 */
	void (*stop)(struct source *source);

	/*
	 * Every few seconds, and a last time after `stop`. Returns false if events may be missing
	 * beyond those that the stream counts. The message goes into the stream.
	 */
	bool (*check)(struct source *source, bool last, struct error *error);

	/* After each merge, also the last: may append warnings, which get this time. */
	void (*warn)(struct source *source, u64 time, struct buffer *batch);
};

#define HAS_STEP(source, table, step) ((source)->table && (source)->table->step)

/* Over those of a struct capture_options that have the step. */
#define FOR_EACH_SOURCE(each, options, table, step)                       \
	for (struct source **next = (options)->sources, *(each);          \
	     next < (options)->sources + (options)->source_count; next++) \
		if ((each) = *next, HAS_STEP(each, table, step))
