/* One instruction at which a probe goes. */
#pragma once

#include "symbol/places/scopes.h"

/* A jump that comes back to a site within one call, as when a function begins with a loop. */
struct back_jump {
	uint64_t address;
	uint8_t condition; /* as in struct instruction */
};

struct site {
	uint64_t address;
	const struct symbol *symbol;  /* the one that covers the address, or NULL */
	const struct symbol *version; /* as in struct instance */
	const char *file;	      /* or NULL */
	int line;		      /* or 0 */
	unsigned int view; /* how many rows of the line table come before its own at this address */
	bool is_marked;	   /* by the compiler, so that the view says what has run before it */

	/* These begin in the function that was asked for, even if another is inlined just here. */
	struct scopes scopes;

	bool at_entry; /* a function's first instruction */
	bool inlined;  /* it has no frame, arguments in registers or return of its own */
	bool cloned; /* .isra, .constprop, .part: the calling convention may not be the declared one
		      */
	bool estimated; /* its hits may be more or fewer than the calls or the runs of its line */
	bool ifunc; /* the address is that of an IFUNC's resolver, not of the code that is meant */

	/* A hit that directly follows one of these, taken, is not a new call. */
	struct back_jump *back_jumps;
	size_t back_jump_count;
};

struct sites {
	struct site *items;
	size_t count;
};

/* A site at a known address, such as a USDT probe's or that of an IFUNC's implementation. */
struct site site_at(struct binary *binary, uint64_t address);
void site_free(struct site *site);

/* The innermost, inlined or not; or NULL. */
Dwarf_Die *site_function(const struct site *site);

/* Of the sites at one address, the one with the lowest is passed first: a caller before its callee.
 */
uint64_t site_order(const struct site *site);
