/* Finds the executables and libraries of a running process that were built with spoor/trace.h. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "abi/integers.h"
#include "base/id_map.h"

/* In order of importance. */
enum marks_found {
	MARKS_ABSENT,
	MARKS_ENABLED,
	MARKS_TAKEN,
	MARKS_OF_OTHER_VERSION,
};

#define MARKS_TAKEN_ADVICE "another spoor is reading them; end that one first"
#define MARKS_VERSION_ADVICE "it was built with a newer spoor/trace.h; update spoor"

/* Makes them ask for spoor at their next mark. `plain_files`, if given, saves a second look. */
enum marks_found enable_marks(pid_t pid, struct id_map *plain_files);

/* False once the process has ended, run another program or unloaded the library. */
bool module_uses_buffer(pid_t pid, u64 module, u64 buffer);
