/* The BPF back end: loads the kernel programs, and maps the memory that they share. */
#pragma once

#include "capture/capture.h"
#include "capture/hooks.h"
#include "capture/merger.h"

struct kernel {
	struct trace_bpf *skeleton;
	struct hooks *hooks;
	struct ring_view *rings;
	size_t ring_count;
	u8 *threads; /* enum thread_flags, by thread_index() */
	struct counters *counters;
	int doorbell; /* readable once it has been rung */

	struct mapping *mappings;
	size_t mapping_count;
	struct ring_buffer *doorbell_reader;
};

bool kernel_open(struct kernel *kernel, const struct capture_options *options, struct error *error);
void kernel_close(struct kernel *kernel);

void kernel_silence_doorbell(struct kernel *kernel);

/* Appends records of the losses that no thread will report; only dead threads' unless `all`. */
void kernel_take_losses(struct kernel *kernel, bool all, u64 time, struct buffer *batch);

void kernel_add_totals(const struct kernel *kernel, struct call_totals *totals);
