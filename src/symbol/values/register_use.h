/* Which registers some code reads. That shows a function's convention where nothing else does. */
#pragma once

#include "symbol/code/machine_code.h"

struct register_use {
	register_set read;   /* before they are written, on some path */
	register_set unsure; /* those others that are still there where the search ends */
};

/* Of the registers for arguments, by a function and what it calls. */
struct register_use argument_use_of(struct binary *binary, uint64_t entry);

/* Among the registers that can hold a result. */
struct result_use {
	register_set read;	/* by a caller */
	register_set ignored;	/* by every caller that was found */
	register_set left;	/* written just before a return, and not read again */
	register_set unwritten; /* by the function, and it calls nothing */
	bool has_callers;
};

struct result_use result_use_of(struct binary *binary, uint64_t entry);
