#include "symbol/places/pass_search.h"

#include <string.h>

#include "base/memory.h"
#include "base/scoped.h"

void add_mark(struct pass_search *search, struct mark mark)
{
	APPEND(search->marks, search->count, mark);
	if (!search->firsts[index_of(search, mark.node)])
		search->firsts[index_of(search, mark.node)] = search->count;
}

/* Goes through a node's marks as far as `last`. Returns whether it is then inside a pass. */
static bool pass_marks(struct pass_search *search, const struct flow_node *node, bool falls,
		       bool inside, const struct mark *last)
{
	inside &= !search->restarts[index_of(search, node)];
	for (size_t i = search->firsts[index_of(search, node)] - 1;
	     i < search->count && search->marks[i].node == node; i++) {
		struct mark *mark = &search->marks[i];
		bool is_skipped =
			mark->is_dropped || (!falls && mark->step && mark->step->before_label);

		if (mark == last)
			return inside || is_skipped;
		if (is_skipped)
			continue;
		mark->is_first |= !inside && !mark->ends;
		inside = !mark->ends;
	}
	return inside;
}

static void follow(struct pass_search *search, const struct flow_node *node)
{
	SCOPED_MEMORY struct arrival {
		const struct flow_edge *edge;
		bool inside;
	} *pending = NULL;
	size_t count = 0;

	for (bool inside = pass_marks(search, node, true, false, NULL);;) {
		FOR_EACH_OUT (edge, node) {
			uint8_t *seen = &search->arrivals[edge - search->flow->edges];

			if (!(*seen >> inside & 1))
				APPEND(pending, count, ((struct arrival){ edge, inside }));
			*seen |= 1 << inside;
		}
		if (!count--)
			return;
		node = pending[count].edge->to;
		inside = pass_marks(search, node, pending[count].edge->falls_through,
				    pending[count].inside, NULL);
	}
}

static bool has_first(const struct pass_search *search)
{
	for (size_t i = 0; i < search->count; i++) {
		if (search->marks[i].is_first)
			return true;
	}
	return false;
}

void find_firsts(struct pass_search *search, bool with_handlers)
{
	struct flow *flow = search->flow;

	memset(search->arrivals, 0, flow->edge_count);
	for (size_t i = 0; i < search->count; i++)
		search->marks[i].is_first = false;
	if (flow->entry)
		follow(search, flow->entry);
	if (!with_handlers && has_first(search))
		return;
	for (struct flow_node *node = flow->nodes; node->instruction; node++) {
		if (!node->in && node != flow->entry &&
		    node->instruction->control != CONTROL_PADDING)
			follow(search, node);
	}
}

enum {
	ARRIVES_FIRST = 1,
	ARRIVES_WITHIN = 2
};

static int arrival_at(struct pass_search *search, const struct mark *mark,
		      const struct flow_edge *edge)
{
	int arrival = 0;

	for (int inside = 0; search->steps->body->is_optimised && inside < 2; inside++) {
		if (search->arrivals[edge - search->flow->edges] >> inside & 1)
			arrival |= pass_marks(search, mark->node, edge->falls_through, inside, mark)
					   ? ARRIVES_WITHIN
					   : ARRIVES_FIRST;
	}
	return arrival;
}

/* A loop may be entered by a jump to its test. That jump changes nothing, and can be the site. */
static bool is_only_jumped_to(struct pass_search *search, const struct mark *mark)
{
	bool is_passed_again = false;

	FOR_EACH_IN (edge, mark->node) {
		int arrival = arrival_at(search, mark, edge);

		is_passed_again |= arrival == ARRIVES_WITHIN;
		if (arrival & ARRIVES_FIRST &&
		    (arrival != ARRIVES_FIRST || !edge->from->instruction ||
		     edge->from->instruction->control != CONTROL_JUMP))
			return false;
	}
	return is_passed_again && mark->node->is_reached && mark->node != search->flow->entry;
}

/* A hit that comes within a pass is left out if it comes by a jump, which can be probed too. */
static void add_pass(struct pass_search *search, const struct mark *mark)
{
	const struct instruction *effect = mark->has_effect ? mark->node->instruction : NULL;
	struct pass pass = { mark->node, mark->step, mark->node->count, effect };

	if (is_only_jumped_to(search, mark)) {
		FOR_EACH_IN (edge, mark->node) {
			if (arrival_at(search, mark, edge) == ARRIVES_FIRST)
				APPEND(search->passes.items, search->passes.count,
				       ((struct pass){ edge->from, mark->step, edge->count,
						       effect }));
		}
		return;
	}
	FOR_EACH_IN (edge, mark->node) {
		const struct instruction *jump = edge->from->instruction;
		int arrival = arrival_at(search, mark, edge);

		if (!(arrival & ARRIVES_WITHIN))
			continue;
		if (arrival != ARRIVES_WITHIN || edge->falls_through || !jump || !jump->target ||
		    jump->condition < 0) {
			search->passes.overlap = true;
			continue;
		}
		pass.count -= edge->count;
		APPEND(pass.back_jumps, pass.back_jump_count,
		       ((struct back_jump){ jump->address, jump->condition }));
	}
	APPEND(search->passes.items, search->passes.count, pass);
}

void add_first_passes(struct pass_search *search)
{
	for (size_t i = 0; i < search->count; i++) {
		if (search->marks[i].is_first)
			add_pass(search, &search->marks[i]);
	}
	/* No known path leads to a nop that is all the code of a case. */
	for (size_t i = 0; i < search->count && !search->passes.count; i++) {
		if (!search->marks[i].ends)
			add_pass(search, &search->marks[i]);
	}
}
