/* One attempt of flow.h to find a path, and the part of it that goes forwards. */
#pragma once

#include "base/hash_map.h"
#include "symbol/unwind/function_bounds.h"
#include "symbol/unwind/path.h"

/* Each allows the steps of those before it. */
enum leniency {
	CROSS_PLAIN_CALLS,     /* nothing else leads to the next instruction */
	CROSS_RETURNING_CALLS, /* the callee has a path to a return */
	CROSS_CALLS_INTO_LOOPS,
	LENIENCY_COUNT
};

/* That a function begins at an instruction which is not known to be an entry. */
enum likelihood {
	UNLIKELY,
	POSSIBLE, /* it follows a call */
	LIKELY,	  /* its address is taken, or nothing runs into it */
};

/* An instruction from which the address can be reached. */
struct source {
	uint64_t address;
	size_t next; /* the index of the one after it */
	enum likelihood as_entry;
};

struct search {
	struct binary *binary;
	const struct arch *arch;
	const struct code_index *index;
	enum leniency leniency;
	int budget;
	bool is_return; /* the address is that of a call */
	bool in_probe_loop;
	bool wants_entry;  /* a return will not do */
	bool wants_return; /* a tail call will not do */
	uint16_t popped;   /* by the return that was found */

	struct hash_map followed; /* forwards */
	struct hash_map reached;  /* backwards */
	struct source *sources;	  /* the first is the address itself */
	size_t source_count;
};

/* Returns false too if the budget is spent. */
bool search_decode(struct search *search, uint64_t address, struct micro_ops *ops);

/* Returns whether the address is new. */
bool search_visit(struct hash_map *seen, uint64_t address);

void search_free(struct search *search);

/* Whether the next instruction may be taken to follow it. */
bool search_runs_on(const struct search *search, const struct instruction *instruction);

/* As path_run(), with what is known of a callee. */
void search_run(const struct search *search, struct path *path, const struct micro_ops *ops,
		uint64_t next);

/* The callee has changed registers, but has popped nothing yet. */
void search_stop_in_call(const struct search *search, struct path *path,
			 const struct micro_ops *call);

/* Looks for a path from the address to a return or a tail call. */
bool search_forward(struct search *search, uint64_t address, struct caller *caller);
