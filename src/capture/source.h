/*
 * Something beside system calls that feeds a capture. Its kernel programs are part of the one BPF
 * object, in sections that start with "?", so they are loaded only if it asks. Under ptrace,
 * `configure` is skipped and kernel->object is NULL. Any step may be NULL.
 */
#pragma once

#include <sys/types.h>

#include "abi/ring.h"
#include "base/buffer.h"
#include "base/error.h"

struct bpf_object;
struct kernel;
struct kernel_types;

struct targets {
	enum scope scope;
	enum follow follow;
	const char *cgroup;
	pid_t command; /* a child of spoor that has not yet called execve, or 0 */
	const pid_t *pids;
	size_t pid_count;
};

/* A thread that the ptrace back end has stopped. */
struct stop {
	const struct task_record
		*task; /* of the kind that happened: entry, exit of a call, exec, ... */
	const struct entry_record *call; /* for a call's entry or exit */
	s64 result;
	ssize_t record; /* the offset of its record, which is the last; -1 if it has none */
};

struct source {
	u8 variant; /* the least of the programs that it needs */

	bool is_busy;	       /* set by `poll`, to be called again in a millisecond */
	int tracer_descriptor; /* set by `start`: one that `watch` needs, or 0 */
	bool failed;	       /* set by `check`: what was asked for could not be done */

	/* Chooses programs, sizes maps and changes settings, before the object is loaded. */
	bool (*configure)(struct source *source, struct bpf_object *object,
			  const struct kernel_types *types, struct settings *settings,
			  struct error *error);

	/*
	 * May add rings. The targets are marked, and the command waits. Definitions that it appends
	 * to `batch` come before all events. It must be quick, as nothing empties the rings yet.
	 */
	bool (*start)(struct source *source, struct kernel *kernel, const struct targets *targets,
		      struct buffer *batch, struct error *error);

	/* Attaches what takes time. The rings are being emptied, and the command still waits. */
	bool (*arm)(struct source *source, struct kernel *kernel, const struct targets *targets,
		    struct error *error);

	/*
	 * On the thread that drains the rings, at least every 10 ms, before it merges them up to
	 * `now`. It may append definitions to `batch`, and must be quick.
	 */
	void (*poll)(struct source *source, u64 now, struct buffer *batch);

	/*
	 * On a thread of its own, from `arm` until `leave`: this CPU has gone offline or come
	 * online, and has lost its perf events and the threads that were bound to it.
	 */
	bool (*renew_cpu)(struct source *source, u32 cpu);

	/* On the thread that drains the rings, just before the hooks are detached. */
	void (*leave)(struct source *source);

	/* Likewise, before the last poll; or after any start, if the run cannot begin. */
	void (*stop)(struct source *source);

	/*
	 * Under ptrace, in the tracer's own process, which is forked after `start`: may lengthen
	 * the stop's record, and append others. It sees the calls that are selected or that it
	 * wants.
	 */
	void (*watch)(struct source *source, const struct stop *stop, struct buffer *records);
	bool (*wants_call)(struct source *source, u32 abi, u32 slot);

	/* On the reader's thread: may rewrite each batch. No private kind may remain in it. */
	void (*refine)(struct source *source, struct buffer *batch);

	/*
	 * On the thread that drains the rings, every few seconds, and a last time after `stop`.
	 * Returns false if events may be missing beyond those that the stream counts. The message
	 * goes into the stream.
	 */
	bool (*check)(struct source *source, bool last, struct error *error);

	void (*free)(struct source *source);
};
