/* Finds the executables and libraries of a running process that were built with spoor/trace.h. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "abi/integers.h"
#include "base/hash_map.h"
#include "capture/images/image.h"

/* In order of importance. */
enum marks_found {
	MARKS_ABSENT,
	MARKS_ENABLED,
	MARKS_TAKEN,
	MARKS_TOO_LARGE,
	MARKS_OF_OTHER_VERSION,
};

/* Why marks are missing, for what follows MARKS_ENABLED. */
const char *marks_advice(enum marks_found found);

/* Makes the module at that address ask for spoor at its next mark. */
enum marks_found enable_module(pid_t tid, u64 address);

/* The same for all that a process has. `plain_files` saves a second look. */
enum marks_found enable_marks(const struct process_images *process, struct hash_map *plain_files);

/* Whether a process has these bytes at that address; `guess` if it may not be read. */
bool process_has_bytes(pid_t pid, u64 address, u64 bytes, bool guess);
