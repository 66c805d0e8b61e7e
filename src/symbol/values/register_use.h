/* Which registers some code reads. That shows a function's convention where nothing else does. */
#pragma once

#include "symbol/code/machine_code.h"

struct register_use {
	register_set read;   /* before they are written, on some path */
	register_set unsure; /* those others that are still there where the search ends */
};

struct register_use register_use_from(struct binary *binary, uint64_t address, register_set wanted);

/* The registers for arguments that a function reads as it finds them. */
register_set arguments_read(struct binary *binary, uint64_t entry);

/* Among the registers that can hold a result. */
struct result_use {
	register_set proven;	/* a caller reads them, or they are written last for no other use */
	register_set ignored;	/* by every caller that was found */
	register_set unwritten; /* by the function, and it calls nothing */
	bool has_callers;
};

struct result_use result_use_of(struct binary *binary, uint64_t entry);

/* The integer and the vector register for the second half of a result. */
static inline register_set second_results(const struct arch *arch)
{
	return REGISTER_BIT(arch->call_registers->results[1]) | REGISTER_BIT(FIRST_VECTOR + 1);
}
