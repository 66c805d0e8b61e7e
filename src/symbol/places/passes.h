/*
 * Finds where each run of a line or of an inlined call begins. Optimised code scatters the
 * instructions of one pass, and copies whole passes as it peels and unrolls loops.
 */
#pragma once

#include "symbol/places/steps.h"

#define WHOLE_COPY 0 /* in place of a line */

struct pass {
	struct flow_node *node;
	const struct step *step;	  /* the mark, or the first step of the pass; or NULL */
	uint64_t count;			  /* as in struct flow_node, without the back jumps */
	const struct instruction *effect; /* the first of the pass, if it was found by that */
	struct back_jump *back_jumps;
	size_t back_jump_count;
};

struct passes {
	struct pass *items;
	size_t count;
	bool overlap;	 /* one is also passed in the middle of another */
	bool repeat;	 /* the same code comes twice on one path, as if unrolled */
	bool heads_loop; /* it cannot be told whether it runs once for a loop, or on each turn */
};

struct passes find_passes(struct steps *steps, int line);

/* From the instructions, even if there are marks. */
struct passes find_unmarked_passes(struct steps *steps, int line);
void passes_free(struct passes *passes);

/* Hands over the back jumps. */
struct site site_of_pass(struct steps *steps, struct pass *pass);
