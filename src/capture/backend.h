/* A way to trace: it puts the targets' records into rings, which the capture drains. */
#pragma once

#include <pthread.h>

#include "abi/pacing.h"
#include "capture/capture.h"
#include "capture/merger.h"

#define BACKEND_CHECK_COUNT 3

struct backend {
	const struct backend_ops *ops;
	const struct capture_options *options;
	struct targets targets;

	struct ring_view *rings; /* all are there once the sources have started */
	size_t ring_count;
	int doorbell; /* readable once it has been rung */
	struct counters *counters;
	volatile struct pacing *pacing;
};

/* In the order of their calls. An optional one may be NULL. */
struct backend_ops {
	/* On the reader's thread. Optional: before the sources start. */
	bool (*mark_targets)(struct backend *backend, u64 time, struct buffer *batch,
			     struct error *error);
	bool (*start_source)(struct backend *backend, struct source *source, struct error *error);

	/* Optional: after they have started, and again once the rings are being emptied. */
	bool (*seize_targets)(struct backend *backend, struct command *command,
			      struct error *error);
	bool (*arm)(struct backend *backend, pthread_t drainer, struct error *error);

	/* On the drainer, which calls this first, so that the targets can see what it is doing. */
	void (*introduce_drainer)(struct backend *backend);
	void (*silence_doorbell)(struct backend *backend);

	/* After each pass; `sweeps` every few seconds. Returns false if it can trace no longer. */
	bool (*tend)(struct backend *backend, bool sweeps);

	/* Appends an ENTRY_COLD record, as whole as it can be made. Optional if there are none. */
	void (*complete_entry)(const struct merger *merger, const struct fetch_program *program,
			       const struct entry_record *entry, struct buffer *batch);

	/* Appends the losses that no thread will report. The stream is complete up to `time`. */
	void (*take_losses)(struct backend *backend, u64 time, bool sweeps, bool last,
			    struct buffer *batch);

	/* Each returns false if more may be missing than the stream counts. Optional. */
	bool (*checks[BACKEND_CHECK_COUNT])(struct backend *backend, struct error *error);

	/*
	 * If targets run on, and detaching would lose their events: returns when the stream ends.
	 * Appends the running calls that it lacks, being complete up to `time`. Optional.
	 */
	u64 (*cut_off)(struct backend *backend, u64 time, struct buffer *batch);

	/* Once this returns, nothing more is written to the rings. */
	void (*detach)(struct backend *backend);

	/* On the reader's thread again. */
	void (*give_totals)(struct backend *backend, totals_function *take,
			    void *context);				   /* optional */
	bool (*check_pokes)(struct backend *backend, struct error *error); /* likewise */
	void (*close)(struct backend *backend);
};

/* These keep `options`. If the kernel will not have the BPF programs, `obstacle` says why. */
struct backend *bpf_backend_open(const struct capture_options *options, struct obstacle *obstacle,
				 struct error *error);
struct backend *ptrace_backend_open(const struct capture_options *options, struct error *error);
