/*
 * Names the addresses of the kernel that a perf.data was recorded on. That may be another kernel,
 * or this one in another boot, where the kernel and each module lay elsewhere.
 */
#pragma once

#include "file/input.h"
#include "file/perf/perf_header.h"
#include "stack/processes.h"
#include "symbol/kernel/kernel_symbols.h"

enum symbol_source {
	SYMBOLS_IN_FOLDER, /* of perf record --kcore */
	SYMBOLS_IN_CACHE,  /* as they were when perf first met that build */
	SYMBOLS_RUNNING,
	SYMBOL_SOURCE_COUNT
};

/* The kernel itself, or a module. */
struct kernel_part {
	u64 start;
	u64 size;
	char *name; /* a module's, such as "[ext4]" */
	struct build_id id;
	bool is_in_tree; /* so it is built with the kernel */

	bool is_searched;
	const struct kernel_symbols *symbols; /* or NULL */
	u64 shift;			      /* from a recorded address to theirs */
};

/* Zeroed but for the first two members, it is empty. */
struct perf_kernel {
	const struct perf_header *header;
	const struct input_file *file;

	struct kernel_part core;
	char *anchor; /* a symbol, and where it was */
	u64 anchor_address;
	struct kernel_part *modules;
	size_t module_count;
	struct kernel_symbols *sources[SYMBOL_SOURCE_COUNT];

	/* BPF programs and trampolines. The offset of each mapping is an index of `generated`. */
	struct processes generated_ranges;
	struct kernel_symbol *generated;
	size_t generated_count;
};

void perf_kernel_free(struct perf_kernel *kernel);

void perf_kernel_map(struct perf_kernel *kernel, const struct perf_mapping *mapping);

/* Takes a PERF_RECORD_KSYMBOL. Returns false if it is damaged. */
bool perf_kernel_add_symbol(struct perf_kernel *kernel, struct cursor body);

/* Whether it is the build that runs here, as far as the file tells. */
bool perf_kernel_is_running(const struct perf_kernel *kernel);

/* Its addresses are the recorded kernel's. Where it has no name, a warning has said why. */
struct kernel_symbol perf_kernel_symbol_at(struct perf_kernel *kernel, u64 address);
