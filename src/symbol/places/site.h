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
	bool ifunc;  /* the address is that of an IFUNC's resolver, not of the code that is meant */

	/* A hit that directly follows one of these, taken, is not a new call. */
	struct back_jump *back_jumps;
	size_t back_jump_count;
};

/* Why a probe's hits may be more or fewer than the calls, or than the runs of its line. */
enum doubt_kind {
	DOUBT_MISSING,	 /* a copy of the function has no code for the line */
	DOUBT_BYPASSED,	 /* some path through the source's place does not pass a site */
	DOUBT_SHARED,	 /* paths through another line pass one */
	DOUBT_MOVED,	 /* to where its values are needed, or to before a test */
	DOUBT_COPIED,	 /* so that one run may pass several sites, or several runs one */
	DOUBT_LOOP,	 /* the line's test decides a loop, which it may open or be in */
	DOUBT_NO_EFFECT, /* an inlined call whose result is known needs no code */
	DOUBT_MERGED,	 /* see merged_code.h */
	DOUBT_VANISHED,	 /* the function is said to be inlined, but no copy is left */
	DOUBT_RECURSION, /* a call by itself may be a jump */
	DOUBT_SWITCH,	 /* a row of tests may have become one jump */
	DOUBT_KIND_COUNT
};

struct doubt {
	enum doubt_kind kind;
	uint64_t address;      /* in the copy that it is about */
	const char *call_file; /* of that copy if it is inlined; else NULL */
	int call_line;
	int other_line; /* or 0 */
};

struct sites {
	struct site *items;
	size_t count;
	struct doubt *doubts;
	size_t doubt_count;
};

/* A site at a known address, such as a USDT probe's or that of an IFUNC's implementation. */
struct site site_at(struct binary *binary, uint64_t address);
void site_free(struct site *site);

/* The innermost, inlined or not; or NULL. */
Dwarf_Die *site_function(const struct site *site);

/* Of the sites at one address, the one with the lowest is passed first: a caller before its callee.
 */
uint64_t site_order(const struct site *site);
