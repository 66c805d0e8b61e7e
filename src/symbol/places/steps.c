#include "symbol/places/steps.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

static const struct step outside = { .line = LINE_OUTSIDE };

static size_t index_of(const struct steps *steps, const struct flow_node *node)
{
	return node - steps->body->flow.nodes;
}

static struct source_position position_in(const struct steps *steps, size_t index, const char *file)
{
	const struct body *body = steps->body;
	struct source_position position = body->instruction_rows[index].position;
	const struct instance *owner = body->innermost[index];
	bool has_line = position.line;

	for (; owner && owner != steps->instance; owner = body_caller(body, owner))
		position = body->nestings[owner - body->instances].call;
	if (!owner && has_line && body->code.instructions[index].control != CONTROL_PADDING)
		return (struct source_position){ .line = LINE_OUTSIDE };
	if (!owner || !position.line || !same_source_file(position.file, file) ||
	    (body->code.instructions[index].control == CONTROL_PADDING && !body->is_go))
		position.line = LINE_UNKNOWN;
	return position;
}

static void add_steps_at(struct steps *steps, size_t index, const struct row **row,
			 const char *file)
{
	struct body *body = steps->body;
	struct flow_node *node = &body->flow.nodes[index];
	struct source_position position = position_in(steps, index, file);
	const struct row *end = body->rows + body->row_count;

	steps->lines[index] = position.line;
	for (; steps->are_marks && *row < end && (*row)->address <= node->instruction->address;
	     ++*row) {
		const struct source_position *own = &(*row)->position;

		if ((*row)->address == node->instruction->address &&
		    same_source_file(own->file, file) && body_owner(body, *row) == steps->instance)
			APPEND(steps->items, steps->count,
			       ((struct step){ node, *row, own->line, own->column }));
	}
	if (position.line == LINE_OUTSIDE
		    ? instruction_decides(node->instruction)
		    : position.line > 0 && !steps->are_marks && body_has_effect(body, node))
		APPEND(steps->items, steps->count,
		       ((struct step){ node, NULL, position.line, position.column }));
}

struct search {
	struct moves *moves;
	const struct step *to;
	struct pending {
		const struct flow_edge *edge;
		bool goes_back;
	} * pending;
	size_t count;
};

static void add_move(struct search *search, const struct step *from, bool goes_back)
{
	APPEND(search->moves->items, search->moves->count,
	       ((struct move){ from, search->to, goes_back }));
}

/* Looks back from a place among the steps of a node. */
static void search_node(struct search *search, struct steps *steps, const struct flow_node *node,
			size_t end, bool before_label, bool goes_back)
{
	const struct step *last =
		end > steps->firsts[index_of(steps, node)] ? &steps->items[end - 1] : NULL;

	if (last)
		add_move(search, last, goes_back);
	else if (node == steps->body->flow.entry)
		add_move(search, &outside, goes_back);
	if (last && (before_label || !last->before_label))
		return;
	FOR_EACH_IN (edge, node) {
		if (edge->from->is_reached && edge->from->instruction &&
		    (edge->falls_through ? !last : !before_label))
			APPEND(search->pending, search->count,
			       ((struct pending){ edge, goes_back || edge->goes_back }));
	}
}

static void finish_search(struct search *search, struct steps *steps)
{
	steps->search++;
	while (search->count) {
		struct pending next = search->pending[--search->count];
		size_t index = index_of(steps, next.edge->from);

		if (steps->visits[index] != steps->search)
			search_node(search, steps, next.edge->from, steps->firsts[index + 1], false,
				    next.goes_back);
		steps->visits[index] = steps->search;
	}
	free(search->pending);
}

void add_moves_to(struct moves *moves, struct steps *steps, const struct step *to)
{
	struct search search = { moves, to };
	bool is_item = to >= steps->items && to < steps->items + steps->count;

	search_node(&search, steps, to->node,
		    is_item ? (size_t)(to - steps->items)
			    : steps->firsts[index_of(steps, to->node)],
		    to->before_label, false);
	finish_search(&search, steps);
}

struct moves all_moves(struct steps *steps)
{
	const struct flow *flow = &steps->body->flow;
	struct moves moves = { 0 };
	struct search exits = { &moves, &outside };

	FOR_EACH_STEP (step, steps) {
		if (step->node->is_reached)
			add_moves_to(&moves, steps, step);
	}
	for (size_t i = 0; i < flow->count; i++) {
		if (flow->nodes[i].leaves && flow->nodes[i].is_reached)
			search_node(&exits, steps, &flow->nodes[i], steps->firsts[i + 1], false,
				    false);
	}
	finish_search(&exits, steps);
	return moves;
}

static bool has_code_ahead(const struct steps *steps, const struct step *step)
{
	/* The code after `while` is that of its test, which has a mark of its own. */
	if (step + 1 < steps->items + steps->count && step[1].node == step->node &&
	    step[1].line == step->line && step[1].column > step->column)
		return false;
	for (const struct flow_node *node = step->node; node; node = flow_after(node)) {
		if (steps_line_at(steps, node) == step->line &&
		    steps->body->innermost[index_of(steps, node)] == steps->instance)
			return true;
	}
	return false;
}

/* What a loop holds is indented further than what comes before it. */
static bool precedes_loop(const struct steps *steps, const struct step *step)
{
	FOR_EACH_STEP (other, steps) {
		if (loop_holds(step->node, other->node) &&
		    (other->line == LINE_OUTSIDE ||
		     ((other->node != step->node || has_code_ahead(steps, other)) &&
		      other->column <= step->column)))
			return false;
	}
	return true;
}

/* The statement is the last of a block if some jump has not come through that block. */
static bool ends_block(struct steps *steps, const struct step *step)
{
	bool is_skipped = false;

	FOR_EACH_IN (edge, step->node) {
		struct moves moves = { 0 };
		struct search search = { &moves, step };

		if (edge->goes_back || !edge->from->is_reached || !edge->from->instruction)
			continue;
		APPEND(search.pending, search.count, ((struct pending){ edge }));
		finish_search(&search, steps);

		bool is_header = true, is_foreign = true;

		FOR_EACH_MOVE (move, &moves) {
			is_header &= move->from->column < step->column;
			is_foreign &= move->from->line == LINE_OUTSIDE ||
				      (move->from->line > step->line && !move->goes_back);
		}
		free(moves.items);
		if (edge->falls_through && (is_header || is_foreign))
			return false;
		is_skipped |= !edge->falls_through && (is_header || is_foreign);
	}
	return is_skipped;
}

/*
 * A statement that has no code left lies at the address of what follows. The line table does not
 * say which of the marks there come before the label, so their lines and columns have to.
 */
static void find_labels(struct steps *steps)
{
	for (size_t i = steps->count; i--;) {
		struct step *step = &steps->items[i];
		bool falls = false, jumps = false, loops = false;

		FOR_EACH_IN (edge, step->node) {
			falls |= edge->falls_through && !edge->goes_back;
			jumps |= !edge->falls_through;
			loops |= !edge->falls_through && edge->goes_back;
		}
		if (!step->mark || !jumps || !(falls || step->node == steps->body->flow.entry))
			continue;
		step->before_label =
			(i + 1 < steps->count && step[1].node == step->node &&
			 step[1].before_label) ||
			(!has_code_ahead(steps, step) &&
			 ((loops && precedes_loop(steps, step)) || ends_block(steps, step)));
	}
}

struct steps steps_of(struct body *body, const struct instance *instance, const char *file)
{
	body_analyse(body);

	size_t count = body->flow.count;
	struct steps steps = { body,
			       instance,
			       file,
			       body_has_marks(body, instance, file),
			       allocate(count, sizeof(int)),
			       .firsts = allocate(count + 1, sizeof(size_t)),
			       allocate(count, sizeof(unsigned)) };
	const struct row *row = body->rows;

	for (size_t i = 0; i < body->code.count; i++) {
		add_steps_at(&steps, i, &row, file);
		steps.firsts[i + 1] = steps.count;
	}
	steps.lines[count - 1] = LINE_UNKNOWN;
	steps.firsts[count] = steps.count;
	find_labels(&steps);
	return steps;
}

void steps_free(struct steps *steps)
{
	free(steps->lines);
	free(steps->items);
	free(steps->firsts);
	free(steps->visits);
}

int column_of(const struct steps *steps, int line)
{
	const struct body *body = steps->body;
	int column = INT32_MAX;

	FOR_EACH_STEP (step, steps) {
		if (step->line == line)
			column = MIN(column, step->column);
	}
	for (size_t i = 0; !steps->are_marks && i < body->code.count; i++) {
		if (steps->lines[i] == line && body->innermost[i] == steps->instance)
			column = MIN(column, body->instruction_rows[i].position.column);
	}
	return column;
}

int first_line_of(const struct steps *steps)
{
	int first = 0;

	FOR_EACH_STEP (step, steps) {
		if (step->line > steps->instance->declaration.line &&
		    !(step->mark && step->column == 1) && (!first || step->line < first))
			first = step->line;
	}
	return first;
}
