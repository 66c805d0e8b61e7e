/* What a perf.data lets one tell of its processes' owners and starts, as it records neither. */
#pragma once

#include "file/input.h"
#include "file/perf/perf_header.h"
#include "stack/jit_names.h"

/* `time` is that of the process's fork or first execve, by perf's clock; or 0. */
struct jit_writer perf_jit_writer(const struct perf_header *header, const struct input_file *file,
				  u64 time);
