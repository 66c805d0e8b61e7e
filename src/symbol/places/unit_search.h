/*
 * Narrows a search to the few units that can matter. A kernel has thousands, and looking through
 * their raw bytes for a reference to a name is a hundred times faster than parsing them.
 */
#pragma once

#include "symbol/elf/binary.h"

struct units {
	Dwarf_Die *items; /* the caller frees it */
	size_t count;
};

/* Those that may have an entry with one of the names, which may go on with template arguments. */
struct units units_naming(struct binary *binary, const char *const *names, size_t count);

/* Those whose line table may list the source file. */
struct units units_with_file(struct binary *binary, const char *file);
