#include "symbol/places/passes.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/places/pass_search.h"

static bool is_own_line(const struct pass_search *search, int line)
{
	return search->line == WHOLE_COPY ? line > 0 : line == search->line;
}

static bool is_own(const struct pass_search *search, const struct flow_node *node)
{
	return is_own_line(search, steps_line_at(search->steps, node));
}

static bool is_earlier(const struct pass_search *search, int line)
{
	return line == LINE_OUTSIDE || (line > 0 && line < search->line);
}

struct loop_facts {
	bool has_earlier;
	bool is_decided; /* by a branch of the line */
	bool is_written; /* on the line, and not in a function that is inlined there */
	int last_line;
	int own_column;	  /* the least */
	int later_column; /* likewise */
};

static bool decides_loop(const struct flow_node *head, const struct flow_node *node)
{
	FOR_EACH_OUT (edge, node) {
		if (node->instruction->control == CONTROL_BRANCH && edge->count &&
		    (edge->to == head || !loop_holds(head, edge->to)))
			return true;
	}
	return false;
}

static struct loop_facts facts_of_loop(const struct pass_search *search,
				       const struct flow_node *head)
{
	struct loop_facts facts = { .own_column = INT32_MAX, .later_column = INT32_MAX };

	FOR_EACH_STEP (step, search->steps) {
		if (!loop_holds(head, step->node) || (step->node == head && step->before_label))
			continue;
		facts.has_earlier |= is_earlier(search, step->line);
		facts.last_line = MAX(facts.last_line, step->line);
		if (is_own_line(search, step->line))
			facts.own_column = MIN(facts.own_column, step->column);
		else
			facts.later_column = MIN(facts.later_column, step->column);
	}
	for (const struct flow_node *node = search->flow->nodes; node->instruction; node++) {
		if (!is_own(search, node) || !loop_holds(head, node) || !decides_loop(head, node))
			continue;
		facts.is_decided = true;
		facts.is_written |= search->steps->body->innermost[index_of(search, node)] ==
				    search->steps->instance;
	}
	return facts;
}

/* Returns the heads of the loops that hold some of the line. The caller frees them. */
static struct flow_node **loops_around(const struct pass_search *search, size_t *count)
{
	SCOPED_MEMORY bool *seen = allocate(search->flow->count, sizeof(bool));
	const struct steps *steps = search->steps;
	struct flow_node **heads = NULL;

	for (size_t i = 0; i < search->flow->count; i++) {
		bool has_own = is_own(search, &search->flow->nodes[i]);

		for (size_t j = steps->firsts[i]; j < steps->firsts[i + 1]; j++)
			has_own |= is_own_line(search, steps->items[j].line);
		for (struct flow_node *head = search->flow->nodes[i].loop;
		     has_own && head && !seen[index_of(search, head)]; head = head->outer) {
			seen[index_of(search, head)] = true;
			APPEND(heads, *count, head);
		}
	}
	return heads;
}

/* The last line of the loop that the line opens, or 0. */
static int end_of_own_loop(struct pass_search *search, int column)
{
	size_t count = 0;
	SCOPED_MEMORY struct flow_node **heads = loops_around(search, &count);
	int end = 0;

	for (size_t i = 0; i < count; i++) {
		struct loop_facts facts = facts_of_loop(search, heads[i]);

		if (facts.has_earlier || facts.own_column == INT32_MAX ||
		    facts.own_column == facts.later_column)
			continue;
		if (facts.own_column > facts.later_column || facts.own_column > column ||
		    facts.later_column == INT32_MAX)
			end = MAX(end, facts.last_line);
		else
			search->passes.heads_loop |= facts.is_decided;
	}
	return end;
}

/*
 * Takes the line's first statement; those of one macro all have its position. The compiler often
 * drops that of a loop, so there it takes whichever comes first.
 */
static void mark_statements(struct pass_search *search)
{
	int column = INT32_MAX;

	FOR_EACH_STEP (step, search->steps) {
		if (step->line == search->line)
			column = MIN(column, step->column);
	}

	int end = end_of_own_loop(search, column);

	FOR_EACH_STEP (step, search->steps) {
		bool is_own = step->line == search->line && (end || step->column == column);

		if (is_own || step->line < search->line || step->line > end)
			add_mark(search, (struct mark){ step->node, step, !is_own });
	}
	find_firsts(search, true);
}

static bool has_code_before(const struct pass_search *search, const struct flow_node *head)
{
	for (const struct flow_node *node = search->flow->nodes; node->instruction; node++) {
		if (is_own(search, node) && !loop_holds(head, node) && node->count)
			return true;
	}
	return false;
}

/* Each turn of another's loop is a new pass. Returns whether the line has a loop of its own. */
static bool restart_at_loops(struct pass_search *search)
{
	size_t count = 0;
	SCOPED_MEMORY struct flow_node **heads = loops_around(search, &count);
	bool has_loop = false;

	for (size_t i = 0; i < count; i++) {
		struct loop_facts facts = facts_of_loop(search, heads[i]);
		bool opens = !facts.has_earlier && facts.is_decided;
		bool is_own = opens && (facts.later_column == INT32_MAX ||
					has_code_before(search, heads[i]));

		search->restarts[index_of(search, heads[i])] = !is_own;
		search->passes.heads_loop |=
			opens && search->line != WHOLE_COPY &&
			(facts.is_written || !is_own || facts.later_column != INT32_MAX) &&
			!(is_own && search->steps->body->is_go);
		has_loop |= is_own;
	}
	return has_loop;
}

static const struct source_position *position_at(const struct pass_search *search, size_t index)
{
	return &search->steps->body->instruction_rows[index].position;
}

static bool has_position_between(const struct pass_search *search, size_t index, size_t start,
				 size_t end)
{
	for (size_t i = start; i < MIN(end, search->flow->count - 1); i++) {
		if (same_position(position_at(search, i), position_at(search, index)))
			return true;
	}
	return false;
}

/* Whether most of what is between two instructions is also before the first, or after the second.
 */
static bool others_repeat(const struct pass_search *search, size_t first, size_t second)
{
	size_t reach = second - first + 1, rows = 0, repeated = 0;

	for (size_t i = first + 1; i < second; i++) {
		const struct source_position *position = position_at(search, i);

		if (!position->line || same_position(position, position_at(search, i - 1)) ||
		    (search->line != WHOLE_COPY && is_own(search, &search->flow->nodes[i])) ||
		    same_position(position, position_at(search, first)))
			continue;
		rows++;
		repeated += has_position_between(search, i, first - MIN(first, reach), first) ||
			    has_position_between(search, i, second + 1, second + reach + 1);
	}
	return rows && 4 * repeated >= 3 * rows;
}

/* An unrolled loop repeats the first instruction of a pass, and what lies around it. */
static void restart_at_copies(struct pass_search *search)
{
	struct mark *end = search->marks + search->count;

	for (struct mark *first = search->marks; first < end; first++) {
		size_t own = index_of(search, first->node);

		for (struct mark *copy = first + 1; first->is_first && copy < end; copy++) {
			size_t other = index_of(search, copy->node);

			if (copy->ends || copy->node->loop != first->node->loop ||
			    copy->node->instruction->mnemonic !=
				    first->node->instruction->mnemonic ||
			    !same_position(position_at(search, own), position_at(search, other)))
				continue;
			if (!copy->is_first && others_repeat(search, own, other))
				search->passes.repeat = copy->is_first = search->restarts[other] =
					true;
			break;
		}
	}
}

/* A path may join in the middle of a pass. If no other can leave before, the later site has both.
 */
static bool runs_into_another(const struct pass_search *search, const struct mark *mark)
{
	const struct flow_node *node = mark->node;

	while (node->out && !node->out->next_out && !node->out->goes_back && node->is_reached) {
		node = node->out->to;

		size_t next = search->firsts[index_of(search, node)];

		if (search->restarts[index_of(search, node)] ||
		    (next && search->marks[next - 1].ends))
			return false;
		if (next && search->marks[next - 1].is_first)
			return true;
	}
	return false;
}

static bool drop_early_firsts(struct pass_search *search)
{
	bool dropped = false;

	for (struct mark *mark = search->marks; mark < search->marks + search->count; mark++) {
		if (mark->is_first && runs_into_another(search, mark))
			dropped = mark->is_dropped = true;
	}
	return dropped;
}

/* What has no effect may have been moved to where it runs more or less often. */
static void mark_instructions(struct pass_search *search)
{
	struct body *body = search->steps->body;
	bool takes_all = restart_at_loops(search), has_effect = false;

	for (struct flow_node *node = search->flow->nodes; node->instruction; node++)
		has_effect |=
			is_own(search, node) && node->is_reached && body_has_effect(body, node);
	for (struct flow_node *node = search->flow->nodes; node->instruction; node++) {
		size_t step = search->steps->firsts[index_of(search, node)];

		if (is_own(search, node) && body_has_effect(body, node))
			add_mark(search, (struct mark){ node,
							search->steps->are_marks
								? NULL
								: &search->steps->items[step],
							.has_effect = true });
		else if (is_own(search, node) && (takes_all || !has_effect))
			add_mark(search, (struct mark){ node });
	}
	do
		find_firsts(search, false);
	while (drop_early_firsts(search));
	if (body->is_go)
		return;
	restart_at_copies(search);
	if (search->passes.repeat)
		find_firsts(search, false);
}

/* Goes back to the first instruction of the pass among those that run just as often. */
static void move_to_start(struct pass_search *search, struct pass *pass)
{
	if (pass->back_jump_count || search->restarts[index_of(search, pass->node)])
		return;
	for (struct flow_node *node = pass->node; (node = flow_before(node));) {
		if (search->firsts[index_of(search, node)] ||
		    node->instruction->control == CONTROL_CALL)
			return;
		if (is_own(search, node))
			pass->node = node;
	}
}

/* In `} else if (...)`, the jump past the rest belongs to the block that ends there. */
static bool closes_block(const struct body *body, const struct row *row,
			 const struct instruction *jump)
{
	return jump->control == CONTROL_JUMP && jump->target > jump->address + jump->length &&
	       row + 1 < body->rows + body->row_count &&
	       row[1].address == jump->address + jump->length &&
	       row[1].position.line == row->position.line && !row[1].is_statement &&
	       row[1].position.column > row->position.column;
}

/* Unoptimised code has the first of a line's rows on each path; the others go on with it. */
static void mark_rows(struct pass_search *search)
{
	struct body *body = search->steps->body;

	for (const struct row *row = body->rows; row < body->rows + body->row_count; row++) {
		struct flow_node *node = row->position.line == search->line
						 ? body_node_at(body, row->address)
						 : NULL;

		if (node && !closes_block(body, row, node->instruction) &&
		    same_source_file(row->position.file, search->steps->file) &&
		    body_owner(body, row) == search->steps->instance)
			add_mark(search, (struct mark){ node });
	}
	find_firsts(search, false);
}

static struct passes search_with(struct steps *steps, int line,
				 void (*mark)(struct pass_search *search))
{
	struct flow *flow = &steps->body->flow;
	SCOPED_MEMORY size_t *firsts = allocate(flow->count, sizeof(size_t));
	SCOPED_MEMORY uint8_t *arrivals = allocate(flow->edge_count + 1, 1);
	SCOPED_MEMORY bool *restarts = allocate(flow->count, sizeof(bool));
	struct pass_search search = { steps, flow, line, .firsts = firsts, arrivals, restarts };

	mark(&search);
	add_first_passes(&search);
	for (size_t i = 0; mark == mark_instructions && i < search.passes.count; i++)
		move_to_start(&search, &search.passes.items[i]);
	free(search.marks);
	return search.passes;
}

struct passes find_unmarked_passes(struct steps *steps, int line)
{
	return search_with(steps, line, mark_instructions);
}

struct passes find_passes(struct steps *steps, int line)
{
	if (steps->are_marks)
		return search_with(steps, line, mark_statements);

	struct passes passes = steps->body->is_optimised ? find_unmarked_passes(steps, line)
							 : (struct passes){ 0 };

	return passes.count ? passes : search_with(steps, line, mark_rows);
}

void passes_free(struct passes *passes)
{
	for (size_t i = 0; i < passes->count; i++)
		free(passes->items[i].back_jumps);
	free(passes->items);
}

struct site site_of_pass(struct steps *steps, struct pass *pass)
{
	struct body *body = steps->body;
	struct site site = site_in(body->binary, steps->instance, pass->node->instruction->address);
	const struct row *row = &body->instruction_rows[pass->node - body->flow.nodes];

	site.is_marked = pass->step && pass->step->mark && pass->step->node == pass->node;
	site.view = site.is_marked		   ? pass->step->mark->view
		    : row->address == site.address ? row->view
						   : 0;
	site.back_jumps = pass->back_jumps;
	site.back_jump_count = pass->back_jump_count;
	pass->back_jumps = NULL;
	return site;
}
