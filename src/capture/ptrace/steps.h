/* What a source does under ptrace. */
#pragma once

#include "capture/source.h"

/* A thread that the tracer has stopped. */
struct stop {
	const struct task_record *task;	 /* of the kind that happened: a call's entry, exec, ... */
	const struct entry_record *call; /* for a call's entry or exit */
	s64 result;
	ssize_t record; /* the offset of its record, which is the last; -1 if it has none */
};

/* The tracer closes all others. */
struct tracer_descriptors {
	int *all; /* the first is the doorbell, an eventfd that wakes the drainer */
	size_t count;
};

struct ptrace_steps {
	/* Before the tracer's process is forked. It appends the descriptors that `watch` needs. */
	bool (*start)(struct source *source, struct tracer_descriptors *kept, struct error *error);

	/*
	 * In that process: may lengthen the stop's record, and append others. It sees the calls
	 * that are selected or that it wants.
	 */
	void (*watch)(struct source *source, const struct stop *stop, struct buffer *records);
	bool (*wants_call)(struct source *source, u32 abi, u32 slot);
};
