/*
 * The implementations of an IFUNC, read from its resolver's code. A process only calls the one
 * that the resolver chose there, so to probe them all is to probe the one in use.
 */
#pragma once

#include "symbol/elf/binary.h"

struct implementations {
	uint64_t *addresses; /* the caller frees them */
	size_t count;
	bool incomplete; /* it may also choose code of another file, such as the vDSO's */
};

struct implementations ifunc_implementations(struct binary *binary, uint64_t resolver);
