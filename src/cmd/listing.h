/* The kinds of spoor list that have files of their own. Each prints to stdout. */
#pragma once

#include <sys/types.h>

#include "abi/machine.h"
#include "base/error.h"

struct listing {
	bool (*list)(const struct listing *listing, struct error *error);
	const char *glob;   /* or NULL */
	const char *binary; /* -x, or NULL */
	pid_t pid;	    /* -p, or 0 */
	u32 abi;
};

bool list_tracepoints(const struct listing *listing, struct error *error);
bool list_sdt(const struct listing *listing, struct error *error);
