/* Attaches a hook that is loaded: by itself, or through copies as abi/hook_copies.h explains. */
#pragma once

#include "abi/hook_copies.h"
#include "capture/bpf/perf_links.h"
#include "capture/bpf/programs.h"

#define FIRST_COPY_LIMIT 8

/* The relocated code of bpf/hook_copy.h. */
struct copy_code {
	struct instructions code;
	int map; /* that the code names for its tail call */
};

/* Of a hook on calls. */
struct backstop {
	int program;	/* or 0 */
	u64 tracepoint; /* its id in tracefs */
	struct perf_links links;
};

struct hook_links {
	const char *name;
	int program;	/* the hook, and once it has copies, the first of them */
	u32 tracepoint; /* its BTF id */
	u32 flags;	/* of the program */

	/* For a hook with copies. */
	const struct copy_code *copy_code;
	volatile struct copy_state *state;
	union copy_identity identity;
	u8 fewest;
	bool outlives_detach;	   /* its first copy does, and must then do nothing */
	struct backstop *backstop; /* or NULL */

	int callee;			    /* the map for the tail call, or 0 */
	int first_copies[FIRST_COPY_LIMIT]; /* until they are attached; or 0 */
	int links[COPY_LIMIT];
	u32 link_count;
	u64 misses_before; /* tracing began */
	u64 misses_at_end;
};

/* These two set errno if they fail. The first is slow, and may run for several hooks at once. */
bool hook_links_load(struct hook_links *links);
bool hook_links_attach(struct hook_links *links);

/* Once all hooks are attached: what is skipped counts from here on. */
void hook_links_begin(struct hook_links *links);

void hook_links_detach(struct hook_links *links);
void hook_links_free(struct hook_links *links);

/* Adds one of the copies that threads have come to need. Returns false if it adds none. */
bool hook_links_grow(struct hook_links *links);

/* How many copies lie beyond the deepest that has been needed, or COPY_LIMIT if enough do. */
u32 hook_links_spare(const struct hook_links *links);

/* Removes those that none has needed since the last time. */
void hook_links_shrink(struct hook_links *links);

/* The events that no copy took, and those whose threads are still on their way to one. */
u64 hook_links_skipped(const struct hook_links *links);
