/*
 * Finds what a perf.data names: in perf's cache of build ids, or in its place if it is unchanged.
 */
#pragma once

#include "file/input.h"
#include "file/perf/perf_header.h"
#include "symbol/elf/binary.h"
#include "symbol/kernel/kernel_symbols.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* Warns and returns NULL if it is not to be had. */
struct binary *find_binary(const char *path, const struct build_id *id,
			   const struct input_file *file);

/* Warns and returns none if they are not to be had. */
struct kernel_symbols *find_kernel_symbols(const struct perf_header *header,
					   const struct input_file *file);
