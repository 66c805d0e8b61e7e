/* Follows all paths through a subprogram, to find the marks at which a pass begins. */
#pragma once

#include "symbol/places/passes.h"

/* What a node does to a pass: it may start one or be part of one, or show that it is over. */
struct mark {
	struct flow_node *node;
	const struct step *step;
	bool ends;
	bool has_effect;
	bool is_first; /* on some path */
	bool is_dropped;
};

struct pass_search {
	struct steps *steps;
	struct flow *flow;
	int line;
	struct mark *marks; /* by address */
	size_t count;
	size_t *firsts;	   /* for each node, where its marks start, plus 1 */
	uint8_t *arrivals; /* for each edge, a bit for outside a pass and one for inside */
	bool *restarts;	   /* for each node: whatever came before, a new pass begins from here */
	struct passes passes;
};

static inline size_t index_of(const struct pass_search *search, const struct flow_node *node)
{
	return node - search->flow->nodes;
}

/* They must come by address. */
void add_mark(struct pass_search *search, struct mark mark);

/* Code that only an exception leads to counts `with_handlers`, or if there is no other. */
void find_firsts(struct pass_search *search, bool with_handlers);

/* Makes the passes of those marks. */
void add_first_passes(struct pass_search *search);
