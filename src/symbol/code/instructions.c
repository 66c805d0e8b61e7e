#include "symbol/code/instructions.h"

#include <stdlib.h>

#include "base/memory.h"

static void add_range(struct code *code, struct binary *binary, uint64_t start, uint64_t end)
{
	struct instruction next;

	for (uint64_t at = start; at < end && instruction_at(binary, at, &next); at += next.length)
		APPEND(code->instructions, code->count, next);
}

struct code code_of_range(struct binary *binary, uint64_t start, uint64_t end)
{
	struct code code = { 0 };

	add_range(&code, binary, start, end);
	return code;
}

static int by_address(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

struct code code_of_entry(struct binary *binary, Dwarf_Die *entry)
{
	struct code code = { 0 };
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
		add_range(&code, binary, start, end);
	if (code.count)
		qsort(code.instructions, code.count, sizeof(struct instruction), by_address);
	return code;
}

const struct instruction *code_at(const struct code *code, uint64_t address)
{
	return code->count ? bsearch(&(struct instruction){ address }, code->instructions,
				     code->count, sizeof(struct instruction), by_address)
			   : NULL;
}

/* An instruction is visited at most twice: once outside the marked thing, and once inside it. */
struct flow_node {
	bool visited[2];
	bool is_target;
	size_t first_mark; /* plus 1 */
};

struct flow_step {
	size_t index;
	bool inside;
};

struct flow {
	const struct code *code;
	struct flow_mark *marks;
	size_t mark_count;
	struct flow_node *nodes;
	struct flow_step *pending;
	size_t pending_count;
	bool found;
};

static void reach(struct flow *flow, const struct instruction *instruction, bool inside)
{
	if (!instruction)
		return;

	size_t index = instruction - flow->code->instructions;

	if (!flow->nodes[index].visited[inside])
		flow->pending[flow->pending_count++] = (struct flow_step){ index, inside };
	flow->nodes[index].visited[inside] = true;
}

/* What nothing leads to directly is a case of a switch, or handles an exception. */
static void reach_orphans(struct flow *flow, bool inside, bool unvisited_only)
{
	bool cut_off = true;

	for (size_t i = 0; i < flow->code->count; i++) {
		const struct instruction *instruction = &flow->code->instructions[i];
		const struct flow_node *node = &flow->nodes[i];

		if (instruction->control == CONTROL_PADDING && !node->is_target)
			continue;
		if (cut_off && !node->is_target && !(unvisited_only && node->visited[true]))
			reach(flow, instruction, inside);
		cut_off = instruction->control >= CONTROL_JUMP ||
			  (i + 1 < flow->code->count &&
			   instruction[1].address != instruction->address + instruction->length);
	}
}

static bool pass_marks(struct flow *flow, size_t index, bool inside)
{
	uint64_t address = flow->code->instructions[index].address;

	for (size_t i = flow->nodes[index].first_mark - 1;
	     i < flow->mark_count && flow->marks[i].address == address; i++) {
		if (!inside && !flow->marks[i].ends)
			flow->found = flow->marks[i].first = true;
		inside = !flow->marks[i].ends;
	}
	return inside;
}

static void follow(struct flow *flow)
{
	while (flow->pending_count) {
		struct flow_step step = flow->pending[--flow->pending_count];
		const struct instruction *instruction = &flow->code->instructions[step.index];
		bool inside = pass_marks(flow, step.index, step.inside);

		if (instruction->control < CONTROL_JUMP)
			reach(flow, code_at(flow->code, instruction->address + instruction->length),
			      inside);
		if (instruction->control == CONTROL_BRANCH || instruction->control == CONTROL_JUMP)
			reach(flow, code_at(flow->code, instruction->target), inside);
		if (instruction->control == CONTROL_INDIRECT)
			reach_orphans(flow, inside, false);
	}
}

static struct flow_node *node_at(struct flow *flow, uint64_t address)
{
	const struct instruction *instruction = code_at(flow->code, address);

	/* What lies elsewhere goes to a spare node. */
	return &flow->nodes[instruction ? (size_t)(instruction - flow->code->instructions)
					: flow->code->count];
}

static struct flow flow_of(const struct code *code, struct flow_mark *marks, size_t count)
{
	return (struct flow){ code, marks, count,
			      allocate(code->count + 1, sizeof(struct flow_node)),
			      allocate(2 * code->count + 1, sizeof(struct flow_step)) };
}

static void note_targets(struct flow *flow)
{
	for (size_t i = 0; i < flow->code->count; i++) {
		if (flow->code->instructions[i].target)
			node_at(flow, flow->code->instructions[i].target)->is_target = true;
	}
}

bool code_leads_to(const struct code *code, const struct instruction *from,
		   const struct instruction *to)
{
	struct flow flow = flow_of(code, NULL, 0);

	note_targets(&flow);
	flow.nodes->is_target = true;
	reach(&flow, from, false);
	follow(&flow);

	bool leads = flow.nodes[to - code->instructions].visited[false];

	free(flow.pending);
	free(flow.nodes);
	return leads;
}

void code_find_first_marks(const struct code *code, uint64_t entry, struct flow_mark *marks,
			   size_t count, bool handlers)
{
	struct flow flow = flow_of(code, marks, count);

	for (size_t i = count; i > 0; i--)
		node_at(&flow, marks[i - 1].address)->first_mark = i;
	note_targets(&flow);
	node_at(&flow, entry)->is_target = true;
	reach(&flow, code_at(code, entry), false);
	follow(&flow);
	if (handlers || !flow.found) {
		reach_orphans(&flow, false, true);
		follow(&flow);
	}
	for (size_t i = 0; i < count && !flow.found; i++) {
		if (!marks[i].ends && (!code->count || code_at(code, marks[i].address)))
			flow.found = marks[i].first = true;
	}
	free(flow.pending);
	free(flow.nodes);
}
