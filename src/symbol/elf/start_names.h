/*
 * Finds _start and main in a stripped x86-64 program: the first hands the second to the C library.
 */
#pragma once

#include "symbol/elf/binary.h"

/* Zeroed, it has not been looked for yet. */
struct start_names {
	bool searched;
	struct symbol start; /* these have the size 0 if they are not found */
	struct symbol main;
};

/* NULL if the address is in neither. */
const struct symbol *start_name_at(struct start_names *names, struct binary *binary,
				   uint64_t address);
