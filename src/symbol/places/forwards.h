/*
 * One version of a symbol often passes its calls on to another: realpath@GLIBC_2.2.5 checks an
 * argument, and jumps to realpath@@GLIBC_2.3. A probe on both must count that as one call.
 */
#pragma once

#include "symbol/places/site.h"

struct forward {
	uint64_t address; /* of the call or the jump */
	int condition;	  /* as in struct instruction */
	bool is_call;
	size_t site; /* the index of the one that it leads to */
};

struct forwards {
	struct forward *items; /* the caller frees them */
	size_t count;
};

struct forwards forwards_among(struct binary *binary, const struct site *sites, size_t count);
bool forwards_lead_to(const struct forwards *forwards, size_t site);
bool forwards_leave_at(const struct forwards *forwards, uint64_t address);
